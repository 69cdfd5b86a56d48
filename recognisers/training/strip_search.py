"""Looking for strips of the screen that show at one moment every time, and never before it."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.network import Crop
from gb_pixel_env.observation import HEIGHT, WIDTH, Pixels

Numbers = NDArray[np.int64]
# Six and twelve letters of a printed line, and two sizes for a room. Tiles are 2×2 cells.
CROPS = tuple(
    Crop(top, top + height, left, left + width)
    for height, width, down in ((2, 12, 2), (2, 24, 2), (8, 16, 4), (16, 32, 4))
    for top in range(0, HEIGHT - height + 1, down)
    for left in range(0, WIDTH - width + 1, 4)
)
MOST_STRIPS = 6
_LEAST_SHOWINGS = 2  # occurrences in which a strip must be seen, or it is a passer-by's doing
_LEAST_EDGES, _LEAST_APART = 8, 4  # cells
_STEADY = (
    20  # distinct frames that have one picture in a crop, if that is a display such as a count
)
_EDGE = 16  # grey levels, which the dim frames of a fade lack
_TRIED, _AT_ONCE = 40, 2000
_WEIGHTS = np.random.default_rng(0).integers(1 << 64, size=(HEIGHT, WIDTH), dtype=np.uint64)


class StripMatch(NamedTuple):
    """``share`` of the occurrences show one of the ``strips``, on about that many ``rows``."""

    crop: Crop
    strips: Pixels
    share: float
    rows: float


class StripSearch:
    """Searches episodes for strips that mark a moment. It keeps each distinct frame once.

    Attributes:
        numbers: For each of the episodes given, the number of each of its frames.
    """

    def __init__(self, episodes: Iterable[Pixels]) -> None:
        known: dict[bytes, int] = {}
        self.numbers = [
            np.array([known.setdefault(frame.tobytes(), len(known)) for frame in frames], np.int64)
            for frames in episodes
        ]
        self._frames = np.frombuffer(b"".join(known), np.uint8).reshape(-1, HEIGHT, WIDTH)
        chunks = np.split(self._frames, range(_AT_ONCE, len(known), _AT_ONCE))
        self._hashes = np.concatenate(list(map(_hashes, chunks)), axis=1)

    def find(
        self, windows: Sequence[Numbers], never: Numbers, elsewhere: Numbers
    ) -> StripMatch | None:
        """The strips that catch the most ``windows``, and of those, the most peculiar.

        Args:
            windows: The frames of each occurrence.
            never: Frames on which to show would be a false fire.
            elsewhere: Frames of other moments. A strip that these show too, such as the edge of
                a text box, would be the first to fire falsely on play that has not been seen.
        """
        covers = (self._cover(i, windows, never, elsewhere) for i in range(len(CROPS)))
        ranked = sorted(itertools.chain(*covers), key=lambda cover: cover[0], reverse=True)
        for (share, *_, rows), crop, frames in ranked[:_TRIED]:
            strips, others = crop(self._frames[frames]), crop(self._frames[never])
            if all(_stands_apart(strip, others) for strip in strips):
                return StripMatch(crop, strips.copy(), share, rows)
        return None

    def _cover(
        self, number: int, windows: Sequence[Numbers], never: Numbers, elsewhere: Numbers
    ) -> Iterator[tuple[tuple[Any, ...], Crop, list[int]]]:
        crop, hashes = CROPS[number], self._hashes[number]
        frames = np.unique(np.concatenate(windows))
        frames = frames[~np.isin(hashes[frames], hashes[never])]
        steps = np.abs(np.diff(crop(self._frames[frames]).astype(np.int16), axis=2))
        edges = np.count_nonzero(steps >= _EDGE, axis=(1, 2))
        usable = {
            key: (frame, count)
            for key, frame, count in zip(
                *(column.tolist() for column in (hashes[frames], frames, edges)), strict=True
            )
            if count >= _LEAST_EDGES
        }
        shown = [
            Counter(filter(usable.__contains__, hashes[window].tolist())) for window in windows
        ]
        times = Counter(itertools.chain.from_iterable(shown))
        left, chosen = [counts for counts in shown if counts], list[int]()
        while left and len(chosen) < MOST_STRIPS:
            catches = Counter(itertools.chain.from_iterable(left))
            best = max(catches, key=lambda key: (catches[key], times[key], usable[key][1]))
            if times[best] < _LEAST_SHOWINGS:
                break
            chosen.append(best)
            left = [counts for counts in left if best not in counts]
        if chosen:
            rows = np.array([sum(counts[key] for key in chosen) for counts in shown])
            common = np.isin(hashes[elsewhere], np.array(chosen, np.uint64)).any()
            detail = min(usable[key][1] for key in chosen) / np.prod(crop.size)
            rank = (rows > 0).mean(), not common, -len(chosen), np.minimum(rows, 3).mean() + detail
            yield rank, crop, [usable[key][0] for key in chosen]


def _stands_apart(strip: Pixels, others: Pixels) -> bool:
    """Whether play that has not been seen is unlikely to show that strip by chance.

    A rare picture that is nearly the same is a passer-by's doing, and has neighbours still unseen.
    A steady one is only a count with another digit.
    """
    near = others[np.count_nonzero(others != strip, axis=(1, 2)) < _LEAST_APART]
    return min(Counter(map(bytes, near)).values(), default=_STEADY) >= _STEADY


def _hashes(frames: Pixels) -> NDArray[np.uint64]:
    """For each crop and frame, from a table of running sums."""
    sums = np.pad((frames * _WEIGHTS).cumsum(axis=1).cumsum(axis=2), ((0, 0), (1, 0), (1, 0)))
    return np.stack(
        [
            sums[:, crop.bottom, crop.right]
            - sums[:, crop.top, crop.right]
            - sums[:, crop.bottom, crop.left]
            + sums[:, crop.top, crop.left]
            for crop in CROPS
        ]
    )
