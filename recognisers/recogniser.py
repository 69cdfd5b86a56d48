"""A trained recogniser."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.errors import BadInput
from gb_pixel_env.files import PathLike
from gb_pixel_env.network import Crop, Inference, Weights
from gb_pixel_env.network.weights import layer_shapes
from gb_pixel_env.observation import Pixels, as_stacks

Scores = NDArray[np.float64]
_BATCH = 64  # larger batches fall out of the processor's cache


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

    @classmethod
    def load(cls, path: PathLike) -> Recogniser:
        return cls(Weights.load(Path(path), "recogniser"))

    def __call__(self, observation: Pixels) -> float:
        stacks = as_stacks(observation)
        if len(stacks) != 1:
            raise BadInput(f"Got {len(stacks)} observations, not one. For a batch, use scores().")
        return float(self._score(stacks)[0])

    def scores(self, observations: Pixels) -> Scores:
        """For a batch, the very numbers that calling it on each would give."""
        stacks = as_stacks(observations)
        batches = [self._score(stacks[i : i + _BATCH]) for i in range(0, len(stacks), _BATCH)]
        return np.concatenate(batches) if batches else np.zeros(0)

    def _score(self, stacks: Pixels) -> Scores:
        logits: NDArray[Any] = self._network(self.crop(stacks)).astype(np.float64)
        return 1 / (1 + np.exp(np.minimum(logits[:, 0] - logits[:, 1], 700)))  # type: ignore[no-any-return]

    def __repr__(self) -> str:
        return f"Recogniser({self.name!r})"
