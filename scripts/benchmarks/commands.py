"""Whole commands, timed from start to exit."""

from __future__ import annotations

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from rows import Row, cost, speed

from gb_pixel_env.corpus import Corpus

PROBE_ROWS = (175_000, 1_750_000)
ENTRY = "trainscene", "entry", "--positive-select", "map=10", "--first", 2


def gbpixel(*arguments: object) -> tuple[float, float]:
    """Its seconds, and its peak memory in MB."""
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "gb_pixel_env.cli", *map(str, arguments), "--out", out]
        # A child inherits its parent's peak, so a small process stands between.
        began, peak = time.perf_counter(), Path(out, "peak")
        measured = [sys.executable, "-S", "-c", _MEASURE, str(peak), *command]
        subprocess.run(measured, stdout=subprocess.DEVNULL, check=True)
        unit = 1 if os.uname().sysname == "Darwin" else 1024
        return time.perf_counter() - began, int(peak.read_text()) * unit / 1e6


_MEASURE = """
import resource, subprocess, sys
code = subprocess.call(sys.argv[2:])
open(sys.argv[1], "w").write(str(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss))
sys.exit(code not in (0, 3))  # a refusal takes as long as shipping
"""


def workers(seeds: range) -> list[Row]:
    spent = {1: 0.0, 2: 0.0}
    for count in (1, 2, 2, 1):
        flags = ("--runs", len(seeds), "--seed", seeds[0], "--workers", count, "--no-film")
        spent[count] += gbpixel("run", *flags)[0] / 2
    work = f"`run --runs {len(seeds)}` on two workers: {spent[2]:.1f} s"
    return [(work, f"On one: {spent[1]:.1f} s", speed(spent[2], spent[1]))]


@contextlib.contextmanager
def probe_of(probes: Corpus, rows: int) -> Iterator[str]:
    """A folder of episodes from all over ``probes``, with about that many rows."""
    episodes = [probes.episodes[i] for i in np.random.default_rng(0).permutation(len(probes))]
    count = np.searchsorted(np.cumsum(list(map(len, episodes))), rows) + 1
    with tempfile.TemporaryDirectory() as folder:
        for i, episode in enumerate(episodes[:count]):
            Path(folder, f"episode-{i:06d}.npz").symlink_to(episode.path.resolve())
        yield folder


def trainscene(corpora: list[str], probes: Corpus) -> list[Row]:
    """The forest's entry, on the full frame, with a probe of two sizes."""
    results = []
    for rows in PROBE_ROWS:
        with probe_of(probes, rows) as probe:
            results.append(gbpixel(*ENTRY, "--corpus", *corpora, "--probe", probe))
    (small, large), size = results, sum(episode.path.stat().st_size for episode in probes)
    return [
        (
            f"`trainscene`, {what} with {PROBE_ROWS[1]:,} probe rows: {large[i]:,.0f} {unit}",
            f"With {PROBE_ROWS[0]:,}: {small[i]:,.0f} {unit}",
            cost(large[i], small[i]),
        )
        for i, (what, unit) in enumerate([("time", "s"), ("peak memory", "MB")])
    ] + [(f"The corpus: {size / probes.decisions:.0f} bytes a decision", "", "")]
