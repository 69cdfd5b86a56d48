"""Finding how far the player is from the next thing that scores, such as an egg or a coin."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from gb_pixel_env.discovery.memory import Number, Sum, Values
from gb_pixel_env.discovery.motion import LEAP, Motion
from gb_pixel_env.discovery.parting import Found
from gb_pixel_env.discovery.positions import AXES, way_of
from gb_pixel_env.discovery.trips import TripLog


def find_targets(log: TripLog, score: Values, actions: Sequence[str]) -> dict[str, Found]:
    """By axis, the difference between a byte that the directions step and one that waits for it.

    They meet whenever the score rises, and the one that waited then moves away. A difference is in
    decisions, and is above 0 when the target is to the right or below.

    Args:
        log: It begins with a demonstration.
    """
    rows, gains, demo = np.arange(len(log)), np.diff(score, append=0), log.trips[0]
    shown = rows < len(demo) - 1
    rises = shown & (gains > 0) & (rows > rows[shown & (gains < 0)].max(initial=-1))
    on_scoring, in_all = (log.tally(1.0 * at) for at in (Motion.around(rises, 1), shown))
    waits = log.variables & (2 * on_scoring > rises.sum()) & (in_all <= on_scoring + LEAP)
    movers = np.flatnonzero(log.variables & (in_all > LEAP * rises.sum()))
    values, at = demo.take(movers).astype(int), np.flatnonzero(rises)
    changes = np.abs(np.diff(values, axis=0))
    step = np.where(changes, changes, 255).min(axis=0, initial=255)
    even, pairs = (changes > step).sum(axis=0) <= LEAP, []
    for target in np.flatnonzero(waits).tolist():
        apart = np.abs(values - demo.take([target])) / step
        meets = even & (apart[at] <= 1).all(axis=0) & (apart.mean(axis=0) > LEAP / 2)
        # Of a snake's head and its tail, the head is nearer.
        pairs += [(apart[:, i].mean(), i, target) for i in np.flatnonzero(meets).tolist()]
    evidence, found = f"It came to about 0 each of the {len(at)} times that the score rose.", {}
    for _, i, target in sorted(pairs, reverse=True):
        mover, pace = Number(int(movers[i])), np.median(np.diff(np.flatnonzero(changes[:, i])))
        moves = np.sign(np.diff(mover(log), append=0)) * (log.actions >= 0)
        pulls = {
            axis: np.array([way_of(name, axis) for name in actions])[log.actions] @ moves
            for axis in AXES
        }
        axis = max(pulls, key=lambda axis: abs(pulls[axis]))
        if abs(pulls[axis]) > LEAP * np.sqrt(np.count_nonzero(moves)):  # more than chance gives
            weight = round(pace) * int(np.sign(pulls[axis]))
            offset = Sum(((weight, Number(target)), (-weight, mover)), int(step[i]))
            found[axis] = Found(offset, evidence)
    return found
