"""The labels that have been found so far, with their evidence, and their entries for a profile."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from gb_pixel_env.controls import Controls
from gb_pixel_env.discovery import parting
from gb_pixel_env.discovery.label_set import Flag, LabelSet
from gb_pixel_env.discovery.memory import Board, Equals, GivenLabel, Mask, Number, Sum
from gb_pixel_env.discovery.motion import Motion
from gb_pixel_env.discovery.parting import Found
from gb_pixel_env.discovery.steering import Steering
from gb_pixel_env.discovery.trips import TripLog
from gb_pixel_env.games.labels import AREA, FREE, GAME_OVER, LIVES, OFFSETS, SCORE

# For each field of a label set: the label's name, and why there may be none.
_FIELDS = {
    "x": ("x", "nothing that the game obeys follows left and right"),
    "y": ("y", "nothing that the game obeys follows up and down, or a jump"),
    "scene": (AREA, "play never got to a second place, or no byte tells the places apart"),
    "free": (FREE, "the player was never held up, or no byte tells when"),
    "lives": (LIVES, "no number ended play when it was made to run out"),
    "lost": (GAME_OVER, "play never ended, or no byte tells when"),
    **{name: (name, "") for name in (SCORE, *OFFSETS.values())},
}
_A_PIECE = "The buttons change it, it rests when left alone, and overwriting it changes the game."


class FoundLabel(NamedTuple):
    """A label that was found. ``entries``, for ``[labels]``, has its parts and then itself."""

    name: str
    entries: dict[str, dict[str, Any]]
    evidence: str


@dataclass(frozen=True)
class Findings:
    """A label set that grows. What the user gave, or switched off, is never replaced.

    Attributes:
        taken: The names of the user's labels.
        disabled: The fields of the label set that are to stay empty.
        evidence: For each label that was found.
        others: Labels that only links use, by the stem of their names.
    """

    label_set: LabelSet
    taken: Collection[str] = ()
    disabled: Collection[str] = ()
    colour: bool = False
    evidence: Mapping[Any, str] = field(default_factory=dict)
    others: tuple[tuple[str, Sum | Flag], ...] = ()

    def with_label(self, name: str, found: Found | None) -> Findings:
        """With that field of the label set as it was found, which may be not at all."""
        now = getattr(self.label_set, name)
        if name in self.disabled or not isinstance(now, Sum | Equals | None):
            return self
        changes: dict[str, Any] = {name: found and found.label}
        return self._with([found] if found else [], **changes)

    def with_pieces(self, found: Collection[Found]) -> Findings:
        pieces = (*self.label_set.pieces, *(piece.label for piece in found))
        return self if "pieces" in self.disabled else self._with(found, pieces=pieces)

    def with_flags(self, found: Mapping[Flag, str]) -> Findings:
        return self._with(found.items(), flags=tuple(found))

    def with_other(self, stem: str, label: Sum | Flag, evidence: str) -> Findings:
        return replace(self._with([(label, evidence)]), others=(*self.others, (stem, label)))

    def without_pieces(self) -> Findings:
        """Without those that were found."""
        return self._with(
            (), pieces=tuple(at for at in self.label_set.pieces if isinstance(at, GivenLabel))
        )

    def without_others(self, keep: Collection[str]) -> Findings:
        """Without the ``others``, if no link uses any. Otherwise their names must not change."""
        used = any(self.name_of(label) in keep for _, label in self.others)
        return self if used else replace(self, others=())

    def _with(self, found: Collection[Any], **changes: Any) -> Findings:
        label_set = replace(self.label_set, **changes)
        return replace(self, label_set=label_set, evidence={**self.evidence, **dict(found)})

    def with_steering(self, steering: Steering) -> Findings:
        findings = self.without_pieces()._with((), falls=steering.jump is not None)
        for axis, number in (("x", steering.x), ("y", steering.y)):
            findings = findings.with_label(axis, number and Found(number, steering.evidence[axis]))
        is_placed = findings.label_set.x and findings.label_set.y
        if findings.label_set.pieces or (is_placed and not (steering.x and steering.y)):
            return findings
        return findings.with_pieces([Found(piece, _A_PIECE) for piece in steering.pieces])

    def with_places(self, log: TripLog, controls: Controls, exact: Mask) -> Findings:
        """With the cell's size, the scene and whether the player is free.

        Args:
            exact: The rows whose actions were exactly those of ``controls``.
        """
        if not (label_set := self.label_set).placed:
            return self
        motion = label_set.motion(log)
        width, height = motion.strides.tolist()
        # A piece that changes only at a cut, such as the level, is left for the scene to find.
        # The first always stays.
        found = {piece.columns[0]: piece for piece in label_set.pieces if isinstance(piece, Sum)}
        in_play = log.tally(1.0 * ~motion.around(motion.cuts, 1))
        shown = parting.shown_on_screen(
            motion, 0 * log.actions, [at for at in found if 2 * in_play[at] > log.changes[at]]
        )
        alone, first = (
            Motion(log, (label_set.x, label_set.y), label_set.pieces[:1]),
            list(found)[:1],
        )
        with_it = log.tally(1.0 * alone.moved)
        shown = [
            at
            for at in shown
            if 2 * with_it[at] < log.changes[at] or parting.stays_put(alone, log.take([at]))
        ]
        hidden = [piece for column, piece in found.items() if column not in {*shown, *first}]
        pieces = tuple(piece for piece in label_set.pieces if piece not in hidden)
        findings = self._with((), size=(width, height), pieces=pieces)
        motion = findings.label_set.motion(log)
        findings = findings.with_label(
            "scene", parting.find_scene(motion, np.flatnonzero(~exact & (log.actions < 0)))
        )
        free = parting.find_free(motion, controls, exact)
        return findings.with_label("free", free)

    @property
    def missing(self) -> dict[str, str]:
        """For each label that is neither given nor found, the reason."""
        return {
            name: reason
            for key, (name, reason) in _FIELDS.items()
            if reason and not getattr(self.label_set, key) and key not in self.disabled
        }

    def name_of(self, label: Any) -> str:
        """What a label is called in the profile, since the user may have taken its usual name."""
        return getattr(label, "name", None) or next(
            name for name, at in self._named() if at == label
        )

    def _named(self) -> Iterator[tuple[str, Any]]:
        label_set, taken = self.label_set, set(self.taken)
        single = [(name, getattr(label_set, key)) for key, (name, _) in _FIELDS.items()]
        several = [("piece", at) for at in label_set.pieces] + [
            ("flag", at) for at in label_set.flags
        ]
        for i, (stem, label) in enumerate([*single, *several, *self.others]):
            if isinstance(label, Sum | Board | Equals | Flag):
                names = (
                    stem + "_" * n if i < len(single) else f"{stem}_{n + 1}"
                    for n in itertools.count()
                )
                taken.add(name := next(name for name in names if name not in taken))
                yield name, label

    @property
    def found(self) -> list[FoundLabel]:
        return [
            FoundLabel(name, self._entries(name, at), self.evidence[at])
            for name, at in self._named()
        ]

    @property
    def entries(self) -> dict[str, dict[str, Any]]:
        """All that it adds to a profile's ``[labels]``."""
        return {name: entry for label in self.found for name, entry in label.entries.items()}

    def _entries(self, name: str, label: Any) -> dict[str, dict[str, Any]]:
        def entry(number: Number) -> dict[str, Any]:
            return number.entry(banks_switch=self.colour)

        if isinstance(label, Board):
            return {name: label.entry(banks_switch=self.colour)}
        if isinstance(label, Flag):
            bit = entry(Number(label.column)) | {"bit": label.bit}
            return (
                {name: bit}
                if label.value
                else {f"{name}_unset": bit, name: {"formula": f"not {name}_unset"}}
            )
        if isinstance(label, Sum) and label == Sum.of(label.parts[0][1]):
            return {name: entry(label.parts[0][1])}
        numbers = (
            [n for _, n in label.parts] if isinstance(label, Sum) else map(Number, label.columns)
        )
        names = (part for n in itertools.count(1) if (part := f"{name}_part_{n}") not in self.taken)
        parts = dict(zip(names, map(entry, numbers), strict=False))
        if isinstance(label, Equals):
            formula = " and ".join(map("{} == {}".format, parts, label.values))
        else:
            terms = (
                part if k == 1 else f"{k} * {part}"
                for (k, _), part in zip(label.parts, parts, strict=True)
            )
            formula = " + ".join(terms)
            if label.divisor > 1:
                formula = (f"({formula})" if len(parts) > 1 else formula) + f" // {label.divisor}"
        return parts | {name: {"formula": formula}}
