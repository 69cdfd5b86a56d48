"""The ``run`` command."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from gb_pixel_env.api._arguments import (
    OnProgress,
    first_seed,
    ignore,
    listed,
    workers_of,
)
from gb_pixel_env.api.results import Progress, RunResult
from gb_pixel_env.common.files import PathLike, as_text, recipe_path
from gb_pixel_env.errors import BadInput, whole_number
from gb_pixel_env.evaluation.reporting import OUTPUTS, report_runs
from gb_pixel_env.evaluation.runs import KIND as RUN
from gb_pixel_env.evaluation.runs import read_settings
from gb_pixel_env.evaluation.setup import GradedRollout, Setup
from gb_pixel_env.jobs.folders import job_folder
from gb_pixel_env.jobs.outputs import set_aside
from gb_pixel_env.teaching.drivers import NamedDriver, guide
from gb_pixel_env.teaching.replay_policy import with_replay

FIRST_SEED = 2_000_000


def run(
    game: PathLike | None = None,
    *,
    rom: PathLike | None = None,
    state: PathLike | Sequence[PathLike] | None = None,
    battery: PathLike | None = None,
    emulator: str | None = None,
    goals: PathLike | None = None,
    budget: int | None = None,
    runs: int = 30,
    policy: PathLike = "student",
    drive: Mapping[str, PathLike] | Iterable[str] = (),
    no_film: bool = False,
    sticky: float | None = None,
    start_at: str | None = None,
    seed: int | None = None,
    workers: int | None = None,
    ray: str | None = None,
    out: PathLike | None = None,
    on_progress: OnProgress = ignore,
) -> RunResult:
    """Play cold boots, grade them, and write their records, curves, timeline and film.

    Args:
        runs: How many to play. Each has the next seed.
        seed: The first seed. By default that of the runs in ``out``, or else 2,000,000, on
            which nothing trains.
        policy: ``"student"``, ``"teacher"`` or ``"random"``; a student's file; the ``.zip`` of a
            Stable-Baselines3 or sb3-contrib model that you trust; ``"MODULE:CALLABLE"``; or for
            one winning run's actions played blind, ``"replay"`` or a run folder.
        drive: Let another policy drive a goal, as in ``"duel=ppo.zip"``. Repeat it for more; in
            Python, give a list or a dictionary.
        no_film: Do not film a run.
        sticky: The chance that the previous action is played again. By default, the profile's.
        start_at: Begin each run just after this link.
        out: The folder for the results. By default, a new one in ``runs/``.
    """
    if seed is None:
        seed = (read_settings(Path(out).expanduser()) if out else {}).get("seed", FIRST_SEED)
    seed = first_seed(seed)
    seeds = range(seed, seed + whole_number("runs", runs, least=1))
    flags = {"rom": rom, "state": state, "battery": battery, "emulator": emulator}
    rollout = rollout_of(game, policy, drive, sticky, start_at, goals=goals, budget=budget, **flags)
    pool = workers_of(workers, ray)
    recipe = rollout.describe() | {"seed": seed}
    default, notes = ("runs", rollout.game.profile.name), {"paths": rollout.setup.paths()}
    with job_folder(out, default, RUN, recipe, *OUTPUTS, notes=notes) as folder:
        if not rollout.driver.identified:  # nothing tells whether it is the policy that played them
            set_aside(folder, [*OUTPUTS, "blind-*", "film-*.gif"], recipe_path(folder, RUN))
        summary = report_runs(
            rollout,
            folder,
            seeds,
            pool,
            film=not no_film,
            on_run=lambda *now: on_progress(Progress(*now)),
        )
    return RunResult(**summary)


def rollout_of(
    game: PathLike | None,
    policy: PathLike,
    drive: Mapping[str, PathLike] | Iterable[str],
    sticky: float | None,
    start_at: str | None,
    **flags: Any,
) -> GradedRollout:
    """The game and the policy that ``run``'s arguments name."""
    needs_goals = flags["goals"] is None
    driver = NamedDriver(os.fspath(policy), by_goal=_assignments(drive), needs_goals=needs_goals)
    setup = replace(
        Setup.of_command(game, driver, own_goals=True, **flags),
        controls={"sticky": sticky},
        start_at=None if start_at is None else (as_text(start_at), guide),
    )
    return with_replay(setup, driver).open()


def _assignments(drive: Mapping[str, PathLike] | Iterable[str]) -> tuple[tuple[str, str], ...]:
    if isinstance(drive, Mapping):
        return tuple((goal, os.fspath(file)) for goal, file in drive.items())
    pairs = []
    for text in listed(drive):
        goal, _, file = (part.strip() for part in text.partition("="))
        if not (goal and file):
            raise BadInput(f"--drive needs GOAL=FILE, such as battle=ppo.zip, not {text!r}.")
        pairs.append((as_text(goal), file))
    return tuple(pairs)
