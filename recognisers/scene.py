"""Where ``Scene`` is imported from by programs that were copied from the first experiments."""

from gb_pixel_env.recognisers.training.scene import Roles, Scene

__all__ = ["Roles", "Scene"]
