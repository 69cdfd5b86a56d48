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

from gb_pixel_env.errors import BadInput, choices, whole_number
from gb_pixel_env.jobs.workers import usable_cores
from gb_pixel_env.sb3.processes import SpawnedVecEnv
from gb_pixel_env.wrappers.goals import Env


def make_vec_env(
    env_id: str,
    n_envs: int | None = None,
    *,
    seed: int | None = None,
    wrap: Callable[[Env], Env] | None = None,
    processes: bool | None = None,
    **options: Any,
) -> VecEnv:
    """``n_envs`` of ``gym.make(env_id, **options)``, each in a ``Monitor``.

    Args:
        n_envs: By default, one for each core.
        seed: Environment ``i`` is first reset with ``seed + i``.
        wrap: Adds wrappers, inside the ``Monitor``.
        processes: Whether each has a spawned process. By default they do, if there are several.
            A script must then keep its work under ``if __name__ == "__main__":``.
    """
    count = usable_cores() if n_envs is None else whole_number("n_envs", n_envs, least=1)
    if (name := env_id.rpartition(":")[2]) not in gym.registry:
        ours = [it for it in gym.registry if it.startswith("GBPixel/")]
        raise BadInput(f"There is no environment {name!r}. {choices(name, ours)}")
    make = functools.partial(_make, gym.spec(name), wrap, {"render_mode": "rgb_array", **options})
    envs: VecEnv
    if count > 1 if processes is None else processes:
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
