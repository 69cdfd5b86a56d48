"""The frozen policy: pixels and a goal in, a button out."""

from gb_pixel_env.student.policy import Student

__all__ = ["Student"]
