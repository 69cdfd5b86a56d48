"""The benchmark's baselines. Each is trained if it needs to be, and scored by ``benchmark``.

PPO is given, on each game, the time that ``teach`` took there, and the recurrent student its
teacher. So run ``teach`` first, in the same folder. Memory pays PPO's reward, and grades them all.
"""

from __future__ import annotations

import argparse
import json
import os
import time
from pathlib import Path

from cloning_baseline import clone_demonstration
from recurrent_baseline import clone_without_goals
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import ConvertCallback

from gb_pixel_env import api
from gb_pixel_env.evaluation import LinkReward
from gb_pixel_env.evaluation import benchmark as protocol
from gb_pixel_env.sb3 import make_vec_env, policy_kwargs

Options = argparse.Namespace


def cloning(game: str, out: Path, options: Options) -> None:
    clone_demonstration(game, out, seed=options.seed, steps=100 if options.quick else 1500)


def ppo(game: str, out: Path, options: Options) -> None:
    """Stable-Baselines3's settings for Atari, with the student's network."""
    record = left_by_teach(game, options, "teaching-*/stage.json")
    seconds = json.loads(record.read_text())["result"]["seconds"]
    count = 1 if options.quick else 8
    envs = make_vec_env(
        "GBPixel/Cartridge-v0",
        count,
        seed=options.seed,
        wrap=LinkReward,
        workers=options.workers,
        game=game,
        sticky=protocol.STICKY,
    )
    recurrent = options.baseline == "recurrent-ppo"
    kind, policy = (RecurrentPPO, "CnnLstmPolicy") if recurrent else (PPO, "CnnPolicy")
    model = kind(
        policy,
        envs,
        policy_kwargs=policy_kwargs(),
        learning_rate=2.5e-4,
        n_steps=128,
        batch_size=32 * count,
        n_epochs=4,
        clip_range=0.1,
        ent_coef=0.01,
        seed=options.seed,
        tensorboard_log=str(out.with_suffix("")),
    )
    deadline = time.monotonic() + seconds
    model.learn(10**10, ConvertCallback(lambda *_: time.monotonic() < deadline))
    envs.close()
    model.save(out)
    print(f"{game}: {model.num_timesteps:,} decisions in {seconds / 60:.1f} minutes", flush=True)


def recurrent_student(game: str, out: Path, options: Options) -> None:
    clone_without_goals(
        left_by_teach(game, options, "taught/student.npz").parent,
        out,
        seed=options.seed,
        workers=options.workers,
        report=lambda line: print(f"{game}: {line}", flush=True),
    )


def left_by_teach(game: str, options: Options, pattern: str) -> Path:
    folder = Path(options.folder, f"seed-{options.seed}", "teach", game)
    if (path := next(folder.glob(pattern), None)) is None:
        raise SystemExit(f"There is no {folder / pattern}. Run teach on {game} first.")
    return path


LEARNERS = {
    "cloning": (cloning, ".npz"),
    "ppo": (ppo, ".zip"),
    "recurrent-ppo": (ppo, ".zip"),
    "recurrent-student": (recurrent_student, ".zip"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("baseline", choices=["random", "replay", "teach", *LEARNERS])
    add("folder", type=Path, metavar="DIR")
    add("--games", nargs="+", default=[game["name"] for game in api.games().games], metavar="NAME")
    add("--runs", type=int, default=protocol.RUNS)
    add("--seed", type=int, default=0, help="to train with")
    add("--workers", type=int, default=os.cpu_count(), help="give every baseline the same")
    add("--quick", action="store_true", help="test cloning or PPO, on very little")
    options = parser.parse_args()
    name = policy = options.baseline
    folder = options.folder / f"seed-{options.seed}"
    if name in LEARNERS:
        (learn, suffix), models = LEARNERS[name], folder / f"{name}-models"
        models.mkdir(parents=True, exist_ok=True)
        policy = str(models / ("{game}" + suffix))
        for game in options.games:
            if not (out := models / f"{game}{suffix}").exists():
                learn(game, out, options)
    result = api.benchmark(
        policy=policy,
        goals=None if name == "teach" else "none",
        games=options.games,
        runs=options.runs,
        seed=options.seed,
        workers=options.workers,
        out=folder / name,
    )
    print(Path(result.table).read_text())


if __name__ == "__main__":
    main()
