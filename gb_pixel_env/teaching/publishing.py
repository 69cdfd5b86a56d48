"""A taught folder as the user has it: nothing in it is lost, and no local path goes into it."""

from __future__ import annotations

import contextlib
import itertools
import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from gb_pixel_env.common.files import (
    damage,
    read_json,
    recipe_path,
    write_json,
    write_together,
    write_whole,
)
from gb_pixel_env.common.toml_files import read_toml
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.profile import Profile
from gb_pixel_env.jobs.folders import claim_folder, inside, refuse_links, unfinished
from gb_pixel_env.jobs.outputs import unused_earlier
from gb_pixel_env.jobs.stages import Result

KIND, FORMAT = "teach", 1
WORK, ATTEMPT, EARLIER = "work", "attempt", "earlier"
_OUTPUTS = catalogue.PROFILE, catalogue.GOALS, catalogue.FONT, catalogue.ATLAS, "*.npz", WORK
_OF_A_STUDENT = "chapter-[0-9]*.npz", "teacher-[0-9]*.npz", "recovery.npz", catalogue.CHAPTERS
_UNFINISHED = "unfinished"
_TAUGHT = ".toml", ".npz", ".json", ".demo", ".state", ".sav"  # all that a student may need


def demo_name(index: int) -> str:
    return catalogue.DEMO if not index else f"play-{index + 1}.demo"


