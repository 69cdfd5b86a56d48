"""The one small CNN behind the student and every recogniser."""

from gb_pixel_env.network.crop import Crop as Crop
from gb_pixel_env.network.inference import Inference as Inference
from gb_pixel_env.network.weights import Weights as Weights
