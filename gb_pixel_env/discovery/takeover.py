"""Where in a demonstration an agent takes over, and with which controls."""

from __future__ import annotations

import contextlib
import itertools
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gb_pixel_env.demos.demo_file import Demo
from gb_pixel_env.discovery import pictures
from gb_pixel_env.discovery.find_controls import find_controls
from gb_pixel_env.discovery.input_prober import DIRECTIONS, InputProber
from gb_pixel_env.discovery.steering import MOMENTS, Steering, find_steering
from gb_pixel_env.discovery.trials import HOLD
from gb_pixel_env.discovery.trips import LiveRow, ReturnPath, Trip, TripLog
from gb_pixel_env.emulators import open_emulator
from gb_pixel_env.emulators.diagnosis import why_it_stops
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.errors import CannotTeach
from gb_pixel_env.games.profile import Profile
from gb_pixel_env.games.profile_file import LONGEST_JITTER
from gb_pixel_env.games.script import TAP, Press, windows_of

_MOST_TRIED = 80  # presses before play, as in spelling out a name
_MOST_ROWS = 3000  # of play that is logged, to find what is steered


class Takeover(NamedTuple):
    """A demonstration, cut where the agent takes over. See ``DemoReplay`` for ``shown_from``.

    Attributes:
        state: The hash of the state that it begins from, if that is not where the game does.
    """

    start: tuple[Press, ...]
    presses: tuple[Press, ...]
    shown_from: int = 0
    state: str | None = None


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


def try_buttons(
    prober: InputProber, profile: Profile, presses: Sequence[Press], *, shown: bool
) -> tuple[Steering, dict[str, Any]]:
    """Find what is steered along those presses, and the keys that ``find_controls`` gives.

    Args:
        shown: Whether the presses are a demonstration, and so say which buttons matter.
    """
    held = [set((press.button or "").split("&")) - {"", "start"} for press in presses]
    aimed = [i for i, names in enumerate(held) if names & set(DIRECTIONS)]
    some = aimed or [i for i, names in enumerate(held) if names] or [0]
    chosen = {some[i] for i in np.linspace(0, len(some) - 1, MOMENTS).astype(int)}
    pressed, states, rows = set().union(*held), [], list[LiveRow]()
    for i, press in enumerate(presses):
        states += [prober.emulator.save()] if i in chosen else []
        if not states or len(rows) > _MOST_ROWS:
            prober.press(*press)
            continue
        for window in windows_of([press], TAP, filled=False):
            for part in window:
                prober.press(*part)
            rows.append(LiveRow(prober.read(), {}, pictures.thumbnail(prober.frame())[None]))
    if aimed and len(states) < len(DIRECTIONS):  # in so few, a wall may hide a whole direction
        for way in DIRECTIONS:
            prober.record(states[0], [Press(way, HOLD, HOLD)])
            states.append(prober.emulator.save())
    log = TripLog([Trip.of(ReturnPath(None, 0), rows, bytes(len(rows) - 1), {})])
    steering = find_steering(prober, states, ["a", *pressed & {"b"}], log)
    controls = find_controls(prober, states, steering, profile, pressed if shown else None)
    return steering._replace(reacts=steering.reacts & {*DIRECTIONS, *pressed}), controls


def take_over(game: GBPixelEnv, demo: Demo, path: Path, steering: Steering) -> Takeover:
    """Cut it at its ``go``, or else at the first press of play. From a state, all of it is play."""
    if not steering.reacts:
        raise CannotTeach(_why_nothing_reacts(game, demo, path))
    if demo.start is not None or game.from_state:
        cut = ((), demo.whole) if game.from_state else (demo.start or (), demo.presses)
        return Takeover(*cut, int(demo.takeover_frame or 0))
    go = _first_in_play(game, demo.whole, steering)
    start, presses = demo.whole[:go], demo.whole[go:]
    if not steering.rests and start and (idle := min(start[-1].idle, LONGEST_JITTER)):
        # The game runs by itself, so each seed's wait must come before play, and not during it.
        last = start[-1]._replace(idle=start[-1].idle - idle)
        return Takeover(
            (*start[:-1], *[last] * bool(last.hold + last.idle)), (Press(None, 0, idle), *presses)
        )
    return Takeover(start, presses)


def _first_in_play(game: GBPixelEnv, presses: Sequence[Press], steering: Steering) -> int:
    """The first press at which a button moves what is steered, with no START straight after."""
    pressed = [i for i, press in enumerate(presses) if press.button]
    titles = {
        i
        for i, then in itertools.pairwise(pressed)
        if "start" in (presses[i].button, presses[then].button)
    }
    tried = [i for i in pressed if i not in titles][:_MOST_TRIED]
    with at_power_on(game) as prober:
        for at, press in enumerate(
            presses[: max(tried, default=0) + 1] if steering.numbers else ()
        ):
            if at in tried:
                state = prober.emulator.save()
                still, *others = (
                    prober.record(state, [Press(button, HOLD, TAP)])
                    for button in (None, *(DIRECTIONS if steering.rests else [steering.jump]))
                )
                for film in others:
                    moved = any(number(film) != number(still) for number in steering.numbers)
                    if moved and (film.frames != still.frames).any():
                        return at
                prober.emulator.load(state)
            prober.press(*press)
    return tried[0] if tried else len(presses)


def _why_nothing_reacts(game: GBPixelEnv, demo: Demo, path: Path) -> str:
    if not game.from_state and (cause := why_it_stops(game.emulator, game.rom, demo.whole)):
        return f"In {path}, no button changes the picture. {cause}"
    return (
        f"In {path}, no button but START changes the picture, so it may never leave the title. "
        f"See what it does with: gbpixel look ROM --demo {shlex.quote(str(path))}"
    )
