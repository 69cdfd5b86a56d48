"""Finding how far the player is from the next thing that scores, such as an egg or a coin."""

from __future__ import annotations

import numpy as np

from gb_pixel_env.discovery.memory import Number, Sum, Values
from gb_pixel_env.discovery.motion import LEAP, Motion
from gb_pixel_env.discovery.parting import Found
from gb_pixel_env.discovery.trips import TripLog


def find_targets(log: TripLog, score: Values) -> list[Found]:
    """For up to two axes, the difference between a byte that steps and a byte that waits for it.

    They meet whenever the score rises, and the one that waited then moves away. Each difference
    is in decisions.

    Args:
        log: It begins with a demonstration.
    """
    rows, gains = np.arange(len(log)), np.diff(score, append=0)
    demo = rows < log.offsets[1] - 1
    rises = demo & (gains > 0) & (rows > rows[demo & (gains < 0)].max(initial=-1))
    moved, by_itself = (log.tally(1.0 * at) for at in (Motion.around(rises, 1), demo))
    waits = log.variables & (2 * moved > rises.sum()) & (by_itself <= moved + LEAP)
    steps = np.flatnonzero(log.variables & (by_itself > LEAP * rises.sum()))
    values, found = log.trips[0].take(steps).astype(int), dict[float, Sum]()
    changes, at = np.abs(np.diff(values, axis=0)), np.flatnonzero(rises)
    step = np.where(changes, changes, 255).min(axis=0, initial=255)
    even = (changes > step).sum(axis=0) <= LEAP
    for target in np.flatnonzero(waits).tolist():
        apart = np.abs(values - log.trips[0].take([target])) / step
        meets = even & (apart[at] <= 1).all(axis=0) & (apart.mean(axis=0) > LEAP / 2)
        for i in np.flatnonzero(meets).tolist():
            pace = round(np.median(np.diff(np.flatnonzero(changes[:, i]))))
            parts = (pace, Number(int(steps[i]))), (-pace, Number(target))
            lag = apart[at, i].mean() + apart[:, i].mean()  # a snake's head has less than its tail
            found.setdefault(lag, Sum(parts, int(step[i])))
    axes: dict[bytes, Sum] = {}
    for _, offset in sorted(found.items()):  # an axis is known by the order of its targets
        targets = offset.parts[1][1](log.trips[0])[at]
        axes.setdefault(np.unique(targets, return_inverse=True)[1].tobytes(), offset)
    evidence = f"It came to about 0 on each of the {len(at)} times that the score rose."
    return [Found(offset, evidence) for offset in [*axes.values()][:2]]
