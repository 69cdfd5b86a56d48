"""A recogniser: a trained network, or strips of the screen to match exactly."""

from __future__ import annotations

import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.common.files import PathLike, damage
from gb_pixel_env.controls import Controls
from gb_pixel_env.network import Crop, Inference, Weights
from gb_pixel_env.network.memo import Memo, memo_of
from gb_pixel_env.network.weights import layer_shapes
from gb_pixel_env.observation import HEIGHT, STACK, WIDTH, Pixels, as_stack, as_stacks
from gb_pixel_env.recognisers.strips import STRIPS, Strips

Scores = NDArray[np.float64]
_MOST = 700  # log odds; beyond it, exp overflows


class Recogniser:
    """A classifier of one scene. Call it on an observation for the probability that it is showing.

    Attributes:
        threshold: The score at which it should fire, found by ``trainscene``.
        release: For a latch, the score to fall below and for how many decisions; else None.
        controls: Those of the play that it learnt from. None if its file does not say, as the
            first release's do not. Those could be used at any timing, and so still can.
        sha256: Its file's hash. Goal wrappers score recognisers with one hash only once.
    """

    def __init__(self, weights: Weights) -> None:
        header = weights.header
        self.weights = weights
        with damage(weights.path, "recogniser"):
            self.name = str(header.get("name", weights.path.stem))
            self.crop = Crop.parse(header.get("crop", str(Crop())))
            self.threshold = float(header.get("threshold", 0.5))
            release = header.get("release")
            self.release = (
                (float(release["threshold"]), int(release["patience"])) if release else None
            )
            self.controls = Controls.stored_in(header) if "controls" in header else None
            if not 0 <= self.threshold <= 1:
                raise ValueError("no probability")
        self.sha256 = weights.sha256
        self._network: Inference | Strips
        if STRIPS in weights.arrays:
            self._network = Strips(weights, self.crop)
        else:
            weights.check(layer_shapes(self.crop, 2))
            self._network = Inference(weights.arrays, self.crop)
        self._memo: Memo[float] = memo_of(self.sha256)

    @classmethod
    def load(cls, path: PathLike) -> Recogniser:
        return cls(Weights.load(Path(path), "recogniser"))

    def __call__(self, observation: Pixels) -> float:
        picture = self.crop(as_stack(observation))
        key = hash(picture.tobytes())
        score = self._memo.get(key)
        if score is None:
            no, yes = self._network(picture)
            score = self._memo.keep(key, 1 / (1 + math.exp(min(no - yes, _MOST))))
        return score

    def scores(self, observations: Pixels) -> Scores:
        """For a batch, the very numbers that calling it on each would give."""
        frames = as_stacks(observations).reshape(-1, HEIGHT, WIDTH)
        return self.score_rows(self.crop(frames), np.arange(0, len(frames), STACK))

    def score_rows(self, cropped: Pixels, rows: NDArray[np.int64]) -> Scores:
        """The scores of the stacks that begin at those cropped frames."""
        if not len(rows):
            return np.zeros(0)
        no, yes = self._network.rows(cropped, rows).astype(np.float64).T
        # Not NumPy's exp, whose last bit can differ from that of the single score above.
        odds = map(math.exp, np.minimum(no - yes, _MOST).tolist())
        return 1 / (1 + np.fromiter(odds, np.float64, len(rows)))

    def __repr__(self) -> str:
        return f"Recogniser({self.name!r})"
