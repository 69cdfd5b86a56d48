"""Recording a corpus with many workers."""

from __future__ import annotations

import contextlib
import functools
import itertools
from collections.abc import Callable, Mapping
from pathlib import Path

from gb_pixel_env.corpus import Corpus
from gb_pixel_env.corpus.episode import EpisodeWriter
from gb_pixel_env.corpus.folder import add_episode, episode_paths
from gb_pixel_env.evaluation.playing import Moment, Player, Setup
from gb_pixel_env.workers import in_order

LabelMoment = Callable[[Player, Moment], Mapping[str, int]]


def profile_labels(player: Player, moment: Moment) -> Mapping[str, int]:
    return player.game.read_labels()


class _Recorder:
    def __init__(self, setup: Setup, label: LabelMoment) -> None:
        self._player, self._label = Player(setup), label

    def __call__(self, seed: int) -> tuple[bytes, int]:
        moments = self._player.play(seed)
        last = next(moments)
        writer = EpisodeWriter(
            last.observation["pixels"], self._label(self._player, last), seed=seed
        )
        for moment in moments:
            labels = self._label(self._player, moment)
            writer.add(last.button or 0, moment.observation["pixels"], labels)
            last = moment
        return writer.pack(), writer.decisions


def collect(
    setup: Setup,
    folder: Path,
    *,
    decisions: int,
    seed: int,
    workers: int,
    label: LabelMoment = profile_labels,
    on_progress: Callable[[int], None] = lambda _: None,
) -> Corpus:
    """Add whole episodes until ``folder`` holds ``decisions``. Episode ``i`` has ``seed + i``."""
    begun = len(episode_paths(folder))
    done = Corpus(folder).decisions if begun else 0
    on_progress(done)
    if done < decisions:
        recorder = functools.partial(_Recorder, setup, label)
        with contextlib.closing(in_order(recorder, itertools.count(seed + begun), workers)) as work:
            while done < decisions:
                packed, length = next(work)
                add_episode(folder, packed)
                done += length
                on_progress(done)
    return Corpus(folder)
