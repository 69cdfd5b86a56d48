"""``watch`` beside the console's own pace, on the suite's colour games. It needs a display."""

from __future__ import annotations

import time
from unittest import mock

from rows import Row, speed

from gb_pixel_env import api
from gb_pixel_env.controls import FRAMES_A_SECOND
from gb_pixel_env.demos.console import Console

GAMES, DECISIONS = ("defcon32", "sange"), 100


def measure(seed: int) -> list[Row]:
    return [_watched(game, seed) for game in GAMES]


def _watched(game: str, seed: int) -> Row:
    times, pass_frame = list[tuple[float, float]](), Console._pass_frame

    def timed(console: Console) -> None:
        pass_frame(console)  # at this speed, it draws every frame
        times.append((time.perf_counter(), time.process_time()))

    with mock.patch.object(Console, "_pass_frame", timed):
        api.watch(game, policy="random", decisions=DECISIONS, seed=seed)
    (began, first), (ended, last), frames = times[0], times[-1], len(times) - 1
    rate, busy = frames / (ended - began), (last - first) / (ended - began)
    work = f"watch on {game}: {rate:.1f} frames a second, with {busy:.0%} of a core"
    return work, f"The console: {FRAMES_A_SECOND:.1f}", speed(1 / rate, 1 / FRAMES_A_SECOND)
