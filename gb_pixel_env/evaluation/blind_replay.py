"""Blind replay: a winning run's actions, played on the other seeds without looking.

Most small games have little chance in them. Where one string of buttons wins whatever the seed,
a crossing rate says nothing about whether the policy sees.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from gb_pixel_env.evaluation.runs import Record, actions_of, play_runs, shortest_win
from gb_pixel_env.evaluation.setup import Setup
from gb_pixel_env.evaluation.statistics import failures_that_settle_it
from gb_pixel_env.jobs.pool import Workers
from gb_pixel_env.rollout.drivers import ScriptedDriver

ABOUT_AS_WELL = 0.75  # of the policy's own rate


def blind_replay(
    setup: Setup,
    records: Sequence[Record],
    folder: Path,
    workers: Workers,
    on_run: Callable[[int, int], None],
    *,
    brief: bool = False,
) -> dict[str, int] | None:
    """Replay the shortest win on the other seeds, and keep the records in a subfolder.

    Returns the number of ``runs``, and how many ``crossed``; or None if no run won.

    Args:
        brief: Whether to stop once it has failed too often, and never crossed, to rival them.
    """
    if (best := shortest_win(records)) is None:
        return None
    seeds, runs, crossed = [run["seed"] for run in records if run is not best], 0, 0
    if not seeds:
        return {"runs": 0, "crossed": 0}
    settled = failures_that_settle_it(sum(run["crossed"] for run in records), len(records))
    rollout = replace(setup, goals=None, driver=lambda *_: ScriptedDriver(actions_of(best))).open()
    replays = play_runs(rollout, folder / f"blind-{best['seed']}", seeds, workers)
    with contextlib.closing(replays):
        for runs, record in enumerate(replays, 1):
            crossed += record["crossed"]
            on_run(runs, len(seeds))
            if brief and runs == settled and not crossed:
                break
    return {"runs": runs, "crossed": crossed}


def caveat(summary: dict[str, Any], sticky: float) -> str | None:
    """A sentence, if blind replay does about as well as the policy."""
    blind, rate = summary["blind"], summary["crossed"] / summary["runs"]
    if not blind or not blind["runs"] or blind["crossed"] / blind["runs"] < ABOUT_AS_WELL * rate:
        return None
    fix = "Try a higher --sticky, or a longer route." if sticky else "Try --sticky 0.25."
    return f"Blind replay does about as well, so this rate shows nothing about seeing. {fix}"
