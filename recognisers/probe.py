"""Running a recogniser over whole episodes of real play."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from gb_pixel_env.corpus import occurrences
from gb_pixel_env.observation import Pixels
from gb_pixel_env.recognisers.recogniser import Recogniser, Scores
from gb_pixel_env.recognisers.scene import Rows


class Probe:
    """
    Attributes:
        scores: Each episode's score on every row; -1 where the gate is shut.
        negatives: The score of every negative row.
        peaks: Each occurrence's best score. One fire catches it, so misses count by occurrence.
    """

    def __init__(self, recogniser: Recogniser, episodes: Sequence[Rows], workers: int) -> None:
        def score(rows: Rows) -> Scores:
            scores = np.full(len(rows.open), -1.0)
            stacks = rows.episode.observations()
            scores[rows.open] = recogniser.scores(stacks if rows.open.all() else stacks[rows.open])
            return scores

        self.episodes = episodes
        with ThreadPoolExecutor(workers) as pool:  # inference releases the GIL
            self.scores = list(pool.map(score, episodes))
        self.negatives = np.concatenate([scores[rows.negative] for rows, scores in self])
        self.peaks = np.array([scores[w].max() for rows, scores in self for w in rows.windows])

    def __iter__(self) -> Iterator[tuple[Rows, Scores]]:
        return zip(self.episodes, self.scores, strict=True)

    def false_fires(self, threshold: float) -> int:
        return int((self.negatives >= threshold).sum())

    def caught(self, threshold: float) -> int:
        return int((self.peaks >= threshold).sum())

    def confused_areas(self, threshold: float) -> dict[int, int]:
        """False fires by the label ``map``, most first."""
        counts: Counter[int] = Counter()
        for rows, scores in self:
            if rows.areas is not None:
                counts.update(rows.areas[rows.negative & (scores >= threshold)].tolist())
        return dict(counts.most_common())

    def loudest(self, least: float, most: int) -> list[tuple[float, Pixels]]:
        """Up to ``most`` negatives that score ``least`` or more, loudest first."""
        if len(self.negatives) > most:
            least = max(least, np.partition(self.negatives, -most)[-most])
        found: list[tuple[float, Pixels]] = []
        for rows, scores in self:
            loud = rows.negative & (scores >= least)
            if loud.any():
                found += zip(scores[loud], rows.episode.observations()[loud], strict=True)
        return sorted(found, key=lambda pair: -pair[0])[:most]

    def weakest(self, most: int) -> list[tuple[float, Pixels]]:
        """The best row of each of the ``most`` weakest occurrences."""
        best = [
            (float(scores[window].max()), rows, window.start + int(scores[window].argmax()))
            for rows, scores in self
            for window in rows.windows
        ]
        best.sort(key=lambda entry: entry[0])
        return [(peak, rows.episode.observations()[i].copy()) for peak, rows, i in best[:most]]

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
