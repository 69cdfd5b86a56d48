"""``chapters.json``: what each chapter of a folder was taught from, so that it can be kept."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gb_pixel_env.common.files import damage, pack_json, read_bytes, read_json, sha256_of
from gb_pixel_env.errors import BadInput
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.catalogue import BATTERY, CHAPTERS, STATE, STUDENT, TEACHER
from gb_pixel_env.jobs.folders import inside
from gb_pixel_env.jobs.stages import Result, fingerprint
from gb_pixel_env.teaching.chapters.chapter import Chapter
from gb_pixel_env.teaching.course import Course
from gb_pixel_env.teaching.goal_plan import recogniser_file
from gb_pixel_env.teaching.publishing import TaughtFolder
from gb_pixel_env.teaching.triggers import SHIP

KIND, FORMAT = "chapters", 1


class Syllabus:
    """What a course asks for, in terms that can be compared with an earlier teaching's.

    Attributes:
        links: For each link, a fingerprint of all that gives it its meaning.
        settings: A fingerprint of the effort, the seed and the first demonstration.
    """

    def __init__(self, course: Course) -> None:
        draft, profile = course.draft, course.draft.profile
        start = draft.hash_of(STATE) or draft.hash_of(BATTERY), profile.source.start
        game = draft.original.rom.sha1, draft.original.emulator, start, profile.controls
        self.names = [link.name for link in profile.links]
        self.links = [
            fingerprint(game, link, profile.label_dependencies(link)) for link in profile.links
        ]
        self.settings = fingerprint(len(course.effort.rounds), draft.job.seed, course.shown[0])
        self._course = course

    def shown(self, stages: range) -> list[str]:
        """The fingerprints of the demonstrations but the first that show any of those stages."""
        assert self._course.walkthrough
        pairs = zip(self._course.shown[1:], self._course.walkthrough.trips[1:], strict=True)
        return [name for name, trip in pairs if trip.shows(stages)]

    def pack(self, chapters: Sequence[Chapter]) -> bytes:
        entries = [
            {
                "links": len(chapter.stages),
                "sha256": sha256_of(chapter.files[STUDENT]),
                "goals": chapter.goals,
                "handover": chapter.handover,
                "shown": chapter.shown,
                "frozen": chapter.frozen,
            }
            for chapter in chapters
        ]
        route = {"names": self.names, "links": self.links, "settings": self.settings}
        content = self._course.draft.job.taught.relative({**route, "chapters": entries})
        return pack_json(KIND, FORMAT, content)


@dataclass(frozen=True)
class Earlier:
    """A folder's chapters, with the ``names`` and the fingerprints of the ``links`` then."""

    chapters: Sequence[Chapter] = ()
    names: Sequence[str] = ()
    links: Sequence[str] = ()

    @classmethod
    def of(cls, folder: TaughtFolder, now: Syllabus) -> Earlier:
        """It has none if they cannot be read, or if only the settings have changed since."""
        with contextlib.suppress(BadInput), damage(path := folder.path / CHAPTERS, KIND):
            record, chapters, first = read_json(path, KIND, FORMAT), list[Chapter](), 0
            shown = {name for entry in record["chapters"] for name in entry["shown"]}
            is_new = record["links"] != now.links or {*now.shown(range(len(now.links)))} - shown
            if not is_new and record["settings"] != now.settings:
                return cls()
            for number, entry in enumerate(record["chapters"], 1):
                stages = range(first, first := first + entry["links"])
                chapters.append(_read(folder, number, stages, entry))
            return cls(chapters, record["names"], record["links"])
        return cls()

    def ends(self, now: Syllabus) -> list[int]:
        """The stages before which its chapters end, on the route as it is now.

        If that goes further, the last chapter ends at its last link that is still there.
        """
        stage = {name: i for i, name in enumerate(now.names, 1)}
        ends = [self.names[chapter.stages[-1]] for chapter in self.chapters if chapter.handover]
        shared = [name for name in self.names if name in stage]
        if self.chapters and shared and now.names[-1] not in self.names:
            last = self.names[self.chapters[-1].stages[-1]]
            ends.append(last if last in stage else shared[-1])
        return sorted({stage[name] for name in ends if name in stage})

    def chapter_for(self, stages: range, now: Syllabus) -> Chapter | None:
        """The one that began at the same link and went the same way, as far as those stages go."""
        wanted = now.links[max(stages.start - 1, 0) : stages.stop]
        for chapter in self.chapters:
            old = chapter.stages
            had = self.links[max(old.start - 1, 0) : old.stop]
            if bool(old.start) == bool(stages.start) and had[: len(wanted)] == wanted:
                return replace(chapter.cut_to(len(stages)), stages=stages)
        return None


def _read(folder: TaughtFolder, number: int, stages: range, entry: Result) -> Chapter:
    alone = number == 1 and (folder.path / TEACHER).exists()
    names = {
        STUDENT: STUDENT if alone else catalogue.chapter_file(number),
        TEACHER: TEACHER if alone else catalogue.teacher_file(number),
    }
    *goals, handover = (
        goal and _rooted(goal, folder.path) for goal in (*entry["goals"], entry["handover"])
    )
    names |= {(file := recogniser_file(goal["name"])): file for goal in (*goals, handover) if goal}
    files = {name: read_bytes(folder.path / file, "taught file") for name, file in names.items()}
    if sha256_of(files[STUDENT]) != entry["sha256"]:
        raise ValueError
    frozen = bool(entry["frozen"]) or folder.verdict == SHIP
    return Chapter(stages, files, goals, handover, entry["shown"], frozen=frozen)


def _rooted(goal: dict[str, Any], folder: Path) -> Result:
    """With the paths of its picture and its page, which are in work/ unless that was deleted."""
    paths = {key: goal[key] and inside(folder, goal[key]) for key in ("picture", "page")}
    return goal | {
        key: str(path) if path and path.exists() else None for key, path in paths.items()
    }
