"""What to press while the player is not free: what was pressed on the nearest picture."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.controls import OPPOSITE
from gb_pixel_env.discovery.demo_replay import DemoReplay
from gb_pixel_env.discovery.input_prober import DIRECTIONS
from gb_pixel_env.discovery.memory import Mask
from gb_pixel_env.games.script import Press, PressWindow
from gb_pixel_env.network.memo import Memo
from gb_pixel_env.observation import Pixels

READ_ON = -1  # the usual answer, which is A
_BACK = -2  # less an action: one that was not shown, but leads a cursor back to the choice that was
_MOST_TESTED = 400  # presses of one demonstration
_FURTHEST = 3  # presses, that a cursor is taken from the choice that was made
_CURSOR_SEEN = 0.75  # of the pixels that its move changed


class Reflexes:
    """A nearest-neighbour policy, from a frame to an action.

    In a menu that differs from those shown, a cursor may have no way back to the choice that was
    made. So if leading it back goes round in a circle, the choice that it is on is taken.
    """

    def __init__(self, frames: Pixels, actions: NDArray[Any]) -> None:
        self.frames, self.actions = frames, actions
        self._memo: Memo[int] = Memo()
        self._led_from, self._leads = list[int](), READ_ON

    def start(self) -> None:
        self._led_from.clear()

    def pressed(self, action: int) -> None:
        """It is no circle if a press stuck, or if a student took no advice."""
        if action != self._leads:
            self._led_from.clear()

    def __call__(self, frame: Pixels) -> int:
        if not (self.actions != READ_ON).any():
            return READ_ON
        if (action := self._memo.get(key := hash(frame.tobytes()))) is None:
            action = self._memo.keep(key, self._nearest(frame))
        if action > _BACK or key in self._led_from or len(self._led_from) > _FURTHEST:
            self._led_from.clear()
            return max(action, READ_ON)
        self._led_from.append(key)
        self._leads = _BACK - action
        return self._leads

    def _nearest(self, frame: Pixels) -> int:
        """The nearest picture's action. One with a strayed cursor counts only if that is seen."""
        shown = np.flatnonzero(self.actions > _BACK)
        distances = np.count_nonzero(self.frames != frame, axis=(1, 2))
        if self.actions[nearest := distances.argmin()] <= _BACK and len(shown):
            moves = self.frames[shown] != self.frames[nearest]
            moved = moves[np.count_nonzero(moves, axis=(1, 2)).argmin()]
            if (frame == self.frames[nearest])[moved].mean() < _CURSOR_SEEN:
                nearest = shown[distances[shown].argmin()]
        return int(self.actions[nearest])


def reflexes_of(demos: list[tuple[DemoReplay, Mask]]) -> tuple[Reflexes, list[bytes]]:
    """Learn reflexes from demonstrations, each with the rows on which the player is free.

    Each picture gets the next press that did something. If a picture comes back within one talk or
    battle, its last press counts, so a wrong choice that was undone is not learnt. Between talks
    or battles, the commonest does.

    Also returns, for each reflex, the demonstration's picture that it comes from.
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
    reflexes = {at: (max(sorted(actions), key=actions.count), at) for at, actions in votes.items()}
    tried = set[bytes]()
    for demo, free in demos:
        for row in range(demo.first, len(demo.windows)):
            shown = demo.frames[row].tobytes()
            if not free[row] and demo.begun(row)[:1] == ["a"] and shown not in tried:
                tried.add(shown)
                for picture, action in _ways_back(demo, row).items():
                    reflexes.setdefault(picture, (action, shown))
    frames = np.frombuffer(b"".join(reflexes), np.uint8).reshape(-1, *demos[0][0].frames.shape[1:])
    actions = np.array([action for action, _ in reflexes.values()], int)
    return Reflexes(frames, actions), [shown for _, shown in reflexes.values()]


def _ways_back(demo: DemoReplay, row: int) -> dict[bytes, int]:
    """The pictures with a menu's cursor off the choice that was made, and what leads back to it.

    A demonstration never shows those, but a press that sticks gets there, and the cursor may stay.
    """
    game, controls = demo.game, demo.game.controls
    demo.go_to(row)
    state, back = game.emulator.save(), dict[bytes, int]()

    @functools.cache
    def after(*buttons: str | None) -> bytes:
        game.emulator.load(state)
        for button in buttons:
            game.perform([Press(button, controls.frames // 2, (controls.frames + 1) // 2)])
        return bytes(game.observation[-1].tobytes())

    ways = [way for way in DIRECTIONS if OPPOSITE[way] in controls.actions]
    paths: list[tuple[str, ...]] = [()]
    for path in paths:
        for way in ways if len(path) < _FURTHEST else ():
            if (picture := after(*path, way)) in (*back, after(None), after(*path, None)):
                continue
            if after(*path, way, OPPOSITE[way]) == after(*path, None, None):
                back[picture] = _BACK - controls.actions.index(OPPOSITE[way])
                paths.append((*path, way))
    return back and back | {after(None): READ_ON}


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
