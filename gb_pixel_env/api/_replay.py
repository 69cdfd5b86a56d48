"""The ``replay`` command."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from gb_pixel_env.api.results import ReplayResult
from gb_pixel_env.common.files import PathLike
from gb_pixel_env.evaluation import replaying
from gb_pixel_env.teaching.drivers import guide


def replay(
    folder: PathLike,
    *,
    seed: int | None = None,
    decisions: str | None = None,
    game: PathLike | None = None,
    rom: PathLike | None = None,
    goals: PathLike | None = None,
    state: PathLike | Sequence[PathLike] | None = None,
    battery: PathLike | None = None,
    out: PathLike | None = None,
) -> ReplayResult:
    """Film a recorded run, from its seed and buttons.

    Give the game's files only if they have moved since.

    Args:
        folder: A run folder.
        seed: The run. By default, the first that failed.
        decisions: Film only these, such as ``"800:1000"``.
        game: Where the game's profile is now.
        rom: Where its ROM is now.
        goals: Where the goal file is now.
        state: Where the state is now.
        battery: Where the battery save is now.
        out: The folder for the film. By default, the run folder.
    """
    paths = {"game": game, "rom": rom, "goals": goals, "state": state, "battery": battery}
    moved = {key: path for key, path in paths.items() if path}
    return ReplayResult(
        **replaying.replay(Path(folder), seed, decisions, moved, Path(out or folder), guide)
    )
