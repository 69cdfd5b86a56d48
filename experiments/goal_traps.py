"""Traps in switching goals. The same student plays the same seeds under broken and fixed rules."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import gymnasium as gym
from label_traps import ANNOUNCED
from study import Study, table

from gb_pixel_env.evaluation.statistics import mcnemar
from gb_pixel_env.student import Student
from gb_pixel_env.wrappers import (
    Above,
    AllOf,
    AnyOf,
    Condition,
    GoalObservation,
    Goals,
    Holding,
    Not,
    Rule,
    load_goals,
)

RULES = load_goals("thicket")


def changed(goal: str, **changes: Any) -> list[Rule]:
    return [replace(rule, **changes) if rule.goal == goal else rule for rule in RULES]


def pre_empted(rule: Rule) -> Condition:
    """A goal above it, that can itself be held for long, was active on the last decision."""
    above = [other for other in RULES if other.priority > rule.priority]
    return AnyOf(*(Holding(other.goal) for other in above if other.latch))


def variants(study: Study) -> dict[str, Sequence[Rule]]:
    forest = next(rule for rule in RULES if rule.goal == "forest")
    ending: Any = forest.until
    recheck = {"latch": False, "until": None}
    announcement = Above(study.train(ANNOUNCED, patch=True))
    return {
        "Fixed: the shipped rules": RULES,
        "9. `battle` rechecks a gate that learnt only the announcement": changed(
            "battle", when=announcement, **recheck
        ),
        "9. `battle` rechecks the shipped gate, which learnt whole battles": changed(
            "battle", **recheck
        ),
        "10. A higher goal evicts `forest`": changed(
            "forest", until=AnyOf(ending, pre_empted(forest))
        ),
        "11. `forest` hears its ending only while it drives": changed(
            "forest", until=AllOf(ending, Not(pre_empted(forest)))
        ),
    }


def play(rules: Sequence[Rule], seeds: range) -> tuple[list[bool], int]:
    """Which seeds cross, and how many runs ever took the forest's goal back to town."""
    student = Student.load("thicket")
    game = gym.make("GBPixel/Thicket-v0", graded=True, labels=True)
    env = GoalObservation(Goals(game, rules), goals=student.goals)
    crossed, lost = [], 0
    for student.seed in seeds:
        (observation, info), state = env.reset(seed=student.seed), None
        over = astray = False
        while not over:
            button, state = student.predict(observation, state)
            observation, _, terminated, truncated, info = env.step(button)
            astray |= info["goal"] == "forest" and info["labels"]["map"] == 5
            over = terminated or truncated
        crossed.append(info["is_success"])
        lost += astray
    return crossed, lost


def main(options: argparse.Namespace) -> None:
    runs = 1 if options.quick else 30
    seeds, rows, fixed = range(options.seed, options.seed + runs), [], None
    for title, rules in variants(Study(options)).items():
        crossed, astray = play(rules, seeds)
        pairs = list(zip(fixed := fixed or crossed, crossed, strict=True))
        p = mcnemar(pairs.count((False, True)), pairs.count((True, False)))
        rows.append([title, f"{sum(crossed)}/{runs}", f"{p:.2g}", f"{astray}/{runs}"])
    table(["Rules", "Crossed", "p, against the fixed", "`forest` drives in town"], rows)


if __name__ == "__main__":
    main(Study.arguments(__doc__).parse_args())
