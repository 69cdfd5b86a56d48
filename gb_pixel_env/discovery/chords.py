"""Finding the buttons and chords of a demonstration that a game's actions cannot stand in for."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from gb_pixel_env.controls import NONE, chord
from gb_pixel_env.discovery.input_prober import DIRECTIONS, InputProber
from gb_pixel_env.games.script import Press

_LEAST_HOLD = 4  # frames. A shorter chord is one key going down before another is up
_TRIED, _TO_SHOW = 8, 24  # presses of each chord; frames after one, for its effect to show


def missing_chords(
    prober: InputProber, presses: Sequence[Press], actions: Iterable[str]
) -> list[str]:
    """The chords that mostly do something on the screen that no action of their buttons does.

    ``prober`` must be where the presses begin. START is left out, since a pause has an effect too,
    and so are two directions together, which an agent can take in turn.
    """
    known = [set(action.split("&")) - {NONE} for action in actions]
    tried, needed = Counter[str](), Counter[str]()

    def after(state: bytes, button: str | None, hold: int) -> np.ndarray:
        prober.emulator.load(state)
        prober.press(button, hold, _TO_SHOW)
        return prober.emulator.grey().copy()

    for button, hold, idle in presses:
        held = set(button.split("&")) if button else set()
        in_turn = held <= set(DIRECTIONS) and all({name} in known for name in held)
        unknown = not (held in known or in_turn or "start" in held)
        if button and unknown and hold >= _LEAST_HOLD and tried[button] < _TRIED:
            state = prober.emulator.save()
            parts = [chord("&".join(action)) for action in known if action and action < held]
            shown = after(state, button, hold)
            tried[button] += 1
            stand_ins = (after(state, part, hold) for part in (None, *parts))
            needed[button] += not any((screen == shown).all() for screen in stand_ins)
            prober.emulator.load(state)
        prober.press(button, hold, idle)
    return [name for name in tried if 2 * needed[name] >= tried[name]]


def with_chords(actions: Sequence[str], chords: Iterable[str], ways: Sequence[str]) -> list[str]:
    """The actions with those chords. A button that goes with one of ``ways`` goes with all."""
    added = []
    for missing in chords:
        held = missing.split("&")
        buttons = [name for name in held if name not in DIRECTIONS]
        each_way = buttons and set(held) & set(ways)
        added += [chord("&".join([way, *buttons])) for way in ways] if each_way else [missing]
    return list(dict.fromkeys(itertools.chain(actions, added)))


def needs_start(presses: Sequence[Press]) -> bool:
    """Whether START was pressed other than to pause, which is twice with nothing between."""
    buttons = (press.button for press in presses if press.button)
    return any(name == "start" and len(list(run)) % 2 for name, run in itertools.groupby(buttons))
