"""A whole run folder: records, curves, timeline, film and summary."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from gb_pixel_env.common.files import write_json
from gb_pixel_env.evaluation.blind_replay import blind_replay, caveat
from gb_pixel_env.evaluation.replaying import film_run
from gb_pixel_env.evaluation.runs import RECORDS, Record, actions_of, play_runs
from gb_pixel_env.evaluation.setup import GradedRollout
from gb_pixel_env.evaluation.statistics import RunScalars, summarise
from gb_pixel_env.jobs.pool import Workers
from gb_pixel_env.reports.curves import EVENTS, Curves
from gb_pixel_env.reports.timeline import draw_timeline

SUMMARY, SUMMARY_FORMAT, FILM, TIMELINE = "summary.json", 1, "film.gif", "timeline.png"
OUTPUTS = RECORDS, SUMMARY, FILM, TIMELINE, EVENTS


def report_runs(
    rollout: GradedRollout,
    folder: Path,
    seeds: Sequence[int],
    workers: Workers,
    *,
    film: bool,
    brief: bool = False,
    within: Path | None = None,
    on_run: Callable[[str, int, int], None] = lambda *_: None,
) -> dict[str, Any]:
    """Play the seeds that ``folder`` lacks, and return the summary of them all.

    ``on_run`` hears what is going on, the runs that are done, and how many there will be.
    With ``within``, the summary's paths are relative to that folder. ``brief`` is blind replay's.
    """
    links = [link.name for link in rollout.game.profile.links]
    records: list[Record] = []
    tally = RunScalars(links)
    with Curves(folder) as curves:
        for record in play_runs(rollout, folder, seeds, workers):
            records.append(record)
            curves.add(len(records), tally.add(record))
            on_run(f"{tally.crossed} crossed", tally.runs, len(seeds))
    draw_timeline(records, rollout.goals.machine.goals, folder / TIMELINE)
    best = max(records, key=lambda each: (len(each["links"]), bool(each["buttons"])))
    if film := film and bool(best["buttons"]):
        film_run(rollout, best["seed"], actions_of(best), folder / FILM)
    named = folder.relative_to(within) if within else folder
    on_replay = functools.partial(on_run, "blind replay")
    result = {
        **summarise(records, links),
        "blind": blind_replay(rollout.setup, records, folder, workers, on_replay, brief=brief),
        "student_sha256": rollout.driver.sha256,
        "out": str(named),
        "film": str(named / FILM) if film else None,
        "timeline": str(named / TIMELINE),
    }
    result["caveat"] = caveat(result, rollout.game.controls.sticky)
    write_json(folder / SUMMARY, "summary", SUMMARY_FORMAT, result)
    return result
