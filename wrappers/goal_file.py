"""Goal files: rules written as TOML."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

from gb_pixel_env.errors import BadInput, choices
from gb_pixel_env.files import PathLike
from gb_pixel_env.games import catalogue
from gb_pixel_env.recognisers import Font, Recogniser
from gb_pixel_env.tables import Table, path_in, read_toml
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

FORMAT = 1
DEPTH_LIMIT = 32
_KINDS = ("latch", "trigger")
_CONDITIONS = ("above", "below", "released", "says", "blank", "holding", "any", "all", "not")


def load_goals(source: PathLike) -> tuple[Rule, ...]:
    """The rules in a goal file, in a folder's ``goals.toml``, or of a built-in game."""
    path = catalogue.locate(source, catalogue.GOALS, "goal file")
    table = read_toml(path, "goal file", FORMAT)
    table.only("format", "font", "goals")

    @functools.cache
    def font() -> Font:
        if "font" not in table:
            raise BadInput('it needs a font. At the top of the file, add: font = "font.json"')
        name = table.get("font", str)
        return Font.load(name if name in catalogue.built_in() else path_in(path.parent, name))

    recogniser = functools.cache(lambda name: Recogniser.load(path_in(path.parent, name)))
    return parse_goals(table, recogniser, font)


def parse_goals(
    table: Table, recogniser: Callable[[str], Any], font: Callable[[], Font]
) -> tuple[Rule, ...]:
    """The rules of a table's ``goals``, given how to get each recogniser that they name."""
    rules = tuple(map(_Reader(table, recogniser, font).rule, table.tables("goals")))
    with _blame(table):
        GoalMachine(rules)  # which refuses tied priorities
    return rules


@contextlib.contextmanager
def _blame(table: Table) -> Iterator[None]:
    """Say where in the file a complaint arose, unless it already does."""
    try:
        yield
    except BadInput as error:
        raise error if str(error).startswith(table.where) else table.error(error) from None


class _Reader:
    def __init__(
        self, file: Table, recogniser: Callable[[str], Any], font: Callable[[], Font]
    ) -> None:
        self._file, self._recogniser, self._font = file, recogniser, font
        self._names = [goal.get("name", str) for goal in file.tables("goals")]

    def rule(self, table: Table) -> Rule:
        table.only("name", "kind", "priority", "when", "until")
        kind = table.get("kind", str).lower()
        if kind not in _KINDS:
            raise table.error(f"there is no kind {kind!r}. {choices(kind, _KINDS)}")
        with _blame(table):
            return Rule(
                table.get("name", str),
                priority=table.get("priority", int),
                when=self._condition(table.table("when"), 0),
                until=self._condition(table.table("until"), 0) if "until" in table else None,
                latch=kind == "latch",
            )

    def _condition(self, table: Table, depth: int) -> Condition:
        if depth > DEPTH_LIMIT:
            raise self._file.error(f"conditions nest over {DEPTH_LIMIT} deep. Flatten them.")
        kind = table.one_of(*_CONDITIONS)
        table.only(kind, "gate", "consecutive", *(["threshold"] * (kind in ("above", "below"))))
        with _blame(table):
            condition = self._bare_condition(table, kind, depth + 1)
            if "gate" in table:
                condition = Gated(condition, by=self._condition(table.table("gate"), depth + 1))
            if "consecutive" in table:
                condition = Consecutive(condition, table.get("consecutive", int))
        return condition

    def _bare_condition(self, table: Table, kind: str, depth: int) -> Condition:
        if kind in ("any", "all"):
            parts = [self._condition(part, depth) for part in table.tables(kind)]
            return AnyOf(*parts) if kind == "any" else AllOf(*parts)
        if kind == "not":
            return Not(self._condition(table.table(kind), depth))
        if kind == "blank":
            return Blank(table.get(kind, int))
        text = table.get(kind, str)
        if kind == "says":
            return Says(text, font=self._font())
        if kind == "holding":
            if text not in self._names:
                raise BadInput(f"this file has no goal {text!r}. {choices(text, self._names)}")
            return Holding(text)
        recogniser = self._recogniser(text)
        if kind != "released":
            compare = Above if kind == "above" else Below
            return compare(recogniser, table.get("threshold", float, None))
        if recogniser.release is None:
            raise BadInput(
                f"{text} has no measured release. Train it with --latch, or use 'below'."
            )
        threshold, patience = recogniser.release
        return Consecutive(Below(recogniser, threshold), patience)
