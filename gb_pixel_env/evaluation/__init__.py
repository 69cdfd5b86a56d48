"""Grading runs and turning them into figures. It may read memory, and never steers play."""

from gb_pixel_env.evaluation.grader import Grader
from gb_pixel_env.evaluation.oracle import OracleGoals
from gb_pixel_env.evaluation.reward import LinkReward

__all__ = ["Grader", "LinkReward", "OracleGoals"]
