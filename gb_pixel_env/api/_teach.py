"""The ``teach`` command."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

from gb_pixel_env.api._arguments import (
    OnProgress,
    Paths,
    first_seed,
    ignore,
    listed,
    open_game,
    optional_path,
    processes_of,
)
from gb_pixel_env.api.results import (
    Progress,
    TeachResult,
)
from gb_pixel_env.common import interrupts
from gb_pixel_env.common.files import (
    PathLike,
    as_text,
    file_stem,
)
from gb_pixel_env.demos.replaying import replay_options_for
from gb_pixel_env.discovery.found_profile import FoundProfile
from gb_pixel_env.emulators.rom import remember
from gb_pixel_env.errors import one_of, require
from gb_pixel_env.games.catalogue import STUDENT
from gb_pixel_env.games.profile import game_and_rom, load_profile
from gb_pixel_env.jobs.cluster import Cluster
from gb_pixel_env.jobs.pool import keeping_workers
from gb_pixel_env.network.devices import training_on
from gb_pixel_env.teaching.efforts import EFFORTS
from gb_pixel_env.teaching.job import Job
from gb_pixel_env.teaching.publishing import TaughtFolder


def teach(
    game: PathLike | None = None,
    *,
    rom: PathLike | None = None,
    state: PathLike | None = None,
    battery: PathLike | None = None,
    emulator: str | None = None,
    demo: Paths = (),
    actions: str | Sequence[str] | None = None,
    effort: str | None = None,
    until: str | None = None,
    keep_detours: bool = False,
    seed: int = 0,
    workers: int | None = None,
    ray: str | None = None,
    device: str = "auto",
    out: PathLike | None = None,
    on_progress: OnProgress = ignore,
    on_problem: Callable[[str], None] = ignore,
    on_links: Callable[[str], None] = ignore,
) -> TeachResult:
    """Teach an agent from demonstrations, from a written route, or from a bare ROM.

    Args:
        demo: Up to 8 demonstrations: their files, folders that ``play`` wrote, or a built-in
            game's name. With none and no route, it takes the game's own, or else explores.
            Takeovers from ``watch``, and play from a state on the way, are added to a folder's own.
        actions: With demonstrations, the student's actions, such as ``left`` and ``right&a``. By
            default, those that are found.
        effort: ``"quick"`` or ``"full"``. By default a taught folder's own, or else quick.
        until: Make this link the finish, and teach only that far.
        keep_detours: Also teach the rooms of a demonstration that its finish does not depend on.
        ray: Teach a long demonstration's chapters on this Ray cluster: HOST:PORT, or ``auto``.
        out: The taught folder. By default ``taught/NAME``, or the game itself if that is one.
        on_problem: It is told of each failed link or refused trigger as soon as that is known.
        on_links: It is given a picture of a demonstration's links, before the long work starts.
    """
    with interrupts.held():  # the other commands start sooner without these
        from gb_pixel_env.teaching import pipeline
        from gb_pixel_env.teaching.sources import choose_source, demos_for

    profile = load_profile(game_and_rom(game, rom)[0])
    earlier = TaughtFolder.of(profile)
    kept = earlier.demos() if earlier else []
    demos = demos_for(profile, listed(demo), kept, anew=state is not None)
    effort = one_of("effort", effort or (earlier and earlier.effort) or "quick", EFFORTS)
    machine = replay_options_for(demos.whole, game, rom, state, emulator, battery)
    with training_on(device), open_game(game, rom, **machine._asdict()) as opened:
        named = Path("taught", file_stem(FoundProfile(opened).name))
        itself = game if game and earlier and Path(game).expanduser().is_dir() else None
        folder = TaughtFolder(optional_path(out or itself) or named)
        job = Job.into(
            folder,
            until=until and as_text(until),
            keep_detours=keep_detours,
            corrected=profile.file(STUDENT) if demos.adds else None,
            seed=first_seed(seed),
            workers=processes_of(workers),
            on_progress=lambda doing, share, left: on_progress(Progress(doing, share, 1, left)),
            warn=on_problem,
            cluster=None if ray is None else Cluster(ray),
            earlier=earlier,
        )
        source, outputs = choose_source(
            job, opened, EFFORTS[effort], demos, actions, lambda path: on_links(str(path))
        )
        require("torch", "Teaching", extra="train")
        remember(opened.rom)
        with folder.teaching(opened.rom.sha1, effort, outputs), keeping_workers(job.workers):
            result = pipeline.teach(job, source)
            folder.note(result)
    return TeachResult(**result)
