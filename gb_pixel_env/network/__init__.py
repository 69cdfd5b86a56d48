"""The one small CNN behind the student and every recogniser."""

from gb_pixel_env.network.crop import Crop
from gb_pixel_env.network.inference import Inference
from gb_pixel_env.network.weights import Weights

__all__ = ["Crop", "Inference", "Weights"]
