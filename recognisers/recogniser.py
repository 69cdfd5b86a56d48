"""A trained recogniser."""

from __future__ import annotations

import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.files import PathLike
from gb_pixel_env.network import Crop, Inference, Weights
from gb_pixel_env.network.memo import Memo
from gb_pixel_env.network.weights import layer_shapes
from gb_pixel_env.observation import Pixels, as_stack, as_stacks

Scores = NDArray[np.float64]
_BATCH_CELLS = 24_000  # larger batches fall out of the processor's cache


class Recogniser:
    """Call it on an observation for the probability that its scene is showing.

    Attributes:
        threshold: The score at which it should fire, found by ``trainscene``.
        release: For a latch, the score to fall below and for how many decisions; else None.
        sha256: Its file's hash. Goal wrappers score recognisers with one hash only once.
    """

    def __init__(self, weights: Weights) -> None:
        header = weights.header
        self.weights = weights
        self.name: str = header.get("name", weights.path.stem)
        self.crop = Crop.parse(header.get("crop", str(Crop())))
        self.threshold: float = header.get("threshold", 0.5)
        release = header.get("release")
        self.release: tuple[float, int] | None = (
            (release["threshold"], release["patience"]) if release else None
        )
        self.sha256 = weights.sha256
        weights.check(layer_shapes(self.crop, 2))
        self._network = Inference(weights.arrays, self.crop)
        self._batch = min(256, _BATCH_CELLS // math.prod(self.crop.size))
        self._memo: Memo[float] = Memo()

    @classmethod
    def load(cls, path: PathLike) -> Recogniser:
        return cls(Weights.load(Path(path), "recogniser"))

    def __call__(self, observation: Pixels) -> float:
        picture = self.crop(as_stack(observation))
        key = hash(picture.tobytes())
        score = self._memo.get(key)
        return self._memo.keep(key, *self._score(picture[None])) if score is None else score

    def scores(self, observations: Pixels) -> Scores:
        """For a batch, the very numbers that calling it on each would give."""
        return self.score_crops(self.crop(as_stacks(observations)))

    def score_crops(self, cropped: Pixels) -> Scores:
        batches = (cropped[i : i + self._batch] for i in range(0, len(cropped), self._batch))
        return np.array([score for batch in batches for score in self._score(batch)], np.float64)

    def _score(self, cropped: Pixels) -> list[float]:
        logits = self._network(cropped).tolist()
        return [1 / (1 + math.exp(min(no - yes, 700))) for no, yes in logits]

    def __repr__(self) -> str:
        return f"Recogniser({self.name!r})"
