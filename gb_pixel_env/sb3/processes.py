"""A ``SubprocVecEnv`` that passes on its workers' errors."""

from __future__ import annotations

import contextlib
import multiprocessing
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from stable_baselines3.common.vec_env import SubprocVecEnv, VecEnv
from stable_baselines3.common.vec_env.base_vec_env import CloudpickleWrapper
from stable_baselines3.common.vec_env.subproc_vec_env import _worker

from gb_pixel_env.errors import BadInput
from gb_pixel_env.jobs.parcels import ANSWERED, SENT, pack, portable, unpack
from gb_pixel_env.wrappers.goals import Env


class SpawnedVecEnv(SubprocVecEnv):
    """An error in a worker is raised here, with the worker's traceback as a note.

    Stable-Baselines3's own gives a bare ``EOFError``, and its ``close()`` then waits for ever.
    """

    def __init__(self, makers: Sequence[Callable[[], Env]]) -> None:
        context = multiprocessing.get_context("spawn")
        self.waiting = self.closed = False
        self.processes, pipes = [], []
        for number, make in enumerate(makers):
            ours, theirs = context.Pipe()
            arguments = theirs, ours, CloudpickleWrapper(make)
            self.processes.append(context.Process(target=_serve, args=arguments, daemon=True))
            self.processes[-1].start()
            theirs.close()
            pipes.append(_Pipe(ours, number, self._abandon))
        self.remotes: Any = pipes
        pipes[0].send(("get_spaces", None))
        VecEnv.__init__(self, len(makers), *pipes[0].recv())

    def reset(self) -> Any:
        return self._named(super().reset())

    def step_wait(self) -> Any:
        observations, *rest = super().step_wait()
        return self._named(observations), *rest

    def close(self) -> None:
        self.waiting = False  # each pipe knows whether it is owed an answer
        with contextlib.suppress(ChildProcessError):  # as after a Ctrl-C, which ends the workers
            super().close()

    def _named(self, observations: Any) -> Any:
        """Stacking the goal indices has dropped their names, which their space's dtype has."""
        if isinstance(observations, dict) and "goal" in observations:
            space: Any = self.observation_space
            observations["goal"] = observations["goal"].astype(space["goal"].dtype)
        return observations

    def _abandon(self) -> None:
        """A worker whose pipe is shut ends. One that is busy for long is ended."""
        self.closed = True
        for pipe in self.remotes:
            pipe.close()
        for process in self.processes:
            process.join(1)
            process.kill()
            process.join()


@dataclass(frozen=True)
class _Failure:
    """A worker's last words."""

    error: bytes  # pickled
    traceback: str


class _Pipe:
    """The parent's end. A parcel that cannot pass is refused, and the worker lives on."""

    def __init__(self, connection: Any, number: int, on_failure: Callable[[], None]) -> None:
        self._connection, self._number, self._on_failure = connection, number, on_failure
        self.close = connection.close
        self._owed = False

    def send(self, message: Any) -> None:
        if self._connection.closed:
            raise ChildProcessError("These environments were closed by an error. Make new ones.")
        parcel = pack(message, SENT)
        if self._owed:  # an answer was left unread, when another environment's was refused
            self._answer()
        with contextlib.suppress(ConnectionError):  # its last words are still there for recv
            self._connection.send(parcel)
        self._owed = True

    def recv(self) -> Any:
        if isinstance(answer := self._answer(), BadInput):
            raise answer
        return unpack(answer, ANSWERED)

    def _answer(self) -> Any:
        error: Exception = ChildProcessError(f"The process of environment {self._number} ended.")
        with contextlib.suppress(EOFError, ConnectionError):
            answer, self._owed = self._connection.recv(), False
            if not isinstance(answer, _Failure):
                return answer
            with contextlib.suppress(BadInput):  # its class may be one that only the worker has
                error = unpack(answer.error, ANSWERED)
            error.add_note(f"In environment {self._number}:\n{answer.traceback}")
        self._on_failure()
        raise error


class _WorkersEnd:
    """It answers with the refusal where a parcel cannot pass."""

    def __init__(self, connection: Any) -> None:
        self._connection, self.close = connection, connection.close

    def recv(self) -> Any:
        while True:
            try:
                return unpack(self._connection.recv(), SENT)
            except BadInput as refusal:
                self._connection.send(refusal)

    def send(self, answer: Any) -> None:
        try:
            self._connection.send(pack(answer, ANSWERED))
        except BadInput as refusal:
            self._connection.send(refusal)


def _serve(pipe: Any, parents_end: Any, make: CloudpickleWrapper) -> None:
    end: Any = _WorkersEnd(pipe)
    try:
        _worker(end, parents_end, make)
    except Exception as error:
        with contextlib.suppress(ConnectionError):
            pipe.send(_Failure(pack(portable(error), ANSWERED), traceback.format_exc()))
