"""A taught folder's files."""

from __future__ import annotations

import hashlib
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w

from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.evaluation.playing import MakeDriver, Setup
from gb_pixel_env.files import as_text, write_whole, written_together
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.profile import load_profile
from gb_pixel_env.teaching.plan import Plan, recogniser_file
from gb_pixel_env.teaching.workbook import digest, meaning
from gb_pixel_env.wrappers import goal_file

STATE = "start.state"
_NOT_INHERITED = ("extends", "id", "default", "last_link", "state")
_TIMING = ("start", "budget", "hold", "release", "harmless")


class Draft:
    """The game as far as it is taught: a folder that can be played, and in the end is published.

    Attributes:
        key: Covers all that decides how the teacher plays.
        phrase_labels: Each phrase's label, which is added if the profile has none.
        goals: Those that its recognisers and font allow.
    """

    def __init__(self, game: GBPixelEnv, plan: Plan, folder: Path, seed: int) -> None:
        self._game, self._plan, self.folder = game, plan, folder
        self.files: dict[str, bytes] = {}
        self.goals: list[dict[str, Any]] = []
        labels = game.profile.table.get("labels", dict, {})
        own = {entry.get("says"): name for name, entry in labels.items()}
        self.phrase_labels = {
            words: own.get(words, f"says_x{zlib.crc32(words.encode()):08x}")
            for words in plan.phrases
        }
        self._content = {
            **{k: v for k, v in game.profile.table.content.items() if k not in _NOT_INHERITED},
            "name": game.profile.name,
            "rom": as_text(game.rom.path.resolve()),
            "sha1": [game.rom.sha1],
            "labels": labels | {name: {"says": it} for it, name in self.phrase_labels.items()},
            "goals": plan.all_goals,
        }
        if game.from_state:
            self._content["state"], self.files[STATE] = STATE, game.from_state.read_bytes()
        self._machine = game.rom.sha1, game.emulator.name, self.hash_of(STATE), seed
        self.source_key = digest(self._machine, self._content | {"rom": None})

    def put(self, files: Mapping[str, bytes]) -> None:
        self.files |= files
        for name, data in files.items():
            write_whole(self.folder / name, data)

    def hash_of(self, name: str) -> str | None:
        return hashlib.sha256(self.files[name]).hexdigest() if name in self.files else None

    def setup(self, driver: MakeDriver, *, goals: bool = False, at: Path | None = None) -> Setup:
        game = at or self.folder
        return Setup(game, driver, goals=game if goals else None, emulator=self._game.emulator.name)

    def end_at(self, last_link: str | None) -> None:
        """Write the profile as one file that needs no other, pinned to its ROM."""
        content = self._content | ({} if last_link is None else {"last_link": last_link})
        self.put(self.files | {catalogue.PROFILE: tomli_w.dumps(content).encode(errors="replace")})
        self.profile = profile = load_profile(self.folder)
        links = [it.content for it in profile.table.tables("links")[: len(profile.links)]]
        route = meaning(profile, content["route"], links, profile.route and profile.route.position)
        timing = [*map(content.get, _TIMING), *self._game.describe_jitter().items()]
        self.key = digest(self._machine, timing, route)

    def adopt(self, weights: Mapping[str, Path]) -> None:
        """Take those scenes' recognisers and no others, and write the goal file that they allow."""
        for name in self._plan.scenes:
            self.files.pop(recogniser_file(name), None)
        recognisers = {**self._plan.given, **weights}
        self.put({recogniser_file(name): path.read_bytes() for name, path in recognisers.items()})
        font = catalogue.FONT in self.files
        self.goals = self._plan.goals(weights, font=font)
        self.put({catalogue.GOALS: goal_text(self.goals, font=font)})


def goal_text(goals: list[dict[str, Any]], *, font: bool) -> bytes:
    head = {"format": goal_file.FORMAT} | ({"font": catalogue.FONT} if font else {})
    tables = ("\n[[goals]]\n" + "".join(map(_line, goal.items())) for goal in goals)
    return (tomli_w.dumps(head) + "".join(tables)).encode()


def _line(item: tuple[str, Any]) -> str:
    return f"{item[0]} = {_inline(item[1])}\n"


def _inline(value: Any) -> str:
    """On one line, as the manual writes conditions."""
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_inline(part)}" for key, part in value.items()) + " }"
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    return tomli_w.dumps({"it": value}).removeprefix("it = ").strip()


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
