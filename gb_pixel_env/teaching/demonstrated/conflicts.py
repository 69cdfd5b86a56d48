"""Where one picture, or one place, needs different actions at different stages."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from gb_pixel_env.corpus import Corpus
from gb_pixel_env.observation import STACK, Pixels
from gb_pixel_env.teaching.teachers.tabular_policy import PLACE, RIGHT
from gb_pixel_env.teaching.teachers.transition_model import STAGE

_FADED = 0.6  # of the usual contrast
_ON_THE_WAY = 0.2  # of the episodes that reach a stage pass a place, or it is only strayed into


class Conflict(NamedTuple):
    """Two stages that need different actions in one place, and a frame from each."""

    earlier: int
    later: int
    frames: tuple[Pixels, Pixels]


def find_conflicts(corpus: Corpus) -> list[Conflict]:
    """One conflict for each such pair of stages.

    They are sorted by the later stage, and then by the earlier, nearest first.
    """
    rights: dict[int | bytes, dict[int, int]] = defaultdict(lambda: defaultdict(int))
    passes, reached = Counter[tuple[int | bytes, int]](), Counter[int]()
    pictures: dict[tuple[int | bytes, int], bytes] = {}
    for episode in corpus:
        labels, frames, met = episode.labels(), episode.frames()[STACK - 1 :], set()
        reached.update(set(stages := labels[STAGE].tolist()))
        contrast = np.ptp(frames, axis=(1, 2))
        clear = contrast >= _FADED * np.median(contrast)  # every door's fade looks alike
        for row in np.flatnonzero((labels[RIGHT] * clear)[:-1]).tolist():
            frame = frames[row].tobytes()
            for key in (int(labels[PLACE][row]), frame):
                rights[key][stages[row]] |= int(labels[RIGHT][row])
                pictures[key, stages[row]] = frame
                met.add((key, stages[row]))
        passes.update(met)
    found = {}
    for key, masks in rights.items():
        usual = [
            stage for stage in sorted(masks) if passes[key, stage] >= _ON_THE_WAY * reached[stage]
        ]
        for i, later in enumerate(usual):
            for earlier in (stage for stage in usual[:i] if not masks[stage] & masks[later]):
                first, second = (
                    np.frombuffer(pictures[key, stage], np.uint8).reshape(frames.shape[1:])
                    for stage in (earlier, later)
                )
                found[later, -earlier] = Conflict(earlier, later, (first, second))
    return [found[pair] for pair in sorted(found)]
