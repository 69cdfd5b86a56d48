"""Finding a game's controls: the actions, their timing, a harmless button, and the blend."""

from __future__ import annotations

import itertools
import statistics
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from gb_pixel_env.controls import NONE, OPPOSITE, Controls, chord
from gb_pixel_env.discovery.flicker import find_flicker
from gb_pixel_env.discovery.input_prober import DIRECTIONS, InputProber
from gb_pixel_env.discovery.positions import AXES
from gb_pixel_env.discovery.steering import Steering
from gb_pixel_env.games.profile import Profile
from gb_pixel_env.games.script import Press

_HOLDS, _PACES = (2, 4, 6, 8, 12, 16, 24, 40), (12, 16, 20, 24)  # frames
_TO_REST, _TO_BE_HURT = 90, 600  # frames
_GLIDING, _DODGING, _UNSTEERED = 8, 6, 4  # frames a decision
_MOMENTS, _ONE_STEP = 5, 3  # that the timing is tried at; and the holds that must give one step
_FIXING_THE_TIMING = {"actions", "hold", "release", "route"}


def find_controls(
    prober: InputProber,
    states: Sequence[bytes],
    steering: Steering,
    profile: Profile,
    pressed: Collection[str] | None = None,
) -> dict[str, Any]:
    """The profile's keys, and under ``why``, a sentence of evidence for some of them.

    Args:
        states: Moments of play, the earliest first.
        profile: The user's. A blend is found for its timing if it gives one, and never replaced.
        pressed: The buttons of a demonstration, if there is one.
    """
    harmless = _harmless(prober, states[0])
    hold, release, why = _timing(prober, states, steering)
    if pressed is None and release:  # the explorer has no person to keep up with
        release = max(release, Controls().frames - hold)
    controls = Controls(_actions(steering, pressed, taps=release > 0), hold, release)
    why_harmless = (
        f"A press of {harmless[0].upper()} at the start changed nothing on the screen."
        if harmless
        else "A, B and SELECT each change the screen, so seeds differ only by waiting."
    )
    keys = {key: value for key, value in controls.content().items() if key != "sticky"}
    reasons = {"actions": why, "harmless": why_harmless}
    given = profile.source.model_fields_set
    frames = (profile.controls if given & _FIXING_THE_TIMING else controls).frames
    # A player often blinks only once hurt, so it also goes each way for a while.
    walks = ([Press(way, _TO_BE_HURT, 0)] for way in (None, *DIRECTIONS) if "blend" not in given)
    flickers = (find_flicker(prober, states[0], walk, frames) for walk in walks)
    if flicker := next(filter(None, flickers), None):
        keys["blend"], reasons["blend"] = flicker
    return keys | {"harmless": harmless, "why": reasons}


def _harmless(prober: InputProber, state: bytes) -> list[str]:
    still = prober.film(state, None, 0, _TO_REST).frames
    for button in ("b", "select", "a"):
        if np.array_equal(prober.film(state, button, 4, _TO_REST).frames, still):
            return [button]
    return []


def _actions(steering: Steering, pressed: Collection[str] | None, *, taps: bool) -> tuple[str, ...]:
    """The directions that steer or were pressed, and A for text. Chords come from ``chords``."""
    if taps:
        return Controls().actions
    used = set((*DIRECTIONS, "b") if pressed is None else pressed)
    ways = {way for name in used & set(DIRECTIONS) for way in (name, OPPOSITE[name])}
    if steering.jump:
        ways &= {*used, *AXES["x"]}
    elif (steering.x and steering.y) or (steering.pieces and not steering.x):
        ways = set(DIRECTIONS)
    jumps = [chord(f"{way}&{steering.jump}") for way in AXES["x"] if steering.jump and way in ways]
    buttons = ["a"] * ("a" in used or steering.rests) + ["b"] * (pressed is None)
    return tuple(
        dict.fromkeys([NONE, *(way for way in DIRECTIONS if way in ways), *buttons, *jumps])
    )


