"""Telling a way through other rooms that is needed from one that a straight walk would save."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from gb_pixel_env.discovery import pictures
from gb_pixel_env.discovery.demo_replay import DemoReplay
from gb_pixel_env.discovery.label_set import LabelSet
from gb_pixel_env.discovery.positions import AXES
from gb_pixel_env.games.script import Press

_TIMES = 2  # that a step is tried, since the first press may only turn the player


def has_a_shortcut(demo: DemoReplay, label_set: LabelSet, row: int, later: Sequence[int]) -> bool:
    """Whether walking straight from that row comes to the place, and the view, of a later one."""
    controls, ways = demo.game.controls, list(AXES.values())
    cells = np.array([each.cell[:3] for each in label_set.look(demo.trip)], int)

    def arrives(axes: Sequence[int]) -> bool:
        demo.go_to(row)
        tried = set[tuple[int, ...]]()
        while (here := label_set.look(now := demo.now())[0].cell[:3])[0] == cells[row, 0]:
            gaps = cells[later, 1:] - np.array(here[1:])
            gap = gaps[nearest := np.abs(gaps).sum(axis=1).argmin()]
            if np.abs(gap).sum() <= 1:
                view = demo.trip.thumbnails[[later[nearest]]]
                return bool(pictures.unlikeness(now.thumbnails, view)[0] < pictures.UNLIKE)
            open_axes = (axis for axis in axes if gap[axis])
            steps = ((*np.array(here), axis, time) for axis in open_axes for time in range(_TIMES))
            if (step := next((step for step in steps if step not in tried), None)) is None:
                break
            tried.add(step)
            way = ways[step[-2]][int(gap[step[-2]] > 0)]
            demo.game.perform([Press(way, controls.hold, controls.release)])
        return False

    return bool(later and label_set.x and label_set.y) and any(map(arrives, ((0, 1), (1, 0))))
