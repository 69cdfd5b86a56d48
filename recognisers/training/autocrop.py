"""Proposing the tightest crop that still tells the positives from the negatives."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.corpus.select import Mask
from gb_pixel_env.network import Crop
from gb_pixel_env.observation import HEIGHT, WIDTH, Pixels
from gb_pixel_env.recognisers.training.sample import Sample, draw
from gb_pixel_env.recognisers.training.scene import NEARBY, EpisodeRows, widened

_TILE = 2  # cells
_HEIGHTS, _WIDTHS = (1, 2, 3, 4, 6, 9, 13), (1, 2, 3, 4, 6, 8, 11, 15, 20)  # tiles
_QUERIES, _POSITIVES, _NEGATIVES = 40, 300, 400
_TRIED_A_SIZE = 3
# A positive is told apart if the nearest negative is this many times as far off as the nearest
# positive of another episode, plus a floor: about one pixel's worth, over the whole crop.
_RATIO, _FLOOR = 2.0, 10.0


def propose_crop(episodes: Sequence[EpisodeRows], seed: int) -> Crop:
    """The smallest box of whole tiles in which the newest frame separates, or the whole screen.

    A few rows rank the boxes of each size, and many more test the best of them.
    """
    positives, near, anywhere, *many = draw(
        episodes,
        [
            (lambda rows: rows.positive, _POSITIVES),
            (_near, _NEGATIVES),
            (lambda rows: rows.negative, _NEGATIVES),
            (_near, 4000),
            (lambda rows: rows.negative, 16_000),
        ],
        seed,
    )
    queries = positives[:: -(-len(positives) // _QUERIES)]
    to_positives = _running_sums(queries, positives)
    sums = [_running_sums(queries, side) for side in (near, anywhere)]
    to_negatives = np.concatenate(sums, axis=3)
    same_episode = queries.episodes[:, None] == positives.episodes
    for height, width in sorted(itertools.product(_HEIGHTS, _WIDTHS), key=math.prod):
        ours = np.where(same_episode, np.inf, _boxes(to_positives, height, width)).min(axis=3)
        theirs = _boxes(to_negatives, height, width).min(axis=3)
        margins = np.log1p(np.sqrt(theirs) / (_RATIO * np.sqrt(ours) + _FLOOR))
        ranks = np.quantile(margins, 0.05, axis=2) + margins.mean(axis=2) / 10
        for place in np.argsort(-ranks, axis=None, kind="stable")[:_TRIED_A_SIZE]:
            top, left = (_TILE * int(i) for i in np.unravel_index(place, ranks.shape))
            crop = Crop(top, top + _TILE * height, left, left + _TILE * width)
            if all(_separates(crop, positives, side) for side in (near, *many)):
                return crop
    return Crop()


def _near(rows: EpisodeRows) -> Mask:
    return rows.negative & widened(rows.matched, NEARBY)


def _running_sums(these: Sample, those: Sample) -> NDArray[Any]:
    """For each pair's newest frames, the squared differences above and left of each tile corner."""

    def tiles(stacks: Pixels) -> NDArray[Any]:
        cells = stacks[:, -1].reshape(-1, HEIGHT // _TILE, _TILE, WIDTH // _TILE, _TILE)
        shape = (HEIGHT // _TILE, WIDTH // _TILE, len(stacks), _TILE**2)
        return cells.transpose(1, 3, 0, 2, 4).reshape(shape).astype(np.int32)

    a, b = tiles(these.stacks), tiles(those.stacks)
    squares = (a * a).sum(3)[..., None] + (b * b).sum(3)[:, :, None] - 2 * a @ b.swapaxes(2, 3)
    return np.pad(squares.cumsum(0).cumsum(1).astype(np.int32), ((1, 0), (1, 0), (0, 0), (0, 0)))


def _boxes(sums: NDArray[Any], height: int, width: int) -> NDArray[Any]:
    """The squared differences within every box of that many tiles, by its top left tile."""
    strips = sums[height:] - sums[:-height]
    return strips[:, width:] - strips[:, :-width]  # type: ignore[no-any-return]


def _separates(crop: Crop, positives: Sample, negatives: Sample) -> bool:
    def newest(stacks: Pixels) -> Pixels:
        return crop(stacks[:, -1])

    ours, theirs = (side.nearest(positives, newest) for side in (positives, negatives))
    return bool((theirs > _RATIO * ours + _FLOOR / math.sqrt(math.prod(crop.size))).mean() >= 0.95)
