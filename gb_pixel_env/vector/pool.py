"""Environments that are shared out between this process and some workers.

A library's single-process vector holds a stand-in for each, and so does all the stacking and
resetting. Before it steps them in turn, the pool has stepped them all at once.
"""

from __future__ import annotations

import functools
import weakref
from collections.abc import Callable, Mapping, Sequence
from operator import attrgetter, methodcaller
from typing import Any

import gymnasium as gym
import numpy as np

from gb_pixel_env.common import interrupts
from gb_pixel_env.errors import whole_number
from gb_pixel_env.jobs.pickling import dumps
from gb_pixel_env.jobs.pool import usable_cores
from gb_pixel_env.jobs.worker import PIPE_ERRORS, Worker, decode_reply, encode_item

Env = gym.Env[Any, Any]
EnvFn = Callable[[], Env]
Calls = Mapping[int, Callable[[Env], Any]]  # by the environment's index
MAX_ENVS = 1024
_COPIED = "observation_space", "action_space", "metadata", "render_mode"


class _Batch:
    """One process's environments, which are made on the first call.

    An error is returned and not raised, since a worker would drop them all after a hang.
    """

    def __init__(self, env_fns: Mapping[int, EnvFn]) -> None:
        self.env_fns, self._envs = env_fns, dict[int, Env]()

    def __call__(self, calls: Calls) -> dict[int, Any] | Exception:
        try:
            self._envs = self._envs or {i: make() for i, make in self.env_fns.items()}
            return {i: call(self._envs[i]) for i, call in calls.items()}
        except Exception as error:
            return error


class EnvPool:
    """Makes environments in several processes, and calls their methods there.

    Args:
        workers: The processes to share them between, of which this is one. By default, one a core.
        isolate: Instead, give each environment a worker, and keep none in this process.

    Attributes:
        env_fns: For a library's vector: functions that return each environment's stand-in.
    """

    def __init__(
        self, env_fns: Sequence[EnvFn], workers: int | None, *, isolate: bool = False
    ) -> None:
        count = whole_number("The number of environments", len(env_fns), least=1, most=MAX_ENVS)
        workers = usable_cores() if workers is None else whole_number("workers", workers, least=1)
        parts = np.array_split(range(count), count if isolate else min(workers, count))
        batches = [_Batch({i: env_fns[i] for i in part.tolist()}) for part in parts]
        self._local = _Batch({}) if isolate else batches.pop(0)
        self._workers = {
            Worker(dumps(batch, "A function that makes an environment")): batch for batch in batches
        }
        self._end = weakref.finalize(self, _end_workers, list(self._workers))
        try:
            attributes = self.call(dict.fromkeys(range(count), attrgetter(*_COPIED)))
        except BaseException:
            self._end()
            raise
        self.envs = [EnvProxy(self, i, attributes[i]) for i in range(count)]
        self.env_fns: list[EnvFn] = [
            functools.partial(self.envs.__getitem__, i) for i in range(count)
        ]

    def call(self, calls: Calls) -> dict[int, Any]:
        """Each function's result on its environment. The processes work at the same time."""
        if not self._end.alive:
            raise gym.error.ClosedEnvironmentError("These environments are closed. Make new ones.")
        requests = {
            worker: encode_item(share)
            for worker, batch in self._workers.items()
            if (share := _share(calls, batch))
        }
        with interrupts.held():  # or a reply would be left in a pipe
            results, replies = self._exchange(requests, _share(calls, self._local))
        if isinstance(results, Exception):
            raise results
        for reply in replies:
            results |= decode_reply(reply)
        return results

    def prefetch(self, method: str, calls: Calls) -> dict[int, Any]:
        """Make those calls now. Each stand-in's next call of ``method`` returns its result."""
        results = self.call(calls)
        for i, result in results.items():
            self.envs[i].prefetched[method] = result
        return results

    def close(self) -> None:
        try:
            if self._end.alive:
                self.call(dict.fromkeys(range(len(self.envs)), methodcaller("close")))
        finally:
            self._end()

    def _exchange(
        self, requests: Mapping[Worker, bytes], local: Calls
    ) -> tuple[dict[int, Any] | Exception, list[bytes]]:
        """This process's results, and the workers' replies. If it is cut short, the pool closes."""
        try:
            for worker, request in requests.items():
                worker.send(request)
            results, replies = self._local(local), []
            for worker in requests:
                replies.append(worker.receive())
        except PIPE_ERRORS:
            self._end()
            raise ChildProcessError(
                f"The process of environment {min(self._workers[worker].env_fns)} ended, perhaps "
                "for want of memory, so these environments are closed. Make new ones."
            ) from None
        except BaseException:  # such as a second Ctrl-C
            self._end()
            raise
        return results, replies


class EnvProxy(Env):
    """Stands for one environment, wherever that is. The first to be closed closes them all."""

    def __init__(self, pool: EnvPool, index: int, attributes: Sequence[Any]) -> None:
        self._pool, self._index = pool, index
        vars(self).update(zip(_COPIED, attributes, strict=True))
        self.prefetched: dict[str, Any] = {}
        self.needs_reset = False

    def apply(self, function: Callable[[Env], Any]) -> Any:
        """``function(env)``, called where the environment is."""
        return self._pool.call({self._index: function})[self._index]

    def reset(self, **options: Any) -> Any:
        self.needs_reset = False
        return self.prefetched.pop("reset", None) or self.apply(methodcaller("reset", **options))

    def step(self, action: Any) -> Any:
        result = self.prefetched.pop("step", None) or self.apply(methodcaller("step", action))
        _, _, terminated, truncated, _ = result
        self.needs_reset = terminated or truncated
        return result

    def render(self) -> Any:
        return self.apply(methodcaller("render"))

    def close(self) -> None:
        self._pool.close()

    def has_wrapper_attr(self, name: str) -> bool:
        return bool(self.apply(methodcaller("has_wrapper_attr", name)))

    def get_wrapper_attr(self, name: str) -> Any:
        """A method is called where its environment is."""
        if not self.apply(lambda env: callable(env.get_wrapper_attr(name))):
            return self.apply(methodcaller("get_wrapper_attr", name))
        return lambda *args, **kwargs: self.apply(
            lambda env: env.get_wrapper_attr(name)(*args, **kwargs)
        )

    def set_wrapper_attr(self, name: str, value: Any, *, force: bool = True) -> bool:
        return bool(self.apply(methodcaller("set_wrapper_attr", name, value, force=force)))


def _share(calls: Calls, batch: _Batch) -> Calls:
    return {i: calls[i] for i in batch.env_fns if i in calls}


def _end_workers(workers: Sequence[Worker]) -> None:
    for worker in workers:
        worker.kill()
        worker.join()
