"""Plugging into Stable-Baselines3. Needs the ``train`` extra."""

from gb_pixel_env.errors import require

require("stable_baselines3", "gb_pixel_env.sb3", extra="train")

from gb_pixel_env.sb3.vec_env import make_vec_env  # noqa: E402

__all__ = ["make_vec_env"]
