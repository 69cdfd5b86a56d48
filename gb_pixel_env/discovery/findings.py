"""Testing the labels on fresh play, and putting them in a profile's terms."""

from __future__ import annotations

import functools
from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gb_pixel_env.controls import Controls
from gb_pixel_env.discovery import find_flags, scene
from gb_pixel_env.discovery.find_flags import EqualsLabel, Flag
from gb_pixel_env.discovery.label_set import FREE, LIVES, LabelSet
from gb_pixel_env.discovery.memory import SPRITES, Number, Sum
from gb_pixel_env.discovery.position import AXES, Axis, change
from gb_pixel_env.discovery.trips import TripLog
from gb_pixel_env.discovery.walk import Walk
from gb_pixel_env.emulators.interface import BANK_BYTES
from gb_pixel_env.games.labels import AREA

GAME_OVER = "game_over"
_STEADY = 0.9  # the share of fresh steps on which the scene must stay, and the player be free
_FOLLOWS = 3  # right changes to each wrong one. A sprite is a rougher guide than a button
_NOT_FOUND = {
    "x": "nothing in memory follows left and right",
    "y": "nothing in memory follows up and down, or a jump",
    AREA: "play never got to a second place, or no byte tells the places apart",
    FREE: "the player was never held up, or no byte tells when",
    "story flags": "no bit turned for good at one place",
    LIVES: "no small number went down each time that the player was put back",
    GAME_OVER: "play never ended, or no byte tells when",
}


class FoundLabel(NamedTuple):
    """A label that was found. ``entries``, for ``[labels]``, has its parts and then itself."""

    name: str
    entries: dict[str, dict[str, Any]]
    evidence: str


