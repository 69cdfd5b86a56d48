"""The teacher, and cloning a student from it. This package may read memory."""

from gb_pixel_env.teaching.atlas import Atlas
from gb_pixel_env.teaching.teacher import Teacher

__all__ = ["Atlas", "Teacher"]
