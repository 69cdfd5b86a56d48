"""Telling a meeting that the place brings from one that chance does, such as a random battle."""

from __future__ import annotations

import itertools

from gb_pixel_env.controls import OPPOSITE
from gb_pixel_env.discovery.demo_replay import DemoReplay
from gb_pixel_env.discovery.label_set import LabelSet
from gb_pixel_env.games.script import Press, PressWindow

_WAITS, _SURE = (3, 7, 13), 30  # frames: to come later by, and to be held up for


def by_chance(demo: DemoReplay, label_set: LabelSet, row: int) -> bool:
    """Whether the player would mostly not have been held up there, having come another way.

    Some games throw their dice by the clock, so it comes later. Others do at each step, so it also
    steps back and forth first.

    Args:
        row: The last on which the player was free.
    """
    controls, label_rows = demo.game.controls, label_set.look(demo.trip)
    end = min(row + 1 + _SURE // controls.frames, len(demo.windows))
    steps = [
        at
        for at in range(row)
        if label_rows[at].free and label_rows[at].cell != label_rows[at + 1].cell
    ]
    begin = max(steps[-2:-1], default=row)
    while begin and demo.windows[begin - 1][-1].button:
        begin -= 1
    later = label_rows[end : 2 * end - row]
    if any(now.free or now.cell != later[0].cell for now in later):  # it is only carried along
        return False

    def is_held(first: PressWindow) -> bool:
        demo.go_to(begin)
        for window in [first, *demo.windows[begin:end]]:
            demo.game.perform(window)
        (now,) = label_set.look(demo.now())
        return not now.free and now.cell == label_rows[end].cell

    families = [[[Press(None, 0, frames)] for frames in _WAITS]]
    came = (press.button for press in itertools.chain(*demo.windows[:begin][::-1]))
    if controls.release and (way := next(filter(OPPOSITE.__contains__, came), None)):
        rest = Press(None, 0, controls.frames)
        there_and_back = [
            Press(name, controls.hold, 2 * controls.frames) for name in (OPPOSITE[way], way)
        ]
        families.append([[rest, *there_and_back * (i + 1)] for i in range(len(_WAITS))])
    return any(2 * sum(map(is_held, trials)) < len(trials) for trials in families)
