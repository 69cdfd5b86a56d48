"""``vector.make_vec`` beside Gymnasium's own vectors, with Thicket's goals and random buttons."""

from __future__ import annotations

import time
from typing import Any

import gymnasium as gym
import numpy as np
import psutil

from gb_pixel_env.vector import make_vec

GAME = "GBPixel/ThicketGoals-v0"
COUNTS = 2, 32
TURNS, DECISIONS_A_TURN = 10, 320


def measure(seed: int) -> list[tuple[str, str, str]]:
    return [row for count in COUNTS for row in _compare(count, seed)]


def _compare(count: int, seed: int) -> list[tuple[str, str, str]]:
    """The two vectors take turns on the same buttons."""
    vectors: list[Any] = [gym.make_vec(GAME, count, "async"), make_vec(GAME, count)]
    buttons = np.random.default_rng(seed).integers(
        6, size=(TURNS, DECISIONS_A_TURN // count, count)
    )
    for envs in vectors:
        envs.reset(seed=seed)
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]

    def clocks() -> Any:
        processor = sum(sum(process.cpu_times()[:2]) for process in processes)
        return np.array([time.perf_counter(), processor])

    seconds = np.zeros((len(vectors), 2))
    for turn in buttons:
        for spent, envs in zip(seconds, vectors, strict=True):
            began = clocks()
            for actions in turn:
                envs.step(actions)
            spent += clocks() - began
    for envs in vectors:
        envs.close()
    costs = 1e6 * seconds.T / buttons.size
    return [
        (
            f"A decision in `make_vec` of {count}, in {clock} time: {ours:,.0f} µs",
            f"`AsyncVectorEnv`: {theirs:,.0f} µs",
            f"{theirs / ours:.3f}",
        )
        for clock, (theirs, ours) in zip(("wall", "processor"), costs, strict=True)
    ]
