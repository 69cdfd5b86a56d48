"""The batches as a Gymnasium ``VectorEnv``."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.vector.utils import iterate

from gb_pixel_env.errors import BadInput, choices, whole_number
from gb_pixel_env.vector.crew import MOST, Crew, Env


class BatchedVectorEnv(SyncVectorEnv[Any, Any]):
    """A ``SyncVectorEnv`` that steps its environments in batches. Each plays as it would alone.

    Args:
        env_fns: A function to make each environment, up to 1,024.
        workers: The processes to share them between, of which this is one. By default, one a core.
        options: Those of ``SyncVectorEnv``.
    """

    def __init__(
        self, env_fns: Sequence[Callable[[], Env]], *, workers: int | None = None, **options: Any
    ) -> None:
        self._crew = Crew(env_fns, workers)
        super().__init__([functools.partial(_itself, it) for it in self._crew.members], **options)

    def step(self, actions: Any) -> Any:
        self._crew.step_ahead(iterate(self.action_space, actions))
        return super().step(actions)


def make_vec(
    env_id: str,
    num_envs: int,
    *,
    workers: int | None = None,
    wrappers: Sequence[Callable[[Env], Env]] = (),
    autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP,
    **options: Any,
) -> BatchedVectorEnv:
    """A :class:`BatchedVectorEnv` of ``gym.make(env_id, **options)``, each in those wrappers."""
    count = whole_number("num_envs", num_envs, least=1, most=MOST)
    make = functools.partial(_make, spec_of(env_id), wrappers, options)
    return BatchedVectorEnv([make] * count, workers=workers, autoreset_mode=autoreset_mode)


def spec_of(env_id: str) -> EnvSpec:
    """Another process can make an environment from this, though it never registered the id."""
    if (name := env_id.rpartition(":")[2]) not in gym.registry:
        ours = [it for it in gym.registry if it.startswith("GBPixel/")]
        raise BadInput(f"There is no environment {name!r}. {choices(name, ours)}")
    return gym.spec(name)


def _make(spec: EnvSpec, wrappers: Sequence[Callable[[Env], Env]], options: Any) -> Env:
    return functools.reduce(lambda env, wrap: wrap(env), wrappers, gym.make(spec, **options))


def _itself(env: Env) -> Env:
    return env
