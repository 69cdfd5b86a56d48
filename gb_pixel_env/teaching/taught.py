"""A taught folder's files."""

from __future__ import annotations

import hashlib
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path

from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.evaluation.setup import MakeDriver, Setup
from gb_pixel_env.files import as_text, write_whole, written_together
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.goals import FORMAT, GoalEntry, GoalFile
from gb_pixel_env.games.labels import LabelEntry
from gb_pixel_env.games.profile import Profile
from gb_pixel_env.games.profile_file import ProfileFile
from gb_pixel_env.jobs.stages import digest
from gb_pixel_env.teaching.plan import Plan, recogniser_file

STATE = "start.state"
_NOT_INHERITED = ("extends", "id", "default", "last_link", "state")
_TIMING = {"start", "budget", "actions", "hold", "release", "sticky", "harmless", "lost"}


class Draft:
    """The game as far as it is taught: a folder that can be played, and in the end is published.

    Attributes:
        source_key: Covers the whole profile.
        key: Covers all that decides how the teacher plays.
        phrase_labels: Each phrase's label, which is added if the profile has none.
        goals: Those that its recognisers and font allow.
    """

    def __init__(self, game: GBPixelEnv, plan: Plan, folder: Path, seed: int) -> None:
        self._game, self._plan, self.folder = game, plan, folder
        self.files: dict[str, bytes] = {}
        self.goals: list[GoalEntry] = []
        source = game.profile.source
        own = {entry.says: name for name, entry in source.labels.items()}
        self.phrase_labels = {
            words: own.get(words, f"says_x{zlib.crc32(words.encode()):08x}")
            for words in plan.phrases
        }
        says = {name: LabelEntry(says=words) for words, name in self.phrase_labels.items()}
        keys = {key: it for key, it in source.given().items() if key not in _NOT_INHERITED} | {
            "name": as_text(game.profile.name),
            "sha1": game.rom.sha1,
            "labels": source.labels | says,
            "goals": plan.all_goals,
            "rom": None,
        }
        if game.from_state:
            keys["state"], self.files[STATE] = STATE, game.from_state.read_bytes()
        self._source = ProfileFile.parse(keys, game.profile.where)
        self._machine = game.rom.sha1, game.emulator.name, self.hash_of(STATE), seed
        self.source_key = digest(self._machine, self._source)

    def put(self, files: Mapping[str, bytes]) -> None:
        self.files |= files
        for name, data in files.items():
            write_whole(self.folder / name, data)

    def hash_of(self, name: str) -> str | None:
        return hashlib.sha256(self.files[name]).hexdigest() if name in self.files else None

    def hashes(self) -> dict[str, str | None]:
        return {name: self.hash_of(name) for name in self.files}

    def setup(self, driver: MakeDriver, *, goals: bool = False, at: Path | None = None) -> Setup:
        game = at or self.folder
        return Setup(game, driver, goals=game if goals else None, emulator=self._game.emulator.name)

    def end_at(self, last_link: str | None) -> None:
        """Write the profile as one file that needs no other, pinned to its ROM."""
        rom = as_text(self._game.rom.path.resolve())
        source = self._source.model_copy(update={"rom": rom, "last_link": last_link})
        self.put(self.files | {catalogue.PROFILE: source.dumps().encode()})
        self.profile = profile = Profile(source, where=self._game.profile.where)
        route = source.route, source.route and source.route.position, profile.links
        timing = source.model_dump(include=_TIMING), self._game.describe_jitter()
        self.key = digest(self._machine, timing, route, profile.label_dependencies(route))
        if teacher := self.hash_of(catalogue.TEACHER):
            self.key = digest(self.key, teacher)

    def adopt(self, weights: Mapping[str, Path], found: Sequence[GoalEntry] = ()) -> None:
        """Take those recognisers and no others. Write the goals that they allow, and ``found``."""
        for name in self._plan.scenes:
            self.files.pop(recogniser_file(name), None)
        recognisers = {**self._plan.given, **weights}
        self.put({recogniser_file(name): path.read_bytes() for name, path in recognisers.items()})
        font = catalogue.FONT if catalogue.FONT in self.files else None
        self.goals = [*self._plan.goals(weights, font=bool(font)), *found]
        file = GoalFile(format=FORMAT, font=font, goals=tuple(self.goals))
        self.put({catalogue.GOALS: file.dumps().encode()})


def publish(files: Mapping[str, bytes], folder: Path, earlier: Path) -> list[str]:
    """Write the files, and return the names of those that had to move to ``earlier`` first.

    The student goes first and comes last, so it never plays among another's files.
    """
    changed = [
        it for it in files if not (folder / it).exists() or (folder / it).read_bytes() != files[it]
    ]
    replaced = [name for name in changed if (folder / name).exists()]
    for name in replaced:
        old = (folder / name).read_bytes()
        write_whole(earlier / f"{hashlib.sha256(old).hexdigest()[:8]}-{name}", old)
    if changed:
        names = [*(it for it in changed if it != catalogue.STUDENT), catalogue.STUDENT]
        with written_together({folder / name: files[name] for name in names}):
            (folder / catalogue.STUDENT).unlink(missing_ok=True)
    return replaced
