"""Teaching a student and its triggers from a profile. This package may read memory."""

from gb_pixel_env.teaching.efforts import Round
from gb_pixel_env.teaching.teachers.atlas import Atlas
from gb_pixel_env.teaching.teachers.route import Teacher

__all__ = ["Atlas", "Round", "Teacher"]
