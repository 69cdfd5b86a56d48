"""A demonstration's outline: its aim, its links and the labels that they need, and its landmark."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from gb_pixel_env.common.selector import Selector
from gb_pixel_env.discovery.demo_replay import DemoReplay
from gb_pixel_env.discovery.findings import Findings, FoundLabel
from gb_pixel_env.discovery.memory import GivenLabel, Mask, Number, Reading, Sum, columns_of
from gb_pixel_env.discovery.motion import Motion
from gb_pixel_env.discovery.parting import Found
from gb_pixel_env.discovery.surroundings import Surroundings
from gb_pixel_env.errors import BadInput, CannotTeach, one_of
from gb_pixel_env.games.profile_file import ROUTE, Link
from gb_pixel_env.teaching.demonstrated import aims, disabling, links, needs
from gb_pixel_env.teaching.demonstrated.landmarks import Landmark, LandmarkFinder
from gb_pixel_env.teaching.demonstrated.verifying import LinkEntry, is_found, unused
from gb_pixel_env.teaching.demonstrated.walkthrough import rows_met

_STANDING = FoundLabel("standing", {"standing": {"age": "y"}}, "The decisions since y changed.")
_LOOK_ALIKE = (
    "The demonstration passes a place that looks like its finish, and this byte parts them."
)
_READS_ON = "The demonstration reads on through a closing scene, and this byte shows how far."
Retrace = Callable[[Mapping[str, Any]], DemoReplay]


@dataclass(frozen=True)
class Outline:
    """What is to be taught of one demonstration.

    Attributes:
        keys: For the profile: the ``aim``, the ``links`` and so on.
        why: A sentence of evidence for some of those.
        others: The labels that it needs beside those of the ``findings``.
        on_the_way: The demonstration's rows that are in no detour.
        door: The last row before it last goes somewhere new, if it does.
        restart: A button that the actions lack, and that restarts a level.
        extended: Whether the demonstration goes on past the links that were given.
    """

    findings: Findings
    keys: dict[str, Any]
    why: dict[str, str]
    others: list[FoundLabel]
    on_the_way: Mask
    door: int | None = None
    notes: tuple[str, ...] = ()
    restart: str | None = None
    extended: bool = False

    @property
    def found(self) -> list[FoundLabel]:
        return [*self.findings.found, *self.others]

    @property
    def content(self) -> dict[str, Any]:
        """All that it adds to a profile."""
        entries = {name: entry for label in self.found for name, entry in label.entries.items()}
        pieces = list(map(self.findings.name_of, self.findings.label_set.pieces))
        return self.keys | {"labels": entries} | ({"pieces": pieces} if pieces else {})


@dataclass(frozen=True)
class Outliner:
    """Outlines one demonstration, which is the first of ``around``.

    Attributes:
        last: Its last row, before the rest that follows it.
        given: The user's profile. Whatever that says wins.
        retrace: Plays it again, with more in the profile.
    """

    demo: DemoReplay
    last: int
    path: Path
    around: Surroundings
    motion: Motion
    settled: Mask
    given: Mapping[str, Any]
    retrace: Retrace
    until: str | None
    keep_detours: bool
    disabled: Collection[str]

    def outline(self) -> tuple[Outline, DemoReplay, Landmark | None]:
        """The outline, the demonstration as seen through it, and the landmark of a found finish.

        Raises ``CannotTeach`` or ``BadInput`` for what cannot be mended.
        """
        own_links = any(not is_found(link) for link in self.given.get("links", ()))
        given = self.given.get("aim") or (
            ROUTE if own_links and self.around.findings.label_set.placed else None
        )
        aim = aims.choose_aim(
            self.around, self.motion, self.settled, given, self.demo.game.controls.actions
        )
        outline = self._route(aim) if aim.kind == ROUTE else self._count(aim)
        outline, demo = self._checked(outline)
        taught = self.taught(outline)
        if aim.kind != ROUTE or not is_found(taught[-1].content()):
            return outline, demo, None
        row, whole = (
            rows_met(demo, taught, outline.on_the_way)[-1],
            len(taught) == len(outline.keys["links"]),
        )
        if row == 0:
            raise CannotTeach(
                f"{self.path} ends where it begins, and nothing that lasts was found to change. "
                "Play it further."
            )
        door = outline.door if whole else self._door_before(row)
        finder = LandmarkFinder(demo, self.motion, door, max(row, self.last * whole))
        early = row
        if whole and (hidden := finder.look_alike_door()) is not None:
            door, early, outline = hidden, hidden, replace(outline, on_the_way=self.settled | True)
            finder = LandmarkFinder(demo, self.motion, door, self.last)
        findings, refines = outline.findings, disabling.REFINING not in self.disabled
        is_held = whole and not self.settled[row:-1].any()
        if refines and door is not None and early <= door and (mark := finder.telling_mark(early)):
            findings = findings.with_pieces([Found(label := Sum.of(Number(mark[0])), _LOOK_ALIKE)])
        elif refines and is_held and (mark := finder.last_word(row)):
            findings = findings.with_other("ending", label := Sum.of(Number(mark[0])), _READS_ON)
        else:
            return outline, demo, finder.landmark(taught[-1], row)
        *earlier, finish = outline.keys["links"]
        finish = finish | {"done": f"{finish['done']},{findings.name_of(label)}={mark[1]}"}
        keys = outline.keys | {"links": [*earlier, finish]}
        outline = replace(outline, findings=findings, keys=keys)
        demo, taught = self.retrace(outline.content), self.taught(outline)
        row = rows_met(demo, taught, outline.on_the_way)[-1]
        return outline, demo, finder.landmark(taught[-1], row)

    def taught(self, outline: Outline) -> list[Link]:
        """The links as far as ``until``."""
        every = [Link.parse(link, self.path) for link in outline.keys["links"]]
        names = [link.name for link in every]
        return every[: names.index(self.until) + 1 if self.until in names else None]

    def _door_before(self, row: int) -> int | None:
        before = self.motion.gaps[0]
        return int(before[before < row].max()) if (before < row).any() else None

    def _count(self, aim: aims.Aim) -> Outline:
        events, others = aims.counted_links(aim, self.demo, self.last, self.given.get("labels", ()))
        keys: dict[str, Any] = {"aim": aim.kind, "links": self._own_links() or _entries(events, 1)}
        name = unused("failed", self.given.get("labels", ()), "_")
        if (
            "lost" not in self.given
            and disabling.LOST not in self.disabled
            and (failed := aims.failure_label(aim, self.demo, self.last, name))
        ):
            others, keys["lost"] = [*others, failed], f"{name}=1"
        return Outline(
            aim.findings, keys, {"aim": aim.why}, others, np.ones(len(self.settled), bool)
        )

    def _own_links(self) -> list[LinkEntry]:
        """The profile's links. If teach found them all, a change of mind has them found again."""
        given = list(self.given.get("links", ()))
        counts = any(re.search(r"^(score|time)>=", link["done"]) for link in given)
        stale = self.keep_detours or (counts != (self.given.get("aim", ROUTE) != ROUTE))
        return [] if stale and all(map(is_found, given)) else given

    def _route(self, aim: aims.Aim) -> Outline:
        findings, given, profile = aim.findings, self._own_links(), self.demo.game.profile
        if (lost := findings.label_set.lost) and lost(self.demo.trip).any():  # in its last door
            findings = findings.with_label("lost", None)
        stories: list[Reading] = [
            GivenLabel(name) for name in profile.labels if re.fullmatch("story_[0-9]+", name)
        ]
        met = rows_met(
            self.demo, [Link.parse(link, self.path) for link in given], self.settled | True
        )

        def find(labels: Findings) -> tuple[Findings, links.Route, list[links.Event]]:
            new = [story for _, story in labels.others]
            steps = [*stories, *new] * (disabling.FLAGS not in self.disabled)
            finder = links.LinkFinder(self.demo, labels, self.motion, self.settled, steps)
            route = finder.route(keep_detours=self.keep_detours)
            linked = {name for at in route.events for name in Selector.parse(at.done).labels}
            # One that gives no link is of no account, and must not keep a detour on the way.
            used = tuple(other for other in labels.others if labels.name_of(other[1]) in linked)
            if len(used) < len(new):
                return find(replace(labels, others=used))
            return labels, route, finder.beyond(route, met[-1]) if met else route.events

        findings, route, more = find(findings)
        keys: dict[str, Any] = {"aim": ROUTE}
        restart = None
        if more or "aim" not in self.given:  # or else all of this was found before
            used = [Selector.parse(link["done"]) for link in given], profile.source.pieces
            taken = columns_of(
                profile.label_dependencies(used, findings.label_set.given_names)["labels"].values()
            )
            around = self.around._replace(findings=findings)
            finder = needs.Needs(self.demo, around, self.motion, self.settled, taken)
            findings, route, more = find(finder.find(lambda found: find(found)[1].on_the_way))
            restart = needs.find_restart(self.demo, findings, self.settled)
        others, notes = [], tuple[str, ...]()
        if self.until in (link["name"] for link in given):
            more = []
        if given and more:
            given = given[
                : -1 if is_found(given[-1]) and given[-1]["name"].endswith(links.END) else None
            ]
            notes = ("The demonstration goes on past the last link, and is taught to its end.",)
        if more and more[-1].kind == links.END and findings.label_set.falls and self._stands():
            more[-1] = more[-1]._replace(done=f"{more[-1].done},{_STANDING.name}>=2")
            others += [_STANDING] * (_STANDING.name not in profile.labels)
        if dropped := route.dropped * (not given):
            notes = (f"Doors that led back to an earlier state are left out: {dropped} of them.",)
        new_links = [
            link | {"name": unused(link["name"], [old["name"] for old in given])}
            for link in _entries(more, len(given) + 1)
        ]
        keys["links"] = [*given, *new_links]
        used_names = {
            name for link in keys["links"] for name in Selector.parse(link["done"]).labels
        }
        findings = findings.without_others(keep=used_names)
        return Outline(
            findings,
            keys,
            {"aim": aim.why},
            others,
            route.on_the_way,
            route.door,
            notes,
            restart,
            bool(met and more),
        )

    def _stands(self) -> bool:
        """Whether the demonstration is on the ground at its end, rather than in a fall."""
        return not np.ptp(self.motion.places[len(self.settled) - 3 : len(self.settled), 1])

    def _checked(self, outline: Outline) -> tuple[Outline, DemoReplay]:
        """The outline, less any found link that the demonstration never meets."""
        demo, entries = self.retrace(outline.content), list(outline.keys["links"])
        notes: list[str] = []
        while True:
            outline = replace(outline, keys=outline.keys | {"links": list(entries)})
            taught, everywhere = self.taught(outline), self.settled | True
            if not taught:
                raise CannotTeach(f"No link was found along {self.path}. Play it further.")
            for rows in (outline.on_the_way, everywhere):
                if len(met := rows_met(demo, taught, rows)) == len(taught):
                    if self.until is not None:
                        one_of("link", self.until, [link["name"] for link in entries])
                    return replace(outline, on_the_way=rows, notes=(*outline.notes, *notes)), demo
            if not is_found(link := entries.pop(len(met))):
                raise BadInput(
                    f"{self.path} never finishes the link {link['name']!r} ({link['done']}). "
                    "Correct that link, play the demonstration further, or stop before it "
                    "with --until."
                )
            notes.append(f"The link {link['done']} is left out: the demonstration never meets it.")


def _entries(events: Sequence[links.Event], first: int) -> list[LinkEntry]:
    return [
        {"name": f"{i}-{event.kind}", "done": event.done} for i, event in enumerate(events, first)
    ]
