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
from gb_pixel_env.discovery.found_profile import FoundProfile
from gb_pixel_env.errors import one_of
from gb_pixel_env.files import (
    PathLike,
    as_text,
    file_stem,
    recipe_path,
    write_json,
)
from gb_pixel_env.games import catalogue
from gb_pixel_env.jobs.folders import claim_folder, unfinished
from gb_pixel_env.network.devices import training_on
from gb_pixel_env.results import (
    Progress,
    TeachResult,
)
from gb_pixel_env.teaching.choosing import pipeline_for
from gb_pixel_env.teaching.efforts import EFFORTS
from gb_pixel_env.teaching.pipeline import WORK

_TEACH = "teach"
_TAUGHT = catalogue.PROFILE, catalogue.GOALS, catalogue.FONT, catalogue.ATLAS, "*.npz", WORK


def teach(
    game: PathLike | None = None,
    *,
    rom: PathLike | None = None,
    state: PathLike | None = None,
    emulator: str | None = None,
    demo: Paths = (),
    actions: str | Sequence[str] | None = None,
    effort: str = "quick",
    until: str | None = None,
    seed: int = 0,
    workers: int | None = None,
    device: str = "auto",
    out: PathLike | None = None,
    on_progress: OnProgress = ignore,
    on_problem: Callable[[str], None] = ignore,
    on_links: Callable[[str], None] = ignore,
) -> TeachResult:
    """Go from demonstrations, a route or a bare ROM to a student, its triggers and a goal file.

    Args:
        demo: Up to 8 demonstrations: their files, folders that ``play`` wrote, or a built-in
            game's name. With none and no route, it takes the game's own, or else explores.
        actions: With demonstrations, the student's actions, such as ``["left", "right&a"]``.
        effort: ``"quick"`` or ``"full"``.
        until: Teach the route only as far as this link.
        out: By default ``taught/NAME``, or ``game`` itself if that is a taught folder.
        on_problem: It is told of each failed link or refused trigger as soon as that is known.
        on_links: It is given a picture of a demonstration's links, before the long work starts.
    """
    with training_on(device), open_game(game, rom, state, emulator) as opened:
        taught = game and not catalogue.is_name(game) and recipe_path(Path(game), _TEACH).exists()
        name = file_stem(FoundProfile(opened).name)
        folder = optional_path(out or (game if taught else None)) or Path("taught", name)
        pipeline = pipeline_for(
            opened, folder, EFFORTS[one_of("effort", effort, EFFORTS)], demos=listed(demo),
            actions=actions, on_links=lambda path: on_links(str(path)),
            until=until and as_text(until), seed=first_seed(seed), workers=processes_of(workers),
            listener=lambda doing, share, left: on_progress(Progress(doing, share, 1, left)),
            on_problem=on_problem,
        )  # fmt: skip
        recipe = {"rom_sha1": opened.rom.sha1}
        claim_folder(folder, _TEACH, recipe, *_TAUGHT, *pipeline.outputs)
        with unfinished(folder):
            result = pipeline.teach()
            write_json(recipe_path(folder, _TEACH), _TEACH, 1, recipe | result)
    return TeachResult(**result)
