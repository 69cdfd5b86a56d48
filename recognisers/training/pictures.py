"""Comparing pictures: which are the same, which are blank, and how far apart they are."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.corpus import Episode
from gb_pixel_env.corpus.select import Mask
from gb_pixel_env.observation import HEIGHT, STACK, WIDTH, Pixels
from gb_pixel_env.recognisers.phrase import Phrase
from gb_pixel_env.recognisers.recogniser import Recogniser, Scores

Keys = NDArray[np.int64]
_RANDOM = np.random.default_rng(0).integers(1 << 64, size=HEIGHT * WIDTH + 1, dtype=np.uint64) | 1
_WORDS_AT_ONCE = 1 << 16  # which stay in the processor's cache
_MOST_KNOWN = 1_000_000  # scores that a scorer keeps, which take about 100 MB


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
        self._known: dict[int, float] = {}

    def __call__(self, episode: Episode, wanted: Mask) -> tuple[Scores, Keys]:
        """Each row's score, which is -1 where it is not wanted, and its picture's key."""
        cropped = episode.frames(self._recogniser.crop.cut)
        keys, rows = stack_keys(cropped), np.flatnonzero(wanted)
        distinct, first, back = np.unique(keys[rows], return_index=True, return_inverse=True)
        found = np.array([self._known.get(key, math.nan) for key in distinct.tolist()])
        if (new := np.isnan(found)).any():
            found[new] = self._recogniser.score_rows(cropped, rows[first[new]])
            if len(self._known) < _MOST_KNOWN:
                self._known.update(zip(distinct[new].tolist(), found[new].tolist(), strict=True))
        scores = np.full(len(keys), -1.0)
        scores[rows] = found[back]
        return scores, keys