def _beat(prober: InputProber, states: Sequence[bytes], buttons: Collection[str]) -> int:
    """For how many frames in a row a press mostly does the same, as between a snake's moves.

    Two decisions within one beat could turn it back on itself.
    """
    beats, last = [], _HOLDS[-1]
    for state in states[:: -(-len(states) // _MOMENTS)]:
        for button in sorted(buttons):
            tries = (
                [Press(None, 0, wait), Press(button, _HOLDS[0], 2 * last - wait)]
                for wait in range(1, last)
            )
            ends = (prober.record(state, presses).frames[-1].tobytes() for presses in tries)
            if lengths := [len(list(same)) for _, same in itertools.groupby(ends)][1:-1]:
                beats.append(statistics.median_high(lengths))
                break
    return statistics.median_low(beats or [1])


def _timing(
    prober: InputProber, states: Sequence[bytes], steering: Steering
) -> tuple[int, int, str]:
    """The hold and the release, by how far presses of each length move what is steered."""
    numbers = [steering.x, *steering.pieces] if steering.jump else steering.numbers
    if not (any(numbers) and steering.rests):
        if (
            beat := _beat(prober, states, steering.reacts & {*DIRECTIONS} or steering.reacts)
        ) > _UNSTEERED:
            return beat, 0, f"The game acts on the buttons only every {beat} frames."
        return _UNSTEERED, 0, "The buttons hold nothing in place, so decisions are quick."

    def after(state: bytes, *presses: Press) -> tuple[Any, ...]:
        film = prober.record(state, [*presses, Press(None, 0, _TO_REST)])
        return tuple(
            zip(*(number(film)[-2:].tolist() for number in numbers if number), strict=True)
        )

    trials = []  # a moment, a direction that moves there, and where each hold leads
    for state in (*states[::2], *states[1::2]):
        prober.record(state, [Press(None, 0, _TO_REST)])
        rested = prober.emulator.save()
        (still,) = after(rested)
        if moving := [way for way in DIRECTIONS if after(rested, Press(way, 8, 0))[-1] != still]:
            way = max(
                moving,
                key=lambda way: np.abs(
                    np.subtract(after(rested, Press(way, _HOLDS[-1], 0))[-1], still)
                ).sum(),
            )
            ends = [after(rested, Press(way, hold, 0))[-1] for hold in _HOLDS]
            step = next((end for end in ends if end != still), None)
            trials.append(
                (rested, way, tuple(n for n, end in zip(_HOLDS, ends, strict=True) if end == step))
            )
        if len(trials) == _MOMENTS:
            break
    holds = Counter(holds for *_, holds in trials).most_common(1)[0][0] if trials else ()
    if len(holds) < _ONE_STEP:
        frames = _GLIDING if steering.x and steering.y and not steering.jump else _DODGING
        return (
            frames,
            0,
            "The player goes further the longer a direction is held, so buttons stay down.",
        )

    hold = Controls.hold if Controls.hold in holds else holds[len(holds) // 2]

    def keeps_up(pace: int) -> bool:
        """Whether each step is over in that time, when they go to and fro."""

        def ends(state: bytes, way: str, frames: int) -> list[list[int]]:
            ways = (way, OPPOSITE[way]) * _ONE_STEP
            film = prober.record(state, [Press(name, hold, frames - hold) for name in ways])
            return [number(film).tolist() for number in numbers if number]

        late = (ends(state, way, pace) != ends(state, way, _TO_REST) for state, way, _ in trials)
        return 2 * sum(late) < len(trials) - 1

    pace = next((pace for pace in _PACES if pace > hold and keeps_up(pace)), _PACES[-1])
    words = (
        f"Any press of {holds[0]} to {holds[-1]} frames gives one step, "
        f"and one can come every {pace}."
    )
    if holds[-1] == _HOLDS[-1]:
        return (
            min(pace, holds[-1] // 2),
            0,
            f"{words} Buttons stay down, so a sticky one is no second step.",
        )
    return hold, pace - hold, words
