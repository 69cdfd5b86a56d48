"""A taught folder's files, as far as teaching has got."""

from __future__ import annotations

import functools
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from gb_pixel_env.common.files import as_text, sha256_of, write_whole
from gb_pixel_env.common.models import LabelName
from gb_pixel_env.discovery.found_profile import FoundProfile, profile_text
from gb_pixel_env.discovery.trips import decompressed
from gb_pixel_env.emulators import GambatteEmulator, Rom
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.evaluation.setup import MakeDriver, Setup
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.catalogue import BATTERY, FINISH, STATE
from gb_pixel_env.games.goals import FORMAT, GoalEntry, GoalFile
from gb_pixel_env.games.labels import FREE, GAME_OVER, LIVES, POSITION, LabelEntry
from gb_pixel_env.games.profile import Profile
from gb_pixel_env.games.profile_file import ProfileFile
from gb_pixel_env.jobs.stages import digest
from gb_pixel_env.starts import Start
from gb_pixel_env.teaching.goal_plan import GoalPlan, recogniser_file
from gb_pixel_env.teaching.job import Job

_NOT_INHERITED = ("extends", "id", "default", "last_link", "finish", "state", "battery")
_COMMENTS = {
    "finish": "How the demonstration ended. A run crosses only if it ends the same way.",
    "last_link": "The finish, as --until chose it.",
    "recovery": "A game over does not end a run. These actions serve only to get back into play.",
}
_PLANNED_BY = *POSITION, FREE, LIVES, GAME_OVER
_TIMING = {"start", "budget", "sound", "harmless", "jitter_frames", "lost", "patience"}


class Original(NamedTuple):
    """What a draft keeps of the game that it was made from.

    Attributes:
        where: Names the profile in messages.
        text: The profile's own, if it has comments that are worth keeping.
    """

    rom: Rom
    emulator: str
    jitter: Mapping[str, Any]
    where: Any
    text: str | None


