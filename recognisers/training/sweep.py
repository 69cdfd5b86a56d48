"""Choosing a threshold by looking at both sides: false fires, and missed occurrences."""

from __future__ import annotations

import math
from typing import NamedTuple

from gb_pixel_env.recognisers.training.probe import Probe

_SWEPT = (1e-5, 1e-4, 0.001, 0.01, 0.1, 0.5, 0.9, 0.99, 0.999, 0.9999, 0.99999)
RELEASE_THRESHOLD = 0.5
_PATIENCE_FACTOR = 1.5


class Gap(NamedTuple):
    """The scores between which a threshold is both silent and complete."""

    loudest_negative: float
    weakest_catch: float

    @classmethod
    def of(cls, probe: Probe) -> Gap:
        return cls(float(probe.negatives.max(initial=0)), float(probe.peaks.min(initial=1)))

    @property
    def width(self) -> float:
        """In log odds; negative if no threshold works."""
        return log_odds(self.weakest_catch) - log_odds(self.loudest_negative)

    @property
    def threshold(self) -> float:
        """The middle in log odds, which leaves equal room for surprises on each side."""
        middle = (log_odds(self.weakest_catch) + log_odds(self.loudest_negative)) / 2
        return 1 / (1 + math.exp(-middle))


def log_odds(probability: float) -> float:
    clipped = min(max(probability, 1e-6), 1 - 1e-6)
    return math.log(clipped / (1 - clipped))


def sweep(probe: Probe, threshold: float) -> list[dict[str, float]]:
    return [
        {"threshold": at, "false_fires": probe.false_fires(at), "caught": probe.caught(at)}
        for at in sorted({*_SWEPT, threshold})
    ]


def patience(dropouts: list[int]) -> int:
    """How long a latch must wait under its release threshold, given the dropouts seen."""
    return max(2, math.ceil(_PATIENCE_FACTOR * max(dropouts, default=0)))
