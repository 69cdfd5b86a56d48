"""Scoring a corpus, beside batched torch on the same rows and cores."""

from __future__ import annotations

import functools
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import torch
from stepping import torch_network_of

from gb_pixel_env.corpus import Episode
from gb_pixel_env.corpus.episode import stacks_of
from gb_pixel_env.jobs.workers import usable_cores
from gb_pixel_env.observation import STACK, Pixels
from gb_pixel_env.recognisers import Recogniser
from gb_pixel_env.recognisers.training.pictures import Scorer

TURN = 96  # episodes
BATCHES = (32, 64, 128, 256, 512, 1024, 4096)


def measure(episodes: Sequence[Episode], files: Sequence[Path]) -> list[tuple[str, str, str]]:
    """Torch gets a thread a core, each on its own episodes, and its fastest batch size."""
    torch.set_num_threads(1)
    with ThreadPoolExecutor(
        usable_cores(), initializer=torch.set_num_threads, initargs=(1,)
    ) as pool:

        def timed(work: Callable[[Any], Any], items: Sequence[Any]) -> tuple[float, list[Any]]:
            began = time.perf_counter()
            results = list(pool.map(work, items))
            return time.perf_counter() - began, results

        return [row for file in files for row in _race(episodes, Recogniser.load(file), timed)]


def _race(episodes: Sequence[Episode], recogniser: Recogniser, timed: Any) -> list[Any]:
    twin, scorer = torch_network_of(recogniser), Scorer(recogniser)

    def by_torch(batch: int, frames: Pixels) -> Any:
        stacks = stacks_of(frames)
        parts = (
            torch.from_numpy(stacks[i : i + batch].copy()) for i in range(0, len(stacks), batch)
        )
        with torch.inference_mode():
            return torch.cat([twin(part).softmax(1)[:, 1] for part in parts]).numpy()

    def by_us(group: list[Pixels]) -> Any:
        scored = scorer.together((it, np.ones(len(it) - STACK + 1, bool)) for it in group)
        return np.concatenate([scores for scores, _ in scored])

    read = functools.partial(Episode.frames, cut=recogniser.crop.cut)  # the same for both sides
    sample = list(map(read, episodes[:8]))
    trials = [functools.partial(by_torch, batch) for batch in BATCHES]
    fastest = min(trials, key=lambda trial: min(timed(trial, sample)[0] for _ in range(2)))
    recogniser.score_rows(sample[0], np.zeros(1, np.int64))  # set-up counts on neither side
    reading = ours = theirs = 0.0
    for turn in range(0, len(episodes), TURN):
        seconds, frames = timed(read, episodes[turn : turn + TURN])
        groups = [[frames[i] for i in it] for it in scorer.groups(list(map(len, frames)))]
        (mine, scores), (other, expected) = timed(by_us, groups), timed(fastest, frames)
        reading, ours, theirs = reading + seconds, ours + mine, theirs + other
        np.testing.assert_allclose(np.concatenate(scores), np.concatenate(expected), atol=1e-3)
    work = f"Probing {sum(map(len, episodes)):,} rows, crop {recogniser.crop}"
    return [
        (f"{title}: {a:.2f} s", f"Batched torch: {b:.2f} s", f"{b / a:.2f}")
        for title, a, b in (
            (work, ours, theirs),
            ("The same, with reading from disk", ours + reading, theirs + reading),
        )
    ]
