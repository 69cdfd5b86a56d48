"""Grading, running and reporting. This package may read memory; it never steers play."""

from gb_pixel_env.evaluation.grader import Grader
from gb_pixel_env.evaluation.oracle import OracleGoals

__all__ = ["Grader", "OracleGoals"]
