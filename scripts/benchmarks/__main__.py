"""Our speed beside baselines. Each pair is interleaved, on the same states and buttons.

Run it on an idle machine.
"""

from __future__ import annotations

import argparse
import os
from pathlib import Path

import batches
import commands
import polling
import probing
import resets
import snapshots
import start_up
import stepping
import suite_games
import watching
from rows import Row

from gb_pixel_env.corpus import Corpus
from gb_pixel_env.evaluation.setup import Setup
from gb_pixel_env.games import catalogue
from gb_pixel_env.jobs.pool import usable_cores
from gb_pixel_env.rollout.collecting import collect
from gb_pixel_env.teaching.efforts import EFFORTS, CorpusSpec

SHIPPED = catalogue.built_in()["thicket"].profile.parent
PARTS = [
    "stepping",
    "batches",
    "suite",
    "resets",
    "snapshots",
    "polling",
    "watching",
    "workers",
    "probing",
    "trainscene",
    "start-up",
]


def corpus(play: CorpusSpec, work: Path) -> str:
    setup = Setup(
        "thicket", play.driver, goals="thicket" if play.driver.name == "student" else None
    )
    collect(
        setup.open(),
        work / play.name,
        decisions=play.decisions,
        seed=play.seed,
        workers=usable_cores(),
    )
    return str(work / play.name)


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", choices=PARTS, default=PARTS, help="some need gbpixel games get")
    add("--seed", type=int, default=1_000_000)
    add("--runs", type=int, default=30, help="episodes for stepping and workers (default: 30)")
    add(
        "--work",
        type=Path,
        default=Path("corpora/thicket"),
        help="where the corpora of --effort full are kept. Any that it lacks are collected first",
    )
    add("--taught", nargs="+", default=["thicket"], metavar="FOLDER", help="for stepping")
    add("--polls", type=Path, metavar="ROM", help="for polling: a game that polls the joypad")
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.runs)

    def show(rows: list[Row]) -> None:
        for row in rows:
            print(f"| {' | '.join(row)} |", flush=True)

    if {"probing", "trainscene"} & set(options.only):
        corpora = [corpus(play, options.work) for play in EFFORTS["full"].final_corpora]
        probes = Corpus(*(corpus(play, options.work) for play in EFFORTS["full"].probes))
    print("| Work | Baseline | Ratio |\n|---|---|--:|")
    if "stepping" in options.only:
        for game in options.taught:
            show(stepping.measure(game, seeds))
    if "batches" in options.only:
        show(batches.measure(options.seed))
    if "suite" in options.only:
        show(suite_games.measure())
    if "resets" in options.only:
        show(resets.measure(options.seed))
    if "snapshots" in options.only:
        show(snapshots.measure(options.seed))
    if "polling" in options.only and options.polls:
        show(polling.measure(options.polls, options.seed))
    if "watching" in options.only and os.environ.get("DISPLAY"):
        show(watching.measure(options.seed))
    if "workers" in options.only:
        show(commands.workers(seeds))
    if "probing" in options.only:
        files = [SHIPPED / "battle.npz", *[SHIPPED / "party-row.npz"] * 5]  # which takes a second
        show(probing.measure(probes.episodes, files))
    if "trainscene" in options.only:
        show(commands.trainscene(corpora, probes))
    if "start-up" in options.only:
        show(start_up.measure())


if __name__ == "__main__":
    main()
