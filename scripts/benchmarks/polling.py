"""Gambatte beside PyBoy, on a game that reads the joypad in a tight loop."""

from __future__ import annotations

import time
from pathlib import Path

import numpy as np
from rows import Row, cost

from gb_pixel_env.env import GBPixelEnv

DECISIONS, START = 100, 30  # to time; to get past the logo


def measure(rom: Path, seed: int) -> list[Row]:
    envs = {name: GBPixelEnv(rom=rom, emulator=name) for name in ("gambatte", "pyboy")}
    spent = dict.fromkeys(envs, 0.0)
    for env in envs.values():
        env.reset(seed=seed)
    for i, action in enumerate(np.random.default_rng(seed).integers(6, size=START + DECISIONS)):
        for name, env in envs.items():
            began = time.process_time()
            env.step(action)
            spent[name] += (i >= START) * 1000 * (time.process_time() - began) / DECISIONS
    gambatte, pyboy = spent.values()
    work = f"A decision on Gambatte, in {rom.stem}: {gambatte:.2f} ms"
    return [(work, f"On PyBoy: {pyboy:.2f} ms", cost(gambatte, pyboy))]