class FoundLabels:
    """The labels that hold on fresh play, each with its profile entries and its evidence.

    Args:
        fresh: Play that ``label_set`` was not found from.
        taken: The names of the user's labels.

    Attributes:
        label_set: Without the labels that failed.
        missing: For each label that is neither given nor found, the reason.
    """

    def __init__(
        self, label_set: LabelSet, fresh: TripLog, controls: Controls, taken: Collection[str]
    ) -> None:
        self.label_set, self._fresh = label_set, fresh
        self._controls, self._taken = controls, set(taken)
        self.found: list[FoundLabel] = []
        self.missing: dict[str, str] = {}
        banks_switch = any(trip.first[2 * BANK_BYTES : SPRITES].any() for trip in fresh.trips)
        self._entry = functools.partial(Number.entry, banks_switch=banks_switch)
        for axis in AXES:
            self._position(axis)
        if not (self.label_set.x or self.label_set.y):
            self.label_set = replace(self.label_set, flags=())
        self._walk = Walk(fresh, controls, self.label_set.x, self.label_set.y)
        self._scene()
        self._free()
        self._flags()
        self._lives()
        kept = self.label_set
        labels = kept.x, kept.y, kept.scene, kept.free, kept.flags, kept.lives, kept.lost
        for (name, reason), label in zip(_NOT_FOUND.items(), labels, strict=True):
            if not label:
                needs_a_player = name not in AXES and not (kept.x or kept.y)
                self.missing.setdefault(name, "it needs a position" if needs_a_player else reason)

    @property
    def entries(self) -> dict[str, dict[str, Any]]:
        """All that it adds to a profile's ``[labels]``."""
        return {name: entry for label in self.found for name, entry in label.entries.items()}

    def name_of(self, wanted: str) -> str | None:
        """What a label that was found is called, since the user may have taken its name."""
        return next((list(label.entries)[-1] for label in self.found if label.name == wanted), None)

    def drop(self, name: str, field: str) -> None:
        """Take back a label, by its usual name and its field of the label set."""
        nothing: dict[str, Any] = {field: None}
        self.label_set = replace(self.label_set, **nothing)
        self.found = [label for label in self.found if label.name != name]

    def _position(self, axis: str) -> None:
        if not isinstance(label := getattr(self.label_set, axis), Sum):
            return
        target = Axis(self._fresh, self._controls, axis, self.label_set.x)
        fit = target.fit(values := label(self._fresh))
        if axis == "y" and fit.right < fit.wrong * _FOLLOWS:
            target.keep_to_the_ground()
            fit = target.fit(values)
        what = "the player's sprite" if target.falls else " and ".join(AXES[axis])
        evidence = f"it followed {what} in {fit.right} of its {fit.right + fit.wrong} changes"
        if (pace := target.per_pixel(values)) and (pixels := round(1 / pace)):
            evidence += f". One unit is about {pixels} pixel{'s' * (pixels > 1)}"
        holds = fit.right >= fit.wrong * (1 if target.falls else _FOLLOWS)
        self._judge(axis, axis, holds, self._sum(axis, label), evidence)

    def _scene(self) -> None:
        if not isinstance(label := self.label_set.scene, Sum):
            return
        values, anchors = label(self._fresh), self._walk.anchors
        stayed = int((change(values)[anchors] == 0).sum())
        pairs = scene.evidence(self._walk)
        differ = values[pairs.first] != values[pairs.second]
        other, same = differ[pairs.worth >= 1], ~differ[pairs.worth < 0]
        evidence = f"it stayed put on {stayed} of {anchors.sum()} steps"
        if len(other):
            evidence += f". It told apart {other.sum()} of {len(other)} pairs of unlike places"
        if len(same):
            evidence += f". It was equal for {same.sum()} of {len(same)} pairs of like places"
        holds = stayed >= _STEADY * anchors.sum()
        self._judge(AREA, "scene", holds, self._sum(AREA, label), evidence)

    def _free(self) -> None:
        if not isinstance(label := self.label_set.free, EqualsLabel):
            return
        free = label(self._fresh)
        moving = free[self._walk.moved]
        held = ~free[find_flags.stuck(self._walk, self.label_set.scenes(self._fresh))]
        evidence = (
            f"it was 1 before {moving.sum()} of {len(moving)} moves, and 0 on {held.sum()} of the "
            f"{len(held)} times that a step which works did not"
        )
        holds = moving.sum() >= _STEADY * len(moving)
        self._judge(FREE, FREE, holds, self._equal(FREE, label), evidence)

    def _flags(self) -> None:
        kept: list[Flag] = []
        for flag in self.label_set.flags:
            values = flag(self._fresh).astype(int)
            if (change(values)[self._fresh.actions >= 0] < 0).any():
                continue
            kept.append(flag)
            name, entry = f"flag_{len(kept)}", self._entry(Number(flag.column)) | {"bit": flag.bit}
            entries = {self._unused(name): entry}
            if not flag.value:
                bit = self._unused(f"{name}_unset")
                entries = {bit: entry, next(iter(entries)): {"formula": f"not {bit}"}}
            where = "({}, {})".format(*flag.place) + f" of map {flag.scene}" * bool(
                self.label_set.scene
            )
            evidence = (
                f"It turned on {flag.times} time{'s' * (flag.times > 1)}, only near {where}, and "
                f"never off again, in exploring or in {len(self._fresh):,} fresh decisions."
            )
            self.found.append(FoundLabel(name, entries, evidence))
        self.label_set = replace(self.label_set, flags=tuple(kept))

    def _lives(self) -> None:
        fresh, anchors = self._fresh, self._walk.walks_on
        if isinstance(lives := self.label_set.lives, Sum):
            moves = change(lives(fresh)) * (fresh.actions >= 0)
            deaths, walking = int((moves == -1).sum()), int(np.count_nonzero(moves[anchors]))
            evidence = (
                f"it went down by one {deaths} times, and changed {walking} times in mid-walk"
            )
            self._judge(LIVES, LIVES, walking <= deaths, self._sum(LIVES, lives), evidence)
        if isinstance(lost := self.label_set.lost, EqualsLabel):
            over = lost(fresh)
            walking = int(over[anchors].sum())
            evidence = f"it held on {over.sum()} decisions, and on {walking} of them in mid-walk"
            self._judge(GAME_OVER, "lost", not walking, self._equal(GAME_OVER, lost), evidence)

    def _judge(
        self, name: str, field: str, holds: object, entries: dict[str, Any], evidence: str
    ) -> None:
        if holds:
            self.found.append(FoundLabel(name, entries, f"In fresh play, {evidence}."))
        else:
            self.drop(name, field)
            self.missing[name] = f"the best candidate failed in fresh play, where {evidence}"

    def _sum(self, name: str, label: Sum) -> dict[str, Any]:
        if label == Sum.of(number := label.parts[0][1]):
            return {self._unused(name): self._entry(number)}
        parts = self._parts(name, [number for _, number in label.parts])
        terms = (
            part if k == 1 else f"{k} * {part}"
            for (k, _), part in zip(label.parts, parts, strict=True)
        )
        formula = " + ".join(terms)
        if label.divisor > 1:
            formula = f"({formula})" if len(parts) > 1 else formula
            formula += f" // {label.divisor}"
        return parts | {self._unused(name): {"formula": formula}}

    def _equal(self, name: str, label: EqualsLabel) -> dict[str, Any]:
        parts = self._parts(name, list(map(Number, label.columns)))
        terms = (f"{part} == {value}" for part, value in zip(parts, label.values, strict=True))
        return parts | {self._unused(name): {"formula": " and ".join(terms)}}

    def _parts(self, name: str, numbers: list[Number]) -> dict[str, Any]:
        return {
            self._unused(f"{name}_part_{i}"): self._entry(number)
            for i, number in enumerate(numbers, 1)
        }

    def _unused(self, name: str) -> str:
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name
