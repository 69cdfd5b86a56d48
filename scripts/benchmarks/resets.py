"""Memory over many resets of the environment with its goals."""

from __future__ import annotations

import gymnasium as gym
import psutil
from rows import Row, cost

RESETS, SETTLED, DECISIONS = 2000, 100, 6


def measure(first_seed: int) -> list[Row]:
    sizes = []
    with gym.make("gb_pixel_env:GBPixel/ThicketGoals-v0", labels=True, graded=True) as env:
        for seed in range(first_seed, first_seed + RESETS):
            env.reset(seed=seed)
            for decision in range(DECISIONS):
                env.step((seed + decision) % 6)
            sizes.append(psutil.Process().memory_info().rss / 1e6)
    work = f"Memory after {RESETS:,} resets: {sizes[-1]:.1f} MB"
    return [(work, f"After {SETTLED}: {sizes[SETTLED]:.1f} MB", cost(sizes[-1], sizes[SETTLED]))]
