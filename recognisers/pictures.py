"""Comparing pictures: which are the same, which are blank, and how far apart they are."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from gb_pixel_env.corpus.select import Mask
from gb_pixel_env.network import Crop
from gb_pixel_env.observation import STACK, Pixels
from gb_pixel_env.recognisers.phrase import Phrase
from gb_pixel_env.recognisers.recogniser import Recogniser, Scores

Keys = NDArray[np.int64]
_AGES = np.arange(STACK)
_BY_AGE = np.random.default_rng(0).integers(1 << 62, size=STACK) * 2 + 1
_REMEMBERED = 1_300_000  # scores; about 120 MB


def blank(frames: Pixels) -> Mask:
    """Which frames are one flat shade, whichever it is."""
    return np.asarray(np.ptp(frames, axis=(-2, -1)) == 0)


def stack_keys(frames: Pixels, crop: Crop) -> Keys:
    """For each row, a 64-bit number that equal cropped stacks share, within one process."""
    return _keys(_cut(frames, crop))


def _cut(frames: Pixels, crop: Crop) -> Pixels:
    """A compact copy of the crop. As one item a line, it is copied several times faster."""
    lines = crop(frames).view(f"V{crop.size[1]}")
    return np.ascontiguousarray(lines).view(np.uint8)


def _keys(cropped: Pixels) -> Keys:
    pictures = cropped.reshape(len(cropped), -1).view(f"V{cropped[0].size}").ravel().tolist()
    hashes = np.fromiter(map(hash, pictures), np.int64, len(pictures))
    return sliding_window_view(hashes, STACK) @ _BY_AGE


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

    def __call__(self, frames: Pixels, wanted: Mask) -> tuple[Scores, Keys]:
        """Each row's score, which is -1 where it is not wanted, and its picture's key."""
        cropped = _cut(frames, self._recogniser.crop)
        keys, rows = _keys(cropped), np.flatnonzero(wanted)
        distinct, first, back = np.unique(keys[rows], return_index=True, return_inverse=True)
        recalled = map(self._known.get, distinct.tolist(), itertools.repeat(np.nan))
        found = np.fromiter(recalled, np.float64, len(distinct))
        if len(new := np.flatnonzero(np.isnan(found))):
            found[new] = self._recogniser.score_crops(cropped[rows[first[new], None] + _AGES])
            if len(self._known) < _REMEMBERED:
                self._known.update(zip(distinct[new].tolist(), found[new].tolist(), strict=True))
        scores = np.full(len(keys), -1.0)
        scores[rows] = found[back]
        return scores, keys
