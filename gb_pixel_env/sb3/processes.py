"""A ``SubprocVecEnv`` that passes on its workers' errors."""

from __future__ import annotations

import contextlib
import multiprocessing
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import cloudpickle
from stable_baselines3.common.vec_env import SubprocVecEnv, VecEnv
from stable_baselines3.common.vec_env.base_vec_env import CloudpickleWrapper
from stable_baselines3.common.vec_env.subproc_vec_env import _worker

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
    error: bytes  # pickled
    traceback: str


class _Pipe:
    def __init__(self, connection: Any, number: int, on_failure: Callable[[], None]) -> None:
        self._connection, self._number, self._on_failure = connection, number, on_failure
        self.close = connection.close

    def send(self, message: Any) -> None:
        if self._connection.closed:
            raise ChildProcessError("These environments were closed by an error. Make new ones.")
        with contextlib.suppress(ConnectionError):  # its last words are still there for recv
            self._connection.send(message)

    def recv(self) -> Any:
        error: Exception = ChildProcessError(f"The process of environment {self._number} ended.")
        with contextlib.suppress(EOFError, ConnectionError):
            if not isinstance(answer := self._connection.recv(), _Failure):
                return answer
            with contextlib.suppress(Exception):  # not every exception survives pickling
                error = cloudpickle.loads(answer.error)
            error.add_note(f"In environment {self._number}:\n{answer.traceback}")
        self._on_failure()
        raise error


def _serve(pipe: Any, parents_end: Any, make: CloudpickleWrapper) -> None:
    try:
        _worker(pipe, parents_end, make)
    except Exception as error:
        packed = b""
        with contextlib.suppress(Exception):
            packed = cloudpickle.dumps(error)
        with contextlib.suppress(ConnectionError):
            pipe.send(_Failure(packed, traceback.format_exc()))
