"""Screening a student between rounds, and making lessons of the runs that fail."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from gb_pixel_env.evaluation.runs import Record, actions_of, play_runs
from gb_pixel_env.evaluation.setup import Setup
from gb_pixel_env.starts import Starter, take_start

_MOST_REVIEWED, _STARTS_A_RUN, _REVIEW_DECISIONS = 4, 12, 60


def screen_runs(
    setup: Setup,
    folder: Path,
    seeds: Sequence[int],
    workers: int,
    failures: int | None = None,
    flawless: int | None = None,
) -> list[Record]:
    """Play the seeds in order. Stop at so many ``failures``, or so many runs with none."""
    records: list[Record] = []
    with contextlib.closing(play_runs(setup.open(), folder, seeds, workers)) as runs:
        for record in runs:
            records.append(record)
            failed = len(failed_stages(records))
            if failed == failures or (not failed and len(records) == flawless):
                break
    return records


def failed_stages(screened: Sequence[Record]) -> list[int]:
    return [len(run["links"]) for run in screened if not run["crossed"]]


def reviewing(lesson: Setup, screening: Setup, screened: Sequence[Record]) -> Setup | None:
    """A setup of short episodes of ``lesson``, from moments after each failed run's last link.

    Ordinary lessons may never come to the place of a rare failure. None if no run failed.
    """
    failed = [run for run in screened if not run["crossed"] and run["buttons"]][:_MOST_REVIEWED]
    starts = [start for record in failed for start in _starts(screening, record)]
    return replace(lesson, state=starts, budget=_REVIEW_DECISIONS) if starts else None


def _starts(screening: Setup, record: Record) -> list[Starter]:
    actions, rollout = actions_of(record), screening.open()
    last_link = min(max(record["links"], default=0), len(actions) - 1)
    chosen = set(np.linspace(last_link, len(actions), _STARTS_A_RUN, endpoint=False, dtype=int))
    with rollout.env:
        moments = enumerate(rollout.replay(record["seed"], actions))
        starts = [take_start(rollout.env) for decision, _ in moments if decision in chosen]
    return [lambda start=start: start for start in starts]  # type: ignore[misc]
