"""The benchmark's baselines. Each is trained if it needs to be, and scored by ``benchmark``.

PPO is given, on each game, the time that ``teach`` took there. So run ``teach`` first, in the same
folder. Memory pays PPO's reward, and grades them all.
"""

from __future__ import annotations

import argparse
import json
import time
from pathlib import Path

from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import ConvertCallback

from gb_pixel_env import api
from gb_pixel_env.evaluation import LinkReward
from gb_pixel_env.sb3 import make_vec_env, policy_kwargs
from gb_pixel_env.suite.cloning import clone_demonstration

STICKY, PLACEHOLDER = 0.25, "{game}"
USUAL, QUICK = (1500, 8), (100, 1)  # steps of cloning, and environments for PPO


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
    parser.add_argument(
        "--games", nargs="+", default=[it["name"] for it in api.games().games], metavar="NAME"
    )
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
                clone_demonstration(game, out, seed=seed, steps=steps)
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
