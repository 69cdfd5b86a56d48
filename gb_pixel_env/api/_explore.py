"""The ``explore`` command."""

from __future__ import annotations

import contextlib

from gb_pixel_env.api._arguments import (
    OnProgress,
    first_seed,
    ignore,
    open_game,
    optional_path,
    workers_of,
)
from gb_pixel_env.api.results import (
    ExploreResult,
    Progress,
)
from gb_pixel_env.common.files import (
    PathLike,
)
from gb_pixel_env.discovery import expedition, explorer
from gb_pixel_env.errors import whole_number
from gb_pixel_env.jobs.folders import claim_folder, default_folder, unfinished

EXPLORING_MINUTES, _A_DAY = expedition.MINUTES, 1440


def explore(
    game: PathLike | None = None,
    *,
    rom: PathLike | None = None,
    state: PathLike | None = None,
    emulator: str | None = None,
    decisions: int | None = None,
    minutes: int = EXPLORING_MINUTES,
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
    """
    minutes = whole_number("minutes", minutes, least=1, most=_A_DAY)
    if decisions is not None:
        decisions = whole_number("decisions", decisions, least=1, most=explorer.MOST_DECISIONS)
    seed, crew, kind = first_seed(seed), workers_of(workers, ray), expedition.KIND
    with contextlib.closing(open_game(game, rom, state, emulator)) as opened:
        job = expedition.Expedition(
            opened, seed=seed, workers=crew, on_progress=lambda *now: on_progress(Progress(*now))
        )
        folder = optional_path(out) or default_folder("explored", job.name, kind, job.recipe)
        claim_folder(folder, kind, job.recipe, *expedition.OUTPUTS)
        with unfinished(folder):
            return ExploreResult(**job.run(folder, decisions, minutes))
