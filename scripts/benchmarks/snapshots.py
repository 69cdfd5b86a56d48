"""``snapshot`` and ``restore``, beside PyBoy's own states of the same moments."""

from __future__ import annotations

import io
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
from rows import Row, cost

from gb_pixel_env import restore, snapshot
from gb_pixel_env.env import GBPixelEnv

MOMENTS = 200


def measure(seed: int) -> list[Row]:
    spent: dict[str, float] = defaultdict(float)

    def timed(name: str, work: Callable[..., Any], *arguments: Any) -> Any:
        began = time.process_time()
        result = work(*arguments)
        spent[name] += (time.process_time() - began) / MOMENTS
        return result

    with GBPixelEnv(game="thicket") as env:
        pyboy = env.emulator._pyboy  # type: ignore[attr-defined]
        env.reset(seed=seed)
        for action in np.random.default_rng(seed).integers(6, size=MOMENTS):
            env.step(action)
            kept = timed("snapshot", snapshot, env)
            timed("save_state", pyboy.save_state, file := io.BytesIO())
            timed("load_state", pyboy.load_state, io.BytesIO(file.getvalue()))
            timed("restore", restore, env, kept)
    return [
        (
            f"`{ours}`: {1000 * spent[ours]:.1f} ms",
            f"PyBoy's own `{theirs}`: {1000 * spent[theirs]:.1f} ms",
            cost(spent[ours], spent[theirs]),
        )
        for ours, theirs in (("snapshot", "save_state"), ("restore", "load_state"))
    ]
