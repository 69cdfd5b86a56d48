"""Environments that are shared out between this process and some workers."""

from __future__ import annotations

import functools
import operator
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from gb_pixel_env.common import interrupts
from gb_pixel_env.errors import whole_number
from gb_pixel_env.jobs.parcels import ANSWERED, SENT, pack, unpack
from gb_pixel_env.jobs.worker import GONE, Worker
from gb_pixel_env.jobs.workers import usable_cores
from gb_pixel_env.lockstep import side_by_side

Env = gym.Env[Any, Any]
Orders = dict[int, Any]  # by environment
MOST = 1024
_MAKER = "A function that makes an environment"
_SHOWN = "observation_space", "action_space", "metadata", "render_mode"


class _Batch:
    """One process's environments. Errors are answers, so that a worker keeps them after one."""

    def __init__(self, makers: Mapping[int, Callable[[], Env]]) -> None:
        self._makers, self._envs = makers, dict[int, Env]()

    def __call__(self, message: tuple[Callable[[Env, Any], Any], Orders]) -> Orders | Exception:
        work, orders = message
        try:
            self._envs = self._envs or {i: make() for i, make in self._makers.items()}
            calls = [functools.partial(work, self._envs[i], it) for i, it in orders.items()]
            return dict(zip(orders, side_by_side(calls), strict=True))
        except Exception as error:
            return error

    def by_post(self, parcel: bytes) -> bytes:
        """The same, in a worker. Its parent gets any error that is raised."""
        if isinstance(answer := self(unpack(parcel, SENT)), Exception):
            raise answer
        return pack(answer, ANSWERED)


class Crew:
    """
    Attributes:
        members: A stand-in for each environment, for a library's plain vector to hold.
    """

    def __init__(self, makers: Sequence[Callable[[], Env]], workers: int | None) -> None:
        count = whole_number("The number of environments", len(makers), least=1, most=MOST)
        workers = usable_cores() if workers is None else whole_number("workers", workers, least=1)
        self._shares = [it.tolist() for it in np.array_split(range(count), min(workers, count))]
        self._own, *others = (_Batch({i: makers[i] for i in it}) for it in self._shares)
        self._workers = [Worker(pack(it.by_post, _MAKER)) for it in others]
        self._end = weakref.finalize(self, _dismiss, self._workers)
        try:
            shown = self.ask(_call, dict.fromkeys(range(count), operator.attrgetter(*_SHOWN)))
        except BaseException:
            self._end()
            raise
        self.members = [Member(self, i, shown[i]) for i in range(count)]

    def step_ahead(self, actions: Iterable[Any]) -> None:
        """Step all that are in play. Each member's own ``step`` then hands over its result."""
        pairs = enumerate(zip(self.members, actions, strict=True))
        orders = {i: action for i, (member, action) in pairs if not member.over}
        for i, result in self.ask(_step, orders).items():
            self.members[i].ahead = result

    def ask(self, work: Callable[[Env, Any], Any], orders: Orders) -> Orders:
        if not self._end.alive:
            raise gym.error.ClosedEnvironmentError("These environments are closed. Make new ones.")
        own, *others = ({i: orders[i] for i in it if i in orders} for it in self._shares)
        shares = zip(self._workers, others, strict=True)
        asked = [(worker, pack((work, its), SENT)) for worker, its in shares if its]
        with interrupts.held():  # or an answer would be left in a pipe
            try:
                for worker, parcel in asked:
                    worker.send(parcel)
                answers = [self._own((work, own)), *(it.receive()[1] for it, _ in asked)]
            except GONE:
                self._end()
                raise ChildProcessError(
                    "A process of these environments ended, perhaps for want of memory, so they "
                    "are closed. Make new ones."
                ) from None
        results: Orders = {}
        for answer in answers:
            if isinstance(answer, Exception):
                raise answer
            results |= unpack(answer, ANSWERED) if isinstance(answer, bytes) else answer
        return results

    def close(self) -> None:
        try:
            if self._end.alive:
                everyone = range(len(self.members))
                self.ask(_call, dict.fromkeys(everyone, operator.methodcaller("close")))
        finally:
            self._end()


class Member(Env):
    """Stands for one environment, wherever that is. The first to be closed closes them all."""

    def __init__(self, crew: Crew, number: int, shown: Sequence[Any]) -> None:
        self._crew, self._number = crew, number
        vars(self).update(zip(_SHOWN, shown, strict=True))
        self.ahead: Any = None
        self.over = False

    def do(self, job: Callable[[Env], Any]) -> Any:
        return self._crew.ask(_call, {self._number: job})[self._number]

    def reset(self, **options: Any) -> Any:
        self.ahead, self.over = None, False
        return self.do(operator.methodcaller("reset", **options))

    def step(self, action: Any) -> Any:
        result, self.ahead = self.ahead or self.do(operator.methodcaller("step", action)), None
        self.over = result[2] or result[3]
        return result

    def render(self) -> Any:
        return self.do(operator.methodcaller("render"))

    def close(self) -> None:
        self._crew.close()

    def has_wrapper_attr(self, name: str) -> bool:
        return bool(self.do(operator.methodcaller("has_wrapper_attr", name)))

    def get_wrapper_attr(self, name: str) -> Any:
        """A method is called where its environment is."""
        if not self.do(lambda env: callable(env.get_wrapper_attr(name))):
            return self.do(operator.methodcaller("get_wrapper_attr", name))
        return lambda *given, **named: self.do(
            lambda env: env.get_wrapper_attr(name)(*given, **named)
        )

    def set_wrapper_attr(self, name: str, value: Any, *, force: bool = True) -> bool:
        return bool(self.do(operator.methodcaller("set_wrapper_attr", name, value, force=force)))


def _step(env: Env, action: Any) -> Any:
    return env.step(action)


def _call(env: Env, job: Callable[[Env], Any]) -> Any:
    return job(env)


def _dismiss(workers: Sequence[Worker]) -> None:
    for worker in workers:
        worker.dismiss()
        worker.reap()
