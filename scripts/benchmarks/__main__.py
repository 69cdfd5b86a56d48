"""Our speed beside baselines. Each pair is interleaved, on the same states and buttons.

Run it on an idle machine.
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

import commands
import probing
import stepping

from gb_pixel_env.corpus import Corpus

sys.path.append(str(Path(__file__).parent.parent))
from rebuild import CORPORA, PROBES, SHIPPED, Work

PARTS = ["stepping", "workers", "probing", "trainscene"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", choices=PARTS, default=PARTS)
    add("--seed", type=int, default=1_000_000)
    add("--runs", type=int, default=30, help="episodes for stepping and workers (default: 30)")
    add(
        "--work",
        type=Path,
        default=Path("corpora/thicket"),
        help="scripts/rebuild.py's folder. Corpora that it lacks are collected first",
    )
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.runs)

    def show(rows: list[tuple[str, str, str]]) -> None:
        print(*(f"| {' | '.join(row)} |" for row in rows), sep="\n", flush=True)

    if {"probing", "trainscene"} & set(options.only):
        work = Work(options.work)
        work.copy_shipped(*(path.name for path in SHIPPED.iterdir() if path.is_file()))
        corpora, probes = work.collect(CORPORA), Corpus(*work.collect(PROBES))
    print("| Work | Baseline | Ratio |\n|---|---|--:|")
    if "stepping" in options.only:
        show(stepping.measure(seeds))
    if "workers" in options.only:
        show(commands.workers(seeds))
    if "probing" in options.only:
        show(probing.measure(probes.episodes, [SHIPPED / "battle.npz", SHIPPED / "party-row.npz"]))
    if "trainscene" in options.only:
        show(commands.trainscene(corpora, probes))


if __name__ == "__main__":
    main()
