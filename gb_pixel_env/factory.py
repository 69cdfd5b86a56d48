"""What ``gym.make`` calls: the environment, with the wrappers that its options ask for."""

from __future__ import annotations

from typing import Any

import gymnasium as gym

from gb_pixel_env.common.files import PathLike
from gb_pixel_env.env import GBPixelEnv, States
from gb_pixel_env.evaluation import Grader
from gb_pixel_env.wrappers import GoalObservation, Goals


def make_env(
    *,
    goals: PathLike | None = None,
    graded: bool = False,
    start_at: str | None = None,
    **options: Any,
) -> gym.Env[Any, Any]:
    """Build a :class:`GBPixelEnv` from ``options``.

    Args:
        goals: A goal file, a folder that holds one, or a built-in name. Adds ``Goals`` and
            ``GoalObservation``.
        graded: Adds the ``Grader``, so that it sits inside any ``Monitor``.
        start_at: Begin each episode just after this link.
    """
    if start_at is not None:
        options["state"] = _starts_at(start_at, goals, options)
    env: gym.Env[Any, Any] = _env_class(options.get("render_mode"))(**options)
    if graded:
        env = Grader(env)
    if goals is not None:
        env = with_goals = Goals(env, goals)
        env = GoalObservation(env, goals=with_goals.machine.goals)
    return env


def _env_class(render_mode: str | None) -> type[GBPixelEnv]:
    if render_mode in (None, "rgb_array"):
        return GBPixelEnv
    from gb_pixel_env.demos.human import HumanEnv  # which most programs never need

    return HumanEnv


def _starts_at(link: str, goals: PathLike | None, options: dict[str, Any]) -> States | None:
    from gb_pixel_env.evaluation.setup import Setup  # nor these
    from gb_pixel_env.teaching.drivers import guide

    game: dict[str, Any] = {
        key: options.get(key) for key in ("game", "rom", "emulator", "state", "battery")
    }
    shared = "actions", "hold", "release", "blend", "sound"
    controls = {key: options[key] for key in shared if key in options}
    return Setup(
        driver=guide, goals=goals, controls=controls, start_at=(link, guide), **game
    ).states()


make_env.metadata = {**GBPixelEnv.metadata, "render_modes": ["human", "rgb_array"]}  # type: ignore[attr-defined]
