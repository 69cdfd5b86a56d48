"""From a goal file to rules."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from gb_pixel_env.common.files import PathLike
from gb_pixel_env.common.models import Place, blame
from gb_pixel_env.common.toml_files import path_in
from gb_pixel_env.errors import BadInput, choices
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.goals import ConditionEntry, GoalEntry, GoalFile
from gb_pixel_env.recognisers import Font, Recogniser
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
from gb_pixel_env.wrappers.machine import GoalMachine, Rule


def load_goals(source: PathLike) -> tuple[Rule, ...]:
    """The rules in a goal file, in a folder's ``goals.toml``, or of a built-in game."""
    path = catalogue.locate(source, catalogue.GOALS, "goal file")
    file = GoalFile.load(path)

    @functools.cache
    def font() -> Font:
        if (name := file.font) is None:
            raise BadInput('it needs a font. At the top of the file, add: font = "font.json"')
        built_in = catalogue.is_name(name, path.parent, catalogue.FONT)
        return Font.load(name if built_in else path_in(path.parent, name))

    recogniser = functools.cache(lambda name: Recogniser.load(path_in(path.parent, name)))
    return make_rules(file.goals, recogniser, font, path)


def make_rules(
    goals: Sequence[GoalEntry],
    recogniser: Callable[[str], Any],
    font: Callable[[], Font],
    where: object,
) -> tuple[Rule, ...]:
    """The rules of those goals, given how to get the font and each recogniser that they name."""
    names, rules = [goal.name for goal in goals], []

    def condition(entry: ConditionEntry, *place: str | int) -> Condition:
        with blame(where, *place):
            made = bare(entry, place)
            if entry.gate is not None:
                made = Gated(made, by=condition(entry.gate, *place, "gate"))
            return made if entry.consecutive is None else Consecutive(made, entry.consecutive)

    def bare(entry: ConditionEntry, place: Place) -> Condition:
        for key, parts, join in (("any", entry.any, AnyOf), ("all", entry.all, AllOf)):
            if parts is not None:
                return join(*(condition(part, *place, key, i) for i, part in enumerate(parts)))
        if entry.opposite is not None:
            return Not(condition(entry.opposite, *place, "not"))
        if entry.blank is not None:
            return Blank(entry.blank)
        if entry.says is not None:
            return Says(entry.says, font=font())
        if entry.holding is None:
            return _on_a_score(entry, recogniser(entry.recogniser or ""))
        if entry.holding not in names:
            raise BadInput(
                f"this file has no goal {entry.holding!r}. {choices(entry.holding, names)}"
            )
        return Holding(entry.holding)

    for i, goal in enumerate(goals):
        with blame(where, "goals", i):
            when = condition(goal.when, "goals", i, "when")
            until = condition(goal.until, "goals", i, "until") if goal.until else None
            latch = goal.kind == "latch"
            rules.append(
                Rule(goal.name, priority=goal.priority, when=when, until=until, latch=latch)
            )
    with blame(where):
        GoalMachine(rules)  # which refuses tied priorities
    return tuple(rules)


def _on_a_score(entry: ConditionEntry, recogniser: Any) -> Condition:
    if entry.released is None:
        return (Below if entry.above is None else Above)(recogniser, entry.threshold)
    if recogniser.release is None:
        raise BadInput(
            f"{entry.released} has no measured release. Train it with --latch, or use 'below'."
        )
    threshold, patience = recogniser.release
    return Consecutive(Below(recogniser, threshold), patience)
