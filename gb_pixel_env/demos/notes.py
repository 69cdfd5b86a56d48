"""The comments of a demonstration that have a meaning, such as ``# emulator = gambatte``."""

from __future__ import annotations

import re

from gb_pixel_env.errors import BadInput

NO_STATE, ON, OFF = "none", "on", "off"
_NOTE = re.compile(r"(?i)[#\s]*+(\w++(?:[ -]sha[0-9]++)?)\s*+([=:])(.*)")
_QUOTES = "\"'`\u2018\u2019\u201c\u201d"
_HASH = "(?<![0-9a-f])[0-9a-f]{%d}(?![0-9a-f])"
# For each key: what to look for in its value, and that in words.
_VALUES = {
    "format": (r"^[0-9]{1,9}(?![\w.])", "a whole number"),
    "rom_sha1": (_HASH % 40, "the ROM's SHA-1, which has 40 hexadecimal digits"),
    "state_sha256": (
        rf"{_HASH % 64}|^{NO_STATE}\b",
        f"the state file's SHA-256, which has 64 hexadecimal digits, or {NO_STATE}",
    ),
    "battery_sha256": (
        rf"{_HASH % 64}|^{NO_STATE}\b",
        f"the battery save's SHA-256, which has 64 hexadecimal digits, or {NO_STATE}",
    ),
    "takeover_frame": (r"^[0-9]{1,9}(?![\w.])", "a whole number"),
    "emulator": (r"^(pyboy|gambatte)\b", "pyboy or gambatte"),
    "sound": (r"^(on|off|true|false|yes|no)\b", "on or off"),
}
_SYNONYMS = {"true": ON, "yes": ON, "false": OFF, "no": OFF}
NOTES = tuple(key for key in _VALUES if key != "format")


def read_note(comment: str, *, alone: bool) -> tuple[str, str] | None:
    """A comment's key and value, or None if it is prose. ``alone`` is whether it fills its line."""
    if not (match := _NOTE.match(comment)):
        return None
    key, typed = re.sub("[ -]", "_", match[1].lower()), match[3].strip()
    if key not in _VALUES:
        return None
    pattern, wanted = _VALUES[key]
    meant = "_sha" in key or (alone and match[2] == "=")  # unlike "sound: no beep"
    find = re.search if meant else re.fullmatch
    if value := find(pattern, typed.lower().strip(_QUOTES)):
        return key, _SYNONYMS.get(value[0], value[0])
    if meant:
        raise BadInput(f"{key} must be {wanted}, not {typed[:80]!r}. Correct it, or delete it.")
    return None
