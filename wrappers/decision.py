"""What a condition is shown on each decision, and the scores that conditions share."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from types import MappingProxyType
from typing import Any

import numpy as np

from gb_pixel_env.errors import BadInput

Scorer = Callable[[Any], float]


def identity(recogniser: Scorer) -> Hashable:
    """A recogniser's key. Loaded ones go by hash, since ``gym.make(env.spec)`` copies them."""
    if hashed := getattr(recogniser, "sha256", None):
        return hashed  # type: ignore[no-any-return]
    if hasattr(recogniser, "__self__") and hasattr(recogniser, "__name__"):
        return id(recogniser.__self__), recogniser.__name__  # each mention makes a new method
    return id(recogniser)


class Decision:
    """One observation, read-only, and the goals that were active on the decision before."""

    def __init__(self, observation: Any, holding: frozenset[str]) -> None:
        self.observation = _read_only(observation)
        self.holding = holding
        self._scores: dict[Hashable, float] = {}

    def score(self, recogniser: Scorer) -> float:
        """The recogniser's answer, which is worked out at most once."""
        key = identity(recogniser)
        score = self._scores.get(key)
        if score is None:
            score = self._scores[key] = float(recogniser(self.observation))
            if not 0 <= score <= 1:
                raise BadInput(
                    f"{recogniser!r} gave {score}. Make it return a probability, 0 to 1."
                )
        return score

    def score_if_run(self, recogniser: Scorer) -> float | None:
        return self._scores.get(identity(recogniser))


def _read_only(observation: Any) -> Any:
    if isinstance(observation, np.ndarray):
        view = observation.view()
        view.setflags(write=False)
        return view
    if isinstance(observation, Mapping):
        return MappingProxyType({key: _read_only(part) for key, part in observation.items()})
    if type(observation) is tuple:
        return tuple(map(_read_only, observation))
    return observation
