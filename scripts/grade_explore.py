"""Grade a folder that explore wrote, against a profile with the game's known map, x and y.

It plays on bare PyBoy: each demonstration from power-on, then random actions from where each
ends, and then random actions from the start for as many frames as explore used.
"""

from __future__ import annotations

import argparse
import io
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from pyboy import PyBoy
from scipy.optimize import linear_sum_assignment
from scipy.stats import siegelslopes

from gb_pixel_env.controls import NONE
from gb_pixel_env.demos.demo_file import read_demo
from gb_pixel_env.emulators import load_rom
from gb_pixel_env.games.labels import LabelReader
from gb_pixel_env.games.profile import load_profile
from gb_pixel_env.games.script import Press

FRESH, EPISODE, SETTLED = 4000, 3000, 3  # decisions
NAMES = "map", "x", "y"


class Console:
    def __init__(self, rom: Path, *, sound: bool = False) -> None:
        image = io.BytesIO(rom.read_bytes())
        self.pyboy = PyBoy(image, window="null", sound_emulated=sound, log_level="ERROR")
        self._down: set[str] = set()

    def play(self, presses: Iterable[Press]) -> None:
        for button, hold, idle in presses:
            for down, frames in ((set(button.split("&") if button else ()), hold), (set(), idle)):
                if frames:
                    for name in self._down - down:
                        self.pyboy.button_release(name)
                    for name in down - self._down:
                        self.pyboy.button_press(name)
                    self._down = down
                    self.pyboy.tick(frames, False, False)

    def read(self, address: int, count: int) -> bytes:
        return bytes(self.pyboy.memory[address : address + count])

    def read_bank(self, bank: int) -> bytes:
        return bytes([*self.pyboy.memory[bank, 0xD000:0xDFFF], self.pyboy.memory[bank, 0xDFFF]])


def same_scene(found: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Under the one-to-one renaming that fits best."""
    ours, theirs = (np.unique(side, return_inverse=True)[1] for side in (found, known))
    together = np.zeros((ours.max() + 1, theirs.max() + 1))
    np.add.at(together, (ours, theirs), 1)
    renamed = dict(zip(*linear_sum_assignment(together, maximize=True), strict=True))
    return np.equal([renamed.get(scene, -1) for scene in ours], theirs)


def same_place(found: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Under one scale and one origin for the whole game, to within the coarser one's unit."""
    if not np.ptp(found):
        return np.asarray(known == np.median(known))
    few = slice(None, None, max(1, len(found) // 600))
    scale, origin = siegelslopes(known[few], found[few])
    return np.asarray(np.abs(scale * found + origin - known) < max(1, abs(scale)) * 0.99)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("known", metavar="PROFILE")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--no-random", action="store_true", help="leave out the last part")
    parser.add_argument("--sound", action="store_true", help="emulate it, which games can tell")
    options = parser.parse_args()
    result = json.loads((options.folder / "findings.json").read_text())
    found, known = load_profile(result["profile"]), load_profile(options.known)
    readers = [LabelReader(profile.labels) for profile in (found, known)]
    rom, controls = Path(str(found.source.rom)), found.controls
    rng = np.random.default_rng(options.seed)

    def labels(console: Any) -> list[list[int]]:
        return [
            [now.get(name, 0) for name in NAMES]
            for now in (reader.read(console) for reader in readers)
        ]

    def at_random(console: Console, decisions: int) -> Iterator[list[list[int]]]:
        for name in map(str, rng.choice(controls.actions, decisions)):
            console.play([Press(None if name == NONE else name, controls.hold, controls.release)])
            yield labels(console)

    rows, scenes, arrived = list[Any](), set(), 0
    for scene in result["scenes"]:
        console = Console(rom, sound=options.sound)
        console.play(read_demo(Path(scene["demo"]), load_rom(rom)).whole)
        ours, theirs = labels(console)
        arrived += ours[0] == (scene["map"] or 0)
        scenes.add(theirs[0])
        rows += at_random(console, -(-FRESH // len(result["scenes"])))
    ours, theirs = np.array(rows).transpose(1, 2, 0)
    agree = [same_scene(ours[0], theirs[0]), *map(same_place, ours[1:], theirs[1:])]
    shares = dict(zip(NAMES, np.mean(agree, axis=1).round(3).tolist(), strict=True))
    print(f"Agreement: {np.all(agree, axis=0).mean():.1%} of {len(rows):,} decisions", shares)
    print(f"Demonstrations that arrive: {arrived}/{len(result['scenes'])}")
    print(f"Known scenes that they end in: {len(scenes)}", sorted(scenes), flush=True)
    if options.no_random:
        return
    met, left = Counter[int](), result["frames"] // controls.frames
    for decisions in np.diff([*range(0, left, EPISODE), left]):
        console = Console(rom)
        console.play(found.start)
        met.update(row[1][0] for row in at_random(console, decisions))
    reached = sorted(scene for scene, times in met.items() if times >= SETTLED)
    print(f"Known scenes that random play meets in {result['frames']:,} frames: {len(reached)}")
    print(reached)


if __name__ == "__main__":
    main()
