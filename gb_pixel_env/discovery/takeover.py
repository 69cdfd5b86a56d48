"""Where in a demonstration an agent takes over, and with which controls."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gb_pixel_env.demos.demo_file import Demo
from gb_pixel_env.discovery import entry
from gb_pixel_env.discovery.bench import DIRECTIONS, Bench, Response
from gb_pixel_env.discovery.handling import find_controls
from gb_pixel_env.emulators import open_emulator
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.errors import CannotTeach
from gb_pixel_env.games.script import Press

_MOST_TRIED = 80  # presses of a direction, as in spelling out a name


class Takeover(NamedTuple):
    """``controls`` are a profile's keys, with a sentence of evidence for some under ``why``."""

    start: tuple[Press, ...]
    presses: tuple[Press, ...]
    controls: dict[str, Any]


def take_over(game: GBPixelEnv, demo: Demo, path: Path) -> Takeover:
    """A game that starts from a state has no start script, so its agent plays from the first."""
    bench = Bench(open_emulator(game.emulator.name, game.rom), colour=game.rom.colour)
    with contextlib.closing(bench.emulator):
        if game.from_state:
            game.reset()
            bench.emulator.load(game.emulator.save())
        hopping = None
        for at, state, response in _before_each_direction(bench, demo.whole, len(demo.start or ())):
            if (response.gliding or hopping is None) and entry.stays(bench, state, response):
                hopping = at, state, response
                if response.gliding:
                    break
        if hopping is None:
            raise CannotTeach(
                f"In {path}, the directions never move a player, so it may never leave the title. "
                f"See what it does with: gbpixel look ROM --demo {path}"
            )
        at, state, response = hopping
        controls = find_controls(bench, state, response, brisk=True)
    go = 0 if game.from_state else at if demo.start is None else len(demo.start)
    return Takeover(demo.whole[:go], demo.whole[go:], controls)


def _before_each_direction(
    bench: Bench, presses: Sequence[Press], first: int
) -> Iterator[tuple[int, bytes, Response]]:
    """Those before which the directions change the picture."""
    tried = 0
    for at, press in enumerate(presses):
        if at >= first and set(DIRECTIONS) & set((press.button or "").split("&")):
            if (tried := tried + 1) > _MOST_TRIED:
                return
            state = bench.emulator.save()
            if (response := bench.respond(state)).reacting:
                yield at, state, response
            bench.emulator.load(state)
        bench.press(*press)
