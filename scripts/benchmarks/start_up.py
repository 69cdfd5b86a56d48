"""Importing the package and making the first environment, beside doing so with bare PyBoy.

Each runs in a new process. Times are the processor's, and include the programs that PyBoy starts in
order to find SDL.
"""

from __future__ import annotations

import resource
import statistics
import subprocess
import sys

from rows import Row, cost

from gb_pixel_env.games import catalogue

TURNS = 9
OURS = "import gb_pixel_env, gymnasium; gymnasium.make('GBPixel/Thicket-v0').reset()"
BARE = "import gymnasium, pyboy, sys; pyboy.PyBoy(sys.argv[1], window='null').stop(save=False)"


def measure() -> list[Row]:
    turns = [[_seconds(program) for program in (OURS, BARE)] for _ in range(1 + TURNS)]
    ours, bare = map(statistics.median, zip(*turns[1:], strict=True))  # the first warms the caches
    work = f"Importing, `gym.make` and `reset`: {1000 * ours:.0f} ms"
    return [(work, f"Gymnasium and a bare PyBoy: {1000 * bare:.0f} ms", cost(ours, bare))]


def _seconds(program: str) -> float:
    rom = str(catalogue.built_in()["thicket"].rom)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-c", program, rom], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
