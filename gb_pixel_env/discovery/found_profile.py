"""Writing what was found as a profile, with the evidence in comments."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import AoT, Integer, Table, Trivia

from gb_pixel_env.common.files import as_text
from gb_pixel_env.common.toml_files import read_typed
from gb_pixel_env.discovery.findings import FoundLabel
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.games.profile import Profile
from gb_pixel_env.games.profile_file import ProfileFile

_WIDTH, _WRITTEN_BY = 98, "Written by gbpixel"
_CONTROLS = {"actions", "hold", "release"}


class FoundProfile:
    """The user's game, under a profile that grows as things are found."""

    def __init__(self, given: GBPixelEnv) -> None:
        self._given = given
        self.name = given.profile.name if given.profile.folders else as_text(given.rom.path.stem)

    def own_content(self) -> dict[str, Any]:
        """The user's profile, whole, so that the new one needs no other."""
        game = self._given
        content = game.profile.source.content()
        for key in ("id", "default", "extends", "origin", "part"):
            content.pop(key, None)
        state = {"state": as_text(game.from_state.resolve())} if game.from_state else {}
        state |= {"battery": as_text(game.battery.resolve())} if game.battery else {}
        rom = {
            "rom": as_text(game.rom.path.resolve()),
            "sha1": list(game.profile.sha1 or [game.rom.sha1]),
        }
        return {"format": content["format"], "name": self.name} | content | rom | state

    def portable_content(self) -> dict[str, Any]:
        """The user's profile with no path of this computer: the ROM by name, and no start file."""
        game, content = self._given, self.own_content()
        for key in ("state", "battery"):
            content.pop(key, None)
        if "goals" in content:
            content["goals"] = [goal.content() for goal in game.profile.source.all_goals()]
        return content | {"rom": as_text(game.rom.path.name)}

    def own_text(self) -> str | None:
        """The profile's text, if it is one that we wrote. Its comments are then worth keeping."""
        profile = self._given.profile
        if len(profile.folders) != 1 or not isinstance(profile.where, Path):
            return None
        text = read_typed(profile.where, "game profile")
        return text if f"# {_WRITTEN_BY}" in text else None

    def unless_given(self, controls: Mapping[str, Any]) -> dict[str, Any]:
        """Those of the keys from ``find_controls`` that the user's profile leaves open."""
        given = self._given.profile.source.model_fields_set
        kept = given & {"harmless", "blend"} | (
            _CONTROLS if given & {*_CONTROLS, "route"} else set()
        )
        return {key: value for key, value in controls.items() if key not in {*kept, "why"}}

    def open(self, content: dict[str, Any] | Path, **options: Any) -> GBPixelEnv:
        """Open the game under that profile, with no jitter."""
        given = self._given
        game = (
            content
            if isinstance(content, Path)
            else Profile(ProfileFile.parse(content, given.profile.where))
        )
        return GBPixelEnv(
            game=game,
            rom=given.rom.path,
            emulator=given.emulator.name,
            sound=given.sound,
            jitter=False,
            **{"state": given.from_state, "battery": given.battery, **options},
        )


def profile_text(
    content: Mapping[str, Any],
    why: Mapping[str, str],
    found: Sequence[FoundLabel],
    notes: Sequence[str],
    command: str,
    base: str | None = None,
) -> str:
    """A profile as TOML, with each found label's evidence beside it.

    Args:
        content: The profile's keys, with the labels that the user gave.
        why: A comment to go above some of those keys.
        notes: Comments for the top.
        base: A profile's text to change, so that all its comments stay. It gets no ``notes``.
    """
    document, old = tomlkit.parse(base or ""), dict[str, Any]()
    if base:
        old = document.unwrap()
    else:
        _comment(document, f"{_WRITTEN_BY} {command}. Read it, and correct what is wrong.", *notes)
    keys = {key: value for key, value in content.items() if key != "labels"}
    for key in old.keys() - keys.keys() - {"labels"}:
        del document[key]
    for key in sorted(keys, key=lambda name: _is_table(keys[name]) and name != "links"):
        if old.get(key) == keys[key]:
            continue
        item = _rows(keys[key]) if key == "links" else tomlkit.item(keys[key])
        if key in old and isinstance(document.item(key), AoT | Table):
            del document[key]
        if key in why and not base:
            _comment(document, why[key])
        document[key] = item.comment(why[key]) if key in why and base else item
    labels = document.setdefault("labels", tomlkit.table())
    given = content.get("labels", {})
    for name in labels.keys() - given.keys():
        del labels[name]
    for name, entry in given.items():
        if name not in labels:
            labels[name] = _inline(entry).comment("Given, and kept as it was.")
    for _, entries, evidence in found:
        *parts, name = entries
        for part in parts:
            labels[part] = _inline(entries[part]).comment(f"A part of {name}.")
        labels[name] = _inline(entries[name]).comment(evidence)
    return as_text(tomlkit.dumps(document))


def _rows(entries: Sequence[Mapping[str, Any]]) -> Any:
    rows = tomlkit.array()
    rows.extend(map(_inline, entries))
    return rows.multiline(True)


def _is_table(value: Any) -> bool:
    return isinstance(value[0] if value and isinstance(value, list) else value, dict)


def _comment(document: Any, *sentences: str) -> None:
    for sentence in sentences:
        for line in textwrap.wrap(sentence, _WIDTH):
            document.add(tomlkit.comment(line))


def _inline(entry: Mapping[str, Any]) -> Any:
    table = tomlkit.inline_table()
    for key, value in entry.items():
        table.add(key, Integer(value, Trivia(), f"0x{value:04X}") if key == "address" else value)
    return table
