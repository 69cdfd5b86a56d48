"""Recording a corpus with many workers."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable
from pathlib import Path

from gb_pixel_env.corpus import Corpus
from gb_pixel_env.corpus.episode import EpisodeWriter
from gb_pixel_env.corpus.folder import add_episode, episode_paths
from gb_pixel_env.evaluation.playing import Player, Setup
from gb_pixel_env.observation import Pixels
from gb_pixel_env.workers import Workers, in_order


class Recorder:
    def __init__(self, setup: Setup) -> None:
        self._player = Player(setup)

    def __call__(
        self, seed: int, watch: Callable[[Pixels], None] = lambda _: None
    ) -> tuple[bytes, int]:
        """Play a seed, showing ``watch`` each observation. Returns the episode and its length."""
        moments = self._player.play(seed)
        observation, _, button = next(moments)
        watch(observation["pixels"])
        writer = EpisodeWriter(observation["pixels"], self._labels(), seed=seed)
        while button is not None:
            observation, _, following = next(moments)
            watch(observation["pixels"])
            writer.add(button, observation["pixels"], self._labels())
            button = following
        return writer.pack(), writer.decisions

    def _labels(self) -> dict[str, int]:
        return self._player.game.read_labels() | self._player.driver.notes()


def collect(
    setup: Setup,
    folder: Path,
    *,
    decisions: int,
    seed: int,
    workers: Workers,
    on_progress: Callable[[int], None] = lambda _: None,
) -> Corpus:
    """Add whole episodes until ``folder`` holds ``decisions``. Episode ``i`` has ``seed + i``."""
    begun = len(episode_paths(folder))
    done = Corpus(folder).decisions if begun else 0
    on_progress(done)
    if done < decisions:
        recorder = Recorder(setup)
        with contextlib.closing(in_order(recorder, itertools.count(seed + begun), workers)) as work:
            while done < decisions:
                packed, length = next(work)
                add_episode(folder, packed)
                done += length
                on_progress(done)
    return Corpus(folder)
