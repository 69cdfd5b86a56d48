"""The ``watch`` command."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping

from gb_pixel_env.api._arguments import first_seed, ignore, optional_path, pasted
from gb_pixel_env.api._run import FIRST_SEED, rollout_of
from gb_pixel_env.api.results import WatchResult
from gb_pixel_env.common.files import PathLike, make_folder
from gb_pixel_env.demos.watching import Watcher
from gb_pixel_env.errors import whole_number
from gb_pixel_env.jobs.folders import unused_folder


def watch(
    agent: PathLike | None = None,
    *,
    rom: PathLike | None = None,
    state: PathLike | None = None,
    battery: PathLike | None = None,
    emulator: str | None = None,
    goals: PathLike | None = None,
    policy: PathLike = "student",
    drive: Mapping[str, PathLike] | Iterable[str] = (),
    sticky: float | None = None,
    decisions: int | None = None,
    speed: float = 1,
    seed: int = FIRST_SEED,
    out: PathLike | None = None,
    on_problem: Callable[[str], None] = ignore,
) -> WatchResult:
    """Watch an agent play in a window, and take the controls from it where it fails.

    It plays just as ``run`` does on that seed. Each takeover is kept as a demonstration.

    Args:
        agent: A taught folder, a pack, or any other game that ``run`` takes.
        policy: Any that ``run`` takes.
        drive: As for ``run``.
        sticky: As for ``run``.
        decisions: End after the agent has had this many. By default, the profile's budget.
        speed: A multiple of the console's speed, or 0 for no limit.
        seed: The run's seed.
        out: The folder for takeovers. By default, a new one in ``watched/``.
        on_problem: It is told if there is no sound device.
    """
    budget = None if decisions is None else whole_number("decisions", decisions, least=1)
    flags = {"rom": rom, "state": state, "battery": battery, "emulator": emulator}
    seed = first_seed(seed)
    rollout = rollout_of(agent, policy, drive, sticky, None, goals=goals, budget=budget, **flags)
    with rollout.env:
        folder = optional_path(out)
        folder = (
            make_folder(folder) if folder else unused_folder("watched", rollout.game.profile.name)
        )
        watcher = Watcher(rollout, folder, speed)
        with watcher.console.open(on_problem):
            watcher.watch(seed)
    demos = list(map(str, watcher.demos))
    teachable = demos and not rollout.game.profile.pack  # a pack has no demonstrations to add to
    teach = pasted("teach", agent, **flags, demo=demos) if teachable else None
    return WatchResult(
        seed=seed, decisions=watcher.decisions, crossed=watcher.crossed, demos=demos, teach=teach
    )
