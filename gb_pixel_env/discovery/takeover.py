"""Where in a demonstration an agent takes over, and with which controls."""

from __future__ import annotations

import contextlib
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gb_pixel_env.demos.demo_file import Demo
from gb_pixel_env.discovery import skip_title
from gb_pixel_env.discovery.find_controls import find_controls
from gb_pixel_env.discovery.input_prober import DIRECTIONS, InputProber, Response
from gb_pixel_env.discovery.memory import COLUMNS, IS_RAM
from gb_pixel_env.emulators import open_emulator
from gb_pixel_env.emulators.diagnosis import why_it_stops
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.errors import CannotTeach
from gb_pixel_env.games.script import Press

_MOST_TRIED = 80  # presses of a direction, as in spelling out a name


class Takeover(NamedTuple):
    """A demonstration, cut where the agent takes over.

    Attributes:
        controls: A profile's keys, with a sentence of evidence for some under ``why``.
    """

    start: tuple[Press, ...]
    presses: tuple[Press, ...]
    controls: dict[str, Any]


@contextlib.contextmanager
def at_power_on(game: GBPixelEnv, presses: Sequence[Press] = ()) -> Iterator[InputProber]:
    """Another console, which has played ``presses`` from power-on, or from the game's state."""
    prober = InputProber(
        open_emulator(game.emulator.name, game.rom, game.sound), colour=game.rom.colour
    )
    with contextlib.closing(prober.emulator):
        if game.from_state:
            game.reset()
            prober.emulator.load(game.emulator.save())
        for press in presses:
            prober.press(*press)
        yield prober


def take_over(game: GBPixelEnv, demo: Demo, path: Path) -> Takeover:
    """Find where the agent takes over, and its controls. From a state, it takes over at once."""
    with at_power_on(game) as prober:
        hopping = None
        for at, state, response in _before_each_direction(
            prober, demo.whole, len(demo.start or ())
        ):
            if (response.gliding or hopping is None) and skip_title.stays(prober, state, response):
                hopping = at, state, response
                if response.gliding:
                    break
        if hopping is None:
            raise CannotTeach(_why_no_player(game, demo, path))
        at, state, response = hopping
        controls = find_controls(prober, state, response, brisk=True, profile=game.profile)
    go = 0 if game.from_state else len(demo.start or ())
    if demo.start is None and not game.from_state:
        go = _first_in_play(game, demo.whole[:at], response)
    return Takeover(demo.whole[:go], demo.whole[go:], controls)


def _first_in_play(game: GBPixelEnv, presses: Sequence[Press], later: Response) -> int:
    """The earliest press, since the last START, at which the directions move that same player.

    So the start swallows no play, though a first room may not pass for play by itself.
    """
    player = np.any([*later.gliding.values(), np.zeros(COLUMNS, bool)], axis=0) & IS_RAM
    pressed = [i for i, press in enumerate(presses) if press.button]
    started = max((i for i in pressed if "start" in (presses[i].button or "")), default=-1)
    candidates = [i for i in pressed if i > started][-_MOST_TRIED:]
    with at_power_on(game) as prober:
        for at, press in enumerate(presses if player.any() else ()):
            if at in candidates:
                state = prober.emulator.save()
                gliding = prober.respond(state).gliding.values()
                if any((columns & player).any() for columns in gliding):
                    return at
                prober.emulator.load(state)
            prober.press(*press)
    return len(presses)


def _why_no_player(game: GBPixelEnv, demo: Demo, path: Path) -> str:
    if not game.from_state and (cause := why_it_stops(game.emulator, game.rom, demo.whole)):
        return f"In {path}, nothing moves a player. {cause}"
    buttons = {name for press in demo.presses for name in (press.button or "").split("&")} - {""}
    if buttons and buttons.isdisjoint(DIRECTIONS):
        return (
            f"{path} presses only {' and '.join(sorted(buttons)).upper()}, and no direction. The "
            "teacher steers a player from place to place, so teach cannot learn a game that is "
            "played with buttons alone."
        )
    return (
        f"In {path}, the directions never move a player, so it may never leave the title. "
        f"See what it does with: gbpixel look ROM --demo {shlex.quote(str(path))}"
    )


def _before_each_direction(
    prober: InputProber, presses: Sequence[Press], first: int
) -> Iterator[tuple[int, bytes, Response]]:
    """The presses of a direction before which the directions change the picture."""
    tried = 0
    for at, press in enumerate(presses):
        if at >= first and set(DIRECTIONS) & set((press.button or "").split("&")):
            if (tried := tried + 1) > _MOST_TRIED:
                return
            state = prober.emulator.save()
            if (response := prober.respond(state)).reacting:
                yield at, state, response
            prober.emulator.load(state)
        prober.press(*press)
