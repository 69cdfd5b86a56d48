"""Goals that switch on the observation alone."""

from gb_pixel_env.wrappers.adapters import ArrayInfo, OneHotGoal
from gb_pixel_env.wrappers.conditions import (
    Above,
    AllOf,
    AnyOf,
    Below,
    Blank,
    Condition,
    Consecutive,
    Gated,
    Holding,
    Not,
    Says,
)
from gb_pixel_env.wrappers.goal_file import load_goals
from gb_pixel_env.wrappers.goals import GoalObservation, Goals, Latch, Trigger
from gb_pixel_env.wrappers.learning import Autopilot, GoalReward
from gb_pixel_env.wrappers.machine import GoalMachine, Rule

__all__ = [
    "Above",
    "AllOf",
    "AnyOf",
    "ArrayInfo",
    "Autopilot",
    "Below",
    "Blank",
    "Condition",
    "Consecutive",
    "Gated",
    "GoalMachine",
    "GoalObservation",
    "GoalReward",
    "Goals",
    "Holding",
    "Latch",
    "Not",
    "OneHotGoal",
    "Rule",
    "Says",
    "Trigger",
    "load_goals",
]
