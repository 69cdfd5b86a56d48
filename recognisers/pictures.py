"""Comparing pictures: which are the same, which are blank, and how far apart they are."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.corpus import Episode
from gb_pixel_env.corpus.episode import stacks_of
from gb_pixel_env.corpus.select import Mask
from gb_pixel_env.network import Crop
from gb_pixel_env.observation import STACK, Pixels
from gb_pixel_env.recognisers.phrase import Phrase
from gb_pixel_env.recognisers.recogniser import Recogniser, Scores

Keys = NDArray[np.int64]
_REMEMBERED = 300_000  # scores; about 30 MB


def blank(frames: Pixels) -> Mask:
    """Which frames are one flat shade, whichever it is."""
    return np.asarray(np.ptp(frames, axis=(-2, -1)) == 0)


def stack_keys(frames: Pixels, crop: Crop) -> Keys:
    """For each row, a 64-bit number that equal cropped stacks share, within one process."""
    hashes = [hash(frame.tobytes()) for frame in np.ascontiguousarray(crop(frames))]
    stacks = zip(*(hashes[age:] for age in range(STACK)), strict=False)
    return np.fromiter(map(hash, stacks), np.int64)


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
        frames = episode.frames()
        keys = stack_keys(frames, self._recogniser.crop)
        scores = np.array([self._known.get(key, np.nan) for key in keys.tolist()])
        scores[~wanted] = -1
        rows = np.flatnonzero(np.isnan(scores))
        if len(rows):
            new, first, back = np.unique(keys[rows], return_index=True, return_inverse=True)
            fresh = self._recogniser.scores(stacks_of(frames)[rows[first]])
            scores[rows] = fresh[back]
            if len(self._known) < _REMEMBERED:
                self._known.update(zip(new.tolist(), fresh.tolist(), strict=True))
        return scores, keys
