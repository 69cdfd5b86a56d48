"""Behavioural cloning of one demonstration, with no other play: a baseline of the benchmark."""

from __future__ import annotations

import functools
from pathlib import Path
from typing import Any

import numpy as np
import torch

from gb_pixel_env.common.files import PathLike
from gb_pixel_env.demos.demo_file import actions_in, read_demo
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.errors import BadInput
from gb_pixel_env.games import catalogue
from gb_pixel_env.network import Crop, Weights
from gb_pixel_env.network.torch_network import TorchNetwork, fit
from gb_pixel_env.observation import DEFAULT_GOAL
from gb_pixel_env.rollout.drivers import ScriptedDriver
from gb_pixel_env.rollout.loop import play

BATCH = 64


def clone_demonstration(game: PathLike, out: Path, *, seed: int = 0, steps: int = 1500) -> None:
    """Write a student that has learnt each picture's action in the game's own ``play.demo``."""
    with GBPixelEnv(game=game, jitter=False, sticky=0) as env:
        demo = read_demo(catalogue.locate(game, catalogue.DEMO, "demonstration"), env.rom)
        if (actions := actions_in(demo.presses, env.controls)) is None:
            raise BadInput(
                f"The demonstration of {game} is not in whole actions. Use teach --demo."
            )
        moments = play(env, ScriptedDriver(actions), seed, endless=True)
        seen = [moment.observation for moment in moments]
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
