"""The links to teach, mended until the demonstration meets them all, and ends at the last."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gb_pixel_env.common.selector import Selector
from gb_pixel_env.discovery.demo_replay import DemoReplay
from gb_pixel_env.discovery.findings import FoundLabel, FoundLabels
from gb_pixel_env.discovery.memory import IS_RAM, Number
from gb_pixel_env.discovery.trips import TripLog
from gb_pixel_env.discovery.walk import Walk
from gb_pixel_env.errors import BadInput, CannotTeach, one_of
from gb_pixel_env.evaluation.finish import wait_out_fade
from gb_pixel_env.games.profile_file import Link
from gb_pixel_env.observation import Pixels
from gb_pixel_env.teaching.demonstrated import disabling, verifying
from gb_pixel_env.teaching.demonstrated.landmarks import Landmark, LandmarkFinder
from gb_pixel_env.teaching.demonstrated.links import DOOR, END, LinkFinder
from gb_pixel_env.teaching.demonstrated.verifying import LinkEntry, is_found

_MOST_MENDS = 3
_TOO_SOON = (
    "{path} first meets its finish ({done}) after {met:.0f} seconds of {all:.0f}, and nothing that "
    "lasts was found to tell that moment from its end. If the aim is to score or to survive, teach "
    "cannot learn it. Otherwise, stop the demonstration on arriving somewhere new."
)


class Refinement(NamedTuple):
    """One more condition for a link: that column must have that value.

    With no column, ``value`` is how many of the links after it are to be dropped.
    """

    link: str
    column: int | None
    value: int
    evidence: str


class LinkChain:
    """The links to teach, with their landmarks and the labels that they need.

    Args:
        retrace: Plays the main demonstration under those findings, with some rest after it.
        last: Its last row before that rest.

    Attributes:
        found: The labels to write: those of ``findings`` that are wanted, and any that refine.
        extended: Whether the demonstration went on past the links that were given.
        landmarks: By the link's index: one for each found door, and for a found finish.
    """

    def __init__(
        self,
        retrace: Callable[[Sequence[FoundLabel]], DemoReplay],
        path: Path,
        findings: FoundLabels,
        finder: LinkFinder,
        log: TripLog,
        *,
        last: int,
        until: str | None,
        disabled: Collection[str],
    ) -> None:
        self._retrace, self._path, self._finder, self._last = retrace, path, finder, last
        self._until, self._disabled, self._size = until, disabled, findings.label_set.size
        self.found, self.notes, self.extended = list(findings.found), list[str](), False
        self.links: list[LinkEntry] = []
        self.landmarks: dict[int, Landmark] = {}
        self.demo = retrace(self.found)
        walk = Walk(log, self.demo.game.controls, findings.label_set.x, findings.label_set.y)
        self._steady = IS_RAM & (log.tally(walk.walks_on * 1.0) == 0)
        self._changes = log.changes.astype(np.int64)

    @property
    def taught(self) -> list[Link]:
        """The links as far as ``until``."""
        names = [link["name"] for link in self.links]
        count = names.index(self._until) + 1 if self._until in names else len(names)
        return [Link.parse(link, self._path) for link in self.links[:count]]

    @property
    def rows(self) -> list[int]:
        return verifying.rows_met(self.links[: len(self.taught)], self.demo.trip.labels)

    @property
    def seconds(self) -> float:
        """The seconds that the demonstration takes to its finish."""
        return verifying.seconds(self.demo, self.rows[-1])

    def settle(self, given: Sequence[LinkEntry] | None, refinements: Sequence[Refinement]) -> None:
        """Choose the links, mend and refine them, and find their landmarks.

        Raises ``CannotTeach`` or ``BadInput`` for what cannot be mended.
        """
        self._choose(given)
        for _ in range(_MOST_MENDS):
            if (mend := self._mend()) is None:
                break
            self._refine(mend)
        for refinement in refinements:
            self._refine(refinement)
        self._refuse_if_too_soon()
        links, rows, finder = self.taught, self.rows, self._landmark_finder()
        for i, (link, row) in enumerate(zip(links, rows, strict=True)):
            last = i == len(links) - 1
            if is_found(self.links[i]) and (last or link.name.endswith(DOOR)):
                landmark = finder.at(link, row, last=last and self._is_whole)
                found = len(list(itertools.takewhile(is_found, self.links[i + 1 :])))
                followers = finder.followers(row, links[i + 1 :][: found * self._is_whole])
                self.landmarks[i] = replace(landmark, followers=followers)
        if given is not None:  # the flags that it has were found before
            used = {name for link in self.links for name in Selector.parse(link["done"]).labels}
            self.found = [
                label
                for label in self.found
                if not label.name.startswith("flag") or used & set(label.entries)
            ]

    def last_picture(self) -> Pixels:
        """The finish, at rest."""
        self.demo.go_to(max(self.rows[-1], self._last * self._is_whole))
        wait_out_fade(self.demo.game)
        return self.demo.game.emulator.rgb()

    @property
    def _is_whole(self) -> bool:
        return len(self.taught) == len(self.links)

    def _landmark_finder(self) -> LandmarkFinder:
        return LandmarkFinder(self.demo, self._last, self._size, self._steady, self._changes)

    def _choose(self, given: Sequence[LinkEntry] | None) -> None:
        labels = self.demo.trip.labels
        links = self._finder.links() if given is None else list(given)
        names = [link["name"] for link in links]
        count = names.index(self._until) + 1 if self._until in names else len(links)
        met = verifying.without_unmet(links[:count], labels)
        for unmet in (link for link in links[:count] if link not in met):
            self.notes.append(
                f"The link {unmet['done']} is left out: the demonstration never meets it."
            )
        if len(rows := verifying.rows_met(met, labels)) < len(met):
            link = met[len(rows)]
            raise BadInput(
                f"{self._path} never finishes the link {link['name']!r} ({link['done']}). Correct "
                "that link, play the demonstration further, or stop before it with --until."
            )
        self.links = met + links[count:]
        if self._until not in names and (given is not None or links[-1] not in met):
            self._extend(rows[-1] if rows else None)
        if self._until is not None:
            one_of("link", self._until, [link["name"] for link in self.links])
        if not self.links:
            raise CannotTeach(f"No link was found along {self._path}. Play it further.")

    def _extend(self, row: int | None) -> None:
        """Add the links after that row, in place of one that only marks where play stopped."""
        if not (more := self._finder.links(after=row, first=len(self.links) + 1)):
            return
        if self.links and is_found(self.links[-1]) and self.links[-1]["name"].endswith(END):
            del self.links[-1]
        for new in more:
            name = verifying.unused(new["name"], [link["name"] for link in self.links])
            self.links.append(new | {"name": name})
        self.links, self.extended = verifying.without_unmet(self.links, self.demo.trip.labels), True
        self.notes.append("The demonstration goes on past the last link, and is taught to its end.")

    def _may_refine(self) -> bool:
        return (
            self._is_whole and is_found(self.links[-1]) and disabling.REFINING not in self._disabled
        )

    def _mend(self) -> Refinement | None:
        """A condition for the last link, if the demonstration meets it before it has finished."""
        if not self._may_refine():
            return None
        link, row, finder = self.taught[-1], self.rows[-1], self._landmark_finder()
        landmark = finder.at(link, row, last=True)
        self.demo.go_to(row)
        if landmark.finish.is_reached(self.demo.game) and not verifying.plays_long_after(
            self.demo, row
        ):
            return None
        if (column := finder.lasting_change(row, landmark)) is None:
            return None
        evidence = (
            f"The demonstration first meets {link.done} after {self.seconds:.0f} seconds. "
            "This byte changes after that, for good."
        )
        return Refinement(link.name, column, int(landmark.memory[column]), evidence)

    def _refine(self, refinement: Refinement) -> None:
        """Apply a refinement, unless the demonstration would then not meet the link."""
        refined, column, value, evidence = refinement
        if refined not in (names := [link["name"] for link in self.links]):
            return
        at, taken = names.index(refined), self.demo.game.profile.labels
        if column is None:
            dropped = ", ".join(link["done"] for link in self.links[at + 1 :][:value])
            del self.links[at + 1 : at + 1 + value]
            self.notes.append(f"These links are left out: {dropped}. {evidence}")
            return
        label = next(name for n in range(1, len(taken) + 2) if (name := f"place_{n}") not in taken)
        found = [*self.found, FoundLabel(label, {label: Number(column).entry()}, evidence)]
        labels = self.demo.trip.labels | {label: Number(column)(self.demo.trip)}
        tried = [*self.links[:at], {"done": f"{self.links[at]['done']},{label}={value}"}]
        if len(rows := verifying.rows_met(tried, labels)) <= at:
            return
        holds, since = labels[label][: rows[-1] + 1] == value, ([0, *rows])[-2]
        links = verifying.refined(self.links, refined, label, value, holds, since)
        if len(verifying.rows_met(links, labels)) >= len(self.rows) + len(links) - len(self.links):
            self.links, self.found, self.demo = links, found, self._retrace(found)
            self.notes.append(f"The link {refined} also needs {label}={value}. {evidence}")

    def _refuse_if_too_soon(self) -> None:
        """Refuse a finish that is met long before the demonstration ends.

        Play that goes on after the finish is harmless if waiting there would end the same.
        """
        row, demo = self.rows[-1], self.demo
        if not self._may_refine() or (row and not verifying.plays_long_after(demo, row)):
            return
        if not row or not self._landmark_finder().ends_alike_unplayed(row):
            raise CannotTeach(
                _TOO_SOON.format(
                    path=self._path,
                    done=self.links[-1]["done"],
                    met=self.seconds,
                    all=verifying.seconds(demo, self._last),
                )
            )
        self.notes.append(
            f"The demonstration is at its finish after {self.seconds:.0f} seconds. "
            "What it does after that changes nothing, and is not taught."
        )
