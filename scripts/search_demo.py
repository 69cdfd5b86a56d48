"""Find a demonstration of a profile's links by search, for a game that has no route.

From saved states it tries random buttons with uneven holds, and keeps a quick way to each place.
So the result wanders and bumps into things. A place is the profile's labels x and y, within one
map, or else the labels of its ``explore``.
"""

from __future__ import annotations

import argparse
import math
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gb_pixel_env.controls import NONE
from gb_pixel_env.demos.demo_file import presses_of, write_demo
from gb_pixel_env.demos.replaying import demo_of, read_demo_for
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.games.profile_file import Link
from gb_pixel_env.games.script import Press, frames_in

PRESSES, LONGEST_HOLD, LONGEST_PAUSE, PAUSES = 12, 4, 60, 0.03  # of a try; decisions; frames
MOST_LINES, SETTLE = 120, (Press(None, 0, 50),)
GREED = 100.0  # how much more often a way is tried, for each thing that it has gathered
A_FRAME = (Press(None, 0, 1),)
QUICKER, WINDOW_Y = 40, 0xFF4A  # frames that a way must save, to replace another

Place = tuple[int, ...]
Presses = tuple[Press, ...]


class Way(NamedTuple):
    """Saving is slow, so the state may be from before the last ``unsaved`` of the presses."""

    state: bytes
    presses: Presses
    unsaved: int = 0
    gathered: int = 0
    frames: int = 0

    def beats(self, other: Way) -> bool:
        return (self.gathered, other.frames - QUICKER) > (other.gathered, self.frames)


