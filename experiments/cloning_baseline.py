"""Behavioural cloning of one demonstration, with no other play: a baseline of the benchmark."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from gb_pixel_env.common.files import PathLike
from gb_pixel_env.demos.demo_file import actions_in, read_demo
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.script import Press, windows_of
from gb_pixel_env.network import Crop, Weights
from gb_pixel_env.network.torch_network import TorchNetwork, fit
from gb_pixel_env.observation import DEFAULT_GOAL

BATCH = 64


def presses_shown(game: GBPixelEnv) -> Sequence[Press]:
    path = catalogue.locate(game.profile.folders[0], catalogue.DEMO, "demonstration")
    return read_demo(path, game.rom).presses


def replayed(game: GBPixelEnv) -> Iterator[int]:
    """Play the game's own demonstration, and before each decision yield its nearest action."""
    presses = presses_shown(game)
    game.reset()
    windows = windows_of(presses, game.controls.frames)
    for window, action in zip(windows, actions_in(presses, game.controls), strict=True):
        yield action
        game.perform(window)


def clone_demonstration(game: PathLike, out: Path, *, seed: int = 0, steps: int = 1500) -> None:
    """Write a student that has learnt each picture's action in the game's own ``play.demo``."""
    with GBPixelEnv(game=game, jitter=False, sticky=0) as env:
        seen, actions = zip(*((env.observation, action) for action in replayed(env)), strict=True)
    stacks, right = torch.from_numpy(np.stack(seen)), torch.tensor(actions)
    network = TorchNetwork(Crop(), len(env.controls.actions), seed=seed)
    rng = np.random.default_rng(seed)

    def loss(rows: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.cross_entropy(network(stacks[rows]), right[rows])

    def batch() -> list[Any]:
        return [functools.partial(loss, torch.from_numpy(rng.integers(len(right), size=BATCH)))]

    fit(network, batch, steps=steps, rate=2e-3)
    header = {"goals": [DEFAULT_GOAL], "controls": env.controls.content()}
    Weights.create("student", header, network.to_arrays()).save(out)
