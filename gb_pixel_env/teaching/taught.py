"""A taught folder's files."""

from __future__ import annotations

import hashlib
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path

from gb_pixel_env.common.files import as_text, write_whole
from gb_pixel_env.discovery.found_profile import FoundProfile, profile_text
from gb_pixel_env.emulators import GambatteEmulator
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.evaluation.setup import MakeDriver, Setup
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.goals import FORMAT, GoalEntry, GoalFile
from gb_pixel_env.games.labels import LabelEntry
from gb_pixel_env.games.profile import Profile
from gb_pixel_env.games.profile_file import ProfileFile
from gb_pixel_env.jobs.stages import digest
from gb_pixel_env.teaching.plan import Plan, recogniser_file

STATE, FINISH = "start.state", "finish.npz"
_NOT_INHERITED = ("extends", "id", "default", "last_link", "finish", "state")
_WHY = {
    "finish": "How the demonstration ended. A run crosses only if it ends the same way.",
    "last_link": "The finish, as --until chose it.",
}
_TIMING = {"start", "budget", "sound", "harmless", "lost"}


class Draft:
    """The game as far as it is taught: a folder that can be played, and in the end is published.

    Attributes:
        until: The link that the user has made the finish, if any.
        source_key: Covers the whole profile.
        key: Covers all that decides how the teacher plays.
        phrase_labels: Each phrase's label, which is added if the profile has none.
        goals: Those that its recognisers and font allow.
    """

    def __init__(
        self, game: GBPixelEnv, plan: Plan, folder: Path, seed: int, until: str | None = None
    ) -> None:
        self.until, self._base = until, FoundProfile(game).own_text()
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
            "goals": plan.all_goals or None,
            "rom": as_text(game.rom.path.name),
            "sound": game.sound,
            "emulator": game.emulator.name if game.emulator.name == GambatteEmulator.name else None,
        }
        if game.from_state:
            keys["state"], self.files[STATE] = STATE, game.from_state.read_bytes()
        self._source = ProfileFile.parse(
            {key: it for key, it in keys.items() if it is not None}, game.profile.where
        )
        self._machine = game.rom.sha1, game.emulator.name, self.hash_of(STATE), seed
        self.source_key = digest(self._machine, self._source.content() | {"rom": None})
        self.files |= {recogniser_file(name): it.read_bytes() for name, it in plan.given.items()}
        self.end_at(until)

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
        rom, emulator = self._game.rom.path, self._game.emulator.name
        return Setup(game, driver, rom, goals=game if goals else None, emulator=emulator)

    def end_at(self, last_link: str | None) -> None:
        """Have the training end at that link."""
        source = self._source.model_copy(update={"last_link": last_link})
        self.put(self.files | {catalogue.PROFILE: self._text(source)})
        self.profile = profile = Profile(source, where=self._game.profile.where)
        route = source.route, source.route and source.route.position, profile.links
        timing = source.model_dump(include=_TIMING), profile.controls, self._game.describe_jitter()
        self.key = digest(self._machine, timing, route, profile.label_dependencies(route))
        if teacher := self.hash_of(catalogue.TEACHER):
            self.key = digest(self.key, teacher)

    def finished(self, finish: bytes | None = None) -> dict[str, bytes]:
        """Its files as they are published: with the whole route to run, however much was taught."""
        source = self._source.model_copy(
            update={"last_link": self.until, "finish": FINISH if finish else None}
        )
        files = self.files | {catalogue.PROFILE: self._text(source)}
        return files | ({FINISH: finish} if finish else {})

    def _text(self, source: ProfileFile) -> bytes:
        """One file that needs no other, pinned to its ROM."""
        return profile_text(source.content(), _WHY, (), (), "teach", self._base).encode()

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


def game_alone(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Those that decide how the game is played and graded, whoever plays it."""
    return {it: files[it] for it in (catalogue.PROFILE, STATE, FINISH) if it in files}
