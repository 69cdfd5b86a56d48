"""Batches, with no torch."""

import gymnasium as gym
import numpy as np

from gb_pixel_env.vector import make_vec


def test_a_batch_in_two_processes_shows_what_gymnasiums_own_vector_shows():
    name, seen = "GBPixel/Skerry-v0", []
    for envs in (make_vec(name, 4, workers=2), gym.make_vec(name, 4, "sync")):
        envs.reset(seed=0)
        seen.append([envs.step(np.arange(4))[0].copy() for _ in range(20)])
        envs.close()

    assert np.array_equal(*seen) and not np.array_equal(seen[0][-1][1], seen[0][-1][2])