@dataclass(frozen=True)
class Draft:
    """The game as far as it is taught. It can be played, and in the end it is published.

    It never changes: a stage that adds to it returns a new one.

    Attributes:
        source: The profile, with nothing left for another file to supply.
        last_link: The link at which training ends, if not the last.
        files: All but the profile, by name.
        goals: Those that its recognisers and font allow.
        cuts: If those goals were found, the stage at which each begins.
        demos: The demonstrations' files, which are published and not played.
        entries: For a chapter, the starts that its runs begin from, with compressed machines.
        linger: For a chapter, how long its runs go on into the next. See ``Grader``.
    """

    job: Job
    original: Original
    plan: GoalPlan
    source: ProfileFile
    last_link: str | None
    files: Mapping[str, bytes]
    goals: Sequence[GoalEntry] = ()
    cuts: Sequence[int] = ()
    demos: Mapping[str, bytes] = field(default_factory=dict)
    entries: Sequence[Start] = ()
    linger: int = 0

    @classmethod
    def of(cls, job: Job, game: GBPixelEnv) -> Draft:
        """The game with nothing taught, pinned to its ROM and its emulator."""
        plan, source = GoalPlan(game.profile), game.profile.source
        labelled = {entry.says for entry in source.labels.values()}
        phrases = {
            f"says_x{zlib.crc32(words.encode()):08x}": LabelEntry(says=words)
            for words in plan.phrases
            if words not in labelled
        }
        keys = {key: value for key, value in source.given().items() if key not in _NOT_INHERITED}
        keys |= {
            "name": as_text(game.profile.name),
            "sha1": game.rom.sha1,
            "labels": source.labels | phrases,
            "goals": plan.all_goals or None,
            "rom": as_text(game.rom.path.name),
            "sound": game.sound,
            "emulator": game.emulator.name if game.emulator.name == GambatteEmulator.name else None,
        }
        files = {recogniser_file(name): path.read_bytes() for name, path in plan.given.items()}
        for key, (name, data) in game.starting_files().items():
            keys[key], files[name] = name, data
        given = {key: value for key, value in keys.items() if value is not None}
        where, text = game.profile.where, FoundProfile(game).own_text()
        original = Original(game.rom, game.emulator.name, game.describe_jitter(), where, text)
        return cls(job, original, plan, ProfileFile.parse(given, where), job.until, files)

    def with_files(self, files: Mapping[str, bytes]) -> Draft:
        return replace(self, files={**self.files, **files})

    def with_triggers(self, weights: Mapping[str, Path], found: Sequence[GoalEntry] = ()) -> Draft:
        """A copy with just those recognisers, the goals that they allow, and ``found``."""
        planned = set(map(recogniser_file, self.plan.scenes))
        files = {name: data for name, data in self.files.items() if name not in planned}
        files |= {recogniser_file(name): path.read_bytes() for name, path in weights.items()}
        font = catalogue.FONT if catalogue.FONT in files else None
        goals = *self.plan.goals(weights, font=bool(font)), *found
        files[catalogue.GOALS] = GoalFile(format=FORMAT, font=font, goals=goals).dumps().encode()
        return replace(self, files=files, goals=goals)

    @functools.cached_property
    def profile(self) -> Profile:
        """The profile that training plays by."""
        source = self.source.model_copy(update={"last_link": self.last_link})
        return Profile(source, where=self.original.where)

    @functools.cached_property
    def folder(self) -> Path:
        """Where it can be played from. Its files are written when this is first asked for."""
        files = {**self.files, catalogue.PROFILE: self._text(self.profile.source)}
        folder = self.job.taught.drafts / digest(hashes(files))
        for name, data in files.items():
            write_whole(folder / name, data)
        return folder

    def setup(self, driver: MakeDriver, *, goals: bool = False, at: Path | None = None) -> Setup:
        """A setup that plays the draft, or with ``at``, the copy of it in that folder."""
        folder, rom, emulator = at or self.folder, self.original.rom.path, self.original.emulator
        setup = Setup(folder, driver, rom, goals=folder if goals else None, emulator=emulator)
        return self.from_entries(setup)

    def from_entries(self, setup: Setup) -> Setup:
        """That setup, with a chapter's beginning and end."""
        starts = [functools.partial(_entered, start) for start in self.entries]
        return replace(setup, state=starts or None, linger=self.linger)

    @property
    def source_key(self) -> str:
        """A cache key that covers the whole profile."""
        return digest(self._machine, self.source.content() | {"rom": None})

    @functools.cached_property
    def key(self) -> str:
        """A cache key that covers all that decides how the teacher plays."""
        source, profile = self.source, self.profile
        route = (
            source.route,
            source.route and source.route.position,
            profile.links,
            source.aim,
            source.pieces,
        )
        ends = [sha256_of(start.machine) for start in self.entries], self.linger
        timing = source.model_dump(include=_TIMING), profile.controls, self.original.jitter
        planned = [LabelName(name) for name in _PLANNED_BY if source.aim and name in profile.labels]
        labels, teacher = (
            profile.label_dependencies(route, planned),
            self.hash_of(catalogue.TEACHER),
        )
        return digest(self._machine, timing, route, labels, teacher, ends)

    @property
    def latched(self) -> dict[str, int]:
        """The stage at which each goal that was found comes on."""
        return {goal.name: cut for goal, cut in zip(self.goals, self.cuts, strict=True)}

    def hash_of(self, name: str) -> str | None:
        return sha256_of(self.files[name]) if name in self.files else None

    def published(self, finish: bytes | None) -> dict[str, bytes]:
        """Its files as the user gets them: with the whole route to run, however much was taught."""
        ending = {"last_link": self.job.until, "finish": FINISH if finish else None}
        profile = self._text(self.source.model_copy(update=ending))
        files = {catalogue.PROFILE: profile, **self.files, **self.demos}
        return files | {FINISH: finish} if finish else files

    @property
    def _machine(self) -> tuple[object, ...]:
        start = self.hash_of(STATE) or self.hash_of(BATTERY)
        return self.original.rom.sha1, self.original.emulator, start, self.job.seed

    def _text(self, source: ProfileFile) -> bytes:
        text = profile_text(source.content(), _COMMENTS, (), (), "teach", self.original.text)
        return text.encode()


def _entered(start: Start) -> Start:
    """An entry, at which none of the chapter's own links or goals lies behind."""
    return replace(decompressed(start), progress=start.progress | {"links": [], "goals": []})


def hashes(files: Mapping[str, bytes]) -> dict[str, str]:
    return {name: sha256_of(data) for name, data in files.items()}


def game_alone(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """The files that decide how the game is played and graded, whoever plays it."""
    return {
        name: files[name] for name in (catalogue.PROFILE, STATE, BATTERY, FINISH) if name in files
    }
