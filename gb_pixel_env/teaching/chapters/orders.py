"""Teaching one chapter, from an order that holds all that it needs, so on any machine."""

from __future__ import annotations

import contextlib
import functools
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from gb_pixel_env.common.files import write_whole
from gb_pixel_env.games.catalogue import STUDENT, TEACHER
from gb_pixel_env.jobs.folders import inside
from gb_pixel_env.jobs.pool import keeping_workers
from gb_pixel_env.jobs.stages import Result, digest
from gb_pixel_env.network.devices import training_on
from gb_pixel_env.starts import Start
from gb_pixel_env.teaching.attempt import Attempt, attempt, forecast
from gb_pixel_env.teaching.chapters.chapter import Chapter
from gb_pixel_env.teaching.chapters.handover import HANDING_OVER, find_handover
from gb_pixel_env.teaching.course import Course
from gb_pixel_env.teaching.demonstrated.finding_goals import FoundGoals
from gb_pixel_env.teaching.demonstrated.practice import practise
from gb_pixel_env.teaching.demonstrated.walkthrough import Walkthrough
from gb_pixel_env.teaching.draft import Draft, hashes
from gb_pixel_env.teaching.efforts import Effort
from gb_pixel_env.teaching.goal_plan import recogniser_file
from gb_pixel_env.teaching.job import Job
from gb_pixel_env.teaching.progress import SMALL_STAGE
from gb_pixel_env.teaching.publishing import TaughtFolder
from gb_pixel_env.teaching.training import train_student

TEACH, MARK, REPAIR = "teaching", "finding the end of", "repairing"
SHARE = "share.txt"  # of its work that is done, for whoever waits on it
FILE_KEYS = "picture", "page", "screenshot", "film"  # of a report's entries that name a file
_SEEDS_A_REPAIR = 1000


@dataclass(frozen=True)
class Order:
    """Work on one chapter.

    Attributes:
        kind: ``TEACH`` it, only ``MARK`` its end with a trigger, or ``REPAIR`` it.
        draft: The chapter's own, with nothing taught.
        walkthrough: The chapter's part of the demonstrations, and their ``demos_key``.
        earlier: What was learnt of it before, to keep or to go on from.
        arrivals: For a repair, where the chapter before really ends.
        repairs: How many there have been.
    """

    kind: str
    number: int
    stages: range
    draft: Draft
    walkthrough: Walkthrough
    demos_key: str
    effort: Effort
    earlier: Chapter | None = None
    arrivals: Sequence[Start] = ()
    repairs: int = 0

    @property
    def title(self) -> str:
        return f"{self.kind} chapter {self.number}"

    @property
    def home(self) -> str:
        """The key of the chapter's folder, where a repair finds the teacher's practice."""
        return digest(self.draft.key, self.demos_key)

    @property
    def key(self) -> str:
        arrived = replace(self.draft, entries=self.arrivals).key
        files = self.earlier and hashes(self.earlier.files)
        return digest(self.home, self.effort, files, arrived, self.repairs)


class Site(NamedTuple):
    """Where an order is carried out. With no ``folder``, nothing of the work is kept."""

    folder: Path | None
    workers: int
    device: str


def carry_out(placed: tuple[Order, Site]) -> tuple[Result, dict[str, bytes]]:
    """Returns a report, and the files: the chapter's own, and those that the report names."""
    order, (folder, workers, device) = placed
    with contextlib.ExitStack() as stack:
        original = order.draft.original
        if folder is None:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            write_whole(path := folder / "game.gb", original.rom.data)
            original = original._replace(rom=replace(original.rom, path=path))
        stack.enter_context(training_on(device))
        stack.enter_context(keeping_workers(workers))
        warnings, earlier = list[str](), folder / f"earlier-{STUDENT}"
        if order.earlier:
            write_whole(earlier, order.earlier.files[STUDENT])
        job = Job.into(
            TaughtFolder(folder),
            corrected=earlier if order.earlier else None,
            seed=order.draft.job.seed,
            workers=workers,
            on_progress=_ShareWriter(folder / SHARE),
            warn=warnings.append,
        )
        stack.callback(shutil.rmtree, job.taught.drafts, ignore_errors=True)
        report, files = _work(order, replace(order.draft, job=job, original=original))
        report = _gathered(report, files) | {"warnings": warnings}
        return job.taught.relative(report), files


def _work(order: Order, draft: Draft) -> tuple[Result, dict[str, bytes]]:
    draft.job.meter.expect(HANDING_OVER, SMALL_STAGE)
    taught = _teach(order, draft)
    draft, handover = taught.draft, None
    names = STUDENT, TEACHER, *(recogniser_file(goal.name) for goal in draft.goals)
    files = {name: draft.files[name] for name in names if name in draft.files}
    if STUDENT in files and draft.linger:
        folder, handover = find_handover(draft, order.walkthrough)
    if handover:
        handover |= {key: str(inside(folder, handover[key])) for key in ("picture", "page")}
        name = recogniser_file(handover["name"])
        files[name] = (folder / name).read_bytes()
    return {
        "links": len(draft.profile.links) * (STUDENT in files),
        "handover": handover,
        **vars(taught.goals),
        "failed_link": taught.figures.get("failed_link"),
        "causes": taught.causes,
    }, files


def _teach(order: Order, draft: Draft) -> Attempt:
    earlier, walkthrough, ppo = order.earlier, order.walkthrough, bool(order.effort.reinforcement)
    make_expert = functools.partial(
        practise, walkthrough=walkthrough, demos_key=order.demos_key, ppo=ppo
    )
    if order.kind != MARK:
        forecast(draft, order.effort, None)
    if earlier is None or order.kind == TEACH:
        spots = walkthrough.spots(draft.profile)
        effort = replace(order.effort, spare=0)  # its failures add up with the other chapters'
        return attempt(Course(draft, effort, {}, make_expert, spots=spots, walkthrough=walkthrough))
    if order.kind == REPAIR:
        expert = make_expert(draft)
        reinforced = expert.outgrown or bool(earlier.weights.header.get("reinforced"))
        job = replace(draft.job, seed=draft.job.seed + _SEEDS_A_REPAIR * (order.repairs + 1))
        draft = replace(earlier.within(draft), job=job, entries=order.arrivals or draft.entries)
        effort = expert.effort(order.effort).for_repair(reinforced=reinforced)
        draft = train_student(expert.curriculum.teacher(draft), expert, effort)
    else:
        draft = earlier.within(draft).with_files({TEACHER: earlier.files[TEACHER]})
    return Attempt(draft, goals=FoundGoals(earlier.goals, earlier.unsettled))


def _gathered(value: Any, files: dict[str, bytes], key: str = "") -> Any:
    """The report with each file's name in place of its path. Those files are added to ``files``."""
    if isinstance(value, dict):
        return {inner: _gathered(part, files, inner) for inner, part in value.items()}
    if isinstance(value, list | tuple):
        return [_gathered(part, files) for part in value]
    if key not in FILE_KEYS or not value:
        return value
    if not (path := Path(value)).exists():  # it is an earlier order's, on another machine
        return None
    files[path.name] = path.read_bytes()
    return path.name


class _ShareWriter:
    def __init__(self, path: Path) -> None:
        self._path, self._percent = path, -1

    def __call__(self, _doing: str, share: float, _left: float) -> None:
        if (percent := int(100 * share)) != self._percent:
            self._percent = percent
            write_whole(self._path, f"{percent}\n".encode())
