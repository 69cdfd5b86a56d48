"""Many environments as one Stable-Baselines3 ``VecEnv``."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import methodcaller
from typing import Any

from stable_baselines3.common.env_util import is_wrapped
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv

from gb_pixel_env.errors import BadInput, whole_number
from gb_pixel_env.jobs.pool import usable_cores
from gb_pixel_env.vector.batched import Wrap, env_fn
from gb_pixel_env.vector.pool import Env, EnvFn, EnvPool


class BatchedVecEnv(DummyVecEnv):
    """A ``DummyVecEnv`` whose environments are shared out between several processes.

    Each plays as it would alone. Unlike ``SubprocVecEnv``, it raises a worker's error in this
    process, keeps the names that goal indices carry, and needs no ``__main__`` guard.

    Args:
        env_fns: A function to make each environment, up to 1,024.
        workers: The processes to share them between, of which this is one. By default, one a core.
        isolate: Instead, give each environment a process of its own.
    """

    def __init__(
        self, env_fns: Sequence[EnvFn], *, workers: int | None = None, isolate: bool = False
    ) -> None:
        self._pool = EnvPool(env_fns, workers, isolate=isolate)
        super().__init__(self._pool.env_fns)

    def reset(self) -> Any:
        resets = {
            i: methodcaller("reset", seed=seed, **({"options": options} if options else {}))
            for i, (seed, options) in enumerate(zip(self._seeds, self._options, strict=True))
        }
        self._pool.prefetch("reset", resets)
        return super().reset()

    def step_wait(self) -> Any:
        steps = {i: methodcaller("step", self.actions[i]) for i in range(self.num_envs)}
        results = self._pool.prefetch("step", steps)
        # Resets go together too, since under an Autopilot each may take hundreds of decisions.
        done = [
            i for i, (*_, terminated, truncated, _) in results.items() if terminated or truncated
        ]
        if done:
            self._pool.prefetch("reset", dict.fromkeys(done, methodcaller("reset")))
        return super().step_wait()

    def has_attr(self, attr_name: str) -> bool:
        return all(env.has_wrapper_attr(attr_name) for env in self.envs)

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        self._apply(indices, lambda env: setattr(env, attr_name, value))

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return self._apply(indices, lambda env: is_wrapped(env, wrapper_class))

    def _apply(self, indices: Any, function: Callable[[Env], Any]) -> list[Any]:
        return [self._pool.envs[i].apply(function) for i in self._get_indices(indices)]


def make_vec_env(
    env_id: str,
    n_envs: int | None = None,
    *,
    seed: int | None = None,
    wrap: Wrap | None = None,
    processes: bool | None = None,
    workers: int | None = None,
    **options: Any,
) -> VecEnv:
    """``n_envs`` of ``gym.make(env_id, **options)``, each in a ``Monitor``.

    Args:
        n_envs: By default, one for each core.
        seed: Environment ``i`` is first reset with ``seed + i``.
        wrap: Adds wrappers, inside the ``Monitor``.
        processes: Whether each has a process of its own. By default they do, if there are several.
        workers: Instead, share them between this many processes, of which this is one.
    """
    count = usable_cores() if n_envs is None else whole_number("n_envs", n_envs, least=1)
    wrappers: list[Wrap] = [wrap, Monitor] if wrap else [Monitor]
    make = env_fn(env_id, wrappers, {"render_mode": "rgb_array", **options})
    envs: VecEnv
    if workers is not None:
        if processes is not None:
            raise BadInput("workers= and processes= both say where to play. Leave one out.")
        envs = BatchedVecEnv([make] * count, workers=workers)
    elif count > 1 if processes is None else processes:
        make().close()  # bad input is found before any process starts
        envs = BatchedVecEnv([make] * count, isolate=True)
    else:
        envs = DummyVecEnv([make] * count)
    envs.seed(seed)
    return envs
