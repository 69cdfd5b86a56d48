"""The ``check`` command."""

from __future__ import annotations

from gb_pixel_env.api._arguments import first_seed, open_game, optional_path
from gb_pixel_env.api.results import CheckResult
from gb_pixel_env.common.files import PathLike, recipe_path, write_json
from gb_pixel_env.games import catalogue
from gb_pixel_env.jobs.folders import claim_folder, unused_folder
from gb_pixel_env.teaching.checks import checking
from gb_pixel_env.teaching.goal_plan import GoalPlan

_CHECK = "check"


def check(
    game: PathLike | None = None,
    *,
    rom: PathLike | None = None,
    state: PathLike | None = None,
    emulator: str | None = None,
    seed: int = 0,
    out: PathLike | None = None,
) -> CheckResult:
    """Try a profile against a ROM, and write a report and a picture of what it reads.

    Args:
        out: The folder for the results. By default, a new one in ``checks/``.
    """
    seed = first_seed(seed)
    with open_game(game, rom, state, emulator) as opened:
        GoalPlan(opened.profile)  # a fault in it should leave no folder
        folder = optional_path(out) or unused_folder("checks", opened.profile.name)
        claim_folder(
            folder, _CHECK, {"rom_sha1": opened.rom.sha1}, checking.PICTURE, catalogue.FONT
        )
        report = checking.check(opened, folder, seed=seed)
    write_json(path := recipe_path(folder, _CHECK), _CHECK, 1, report)
    return CheckResult(**report, report=str(path))