class TaughtFolder:
    """A folder that ``teach`` writes its results to.

    Attributes:
        record: What ``teach.json`` says of how the folder's files were made.
        verdict: That of the last teaching before this one, if it ended.
        warnings: For the user, of this teaching: what was moved, and whatever others add.
    """

    def __init__(self, path: Path) -> None:
        self.path, self._file = path, recipe_path(path, KIND)
        if self.exists:
            refuse_links(path, WORK, ATTEMPT, f"{EARLIER}-*", *(f"*{suffix}" for suffix in _TAUGHT))
        self.record: Result = read_json(self._file, KIND, FORMAT) if self.exists else {}
        self.verdict = self.record.get("verdict")
        self.warnings: list[str] = []
        self._recipe: Result = {}
        self._ours: dict[str, bytes] = {}

    @classmethod
    def of(cls, profile: Profile) -> TaughtFolder | None:
        """The taught folder that holds this profile, if it is in one."""
        path = Path(str(profile.where))
        folder = cls(path.parent) if profile.folders and path.name == catalogue.PROFILE else None
        return folder if folder and folder.exists else None

    @property
    def effort(self) -> str:
        """The effort that it was taught with. Empty if it does not say."""
        return str(self.record.get("effort", ""))

    @property
    def exists(self) -> bool:
        return os.path.exists(self._file)  # noqa: PTH110 (never raises)

    @property
    def drafts(self) -> Path:
        """Where a teaching keeps the versions of the game that it plays, until it ends."""
        return self.path / WORK / "game"

    @property
    def has_student(self) -> bool:
        """Whether it has a student, other than the first chapters of an unfinished teaching."""
        return (self.path / catalogue.STUDENT).exists() and not self.record.get(_UNFINISHED)

    def demos(self) -> list[Path]:
        """The demonstrations that it was taught from, if it says."""
        with damage(self._file, KIND):
            return [inside(self.path, name) for name in self.record.get("demos", ())]

    def disabled(self) -> list[str]:
        """The findings that the user has switched off in its profile."""
        if not (self.exists and (path := self.path / catalogue.PROFILE).exists()):
            return []
        names = read_toml(path, "game profile", 1).get("disabled", [])
        return list(map(str, names if isinstance(names, list) else [names]))

    @contextlib.contextmanager
    def teaching(self, rom_sha1: str, effort: str, outputs: Sequence[str] = ()) -> Iterator[None]:
        """Claim the folder for one teaching, and keep other jobs out of it meanwhile.

        Args:
            outputs: Patterns for the files that it writes, beside those of every teaching.
        """
        claim_folder(self.path, KIND, {"rom_sha1": rom_sha1}, *_OUTPUTS, *outputs)
        with unfinished(self.path):
            self.begin({"rom_sha1": rom_sha1, "effort": effort})
            try:
                yield
            finally:
                for draft in self.drafts.glob("*/"):
                    shutil.rmtree(draft, ignore_errors=True)

    def begin(self, recipe: Mapping[str, Any]) -> None:
        """Begin a teaching. ``recipe`` is recorded with the next files that are published."""
        self._recipe = dict(recipe)
        if (kept := self.path / WORK / EARLIER).is_dir():  # where release 0.1 put the user's files
            kept.rename(unused_earlier(self.path))

    def announce(self, files: Mapping[str, bytes]) -> None:
        """Publish what is known so far, unless that would spoil a student."""
        plays = catalogue.STUDENT in files
        if not (self.has_student if plays else (self.path / catalogue.STUDENT).exists()):
            self.publish(files, unfinished=plays)

    def publish_findings(self, files: Mapping[str, bytes]) -> Path:
        """Publish a teaching that ends with no student. Returns the folder that it went to."""
        if not (self.path / catalogue.STUDENT).exists():
            self.publish(files)
            return self.path
        where = self.set_beside(files)
        self.warnings.append(f"The folder keeps its earlier student. What was found is in {where}.")
        return where

    def set_beside(self, files: Mapping[str, bytes]) -> Path:
        """Publish a teaching that is not to replace the folder's student, in a folder within it."""
        other = TaughtFolder(self.path / ATTEMPT)
        other.begin(self._recipe)
        other.publish(files)
        return other.path

    def publish(self, files: Mapping[str, bytes], *, unfinished: bool = False) -> None:
        """Write the files, after copying aside all that they would spoil.

        The student goes first and comes last, so it never plays among another's files.
        """
        patterns = _OF_A_STUDENT if catalogue.STUDENT in files else ()
        found = {path.name for pattern in patterns for path in self.path.glob(pattern)}
        found |= {catalogue.TEACHER} if catalogue.teacher_file(1) in files else set()
        stale = sorted(found - files.keys())
        there = (name for name in (*files, *stale) if (self.path / name).exists())
        old = {name: (self.path / name).read_bytes() for name in there}
        changed = [name for name in (*files, *stale) if old.get(name) != files.get(name)]
        replaced = [name for name in changed if name in old and old[name] != self._ours.get(name)]
        if replaced:
            earlier = unused_earlier(self.path)
            for path in (
                self.path.glob("[!.]*") if self.has_student else map(self.path.joinpath, replaced)
            ):
                if path.is_file() and (path.name in files or path.suffix in _TAUGHT):
                    write_whole(earlier / path.name, path.read_bytes())
            self.warnings.append(f"The earlier {', '.join(replaced)} moved to {earlier}.")
        if changed:
            last = [catalogue.STUDENT] * (catalogue.STUDENT in files)
            names = [*(name for name in changed if name not in (*last, *stale)), *last]
            new = {self.path / name: files[name] for name in names}
            write_together(new, stale=map(self.path.joinpath, (*last, *stale)))
        self._ours |= files
        demos = list(itertools.takewhile(files.__contains__, map(demo_name, itertools.count())))
        self.record = self._recipe | {"demos": demos} | ({_UNFINISHED: True} if unfinished else {})
        self.note({})

    def note(self, result: Result) -> None:
        """Write ``teach.json``, with the result's paths relative to the folder."""
        kept = {
            key: self.record[key] for key in ("effort", "demos", _UNFINISHED) if key in self.record
        }
        content = {"rom_sha1": self._recipe["rom_sha1"], **kept, **self.relative(result)}
        write_json(self._file, KIND, FORMAT, content)

    def relative(self, value: Any) -> Any:
        """The same data or words, with each path into the folder made relative to it."""
        if isinstance(value, dict):
            return {key: self.relative(part) for key, part in value.items()}
        if isinstance(value, list | tuple):
            return list(map(self.relative, value))
        if not isinstance(value, str):
            return value
        within = re.sub(rf"(?<!\S){re.escape(f'{self.path}{os.sep}')}", "", value)
        return "." if value == str(self.path) and self.path.name != value else within
