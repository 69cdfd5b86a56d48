"""The demonstration file: a start script's words, played from power-on.

Its format and its ROM are in comments, so that a file that is typed by hand needs neither.
"""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from gb_pixel_env.controls import NONE, Controls
from gb_pixel_env.emulators import Rom
from gb_pixel_env.errors import BadInput
from gb_pixel_env.files import check_format, write_whole
from gb_pixel_env.games.script import FRAME_LIMIT, Press, frames_in, parse_script, write_script
from gb_pixel_env.models import blame
from gb_pixel_env.toml_files import read_typed

FORMAT, GO = 1, "go"
_NOTE = re.compile(r"(?im)^\s*#\s*(format|rom_sha1)\s*=\s*(\w+)\s*$")
_WIDTH = 100


class Demo(NamedTuple):
    """
    Attributes:
        start: The presses before ``go``, where an agent takes over. None if there is no ``go``.
        presses: The rest.
    """

    start: tuple[Press, ...] | None
    presses: tuple[Press, ...]
    rom_sha1: str | None = None

    @property
    def whole(self) -> tuple[Press, ...]:
        return (*(self.start or ()), *self.presses)


def presses_of(actions: Iterable[int], controls: Controls) -> tuple[Press, ...]:
    held, rest = (controls.hold, controls.release), Press(None, 0, controls.frames)
    names = (controls.actions[it] for it in actions)
    return tuple(rest if name == NONE else Press(name, *held) for name in names)


def actions_in(presses: Iterable[Press], controls: Controls) -> list[int] | None:
    """The actions that press exactly the same, frame for frame. None if there are none."""

    def frames(these: Iterable[Press]) -> tuple[str | None, ...]:
        return tuple(
            it for press in these for it in [press.button] * press.hold + [None] * press.idle
        )

    known = {frames(presses_of([it], controls)): it for it in range(len(controls.actions))}
    tape, step = frames(presses), controls.frames
    pieces = [tape[at : at + step] for at in range(0, len(tape), step)]
    return [known[it] for it in pieces] if known.keys() >= set(pieces) else None


def write_demo(path: Path, demo: Demo, about: str) -> None:
    lines = [f"# {' '.join(about.split())}", f"# format = {FORMAT}"]
    lines += [f"# rom_sha1 = {demo.rom_sha1}"] if demo.rom_sha1 else []
    if demo.start is not None:
        lines += [*textwrap.wrap(write_script(demo.start), _WIDTH), GO]
    lines += textwrap.wrap(write_script(demo.presses), _WIDTH)
    write_whole(path, "".join(f"{line}\n" for line in lines).encode(errors="replace"))


def read_demo(path: Path, rom: Rom) -> Demo:
    """Raises ``BadInput``, with the line where there is one."""
    text = read_typed(path, "demonstration")
    notes = {key.lower(): value.lower() for key, value in _NOTE.findall(text)}
    version = notes.get("format", str(FORMAT))
    check_format(int(version) if re.fullmatch("[0-9]{1,9}", version) else None, FORMAT, path)
    if notes.get("rom_sha1", rom.sha1) != rom.sha1:
        raise BadInput(
            f"{path} was played on the ROM {notes['rom_sha1']}, and {rom.path} is {rom.sha1}. "
            "Give that ROM, or to try it on this one, delete the file's rom_sha1 line."
        )
    start, presses, frames = None, list[Press](), 0
    for number, line in enumerate(text.split("\n"), 1):
        with blame(f"{path}, line {number}"):
            for word in line.partition("#")[0].split():
                if word.lower() != GO:
                    presses += (more := parse_script(word))
                    frames += frames_in(more)
                elif start is None:
                    start, presses = tuple(presses), []
                else:
                    raise BadInput(
                        "this is a second 'go'. Keep the one where the agent takes over."
                    )
                if frames > FRAME_LIMIT:
                    raise BadInput(f"it runs over {FRAME_LIMIT:,} frames, an hour. Shorten it.")
    if not frames:
        raise BadInput(f"{path} has no presses. Write some, such as: 500 start:200 go right=40")
    return Demo(start, tuple(presses), notes.get("rom_sha1"))
