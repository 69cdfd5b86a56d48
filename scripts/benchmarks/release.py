"""Whole commands, beside the same ones in the first release. It comes from git's history."""

from __future__ import annotations

import compileall
import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

from commands import ENTRY, PROBE_ROWS, Rows, probe_of

from gb_pixel_env.cli import REFUSED
from gb_pixel_env.corpus import Corpus

HERE, RELEASE = Path(__file__).resolve().parents[2], "6e47303"
RUNS = 100


@contextlib.contextmanager
def checkouts() -> Iterator[tuple[Path, Path]]:
    """Ours and the release's, both compiled."""
    with tempfile.TemporaryDirectory() as release:
        files = subprocess.check_output(["git", "archive", RELEASE], cwd=HERE)
        subprocess.run(["tar", "x"], input=files, cwd=release, check=True)
        for checkout in HERE, Path(release):
            for package in "gb_pixel_env", "recognisers", "wrappers":
                compileall.compile_dir(checkout / package, quiet=1)
        yield HERE, Path(release)


def gbpixel(checkout: Path, *arguments: object) -> tuple[float, Any]:
    """Its seconds from start to exit, and its result."""
    command = [sys.executable, "-m", "gb_pixel_env.cli", *map(str, arguments), "--json"]
    variables = os.environ | {"PYTHONPATH": str(checkout)}
    began = time.perf_counter()
    done = subprocess.run(command, cwd=checkout, env=variables, stdout=subprocess.PIPE)
    if done.returncode != REFUSED:
        done.check_returncode()
    return time.perf_counter() - began, json.loads(done.stdout)


def teach(seed: int) -> Rows:
    """Ours, the release's, and ours again. Each student then plays from ``seed``."""
    spent, cells = [list[float](), list[float]()], ["", ""]
    with checkouts() as both, tempfile.TemporaryDirectory() as work:
        for turn, side in enumerate((0, 1, 0)):
            taught = Path(work, f"taught-{turn}")
            seconds, result = gbpixel(both[side], "teach", "thicket", "--out", taught)
            flags = "--runs", RUNS, "--seed", seed, "--no-film", "--out", f"{taught}-runs"
            crossed = gbpixel(both[side], "run", taught, *flags)[1]["crossed"]
            spent[side].append(seconds)
            outcome = f"{result['verdict']}, crossing {crossed}/{RUNS}"
            cells[side] = f"{fmean(spent[side]):,.0f} s, {outcome}"
            print(f"{both[side]}: {seconds:,.0f} s, {outcome}", file=sys.stderr)
    return [_row("`teach thicket`", cells, list(map(fmean, spent)))]


def trainscene(corpora: list[str], probes: Corpus) -> Rows:
    """The forest's entry, on the full frame, twice each and from the same files."""
    spent, cells = [0.0, 0.0], ["", ""]
    folders = [Path(it).resolve() for it in corpora]
    with checkouts() as both, probe_of(probes, PROBE_ROWS[0]) as probe:
        for side in 0, 1, 1, 0:
            with tempfile.TemporaryDirectory() as out:
                flags = "--corpus", *folders, "--probe", probe, "--out", out
                seconds, result = gbpixel(both[side], *ENTRY, *flags)
            spent[side] += seconds / 2
            verdict = "{verdict}, {false_fires} false fires, catching {caught}/{occurrences}"
            cells[side] = f"{spent[side]:.1f} s, {verdict.format(**result)}"
    return [_row("`trainscene` on the full frame", cells, spent)]


def _row(work: str, cells: list[str], spent: list[float]) -> tuple[str, str, str]:
    return f"{work}: {cells[0]}", f"At {RELEASE}: {cells[1]}", f"{spent[1] / spent[0]:.2f}"
