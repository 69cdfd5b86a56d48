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
from rows import Row, speed
from stepping import torch_network_of

from gb_pixel_env.corpus import Episode
from gb_pixel_env.corpus.episode import stacks_of
from gb_pixel_env.jobs.pool import usable_cores
from gb_pixel_env.recognisers import Recogniser
from gb_pixel_env.recognisers.training.pictures import Scorer

TURN = 256  # episodes
BATCHES = (32, 64, 128, 256, 512, 1024, 4096)


def measure(episodes: Sequence[Episode], files: Sequence[Path]) -> list[Row]:
    """Torch gets a thread a core, each on its own episodes, and its fastest batch size."""
    torch.set_num_threads(1)
    with ThreadPoolExecutor(
        usable_cores(), initializer=torch.set_num_threads, initargs=(1,)
    ) as pool:

        def timed(work: Callable[[Any], Any], items: Sequence[Any]) -> tuple[float, list[Any]]:
            began = time.perf_counter()
            results = list(pool.map(work, items))
            return time.perf_counter() - began, results

        return [_race(episodes, Recogniser.load(file), timed) for file in files]


def _race(episodes: Sequence[Episode], recogniser: Recogniser, timed: Any) -> Row:
    """Each side reads every episode from its file, in the thread that scores it."""
    twin, scorer = torch_network_of(recogniser), Scorer(recogniser)
    read = functools.partial(Episode.frames, cut=recogniser.crop.cut)

    def by_torch(batch: int, episode: Episode) -> Any:
        stacks = stacks_of(read(episode))
        parts = (
            torch.from_numpy(stacks[i : i + batch].copy()) for i in range(0, len(stacks), batch)
        )
        with torch.inference_mode():
            return torch.cat([twin(part).softmax(1)[:, 1] for part in parts]).numpy()

    def by_us(episode: Episode) -> Any:
        return scorer(episode, np.ones(len(episode), bool))[0]

    trials = [functools.partial(by_torch, batch) for batch in BATCHES]
    fastest = min(trials, key=lambda trial: min(timed(trial, episodes[:8])[0] for _ in range(2)))
    recogniser.score_rows(read(episodes[0]), np.zeros(1, np.int64))  # set-up counts on neither side
    ours = theirs = 0.0
    for first in range(0, len(episodes), TURN):
        turn = episodes[first : first + TURN]
        (mine, scores), (other, expected) = timed(by_us, turn), timed(fastest, turn)
        ours, theirs = ours + mine, theirs + other
        np.testing.assert_allclose(np.concatenate(scores), np.concatenate(expected), atol=1e-3)
    work = f"Reading and probing {sum(map(len, episodes)):,} rows, crop {recogniser.crop}"
    return f"{work}: {ours:.2f} s", f"Batched torch: {theirs:.2f} s", speed(ours, theirs)
