"""Conditions: questions about the observation and the goals' own state.

A condition that the user builds is only a description. Each rule counts its streaks in a
private copy, so one condition may serve many rules and many environments.
"""

from __future__ import annotations

import copy
import numbers
from collections.abc import Iterator

from gb_pixel_env.common.files import PathLike
from gb_pixel_env.errors import BadInput, whole_number
from gb_pixel_env.observation import STACK, as_stack
from gb_pixel_env.recognisers import Font, Phrase
from gb_pixel_env.wrappers.decision import Decision, Scorer


class Condition:
    """The base of all that ``when`` and ``until`` take.

    If it ``counts``, exactly one of :meth:`holds` and :meth:`skip` is called on each decision.
    """

    parts: tuple[Condition, ...] = ()
    cost = 0  # joined conditions ask the cheap ones first
    counts = False  # whether it holds a streak that must be counted on every decision

    def holds(self, decision: Decision) -> bool:
        raise NotImplementedError

    def skip(self, decision: Decision) -> None:
        """Nobody needs this decision's answer, so do only what keeps streaks counting."""
        for part in self.parts:
            if part.counts:
                part.skip(decision)

    def fresh(self) -> Condition:
        """A copy with no history."""
        if not self.parts:
            return self
        twin = copy.copy(self)
        twin.parts = tuple(part.fresh() for part in self.parts)
        return twin

    def get_state(self) -> list[int]:
        """Its streaks, for a snapshot."""
        return [part.streak for part in self.walk() if isinstance(part, Consecutive)]

    def set_state(self, streaks: list[int]) -> None:
        counters = (part for part in self.walk() if isinstance(part, Consecutive))
        for part, streak in zip(counters, streaks, strict=True):
            part.streak = streak

    def walk(self) -> Iterator[Condition]:
        yield self
        for part in self.parts:
            yield from part.walk()

    def _contain(self, *parts: Condition) -> None:
        self.parts = tuple(as_condition(part, type(self).__name__) for part in parts)
        self.cost = max(part.cost for part in self.parts)
        self.counts = any(part.counts for part in self.parts)


def as_condition(value: object, user: str) -> Condition:
    if not isinstance(value, Condition):
        raise BadInput(
            f"{user} needs a condition, not {value!r}. "
            "To use a recogniser, give it a threshold: Above(recogniser, 0.99)"
        )
    return value


class Threshold(Condition):
    """A recogniser's score against a number, which defaults to the recogniser's own."""

    cost = 2

    def __init__(self, recogniser: Scorer, threshold: float | None = None) -> None:
        if not callable(recogniser):
            raise BadInput(
                f"{recogniser!r} is not a recogniser. Give Recogniser.load(path), "
                "or any callable from the observation to a probability."
            )
        value = getattr(recogniser, "threshold", None) if threshold is None else threshold
        if not isinstance(value, numbers.Real) or not 0 <= float(value) <= 1:
            raise BadInput(
                f"A threshold is a probability from 0 to 1, such as 0.999, not {value!r}."
            )
        self.recogniser = recogniser
        self.threshold = float(value)


class Above(Threshold):
    """The score is at or above the threshold."""

    def holds(self, decision: Decision) -> bool:
        return decision.score(self.recogniser) >= self.threshold


class Below(Threshold):
    """The score is under the threshold."""

    def holds(self, decision: Decision) -> bool:
        return decision.score(self.recogniser) < self.threshold


class Says(Above):
    """The newest frame shows ``phrase``. ``font`` is a Font, its file, or a built-in name."""

    cost = 1

    def __init__(self, phrase: str, font: Font | PathLike) -> None:
        super().__init__(Phrase(phrase, font))


class Blank(Condition):
    """One of the newest ``frames`` is a single grey, as in the fade through a door."""

    cost = 1

    def __init__(self, frames: int = STACK) -> None:
        self.frames = whole_number("The frames in which to look for a blank", frames, least=1)
        if self.frames > STACK:
            raise BadInput(
                f"The observation has {STACK} frames, so a blank cannot be sought in {frames}. "
                "To remember one for longer, let it fire a latch."
            )

    def holds(self, decision: Decision) -> bool:
        frames = (frame.tobytes() for frame in as_stack(decision.observation)[-self.frames :])
        return any(cells.count(cells[0]) == len(cells) for cells in frames)


class Holding(Condition):
    """``goal`` was active on the previous decision, whether or not it was driving."""

    def __init__(self, goal: str) -> None:
        if not isinstance(goal, str):
            raise BadInput(f"Holding takes a goal's name, not {goal!r}.")
        self.goal = goal

    def holds(self, decision: Decision) -> bool:
        return self.goal in decision.holding


class Consecutive(Condition):
    """``condition`` has held on this decision and the ``decisions - 1`` before it."""

    def __init__(self, condition: Condition, decisions: int) -> None:
        self._contain(condition)
        self.decisions = whole_number("A streak's length", decisions, least=1)
        # A longer streak must be counted in any case, so its answer is free.
        self.cost = self.cost if self.decisions == 1 else 0
        self.counts = self.counts or self.decisions > 1
        self.streak = 0

    def holds(self, decision: Decision) -> bool:
        self.streak = self.streak + 1 if self.parts[0].holds(decision) else 0
        return self.streak >= self.decisions

    def skip(self, decision: Decision) -> None:
        if self.decisions > 1:
            self.holds(decision)
        else:
            super().skip(decision)

    def fresh(self) -> Condition:
        return Consecutive(self.parts[0].fresh(), self.decisions)


class Gated(Condition):
    """``condition``, read only while ``by`` holds. A shut gate ends any streak inside."""

    def __init__(self, condition: Condition, by: Condition) -> None:
        self._contain(condition, by)

    def holds(self, decision: Decision) -> bool:
        condition, gate = self.parts
        if gate.holds(decision):
            return condition.holds(decision)
        if condition.counts:
            self.parts = (condition.fresh(), gate)
        return False

    def skip(self, decision: Decision) -> None:
        if self.parts[0].counts:
            self.holds(decision)
        else:
            super().skip(decision)


class Not(Condition):
    """``condition`` does not hold."""

    def __init__(self, condition: Condition) -> None:
        self._contain(condition)

    def holds(self, decision: Decision) -> bool:
        return not self.parts[0].holds(decision)


class _Joined(Condition):
    _settled_by: bool

    def __init__(self, *conditions: Condition) -> None:
        if not conditions:
            raise BadInput(f"{type(self).__name__} needs at least one condition.")
        self._contain(*conditions)
        self.parts = tuple(sorted(self.parts, key=lambda part: part.cost))

    def holds(self, decision: Decision) -> bool:
        settled = False
        for part in self.parts:
            if not settled:
                settled = part.holds(decision) == self._settled_by
            elif part.counts:
                part.skip(decision)
        return settled == self._settled_by


class AnyOf(_Joined):
    """At least one of the conditions holds."""

    _settled_by = True


class AllOf(_Joined):
    """Every one of the conditions holds."""

    _settled_by = False
