"""Plugging into Stable-Baselines3. Needs the ``train`` extra."""

from gb_pixel_env.errors import require

require("stable_baselines3", "Using a Stable-Baselines3 model", extra="train")

from gb_pixel_env.evaluation.progress import ProgressReward  # noqa: E402
from gb_pixel_env.sb3.callback import CrossingCallback  # noqa: E402
from gb_pixel_env.sb3.checkpoint import Checkpoint as Checkpoint  # noqa: E402
from gb_pixel_env.sb3.extractor import PixelExtractor, policy_kwargs  # noqa: E402
from gb_pixel_env.sb3.policy import StudentPolicy  # noqa: E402
from gb_pixel_env.sb3.vec_env import BatchedVecEnv, make_vec_env  # noqa: E402

__all__ = [
    "BatchedVecEnv",
    "CrossingCallback",
    "PixelExtractor",
    "ProgressReward",
    "StudentPolicy",
    "make_vec_env",
    "policy_kwargs",
]
