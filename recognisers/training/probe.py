"""Running a recogniser over whole episodes of real play, and finding a threshold for it."""

from __future__ import annotations

import functools
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from gb_pixel_env.corpus.select import occurrences
from gb_pixel_env.observation import Pixels
from gb_pixel_env.recognisers.phrase import Phrase
from gb_pixel_env.recognisers.recogniser import Recogniser, Scores
from gb_pixel_env.recognisers.training.pictures import Keys, Scorer
from gb_pixel_env.recognisers.training.sample import rows_at
from gb_pixel_env.recognisers.training.scene import EpisodeRows

_PATIENCE_FACTOR = 1.5


class Gap(NamedTuple):
    """The scores between which a threshold is both silent and complete."""

    loudest_negative: float
    weakest_catch: float

    @property
    def width(self) -> float:
        """In log odds; negative if no threshold works."""
        return _log_odds(self.weakest_catch) - _log_odds(self.loudest_negative)

    @property
    def threshold(self) -> float:
        """The middle in log odds, which leaves equal room for surprises on each side."""
        middle = (_log_odds(self.weakest_catch) + _log_odds(self.loudest_negative)) / 2
        return 1 / (1 + math.exp(-middle))


def _log_odds(probability: float) -> float:
    clipped = min(max(probability, 1e-6), 1 - 1e-6)
    return math.log(clipped / (1 - clipped))


class Probe:
    """A recogniser's scores on whole episodes, and its false fires and catches there.

    Attributes:
        scores: Each episode's score on every row; -1 where the gate is shut.
    """

    def __init__(
        self,
        recogniser: Recogniser | Phrase,
        episodes: Sequence[EpisodeRows],
        workers: int,
        scorer: Scorer | None = None,
    ) -> None:
        """``scorer`` is one of the same network, which remembers what other probes scored."""
        scorer = scorer or Scorer(recogniser)
        self.recogniser, self.episodes = recogniser, list(episodes)
        with ThreadPoolExecutor(workers) as pool:  # inference releases the GIL
            scored = list(pool.map(lambda rows: scorer(rows.episode, rows.open), episodes))
        self.scores = [scores for scores, _ in scored]
        self._keys = [keys for _, keys in scored]

    def __iter__(self) -> Iterator[tuple[EpisodeRows, Scores]]:
        return zip(self.episodes, self.scores, strict=True)

    def __add__(self, other: Probe) -> Probe:
        both = object.__new__(Probe)
        both.recogniser = self.recogniser
        both.episodes, both.scores = self.episodes + other.episodes, self.scores + other.scores
        both._keys = self._keys + other._keys
        return both

    @functools.cached_property
    def negatives(self) -> Scores:
        """The score of every negative row."""
        return np.concatenate([scores[rows.negative] for rows, scores in self])

    @functools.cached_property
    def peaks(self) -> Scores:
        """Each occurrence's best score. One fire catches it, so misses count by occurrence."""
        return np.array([scores[window].max() for rows, scores in self for window in rows.windows])

    @property
    def gap(self) -> Gap:
        return Gap(float(self.negatives.max(initial=0)), float(self.peaks.min(initial=1)))

    @property
    def distinct_negatives(self) -> int:
        negative = np.concatenate([rows.negative for rows in self.episodes])
        return len(np.unique(np.concatenate(self._keys)[negative]))

    def false_fires(self, threshold: float) -> int:
        return int((self.negatives >= threshold).sum())

    def caught(self, threshold: float) -> int:
        return int((self.peaks >= threshold).sum())

    def faultless(self, threshold: float) -> bool:
        return not self.false_fires(threshold) and bool((self.peaks >= threshold).all())

    def confused_areas(self, threshold: float) -> dict[int, int]:
        """False fires by the label ``map``, most first."""
        counts: Counter[int] = Counter()
        for rows, scores in self:
            if rows.areas is not None:
                counts.update(rows.areas[rows.negative & (scores >= threshold)].tolist())
        return dict(counts.most_common())

    def loudest(self, least: float, most: int) -> list[tuple[float, Pixels]]:
        """Up to ``most`` different negatives that score ``least`` or more, loudest first."""
        scores = np.concatenate([np.where(rows.negative, own, -1) for rows, own in self])
        places = np.flatnonzero(scores >= least)
        # In the order of their hashes, so that pictures with one score come from all over.
        places = places[np.unique(np.concatenate(self._keys)[places], return_index=True)[1]]
        return self._pictures(places[np.argsort(-scores[places], kind="stable")[:most]], scores)

    def weakest(self, most: int) -> list[tuple[float, Pixels]]:
        """The best row of each of the ``most`` weakest occurrences, weakest first."""
        scores = np.concatenate(self.scores)
        places, start = [], 0
        for rows, own in self:
            places += [start + window.start + own[window].argmax() for window in rows.windows]
            start += len(own)
        best = np.array(places, int)
        return self._pictures(best[np.argsort(scores[best], kind="stable")[:most]], scores)

    def dropouts(self, fire: float, release: float) -> list[int]:
        """The length of each run under ``release``, in held rows, after the latch has fired."""
        lengths = []
        for rows, scores in self:
            for start, end in occurrences(rows.held):
                fired = np.flatnonzero(scores[start:end] >= fire)
                if len(fired):
                    quiet = scores[start + fired[0] : end] < release
                    lengths += [last - first for first, last in occurrences(quiet)]
        return lengths

    def late_releases(self, release: float, patience: int) -> int:
        """Holds after which the first ``patience`` negative rows would not let the latch go."""
        late = 0
        for rows, scores in self:
            for _, end in occurrences(rows.held):
                after = scores[end:][rows.negative[end:]][:patience]
                late += bool((after >= release).any())
        return late

    def _pictures(self, places: Keys, scores: Scores) -> list[tuple[float, Pixels]]:
        stacks = rows_at(self.episodes, places).stacks
        return list(zip(scores[places].tolist(), stacks, strict=True))


def patience(dropouts: list[int]) -> int:
    """How long a latch must wait under its release threshold, given the dropouts seen."""
    return max(2, math.ceil(_PATIENCE_FACTOR * max(dropouts, default=0)))
