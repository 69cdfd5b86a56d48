"""How far teaching has got, and how long the rest will take."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence

from gb_pixel_env.teaching.efforts import Round

# Rough seconds on two cores. Only their ratios matter: the clock soon corrects the scale.
DECISION, ATTEMPT, STEP, SCENE, SMALL = 0.0008, 0.0007, 0.025, 12.0, 20.0
_SETTLING = 150.0


def cost_of(rounds: Sequence[Round]) -> float:
    return sum(it.decisions * DECISION + it.steps * STEP + SMALL for it in rounds)


class ProgressMeter:
    """Tells a listener what is going on, the share that is done, and the seconds left."""

    def __init__(self, listener: Callable[[str, float, float], None]) -> None:
        self._listener, self._began = listener, time.monotonic()
        self._planned: dict[str, float] = {}
        self._done: dict[str, float] = {}

    def expect(self, task: str, cost: float) -> None:
        self._planned[task] = cost

    def finish(self, task: str) -> None:
        """What is left of it was done before, or is not needed."""
        self._planned[task] = self._done.get(task, 0)

    def note(self, task: str, doing: str, done: float = 0) -> None:
        self._done[task] = done
        self._planned[task] = max(done, self._planned.get(task, 0))
        spent, total = sum(self._done.values()), sum(self._planned.values())
        pace = (time.monotonic() - self._began + _SETTLING) / (spent + _SETTLING)
        self._listener(doing, spent / max(total, 1e-9), pace * (total - spent))

    def began(self, stage: str) -> None:
        self.note(stage, stage)

    def ended(self, stage: str, *, worked: bool) -> None:
        if worked:
            self._done[stage] = self._planned.get(stage, 0)
        self.finish(stage)
