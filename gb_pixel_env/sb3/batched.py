"""Batches of environments as a Stable-Baselines3 ``VecEnv``."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from stable_baselines3.common.env_util import is_wrapped
from stable_baselines3.common.vec_env import DummyVecEnv

from gb_pixel_env.vector.crew import Crew, Env


class BatchedVecEnv(DummyVecEnv):
    """A ``DummyVecEnv`` that steps its environments in batches. Each plays as it would alone.

    Args:
        env_fns: A function to make each environment, up to 1,024.
        workers: The processes to share them between, of which this is one. By default, one a core.
    """

    def __init__(self, env_fns: Sequence[Callable[[], Env]], *, workers: int | None = None) -> None:
        self._crew = Crew(env_fns, workers)
        super().__init__([lambda it=it: it for it in self._crew.members])  # type: ignore[misc]

    def step_wait(self) -> Any:
        self._crew.step_ahead(self.actions)
        return super().step_wait()

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        self._each(indices, lambda env: setattr(env, attr_name, value))

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return self._each(indices, lambda env: is_wrapped(env, wrapper_class))

    def _each(self, indices: Any, job: Callable[[Env], Any]) -> list[Any]:
        return [self._crew.members[it].do(job) for it in self._get_indices(indices)]
