"""A bounded, seeded draw of rows from many episodes."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.corpus.select import Mask
from gb_pixel_env.network import Crop
from gb_pixel_env.observation import SHAPE, Pixels
from gb_pixel_env.recognisers.training.pictures import distances
from gb_pixel_env.recognisers.training.scene import EpisodeRows

Wanted = tuple[Callable[[EpisodeRows], Mask], int]  # which rows, and at most how many
_CHUNK = 2000
_SAME_GREY = 12


@dataclass(frozen=True)
class Sample:
    """Whole stacks, each with the number of its episode and its row there."""

    stacks: Pixels
    episodes: NDArray[np.int64]
    rows: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: Any) -> Sample:
        return Sample(self.stacks[which], self.episodes[which], self.rows[which])

    def nearest(self, queries: Sample, view: Callable[[Pixels], Pixels]) -> NDArray[Any]:
        """How far each query is from the nearest of these that comes from another episode."""
        best = np.full(len(queries), np.inf)
        for start in range(0, len(self) if len(queries) else 0, _CHUNK):
            part = self[start : start + _CHUNK]
            apart = distances(view(queries.stacks), view(part.stacks))
            apart[queries.episodes[:, None] == part.episodes] = np.inf
            best = np.minimum(best, apart.min(axis=1))
        return best


def draw(episodes: Sequence[EpisodeRows], wanted: Sequence[Wanted], seed: int) -> list[Sample]:
    """One sample for each of ``wanted``, in one pass over the episodes."""
    rng, chosen = np.random.default_rng(seed), []
    for mask, most in wanted:
        places = np.flatnonzero(np.concatenate([mask(rows) for rows in episodes]))
        chosen.append(np.sort(rng.choice(places, min(most, len(places)), replace=False)))
    whole = rows_at(episodes, np.concatenate(chosen))
    edges = np.cumsum([0, *map(len, chosen)])
    return [whole[start:end] for start, end in itertools.pairwise(edges)]


def rows_at(episodes: Sequence[EpisodeRows], places: NDArray[np.int64]) -> Sample:
    """The rows at those places, which count on from one episode to the next."""
    starts = np.cumsum([0, *(len(rows.episode) for rows in episodes)])
    owners = np.searchsorted(starts, places, side="right") - 1
    sample = Sample(np.empty((len(places), *SHAPE), np.uint8), owners, places - starts[owners])
    for number in np.unique(owners):
        own = owners == number
        sample.stacks[own] = episodes[number].episode.observations()[sample.rows[own]]
    return sample


def common_mark(crop: Crop, these: Sample, others: Sample, share: float) -> Mask | None:
    """The crop's cells that stay fixed in that share of these, if few others have them all."""
    if not len(these):
        return None
    ours, theirs = (crop(side.stacks[:, -1]).astype(np.int16) for side in (these, others))
    usual = np.median(ours, axis=0)
    alike = np.abs(theirs - usual) <= _SAME_GREY
    cells: Mask = ((np.abs(ours - usual) <= _SAME_GREY).mean(0) >= share) & (alike.mean(0) < 0.7)
    return cells if cells.sum() >= 4 and alike[:, cells].all(axis=1).mean() < 0.2 else None
