"""The ``explore`` command."""

from __future__ import annotations

import contextlib

from gb_pixel_env.api._arguments import (
    OnProgress,
    first_seed,
    ignore,
    open_game,
    workers_of,
)
from gb_pixel_env.api.results import ExploreResult, Progress
from gb_pixel_env.common.files import PathLike
from gb_pixel_env.discovery import expedition, explorer
from gb_pixel_env.errors import whole_number
from gb_pixel_env.jobs.folders import job_folder

_A_DAY = 1440  # minutes


def explore(
    game: PathLike | None = None,
    *,
    rom: PathLike | None = None,
    state: PathLike | None = None,
    emulator: str | None = None,
    decisions: int | None = None,
    minutes: int = expedition.MINUTES,
    seed: int = 0,
    workers: int | None = None,
    ray: str | None = None,
    out: PathLike | None = None,
    on_progress: OnProgress = ignore,
) -> ExploreResult:
    """Go from a bare ROM, or a profile with gaps, to a profile, a map and a way to each scene.

    Args:
        decisions: How many to explore for, at most 300,000. By default 80,000, or twice that if
            a decision is under 12 frames. A larger number in the same ``out`` carries on.
        minutes: Stop exploring after this long, even with decisions left. Writing it all down
            gets about two minutes more. The same call then carries on.
        out: The folder for the results. By default, a new one in ``explored/``.
    """
    minutes = whole_number("minutes", minutes, least=1, most=_A_DAY)
    if decisions is not None:
        decisions = whole_number("decisions", decisions, least=1, most=explorer.MOST_DECISIONS)
    seed, pool = first_seed(seed), workers_of(workers, ray)
    with contextlib.closing(open_game(game, rom, state, emulator)) as opened:
        job = expedition.Expedition(
            opened, seed=seed, workers=pool, on_progress=lambda *now: on_progress(Progress(*now))
        )
        default = "explored", job.name
        with job_folder(out, default, expedition.KIND, job.recipe, *expedition.OUTPUTS) as folder:
            return ExploreResult(**job.run(folder, decisions, minutes))
