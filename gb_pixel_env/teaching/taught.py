"""A taught folder's files."""

from __future__ import annotations

import hashlib
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import tomli_w

from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.files import write_whole
from gb_pixel_env.games import catalogue
from gb_pixel_env.wrappers import goal_file

STATE = "start.state"
_NOT_INHERITED = ("extends", "id", "default", "last_link", "state")


def phrase_labels(game: GBPixelEnv, phrases: Sequence[str]) -> dict[str, str]:
    """For each phrase, the profile's label for it, or else the name of one to add."""
    own = {it.get("says"): name for name, it in game.profile.table.get("labels", dict, {}).items()}
    return {words: own.get(words, f"says_{zlib.crc32(words.encode()):08x}x") for words in phrases}


def profile_files(
    game: GBPixelEnv, phrases: Sequence[str], last_link: str | None
) -> dict[str, bytes]:
    """The profile as one file that needs no other, pinned to its ROM."""
    content = {k: v for k, v in game.profile.table.content.items() if k not in _NOT_INHERITED}
    said = {name: {"says": words} for words, name in phrase_labels(game, phrases).items()}
    content |= {
        "name": game.profile.name,
        "rom": str(game.rom.path.resolve()),
        "sha1": [game.rom.sha1],
        "labels": content.get("labels", {}) | said,
    }
    files = {}
    if last_link is not None:
        content["last_link"] = last_link
    if game.from_state:
        content["state"], files[STATE] = STATE, game.from_state.read_bytes()
    return files | {catalogue.PROFILE: tomli_w.dumps(content).encode(errors="replace")}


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
        (folder / catalogue.STUDENT).unlink(missing_ok=True)
        for name in [*(it for it in changed if it != catalogue.STUDENT), catalogue.STUDENT]:
            write_whole(folder / name, files[name])
    return replaced
