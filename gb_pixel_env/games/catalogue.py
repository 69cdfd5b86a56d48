"""The built-in games, and finding a game's files from a name, a folder or a path."""

from __future__ import annotations

import functools
import os
import tomllib
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from gb_pixel_env.common.files import PathLike
from gb_pixel_env.errors import BadInput, choices
from gb_pixel_env.games import packs

PROFILE, GOALS, STUDENT = "game.toml", "goals.toml", "student.npz"
FONT, ATLAS, TEACHER, DEMO = "font.json", "atlas.json", "teacher.npz", "play.demo"
STATE, BATTERY, FINISH = "start.state", "start.sav", "finish.npz"
CHAPTERS = "chapters.json"
DEVELOPMENT, *_ = PARTS = "development", "whole", "test"  # of the suite


def chapter_file(number: int) -> str:
    return f"chapter-{number}.npz"


def teacher_file(number: int) -> str:
    return f"teacher-{number}.npz"


@dataclass(frozen=True)
class BuiltIn:
    """What can be known of a built-in game without loading its whole profile.

    Attributes:
        part: The part of the suite that it is in, if it is.
    """

    id: str
    profile: Path
    default: bool
    sha1: tuple[str, ...]
    rom: Path | None
    part: str | None


@functools.cache
def built_in() -> dict[str, BuiltIn]:
    """Every game that has a data folder here, by name."""
    games: dict[str, BuiltIn] = {}
    for path in sorted(Path(__file__).parent.glob("*/game*.toml")):
        content = tomllib.loads(path.read_text(encoding="utf-8"))
        rom = path.with_name(content["rom"]) if "rom" in content else None
        part = content.get("part", DEVELOPMENT if "origin" in content else None)
        sha1 = tuple(content["sha1"]) if "sha1" in content else games[content["extends"]].sha1
        default = content.get("default", False)
        games[content["name"]] = BuiltIn(content["id"], path, default, sha1, rom, part)
    return games


def default_game() -> str:
    return next(name for name, game in built_in().items() if game.default)


def suite() -> dict[str, BuiltIn]:
    """The benchmark's games, which other people made."""
    return {name: game for name, game in built_in().items() if game.part}


def with_parts(games: Iterable[PathLike]) -> list[PathLike]:
    """Those games, with the name of a part of the suite standing for the profiles in it."""
    found: list[PathLike] = []
    for given in games:
        is_part = given in PARTS and not Path(given, PROFILE).exists()
        found += [g.profile for g in suite().values() if g.part == given] if is_part else [given]
    return found


def name_of(sha1: str | None) -> str | None:
    """The built-in game whose ROM has that hash. A ROM of the suite, given alone, stays bare."""
    names = (name for name, game in built_in().items() if sha1 in game.sha1 and not game.part)
    return next(names, None)


def how_to_get(sha1: Collection[str]) -> str:
    """Advice on getting the ROM with one of those hashes, if it is of the suite."""
    for name, game in suite().items():
        if set(game.sha1) & set(sha1):
            return (
                f"To download it, run: gbpixel games get {name}. "
                "If you have it, give --rom, or run: gbpixel games import FOLDER"
            )
    return ""


def is_name(source: object, beside: Path = Path(), file: str = PROFILE) -> bool:
    """Whether ``source`` names a built-in game. A folder with ``file`` wins over a suite game."""
    if not isinstance(source, str) or source not in built_in():
        return False
    return not (built_in()[source].part and (beside / source / file).exists())


def built_in_rom(sha1: Collection[str]) -> Path | None:
    return next((game.rom for game in built_in().values() if set(game.sha1) & set(sha1)), None)


def locate(source: PathLike, file: str, what: str, *, beside: Path = Path()) -> Path:
    """The path that ``source`` stands for: ``file``, in a folder, a pack or a built-in game.

    ``./name`` means a folder, even if there is a built-in game of that name.
    """
    if not isinstance(source, str | os.PathLike):
        raise BadInput(f"A {what} is given by a built-in name or a path, not by {source!r}.")
    if is_name(source, beside, file):
        profile = built_in()[str(source)].profile
        path = profile if file == PROFILE else profile.with_name(file)
    else:
        path = beside / os.path.expanduser(source)  # noqa: PTH111 (never raises)
        if os.path.isdir(path):  # noqa: PTH112 (nor does this, even on a name too long)
            path /= file
        elif path.suffix.lower() == packs.SUFFIX:
            path = packs.open_pack(path).folder / file
        elif not os.path.exists(path):  # noqa: PTH110
            raise BadInput(
                f"There is no {what} at {path}. Check the path, or use a built-in name. "
                f"{choices(source, built_in())}"
            )
    if not path.exists():
        raise BadInput(f"{source} has no {what} ({file}). Give the path of one.")
    return path
