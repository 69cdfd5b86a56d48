"""Many environments as one Stable-Baselines3 ``VecEnv``."""

from __future__ import annotations

import functools
import multiprocessing
from collections.abc import Callable
from typing import Any

import gymnasium as gym
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv
from threadpoolctl import threadpool_limits

from gb_pixel_env.errors import BadInput, whole_number
from gb_pixel_env.jobs.workers import usable_cores
from gb_pixel_env.sb3.batched import BatchedVecEnv
from gb_pixel_env.sb3.processes import SpawnedVecEnv
from gb_pixel_env.vector.batched import spec_of
from gb_pixel_env.wrappers.goals import Env


def make_vec_env(
    env_id: str,
    n_envs: int | None = None,
    *,
    seed: int | None = None,
    wrap: Callable[[Env], Env] | None = None,
    processes: bool | None = None,
    workers: int | None = None,
    **options: Any,
) -> VecEnv:
    """``n_envs`` of ``gym.make(env_id, **options)``, each in a ``Monitor``.

    Args:
        n_envs: By default, one for each core.
        seed: Environment ``i`` is first reset with ``seed + i``.
        wrap: Adds wrappers, inside the ``Monitor``.
        processes: Whether each has a spawned process. By default they do, if there are several.
            A script must then keep its work under ``if __name__ == "__main__":``.
        workers: Instead, step them in batches on this many processes, of which this is one.
    """
    count = usable_cores() if n_envs is None else whole_number("n_envs", n_envs, least=1)
    make = functools.partial(_make, spec_of(env_id), wrap, {"render_mode": "rgb_array", **options})
    envs: VecEnv
    if workers is not None:
        if processes is not None:
            raise BadInput("workers= and processes= both say where to play. Leave one out.")
        envs = BatchedVecEnv([make] * count, workers=workers)
    elif count > 1 if processes is None else processes:
        make().close()  # bad input is found before any process starts
        envs = SpawnedVecEnv([make] * count)
    else:
        envs = DummyVecEnv([make] * count)
    envs.seed(seed)
    return envs


def _make(spec: Any, wrap: Callable[[Env], Env] | None, options: dict[str, Any]) -> Env:
    if multiprocessing.parent_process():
        threadpool_limits(1)
    env = gym.make(spec, **options)
    return Monitor(wrap(env) if wrap else env)
