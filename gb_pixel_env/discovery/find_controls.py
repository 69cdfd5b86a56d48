"""Finding a game's controls: the timing, the chords, a harmless button, and the blend."""

from __future__ import annotations

from collections import Counter
from typing import Any

import numpy as np

from gb_pixel_env.controls import NONE, Controls
from gb_pixel_env.discovery.flicker import find_flicker
from gb_pixel_env.discovery.input_prober import DIRECTIONS, InputProber, Response, moves
from gb_pixel_env.discovery.memory import SCROLL_Y, SPRITES_X, SPRITES_Y, Mask, on_screen, wrapped
from gb_pixel_env.games.profile import Profile
from gb_pixel_env.games.script import Press

_HOLDS = (1, 2, 3, 4, 6, 8, 12, 16)
_TO_REST, _TO_LAND, _LONG_PRESS, _SPARE = 60, 96, 28, 4  # frames
_TO_BE_HURT = 600  # frames of going one way
_FIXING_THE_TIMING = {"actions", "hold", "release", "route"}
_MOST_STEPS = 3  # that the longest of those holds gives on a grid
_LEAST_JUMP = 6  # pixels
_RUNNING, _JUMPING = 8, 6  # frames a decision. A jump needs finer timing than a walk


def find_controls(
    prober: InputProber,
    state: bytes,
    response: Response,
    *,
    brisk: bool = False,
    profile: Profile | None = None,
) -> dict[str, Any]:
    """The profile's keys, and under ``why``, a sentence of evidence for some of them.

    Args:
        brisk: End a decision as soon as its step is over, to keep up with a person who holds keys.
        profile: The user's. A blend is found for its timing if it gives one, and never replaced.
    """
    harmless = _harmless(prober, state)
    if not response.gliding:
        controls, why = (
            Controls(),
            "Nothing glides under the directions, so these are the defaults.",
        )
    elif jump := _jump(prober, state, response):
        controls, why = jump
    else:
        controls, why = _walk(prober, state, response, 0 if brisk else Controls().frames)
    why_harmless = (
        f"A press of {harmless[0].upper()} at the start changed nothing on the screen."
        if harmless
        else "A, B and SELECT each change the screen, so seeds differ only by waiting."
    )
    keys = {key: value for key, value in controls.content().items() if key != "sticky"}
    reasons = {"actions": why, "harmless": why_harmless}
    given = profile.source.model_fields_set if profile else set()
    frames = (profile.controls if profile and given & _FIXING_THE_TIMING else controls).frames
    # A player often blinks only once hurt, so it also goes each way for a while.
    walks = ([Press(way, _TO_BE_HURT, 0)] for way in (None, *DIRECTIONS) if "blend" not in given)
    if flicker := next(
        filter(None, (find_flicker(prober, state, walk, frames) for walk in walks)), None
    ):
        keys["blend"], reasons["blend"] = flicker
    return keys | {"harmless": harmless, "why": reasons}


def _harmless(prober: InputProber, state: bytes) -> list[str]:
    still = prober.film(state, None, 0, _TO_REST).frames
    for button in ("b", "select", "a"):
        if np.array_equal(prober.film(state, button, 4, _TO_REST).frames, still):
            return [button]
    return []


def _jump(prober: InputProber, state: bytes, response: Response) -> tuple[Controls, str] | None:
    """A platformer's controls, if a button makes sprites that were there rise and then fall."""
    if {"up", "down"} <= response.gliding.keys():
        return None
    still = prober.film(state, None, 0, _TO_LAND).memory
    shown = on_screen(still[0, SPRITES_X], still[0, SPRITES_Y])

    def height(button: str, hold: int) -> int:
        apart = prober.film(state, button, hold, _TO_LAND).memory - still
        rise = -wrapped(apart[:, SPRITES_Y] + apart[:, [SCROLL_Y]])[:, shown]
        arcs = (
            int(arc.max())
            for arc in rise.T
            if len(set(arc[arc > 0])) >= 3 and 2 * arc[arc.argmax() :].min() <= arc.max()
        )
        return max(arcs, default=0)

    for button in ("a", "b", "up"):
        if (high := height(button, _LONG_PRESS)) >= _LEAST_JUMP:
            others = [name for name in ("up", "down", "a", "b") if name != button]
            actions = NONE, "left", "right", button, f"left&{button}", f"right&{button}", *others
            return Controls(actions, _JUMPING, 0), (
                f"{button.upper()} jumps: {height(button, 2)} pixels for a tap, and {high} when "
                "held. So it combines with left and right, and buttons stay down between decisions."
            )
    return None


def _walk(
    prober: InputProber, state: bytes, response: Response, least: int
) -> tuple[Controls, str]:
    """The controls of a game seen from above. On a grid, short and long presses give one step."""
    still = prober.film(state, None, 0, _TO_REST, 2)

    def travel(direction: str, hold: int) -> tuple[tuple[int, ...], int]:
        """How far each gliding column goes, and the frames until most have stopped."""
        columns: Mask = response.gliding[direction]
        changes = moves(prober.film(state, direction, hold, _TO_REST, 2), still)[:, columns]
        moving = np.flatnonzero((changes != 0).mean(axis=1) >= 0.5)
        return tuple(changes.sum(axis=0)), 2 * int(moving.max(initial=-1) + 1)

    direction = max(response.gliding, key=lambda way: travel(way, _TO_REST)[1])
    trials = {hold: travel(direction, hold) for hold in _HOLDS}
    votes: Counter[tuple[int, ...]] = Counter()
    for distances in zip(*(far for far, _ in trials.values()), strict=True):
        step = min(filter(None, distances), key=abs, default=None)
        alike = (hold for hold, distance in zip(_HOLDS, distances, strict=True) if distance == step)
        votes[tuple(alike) if len(set(distances) - {0}) <= _MOST_STEPS else ()] += 1
    holds = votes.most_common(1)[0][0]
    if len(holds) < 3:
        return Controls((NONE, *DIRECTIONS, "a", "b"), _RUNNING, 0), (
            "The player goes further the longer a direction is held, so buttons stay down "
            "between decisions. No button jumps."
        )
    hold = Controls.hold if Controls.hold in holds[1:-1] else holds[len(holds) // 2]
    if holds[-1] == Controls.hold:
        hold = Controls.hold
    lasts = trials[hold][1]
    return Controls(hold=hold, release=max(least, max(lasts, hold) + _SPARE) - hold), (
        f"Any press of {holds[0]} to {holds[-1]} frames gives one step, which is over in {lasts}."
    )
