"""The frozen policy: pixels and a goal in, a button out."""

from gb_pixel_env.student.policy import Student
from gb_pixel_env.student.router import GoalRouter

__all__ = ["GoalRouter", "Student"]
