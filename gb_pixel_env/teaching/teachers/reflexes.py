"""What to press while the player is not free: what was pressed on the nearest picture."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.discovery.demo_replay import DemoReplay
from gb_pixel_env.discovery.memory import Mask
from gb_pixel_env.games.script import PressWindow
from gb_pixel_env.network.memo import Memo
from gb_pixel_env.observation import Pixels

READ_ON = -1  # the usual answer, which is A
_MOST_TESTED = 400  # presses of one demonstration


class Reflexes:
    """A nearest-neighbour policy, from a frame to an action."""

    def __init__(self, frames: Pixels, actions: NDArray[Any]) -> None:
        self.frames, self.actions = frames, actions
        self._memo: Memo[int] = Memo()

    def __call__(self, frame: Pixels) -> int:
        if not (self.actions != READ_ON).any():
            return READ_ON
        if (known := self._memo.get(key := hash(frame.tobytes()))) is None:
            nearest = np.count_nonzero(self.frames != frame, axis=(1, 2)).argmin()
            known = self._memo.keep(key, int(self.actions[nearest]))
        return known


def reflexes_of(demos: list[tuple[DemoReplay, Mask]]) -> Reflexes:
    """Learn reflexes from demonstrations, each with the rows on which the player is free.

    Each picture gets the next press that did something. If a picture comes back within one talk or
    battle, its last press counts, so a wrong choice that was undone is not learnt. Between talks
    or battles, the commonest does.
    """
    votes: dict[bytes, list[int]] = {}
    for demo, free in demos:
        tested, coming, stretch = 0, READ_ON, set[bytes]()
        for row in reversed(range(demo.first, len(demo.windows))):
            if free[row]:
                coming, stretch = READ_ON, set()
                continue
            for chord in demo.begun(row)[:1]:
                action = demo.game.controls.nearest(chord)
                if chord == "a":
                    coming = READ_ON
                elif action is not None and not free[row + 1 : row + 3].any():
                    tested += 1
                    if tested > _MOST_TESTED or not _same_with(demo, row, None):
                        coming = READ_ON if _same_with(demo, row, "a") else action
            if (picture := demo.frames[row].tobytes()) not in stretch:
                stretch.add(picture)
                votes.setdefault(picture, []).append(coming)
    frames = np.frombuffer(b"".join(votes), np.uint8).reshape(-1, *demos[0][0].frames.shape[1:])
    commonest = [max(sorted(actions), key=actions.count) for actions in votes.values()]
    return Reflexes(frames, np.array(commonest, int))


def _same_with(demo: DemoReplay, row: int, button: str | None) -> bool:
    """Whether the picture soon after is the same, with that button in place of the one pressed."""
    chord = demo.begun(row)[0]

    def swapped(window: PressWindow) -> PressWindow:
        return [
            press._replace(button=button) if press.button == chord else press for press in window
        ]

    demo.go_to(row)
    for window in (windows := demo.windows[row : row + 2]):
        frame = demo.game.perform(swapped(window))[-1]
    return np.array_equal(frame, demo.frames[row + len(windows)])


def copy_of(demos: list[DemoReplay]) -> Reflexes:
    """Reflexes that press on every picture what the demonstrations did."""
    frames = np.concatenate([demo.frames[demo.first : -1] for demo in demos])
    actions = np.concatenate([demo.trip.actions[demo.first :] for demo in demos])
    return Reflexes(frames, actions.astype(int))
