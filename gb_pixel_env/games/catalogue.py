"""From a built-in name, a folder or a path to one of a game's files."""

from __future__ import annotations

import functools
import os
import tomllib
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from gb_pixel_env.errors import BadInput, choices
from gb_pixel_env.files import PathLike

PROFILE, GOALS, STUDENT = "game.toml", "goals.toml", "student.npz"
FONT, ATLAS, TEACHER, DEMO = "font.json", "atlas.json", "teacher.npz", "play.demo"


@dataclass(frozen=True)
class BuiltIn:
    id: str
    profile: Path
    default: bool
    sha1: tuple[str, ...]
    rom: Path | None


@functools.cache
def built_in() -> dict[str, BuiltIn]:
    games = {}
    for path in sorted(Path(__file__).parent.glob("*/game*.toml")):
        content = tomllib.loads(path.read_text(encoding="utf-8"))
        rom = path.with_name(content["rom"]) if "rom" in content else None
        default, sha1 = content.get("default", False), tuple(content["sha1"])
        games[content["name"]] = BuiltIn(content["id"], path, default, sha1, rom)
    return games


def default_game() -> str:
    return next(name for name, game in built_in().items() if game.default)


def name_of(sha1: str | None) -> str | None:
    """The built-in game whose ROM has that hash."""
    return next((name for name, game in built_in().items() if sha1 in game.sha1), None)


def built_in_rom(sha1: Collection[str]) -> Path | None:
    return next((game.rom for game in built_in().values() if set(game.sha1) & set(sha1)), None)


def locate(source: PathLike, file: str, what: str, *, beside: Path = Path()) -> Path:
    """The path that ``source`` stands for. In a folder or a built-in game, that is ``file``.

    A string that is a built-in name always means the built-in game; ``./name`` means a folder.
    """
    if not isinstance(source, str | os.PathLike):
        raise BadInput(f"A {what} is given by a built-in name or a path, not by {source!r}.")
    if isinstance(source, str) and source in built_in():
        profile = built_in()[source].profile
        path = profile if file == PROFILE else profile.with_name(file)
    else:
        path = beside / os.path.expanduser(source)  # noqa: PTH111 (never raises)
        if os.path.isdir(path):  # noqa: PTH112 (nor does this, even on a name too long)
            path /= file
        elif not os.path.exists(path):  # noqa: PTH110
            raise BadInput(
                f"There is no {what} at {path}. Check the path, or use a built-in name. "
                f"{choices(source, built_in())}"
            )
    if not path.exists():
        raise BadInput(f"{source} has no {what} ({file}). Give the path of one.")
    return path
