"""The benchmark's baselines. Each is trained if it needs to be, and scored by ``benchmark``.

PPO and the recurrent student are given, on each game, the time that ``teach`` took there, and the
second also its teacher. So run ``teach`` first, in the same folder. Memory pays PPO's reward, and
grades them all.
"""

from __future__ import annotations

import argparse
import json
import os
import time
from pathlib import Path
from typing import Any

from cloning_baseline import clone_demonstration
from ppo_baseline import train_ppo
from recurrent_baseline import clone_without_goals

from gb_pixel_env import api
from gb_pixel_env.evaluation import benchmark as protocol

Options = argparse.Namespace


def cloning(game: protocol.BenchmarkGame, seed: int, out: Path, options: Options) -> None:
    clone_demonstration(game.game, out, seed=seed, steps=100 if options.quick else 1500)


def ppo(game: protocol.BenchmarkGame, seed: int, out: Path, options: Options) -> None:
    seconds = taught(game, seed, options)["seconds"]
    deadline, clone = time.monotonic() + seconds, None
    if options.baseline == "cloning-ppo":
        cloning(game, seed, clone := out.with_suffix(".npz"), options)
    decisions = train_ppo(
        game.game,
        out,
        deadline,
        recurrent=options.baseline == "recurrent-ppo",
        clone=clone,
        seed=seed,
        count=1 if options.quick else 8,
        workers=options.workers,
    )
    print(f"{game.name}: {decisions:,} decisions in {seconds / 60:.1f} minutes", flush=True)


def recurrent_student(game: protocol.BenchmarkGame, seed: int, out: Path, options: Options) -> None:
    figures = taught(game, seed, options)
    if (runs := figures["out"]) is None:
        raise SystemExit(f"teach made no student of {game.name}, so it has no teacher to give.")
    deadline = time.monotonic() + figures["seconds"]
    clone_without_goals(
        Path(runs).with_name("taught"),
        out,
        lambda: time.monotonic() < deadline,
        seed=seed,
        workers=options.workers,
        report=lambda line: print(f"{game.name}: {line}", flush=True),
    )


def taught(game: protocol.BenchmarkGame, seed: int, options: Options) -> Any:
    """The benchmark's figures for ``teach``, on that game and with that seed."""
    path = options.folder / "teach" / protocol.RESULTS
    rows = json.loads(path.read_text())["games"] if path.exists() else []
    trials = {(row["name"], trial["seed"]): trial for row in rows for trial in row["seeds"]}
    if (game.name, seed) not in trials:
        raise SystemExit(f"{path} lacks {game.name} with seed {seed}. Run teach on it first.")
    return trials[game.name, seed]


LEARNERS = {
    "cloning": (cloning, ".npz"),
    "ppo": (ppo, ".zip"),
    "cloning-ppo": (ppo, ".zip"),
    "recurrent-ppo": (ppo, ".zip"),
    "recurrent-student": (recurrent_student, ".zip"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("baseline", choices=["random", "replay", "teach", *LEARNERS])
    add("folder", type=Path, metavar="DIR")
    add("--games", nargs="+", default=[], metavar="NAME", help="or parts of the suite")
    add("--runs", type=int, default=protocol.RUNS)
    add("--seed", type=int, nargs="+", default=[0], help="one or more to train with")
    add("--workers", type=int, default=os.cpu_count(), help="give every baseline the same")
    add("--quick", action="store_true", help="test cloning or PPO, on very little")
    options = parser.parse_args()
    name = policy = options.baseline
    if name in LEARNERS:
        (learn, suffix), models = LEARNERS[name], options.folder / f"{name}-models"
        models.mkdir(parents=True, exist_ok=True)
        policy = str(models / ("{game}-{seed}" + suffix))
        for stem, game in protocol.open_games(options.games, taught=True).items():
            for seed in options.seed:
                if not (out := models / f"{stem}-{seed}{suffix}").exists():
                    learn(game, seed, out, options)
    result = api.benchmark(
        policy=policy,
        goals=None if name == "teach" else "none",
        games=options.games,
        runs=options.runs,
        seed=options.seed,
        workers=options.workers,
        out=options.folder / name,
    )
    print(Path(result.table).read_text())


if __name__ == "__main__":
    main()
