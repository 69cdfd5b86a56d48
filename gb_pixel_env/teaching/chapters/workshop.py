"""Carrying out orders for chapters side by side, on this machine's workers or on a cluster."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from gb_pixel_env.common.files import write_whole
from gb_pixel_env.games.catalogue import STUDENT
from gb_pixel_env.jobs.folders import inside
from gb_pixel_env.jobs.pool import in_order, meanwhile
from gb_pixel_env.jobs.stages import Result
from gb_pixel_env.jobs.worker import Lost
from gb_pixel_env.network.devices import chosen_device
from gb_pixel_env.teaching.chapters.chapter import Chapter
from gb_pixel_env.teaching.chapters.orders import (
    FILE_KEYS,
    MARK,
    REPAIR,
    SHARE,
    TEACH,
    Order,
    Site,
    carry_out,
)
from gb_pixel_env.teaching.demonstrated.practice import needs_timing
from gb_pixel_env.teaching.job import Job
from gb_pixel_env.teaching.publishing import TaughtFolder

_A_ROW = {TEACH: 0.7, REPAIR: 0.4, MARK: 0.05}  # rough seconds
_BY_PPO = 4  # times as long


def fill(job: Job, orders: Sequence[Order]) -> Iterator[tuple[Order, Chapter | None, Result]]:
    """Each order in turn, with the chapter as far as it could be taught, and the report.

    Orders that were finished before are not done again.
    """
    new = [order for order in orders if not job.stages.is_done(order.title, order.key)]
    homes = {order.title: job.stages.folder("chapter", order.home) for order in new}
    costs = {order.title: _cost(order) for order in new}
    for title, cost in costs.items():
        job.meter.expect(title, cost)
        (homes[title] / SHARE).unlink(missing_ok=True)

    def glance() -> None:
        for title, home in homes.items():
            with contextlib.suppress(OSError, ValueError):
                done = costs[title] * int((home / SHARE).read_text(encoding="utf-8")) / 100
                job.meter.note(title, next(iter(homes)), done)

    # Workers that the chapters leave over play and train within them.
    each = 1 if job.cluster else max(job.workers // max(len(new), 1), 1)
    bare = Job.into(TaughtFolder(Path("none")), seed=job.seed)  # the listeners stay here
    placed = [
        (
            replace(order, draft=replace(order.draft, job=bare)),
            Site(None if job.cluster else homes[order.title], each, chosen_device()),
        )
        for order in new
    ]
    results = in_order(carry_out, placed, job.cluster or job.workers, ahead=len(placed))

    def receive(order: Order, folder: Path) -> Result:
        with meanwhile(glance):
            result = next(results)
        del homes[order.title]
        if isinstance(result, Lost):
            raise OSError(
                f"The worker that was {order.title} stopped ({result.reason}). Finished work is "
                "kept: run the same command again, with fewer --workers if memory is short."
            )
        report, files = result
        for name, data in files.items():
            write_whole(folder / name, data)
        for warning in report["warnings"]:
            job.warn(warning)
        return report | {"files": sorted(name for name in files if name.endswith(".npz"))}

    with contextlib.closing(results):
        for order in orders:
            work = functools.partial(receive, order)
            folder, report = job.stages.stage(order.title, order.key, work)
            report = _rooted(report, folder)
            yield order, _chapter(order, report, folder), report


def _cost(order: Order) -> float:
    by_ppo = order.kind != MARK and needs_timing(order.draft.profile)
    return _A_ROW[order.kind] * len(order.walkthrough.trips[0]) * (_BY_PPO if by_ppo else 1)


def _chapter(order: Order, report: Mapping[str, Any], folder: Path) -> Chapter | None:
    files = {name: inside(folder, name).read_bytes() for name in report["files"]}
    if STUDENT not in files:
        return None
    frozen = order.kind == MARK and bool(order.earlier and order.earlier.frozen)
    stages, learnt = order.stages[: report["links"]], (report["goals"], report["handover"])
    return Chapter(stages, files, *learnt, (), report["unsettled"], frozen)


def _rooted(value: Any, folder: Path, key: str = "") -> Any:
    if isinstance(value, dict):
        return {inner: _rooted(part, folder, inner) for inner, part in value.items()}
    if isinstance(value, list):
        return [_rooted(part, folder) for part in value]
    return str(inside(folder, value)) if key in FILE_KEYS and value else value
