"""The Gymnasium ids, which come from the built-in profiles."""

from __future__ import annotations

import gymnasium as gym

from gb_pixel_env.games import catalogue

_ENTRY_POINT = "gb_pixel_env.factory:make_env"


def register_environments() -> None:
    gym.register("GBPixel/Cartridge-v0", _ENTRY_POINT)
    for name, game in catalogue.built_in().items():
        gym.register(f"GBPixel/{game.id}-v0", _ENTRY_POINT, kwargs={"game": name})
        if (game.profile.parent / catalogue.GOALS).exists():
            with_goals = {"game": name, "goals": name}
            gym.register(f"GBPixel/{game.id}Goals-v0", _ENTRY_POINT, kwargs=with_goals)
