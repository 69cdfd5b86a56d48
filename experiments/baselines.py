"""The benchmark's baselines. Each is trained if it needs to be, and scored by ``benchmark``.

PPO is given, on each game, the time that ``teach`` took there. So run ``teach`` first, in the same
folder. Memory pays PPO's reward, and grades them all.
"""

from __future__ import annotations

import argparse
import functools
import json
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import ConvertCallback

from gb_pixel_env import api
from gb_pixel_env.demos.demo_file import actions_in, read_demo
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.evaluation import LinkReward
from gb_pixel_env.games import catalogue
from gb_pixel_env.jobs.workers import usable_cores
from gb_pixel_env.network import Crop, Weights
from gb_pixel_env.network.torch_network import TorchNetwork, fit
from gb_pixel_env.observation import DEFAULT_GOAL
from gb_pixel_env.rollout.drivers import ScriptedDriver
from gb_pixel_env.rollout.loop import play
from gb_pixel_env.sb3 import make_vec_env, policy_kwargs
from gb_pixel_env.suite.benchmark import PLACEHOLDER, STICKY

BATCH = 64
USUAL, QUICK = (1500, 8), (100, 1)  # steps of cloning, and environments for PPO


def clone_the_demonstration(game: str, seed: int, out: Path, steps: int) -> None:
    """The student's network learns each picture's action, and plays nothing else."""
    with GBPixelEnv(game=game, jitter=False, sticky=0) as env:
        demo = read_demo(catalogue.locate(game, catalogue.DEMO, "demonstration"), env.rom)
        if (actions := actions_in(demo.presses, env.controls)) is None:
            raise SystemExit(f"The demonstration of {game} is not in whole actions.")
        seen = [it.observation for it in play(env, ScriptedDriver(actions), seed, endless=True)]
    stacks, right = torch.from_numpy(np.stack(seen[:-1])), torch.tensor(actions)
    network = TorchNetwork(Crop(), len(env.controls.actions), seed=seed)
    rng = np.random.default_rng(seed)

    def loss(rows: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.cross_entropy(network(stacks[rows]), right[rows])

    def batch() -> list[Any]:
        return [functools.partial(loss, torch.from_numpy(rng.integers(len(right), size=BATCH)))]

    fit(network, batch, steps=steps, rate=2e-3)
    header = {"goals": [DEFAULT_GOAL], "controls": env.controls.content()}
    Weights.create("student", header, network.to_arrays()).save(out)


def learn_by_ppo(
    game: str, seed: int, out: Path, seconds: float, count: int, *, recurrent: bool
) -> None:
    """Stable-Baselines3's settings for Atari, with the student's network."""
    envs = make_vec_env(
        "GBPixel/Cartridge-v0", count, seed=seed, wrap=LinkReward, game=game, sticky=STICKY
    )
    kind, policy = (RecurrentPPO, "CnnLstmPolicy") if recurrent else (PPO, "CnnPolicy")
    model = kind(
        policy, envs, policy_kwargs=policy_kwargs(), learning_rate=2.5e-4, n_steps=128,
        batch_size=32 * count, n_epochs=4, clip_range=0.1, ent_coef=0.01, seed=seed,
        tensorboard_log=str(out.with_suffix("")),
    )  # fmt: skip
    torch.set_num_threads(usable_cores())
    deadline = time.monotonic() + seconds
    model.learn(10**10, ConvertCallback(lambda *_: time.monotonic() < deadline))
    envs.close()
    model.save(out)
    print(f"{game}: {model.num_timesteps:,} decisions in {seconds / 60:.1f} minutes", flush=True)


def teaching_time(folder: Path, game: str) -> float:
    if not (record := folder / "teach" / game / "teaching.json").exists():
        raise SystemExit(f"PPO gets the time that teach took on {game}. Run teach first.")
    return float(json.loads(record.read_text())["seconds"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "baseline", choices=["random", "replay", "cloning", "teach", "ppo", "recurrent-ppo"]
    )
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("--games", nargs="+", default=list(catalogue.suite()), metavar="NAME")
    parser.add_argument("--runs", type=int, default=api.BENCHMARK_RUNS)
    parser.add_argument("--seed", type=int, default=0, help="to train with")
    parser.add_argument("--quick", action="store_true", help="train very little, as a test")
    options = parser.parse_args()
    steps, count = QUICK if options.quick else USUAL
    name, folder, seed = options.baseline, options.folder / f"seed-{options.seed}", options.seed
    policy, models = name, folder / f"{name}-models"
    if name in ("cloning", "ppo", "recurrent-ppo"):
        policy = str(models / f"{PLACEHOLDER}.{'npz' if name == 'cloning' else 'zip'}")
        models.mkdir(parents=True, exist_ok=True)
        for game in options.games:
            if (out := Path(policy.replace(PLACEHOLDER, game))).exists():
                continue
            if name == "cloning":
                clone_the_demonstration(game, seed, out, steps)
            else:
                seconds = teaching_time(folder, game)
                learn_by_ppo(game, seed, out, seconds, count, recurrent=name != "ppo")
    result = api.benchmark(
        policy=policy, goals=None if name == "teach" else "none", games=options.games,
        runs=options.runs, seed=seed, out=folder / name,
    )  # fmt: skip
    print(Path(result.table).read_text())


if __name__ == "__main__":
    main()