class Search:
    """A random search for a way to each link, in the manner of Go-Explore.

    Args:
        keep: A selector. A try ends where it stops holding, as on losing a life.
        even: Press only whole actions of the game's controls.
        gather: A label that counts things to collect. Ways with fewer are seldom tried.
        reads_on: The button that gets through text.
    """

    def __init__(
        self,
        game: GBPixelEnv,
        size: int,
        keep: Any,
        seed: int,
        even: bool,
        gather: str | None,
        reads_on: str,
    ) -> None:
        self._game, self._size, self._keep, self._even = game, size, keep, even
        self._gather = gather or ""
        self._rng = np.random.default_rng(seed)
        self._line: Presses = (Press(reads_on, 6, 30),)
        self._settle: Presses = SETTLE
        if even:
            actions, frames = game.controls.actions, game.controls.frames
            rest = self._action(NONE if NONE in actions else game.profile.harmless[0])
            self._line = (Press(reads_on, game.controls.hold, game.controls.release),)
            self._line += rest * (not game.controls.release)
            self._settle = rest * math.ceil(frames_in(SETTLE) / frames)

    def _action(self, name: str) -> Presses:
        return presses_of([self._game.controls.actions.index(name)], self._game.controls)

    def to(self, link: Link, start: Way) -> Way:
        game = self._game
        game.emulator.load(start.state)
        scene = self._press(A_FRAME)["map"]
        ways, tries, window = dict[Place, Way]({(): start}), Counter[Place](), self._window()
        passed = {scene}
        while True:
            weights = np.array([GREED ** ways[at].gathered / (1 + tries[at]) ** 2 for at in ways])
            cell = list(ways)[self._rng.choice(len(ways), p=weights / weights.sum())]
            tries[cell] += 1
            ways[cell] = way = self._go_to(ways[cell])
            presses, met = way.presses, {cell}
            for _ in range(PRESSES):
                presses += (drawn := self._draw())
                labels, most = self._press(drawn), len(presses) + MOST_LINES
                while self._window() != window and labels["map"] == scene and len(presses) < most:
                    presses += self._line
                    labels = self._press(self._line)
                if link.done(labels):
                    return self._read_on(presses)
                if labels["map"] not in passed:  # it may be a cutscene on the way
                    passed.add(labels["map"])
                    later = self._read_on(presses)
                    if link.done(self._press(A_FRAME)):
                        return later
                    break
                if labels["map"] != scene or (self._keep and not self._keep(labels)):
                    break
                new = presses[len(way.presses) :]
                gathered, frames = labels.get(self._gather, 0), way.frames + frames_in(new)
                found = Way(way.state, presses, way.unsaved + len(new), gathered, frames)
                if (cell := self._place(labels)) not in ways or found.beats(ways[cell]):
                    ways[cell] = found
                tries[cell] += cell not in met
                met.add(cell)

    def _go_to(self, way: Way) -> Way:
        self._game.emulator.load(way.state)
        if way.unsaved:
            self._game.perform(way.presses[-way.unsaved :])
        if way.unsaved < PRESSES:
            return way
        return way._replace(state=self._game.emulator.save(), unsaved=0)

    def _place(self, labels: dict[str, int]) -> Place:
        names = self._game.profile.explore or ("x", "y")
        return tuple(labels[name] // (self._size if name in ("x", "y") else 1) for name in names)

    def _window(self) -> bytes:
        """The top of the console's window layer, which most text boxes raise."""
        return self._game.emulator.read(WINDOW_Y, 1)

    def _draw(self) -> Presses:
        controls, rng = self._game.controls, self._rng
        name = controls.actions[rng.integers(len(controls.actions))]
        if self._even:
            return self._action(name) * int(rng.integers(1, LONGEST_HOLD + 1))
        hold = int(rng.integers(controls.hold // 2, LONGEST_HOLD * controls.hold + 1))
        idle = int(rng.integers(2, 9)) if controls.release else 0
        idle += int(rng.integers(LONGEST_PAUSE)) if rng.random() < PAUSES else 0
        return (Press(None, 0, hold + idle) if name == NONE else Press(name, hold, idle),)

    def _press(self, presses: Presses) -> Any:
        self._game.perform(presses)
        return self._game.read_labels()

    def _read_on(self, presses: Presses) -> Way:
        """Read on until the player can move again."""
        self._press(self._settle)
        way = Way(self._game.emulator.save(), presses + self._settle)
        for _ in range(MOST_LINES):
            if self._can_move(way.state):
                break
            self._press(self._line)
            way = Way(self._game.emulator.save(), way.presses + self._line)
        return way

    def _can_move(self, state: bytes) -> bool:
        places = set()
        for button in ("left", "right", "up", "down"):
            self._game.emulator.load(state)
            labels = self._press((Press(button, 24, 0),))
            places.add(self._place(labels))
        self._game.emulator.load(state)
        return len(places) > 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", metavar="PROFILE")
    parser.add_argument("out", type=Path, metavar="FILE", help="an unfinished one is carried on")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--size", type=int, default=8, help="of a place, in the position's units")
    parser.add_argument("--keep", metavar="SELECTOR", help="what must hold all the way")
    parser.add_argument("--even", action="store_true", help="press only whole actions")
    parser.add_argument("--gather", metavar="LABEL", help="a count of things to collect")
    parser.add_argument("--read-on", default="a", metavar="BUTTON", help="it gets through text")
    options = parser.parse_args()
    with GBPixelEnv(game=options.game, jitter=False, lost=options.keep) as game:
        game.reset()
        keep = options.keep and game.lost
        search = Search(
            game, options.size, keep, options.seed, options.even, options.gather, options.read_on
        )
        links = list(game.profile.links)
        start, earlier = game.profile.start, Presses()
        if options.out.exists():
            kept, earlier, *_ = read_demo_for(options.out, game)
            if kept is None or frames_in(kept) != frames_in(start):
                raise SystemExit(f"{options.out} does not begin with the profile's start and go.")
        for press in earlier:
            game.perform([press])
            while links and links[0].done(game.read_labels()):
                del links[0]
        way = Way(game.emulator.save(), earlier)
        for link in links:
            way = search.to(link, way)
            print(f"{link.name}: {frames_in(way.presses):,} frames", flush=True)
            demo = demo_of(game, start, way.presses)
            write_demo(options.out, demo, f"{game.profile.name}, played by a search")


if __name__ == "__main__":
    main()
