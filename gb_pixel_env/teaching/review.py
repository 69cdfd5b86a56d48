"""Going over a screening's failures. Ordinary lessons may never come to a rare one's place."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from gb_pixel_env.evaluation.runs import Record, actions_of
from gb_pixel_env.evaluation.setup import Setup
from gb_pixel_env.rollout.drivers import ScriptedDriver
from gb_pixel_env.rollout.loop import play
from gb_pixel_env.starts import Start, take_start

_MOST_RUNS, _STARTS_A_RUN, _EPISODE = 4, 12, 60


def reviewing(lesson: Setup, screening: Setup, screened: Sequence[Record]) -> Setup | None:
    """Short episodes of ``lesson``, from moments after each failed run's last link.

    None if no run failed.
    """
    failed = [it for it in screened if not it["crossed"] and it["buttons"]][:_MOST_RUNS]
    starts = [start for record in failed for start in _starts(screening, record)]
    return replace(lesson, state=starts, budget=_EPISODE) if starts else None


def _starts(screening: Setup, record: Record) -> list[Callable[[], Start]]:
    actions, rollout = actions_of(record), screening.open()
    last_link = min(max(record["links"], default=0), len(actions) - 1)
    chosen = set(np.linspace(last_link, len(actions), _STARTS_A_RUN, endpoint=False, dtype=int))
    with rollout.env:
        moments = enumerate(play(rollout.env, ScriptedDriver(actions), record["seed"]))
        starts = [take_start(rollout.env) for decision, _ in moments if decision in chosen]
    return [lambda it=it: it for it in starts]  # type: ignore[misc]
