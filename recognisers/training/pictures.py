"""Comparing pictures: which are the same, which are blank, and how far apart they are."""

from __future__ import annotations

import itertools
import math
import threading
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.corpus.select import Mask
from gb_pixel_env.observation import HEIGHT, STACK, WIDTH, Pixels
from gb_pixel_env.recognisers.phrase import Phrase
from gb_pixel_env.recognisers.recogniser import Recogniser, Scores

Keys = NDArray[np.int64]
_RANDOM = np.random.default_rng(0).integers(1 << 64, size=HEIGHT * WIDTH + 1, dtype=np.uint64) | 1
_WORDS_AT_ONCE = 1 << 16  # which stay in the processor's cache
_CELLS_AT_ONCE = 500_000
_TABLE_BITS, _PLACES = 21, 5  # 32 MB


def blank(frames: Pixels) -> Mask:
    """Which frames are one flat shade, whichever it is."""
    return np.asarray(np.ptp(frames, axis=(-2, -1)) == 0)


def stack_keys(cropped: Pixels) -> Keys:
    """For each row of those frames, a 64-bit number that equal stacks share.

    A frame's hash is its words times random numbers, summed. NumPy does that without the GIL.
    """
    cells = cropped.reshape(len(cropped), -1)
    words = cells.view(f"u{math.gcd(cells.shape[1], 4)}")
    weights = _RANDOM[: words.shape[1]]
    step = _WORDS_AT_ONCE // len(weights)
    parts = (words[i : i + step] for i in range(0, len(words), step))
    hashes = np.concatenate([part.astype(np.uint64) @ weights for part in parts])
    hashes ^= hashes >> np.uint64(29)
    keys = hashes[: 1 - STACK]
    for age in range(1, STACK):
        keys = keys * _RANDOM[-1] + hashes[age : len(keys) + age]
    return keys.view(np.int64)


def distances(these: Pixels, those: Pixels) -> NDArray[Any]:
    """The root mean square difference, in grey levels, between each of these and each of those."""
    a, b = (side.reshape(len(side), -1).astype(np.float32) - 128 for side in (these, those))
    squares = (a * a).sum(1)[:, None] + (b * b).sum(1) - 2 * a @ b.T
    return np.sqrt(np.maximum(squares, 0) / a.shape[1])  # type: ignore[no-any-return]


class Scorer:
    """Scores episodes, running the recogniser once for each distinct picture."""

    def __init__(self, recogniser: Recogniser | Phrase) -> None:
        self._recogniser = recogniser
        self.threshold = recogniser.threshold
        self._known = _Table()

    def __call__(self, frames: Pixels, wanted: Mask) -> tuple[Scores, Keys]:
        """Each row's score, which is -1 where it is not wanted, and its picture's key."""
        return self.together([(self._recogniser.crop.cut(frames), wanted)])[0]

    def groups(self, lengths: Sequence[int]) -> list[range]:
        """Episodes of those lengths, in groups that are worth scoring together."""
        cells = np.cumsum(lengths) * math.prod(self._recogniser.crop.size)
        ends = np.flatnonzero(np.diff(cells // _CELLS_AT_ONCE, append=-1)) + 1
        return list(map(range, [0, *ends], ends))

    def together(self, episodes: Iterable[tuple[Pixels, Mask]]) -> list[tuple[Scores, Keys]]:
        """The same for many episodes, already cropped. One may give NumPy too little to do."""
        between = np.zeros(STACK - 1, bool)
        pieces, masks = zip(*episodes, strict=True)
        cropped = np.concatenate(pieces) if len(pieces) > 1 else pieces[0]
        wanted = np.concatenate([part for mask in masks for part in (mask, between)][:-1])
        keys = stack_keys(cropped)
        scores, missing = self._known.recall(keys)
        if len(rows := np.flatnonzero(missing & wanted)):
            new, first, back = np.unique(keys[rows], return_index=True, return_inverse=True)
            found = self._recogniser.score_rows(cropped, rows[first])
            self._known.keep(new, found)
            scores[rows] = found[back]
        scores[~wanted] = -1
        ends = itertools.accumulate(map(len, pieces))
        own = (
            slice(end - len(piece), end - len(between))
            for end, piece in zip(ends, pieces, strict=True)
        )
        return [(scores[rows], keys[rows]) for rows in own]


class _Table:
    """Scores by key. Unlike a dict, it is asked for a whole episode at once.

    A key has a few places where it may be. If all are taken, its score is not kept.
    """

    def __init__(self) -> None:
        self._keys = np.zeros(1 << _TABLE_BITS, np.int64)  # 0 is a free place
        self._scores = np.zeros(1 << _TABLE_BITS)
        self._lock = threading.Lock()

    def recall(self, keys: Keys) -> tuple[Scores, Mask]:
        """The scores, and which of them are missing."""
        keys = keys | 1
        places = self._places(keys, 0)
        there = self._keys[places]
        for attempt in range(1, _PLACES):
            if not len(others := np.flatnonzero((there != keys) & (there != 0))):
                break
            places[others] = self._places(keys[others], attempt)
            there[others] = self._keys[places[others]]
        return self._scores[places], there != keys

    def keep(self, keys: Keys, scores: Scores) -> None:
        keys = keys | 1
        with self._lock:
            for attempt in range(_PLACES):
                places, first = np.unique(self._places(keys, attempt), return_index=True)
                free = self._keys[places] == 0
                places, first = places[free], first[free]
                self._scores[places] = scores[first]  # before its key, for threads that are reading
                self._keys[places] = keys[first]
                if len(first) == len(keys):
                    return
                keys, scores = np.delete(keys, first), np.delete(scores, first)

    @staticmethod
    def _places(keys: Keys, attempt: int) -> Keys:
        return (keys >> 64 - _TABLE_BITS - 10 * attempt) & ((1 << _TABLE_BITS) - 1)
