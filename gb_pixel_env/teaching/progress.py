"""How far teaching has got, and how long the rest will take."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence

from gb_pixel_env.teaching.efforts import Round

# Rough seconds on two cores. Only their ratios matter: the clock soon corrects the scale.
DECISION, PPO_DECISION, STEP, TRIGGER, SMALL_STAGE = 0.0008, 0.0007, 0.025, 12.0, 20.0
_PRIOR_SECONDS = 150.0  # the pace counts as 1 over this long, so that the first estimates are calm
OnProgress = Callable[[str, float, float], None]  # what is going on, the share done, seconds left


def cost_of(rounds: Sequence[Round]) -> float:
    """The rough seconds that those rounds take."""
    return sum(plan.decisions * DECISION + plan.steps * STEP + SMALL_STAGE for plan in rounds)


class ProgressMeter:
    """Adds up the costs of tasks, and tells a listener how far the whole has got."""

    def __init__(self, listener: OnProgress) -> None:
        self._listener, self._began = listener, time.monotonic()
        self._planned: dict[str, float] = {}
        self._done: dict[str, float] = {}

    def expect(self, task: str, cost: float) -> None:
        self._planned[task] = cost

    def finish(self, task: str) -> None:
        """Drop what is left of the task, which was done before or is not needed."""
        self._planned[task] = self._done.get(task, 0)

    def note(self, task: str, doing: str, done: float = 0) -> None:
        self._done[task] = done
        self._planned[task] = max(done, self._planned.get(task, 0))
        spent, total = sum(self._done.values()), sum(self._planned.values())
        pace = (time.monotonic() - self._began + _PRIOR_SECONDS) / (spent + _PRIOR_SECONDS)
        self._listener(doing, spent / max(total, 1e-9), pace * (total - spent))

    def began(self, stage: str) -> None:
        self.note(stage, stage)

    def ended(self, stage: str, *, worked: bool) -> None:
        if worked:
            self._done[stage] = self._planned.get(stage, 0)
        self.finish(stage)
