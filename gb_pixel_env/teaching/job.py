"""What every stage of one teaching is given."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from gb_pixel_env.jobs.pool import AnyPool
from gb_pixel_env.jobs.stages import StageCache
from gb_pixel_env.teaching.progress import OnProgress, ProgressMeter
from gb_pixel_env.teaching.publishing import WORK, TaughtFolder


@dataclass(frozen=True)
class Job:
    """One teaching's folder, settings and listeners. It holds no results.

    Attributes:
        until: The link that the user has made the finish, if any.
        keep_detours: Whether rooms that a demonstration's finish does not depend on are taught.
        corrected: The folder's student, if takeovers are being added to it. Training begins there.
        earlier: A taught folder that it was given, whose chapters it may keep.
        cluster: Where chapters are taught, if not on this machine.
        warn: Hears of each failed check, link or trigger, as soon as it is known.
    """

    taught: TaughtFolder
    stages: StageCache
    meter: ProgressMeter
    until: str | None
    keep_detours: bool
    corrected: Path | None
    seed: int
    workers: int
    warn: Callable[[str], None]
    cluster: AnyPool | None = None
    earlier: TaughtFolder | None = None

    @classmethod
    def into(
        cls,
        taught: TaughtFolder,
        *,
        until: str | None = None,
        keep_detours: bool = False,
        corrected: Path | None = None,
        seed: int = 0,
        workers: int = 1,
        on_progress: OnProgress = lambda *_: None,
        warn: Callable[[str], None] = lambda _: None,
        cluster: AnyPool | None = None,
        earlier: TaughtFolder | None = None,
    ) -> Job:
        """A job that keeps its stages in that folder. Nothing is written yet."""
        meter = ProgressMeter(on_progress)
        return cls(
            taught,
            StageCache(taught.path / WORK, meter),
            meter,
            until,
            keep_detours,
            corrected,
            seed,
            workers,
            warn,
            cluster,
            earlier,
        )
