"""The demonstration file: a start script's words, played from power-on or from a state.

Its format and what it was played on are in comments, so that a file typed by hand needs neither.
"""

from __future__ import annotations

import functools
import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from gb_pixel_env.common.files import check_format, write_whole
from gb_pixel_env.common.models import blame
from gb_pixel_env.common.toml_files import read_typed
from gb_pixel_env.controls import NONE, Controls
from gb_pixel_env.demos.notes import NO_STATE, NOTES, ON, read_note
from gb_pixel_env.emulators import Rom
from gb_pixel_env.errors import BadInput
from gb_pixel_env.games.script import (
    FRAME_LIMIT,
    MOST_HOURS,
    Press,
    PressWindow,
    frames_in,
    parse_script,
    windows_of,
    write_script,
)

FORMAT, GO = 3, "go"
SOME_STATE = "unnamed"
SIZE_LIMIT = 16 << 20  # ten hours, with other buttons on every second frame
_FROM_A_STATE = re.compile(r"#.*, from (a saved|the profile's) state *\n")  # in format 1's title
_WIDTH, _PARAGRAPH = 100, 500  # characters, presses


class Demo(NamedTuple):
    """Presses, and what they were played on. Each of its notes is None if the file does not say.

    Attributes:
        start: The presses before ``go``, where an agent takes over. None if there is no ``go``.
        presses: The rest.
        state_sha256: The hash of the state file that it begins from, or ``NO_STATE`` for power-on,
            or ``SOME_STATE`` if the file says only that there was one.
        sound: ``"on"`` or ``"off"``.
        battery_sha256: The hash of the save that it switched on with, or ``NO_STATE``.
        takeover_frame: If an agent played its first part, how many frames of ``presses`` that is.
    """

    start: tuple[Press, ...] | None
    presses: tuple[Press, ...]
    rom_sha1: str | None = None
    state_sha256: str | None = None
    emulator: str | None = None
    sound: str | None = None
    battery_sha256: str | None = None
    takeover_frame: str | None = None

    @property
    def whole(self) -> tuple[Press, ...]:
        return (*(self.start or ()), *self.presses)


def presses_of(actions: Iterable[int], controls: Controls) -> tuple[Press, ...]:
    """The presses that those actions make."""
    held, rest = (controls.hold, controls.release), Press(None, 0, controls.frames)
    names = (controls.actions[action] for action in actions)
    return tuple(rest if name == NONE else Press(name, *held) for name in names)


def actions_in(presses: Iterable[Press], controls: Controls) -> list[int]:
    """For each decision's time, the action that is nearest to the chord that was held longest."""

    def nearest(window: PressWindow) -> int:
        held = Counter[str | None]()
        for press in window:
            held[press.button] += press.hold
        action = controls.nearest(held.most_common(1)[0][0], NONE, "b")
        return len(controls.actions) - 1 if action is None else action

    return list(map(nearest, windows_of(presses, controls.frames)))


def write_demo(path: Path, demo: Demo, about: str) -> None:
    write_whole(path, pack_demo(demo, about))


def pack_demo(demo: Demo, about: str) -> bytes:
    """The file's bytes. It has the lowest format whose readers would replay it rightly."""
    plain = demo.state_sha256 in (None, NO_STATE) and demo.emulator in (None, "pyboy")
    version = 1 if plain and demo.sound != ON else 2
    version = version if demo.battery_sha256 in (None, NO_STATE) else FORMAT
    lines = [f"# {' '.join(about.split())}", f"# format = {version}"]
    lines += [f"# {key} = {value}" for key in NOTES if (value := getattr(demo, key))]
    if demo.start is not None:
        lines += [*map(_wrapped, _paragraphs(demo.start)), GO]
    lines += map(_wrapped, _paragraphs(demo.presses))
    return "".join(f"{line}\n" for line in lines).encode(errors="replace")


def _paragraphs(presses: tuple[Press, ...]) -> Iterator[tuple[Press, ...]]:
    """Split the presses into paragraphs, at places where no word could join the two sides."""
    begin = 0
    while begin < len(presses):
        end = begin + _PARAGRAPH
        while end < len(presses) and presses[end].button in (None, presses[end - 1].button):
            end += 1
        yield presses[begin:end]
        begin = end


@functools.lru_cache(FRAME_LIMIT // _PARAGRAPH)  # a recording is written between two of its frames
def _wrapped(presses: tuple[Press, ...]) -> str:
    return textwrap.fill(write_script(presses), _WIDTH)


def read_demo(path: Path, rom: Rom) -> Demo:
    """Read a demonstration of that ROM. To replay it, see ``replaying.read_demo_for``."""
    demo = parse_demo(path)
    if demo.rom_sha1 not in (None, rom.sha1):
        raise BadInput(
            f"{path} was played on the ROM {demo.rom_sha1}, and {rom.path} is {rom.sha1}. "
            "Give that ROM, or to try it on this one, delete the file's rom_sha1 line."
        )
    return demo


def parse_demo(path: Path) -> Demo:
    """Read a demonstration of any ROM. A ``BadInput`` names the line at fault."""
    text = read_typed(path, "demonstration", SIZE_LIMIT)
    numbered = enumerate(text.split("\n"), 1)
    lines = {number: line.partition("#") for number, line in numbered if line.strip()}
    notes = _notes_in(lines, path)
    start, presses, frames = None, list[Press](), 0
    parse = functools.cache(parse_script)
    try:
        for number, (words, _, _) in lines.items():  # noqa: B007 (a complaint names it)
            for word in words.split():
                if word.lower() != GO:
                    presses += (more := parse(word))
                    frames += frames_in(more)
                elif start is None:
                    start, presses = tuple(presses), []
                else:
                    raise BadInput(
                        "this is a second 'go'. Keep the one where the agent takes over."
                    )
                if frames > FRAME_LIMIT:
                    raise BadInput(
                        f"it runs over {FRAME_LIMIT:,} frames, {MOST_HOURS} hours. Shorten it."
                    )
    except BadInput as error:
        raise BadInput(f"{path}, line {number}: {error}") from None
    if not frames:
        raise BadInput(f"{path} has no presses. Write some, such as: 500 start:200 go right=40")
    if _FROM_A_STATE.match(text):
        notes.setdefault("state_sha256", SOME_STATE)
    return Demo(start, tuple(presses), **notes)


def _notes_in(lines: dict[int, tuple[str, str, str]], path: Path) -> dict[str, str]:
    found: dict[str, str] = {}
    for number, (words, _, comment) in lines.items():
        if not ("=" in comment or ":" in comment):
            continue
        with blame(f"{path}, line {number}"):
            if not (note := read_note(comment, alone=not words.strip())):
                continue
            key, value = note
            if found.setdefault(key, value) != value:
                raise BadInput(f"{key} is {value} here, and {found[key]} above. Keep one.")
        if key == "format":  # before the other notes, which a newer format may have changed
            check_format(int(value), FORMAT, path)
    found.pop("format", None)
    return found
