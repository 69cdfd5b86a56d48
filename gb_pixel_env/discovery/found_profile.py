"""Writing what was found as a profile, with the evidence in comments."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import tomlkit
from tomlkit.items import Integer, Trivia

from gb_pixel_env.discovery.findings import Finding
from gb_pixel_env.files import as_text

_WIDTH = 98


def profile_text(
    content: Mapping[str, Any],
    why: Mapping[str, str],
    found: Sequence[Finding],
    notes: Sequence[str],
) -> str:
    """
    Args:
        content: The profile's keys, with the labels that the user gave.
        why: A comment to go above some of those keys.
        notes: Comments for the top.
    """
    document = tomlkit.document()
    _comment(document, "Written by gbpixel explore. Read it, and correct what is wrong.", *notes)
    rest = {key: it for key, it in content.items() if key != "labels"}
    for key in sorted(rest, key=lambda it: _is_table(rest[it])):
        if key in why:
            _comment(document, why[key])
        document.add(key, rest[key])
    labels = tomlkit.table()
    for name, entry in content.get("labels", {}).items():
        labels.add(name, _inline(entry).comment("Given, and kept as it was."))
    for _, entries, evidence in found:
        *parts, name = entries
        for part in parts:
            labels.add(part, _inline(entries[part]).comment(f"A part of {name}."))
        labels.add(name, _inline(entries[name]).comment(evidence))
    document.add("labels", labels)
    return as_text(tomlkit.dumps(document))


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
