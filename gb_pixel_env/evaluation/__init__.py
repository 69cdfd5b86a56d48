"""Grading, running and reporting. This package may read memory; it never steers play."""

from gb_pixel_env.evaluation.grader import Grader

__all__ = ["Grader"]
