"""A Gymnasium ``VectorEnv`` with many environments to a process."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from operator import methodcaller
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.vector.utils import iterate

from gb_pixel_env.errors import BadInput, choices, whole_number
from gb_pixel_env.vector.pool import MAX_ENVS, Env, EnvFn, EnvPool

Wrap = Callable[[Env], Env]


class BatchedVectorEnv(SyncVectorEnv[Any, Any]):
    """A ``SyncVectorEnv`` whose environments are shared out between several processes.

    Each plays as it would alone. With many more environments than cores, this takes less time and
    memory than ``AsyncVectorEnv``, which starts a process for each.

    Args:
        env_fns: A function to make each environment, up to 1,024.
        workers: The processes to share them between, of which this is one. By default, one a core.
        options: Those of ``SyncVectorEnv``.
    """

    def __init__(
        self, env_fns: Sequence[EnvFn], *, workers: int | None = None, **options: Any
    ) -> None:
        self._pool = EnvPool(env_fns, workers)
        super().__init__(self._pool.env_fns, **options)

    def step(self, actions: Any) -> Any:
        pairs = enumerate(zip(self._pool.envs, iterate(self.action_space, actions), strict=True))
        steps = {
            i: methodcaller("step", action) for i, (env, action) in pairs if not env.needs_reset
        }
        self._pool.prefetch("step", steps)
        return super().step(actions)


def make_vec(
    env_id: str,
    num_envs: int,
    *,
    workers: int | None = None,
    wrappers: Sequence[Wrap] = (),
    autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP,
    **options: Any,
) -> BatchedVectorEnv:
    """A :class:`BatchedVectorEnv` of ``gym.make(env_id, **options)``, each in those wrappers."""
    count = whole_number("num_envs", num_envs, least=1, most=MAX_ENVS)
    make = env_fn(env_id, wrappers, options)
    return BatchedVectorEnv([make] * count, workers=workers, autoreset_mode=autoreset_mode)


def env_fn(env_id: str, wrappers: Sequence[Wrap], options: dict[str, Any]) -> EnvFn:
    """A function that makes the environment, even in a process that never registered its id."""
    if (name := env_id.rpartition(":")[2]) not in gym.registry:
        ours = [known for known in gym.registry if known.startswith("GBPixel/")]
        raise BadInput(f"There is no environment {name!r}. {choices(name, ours)}")
    return functools.partial(_make, gym.spec(name), wrappers, options)


def _make(spec: EnvSpec, wrappers: Sequence[Wrap], options: dict[str, Any]) -> Env:
    env = gym.make(spec, **options)
    for wrap in wrappers:
        env = wrap(env)
    return env
