"""Stable-Baselines3's PPO, paid for each link: the benchmark's baselines that learn by reward."""

from __future__ import annotations

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from cloning_baseline import presses_shown, replayed
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import ConvertCallback

from gb_pixel_env.common.files import PathLike
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.evaluation import LinkReward
from gb_pixel_env.evaluation.benchmark import STICKY
from gb_pixel_env.games.script import frames_in
from gb_pixel_env.sb3 import StudentPolicy, make_vec_env, policy_kwargs
from gb_pixel_env.starts import take_start

STARTS = 40


def train_ppo(
    game: PathLike,
    out: Path,
    deadline: float,
    *,
    recurrent: bool = False,
    clone: Path | None = None,
    seed: int = 0,
    count: int = 8,
    workers: int = 1,
) -> int:
    """Train the student's network, with the usual settings for Atari. Returns the decisions.

    Args:
        deadline: When to stop, by ``time.monotonic``.
        clone: A student to begin as. Episodes then begin all along the game's demonstration.
        count: The environments to play side by side.
    """
    state = clone and starts_along_demonstration(game, out.with_suffix(""))
    options: dict[str, Any] = {"game": game, "sticky": STICKY, "state": state}
    envs = make_vec_env(
        "GBPixel/Cartridge-v0", count, seed=seed, wrap=LinkReward, workers=workers, **options
    )
    policy: Any = "CnnLstmPolicy" if recurrent else StudentPolicy if clone else "CnnPolicy"
    model = (RecurrentPPO if recurrent else PPO)(
        policy,
        envs,
        policy_kwargs=policy_kwargs(clone),
        learning_rate=2.5e-4,
        n_steps=128,
        batch_size=32 * count,
        n_epochs=4,
        clip_range=0.1,
        ent_coef=0.01,
        seed=seed,
        tensorboard_log=str(out.with_suffix("")),
    )
    model.learn(10**10, ConvertCallback(lambda *_: time.monotonic() < deadline))
    envs.close()
    model.save(out)
    return model.num_timesteps


def starts_along_demonstration(game: PathLike, folder: Path) -> list[Path]:
    """Write evenly spaced starts, each of which notes the links that lie behind it."""
    folder.mkdir(exist_ok=True)
    with GBPixelEnv(game=game, jitter=False, sticky=0) as env:
        links, passed, paths = env.profile.links, list[str](), list[Path]()
        every = max(1, frames_in(presses_shown(env)) // env.controls.frames // STARTS)
        for decision, _ in enumerate(replayed(env)):
            while len(passed) < len(links) and links[len(passed)].done(env.read_labels()):
                passed = [*passed, links[len(passed)].name]
            if decision % every == 0 and len(passed) < len(links):
                start = take_start(env)
                paths.append(folder / f"{decision}.start")
                env.write_start(
                    paths[-1], replace(start, progress=start.progress | {"links": passed})
                )
    return paths
