"""The arguments that the commands share."""

from __future__ import annotations

import itertools
import os
import shlex
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from gb_pixel_env.api.results import Progress
from gb_pixel_env.common.files import PathLike
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.errors import BadInput, whole_number
from gb_pixel_env.games.profile import game_and_rom, load_profile
from gb_pixel_env.jobs.cluster import Cluster
from gb_pixel_env.jobs.pool import Workers, usable_cores
from gb_pixel_env.teaching.drivers import NamedDriver

Paths = PathLike | Iterable[PathLike]
OnProgress = Callable[[Progress], None]
STRAY = 0.03  # the chance, on each decision, that a burst of random buttons starts
DRIVERS = ("teacher", "student", "random")


def ignore(_: object) -> None:
    pass


def open_game(
    game: PathLike | None,
    rom: PathLike | None,
    state: PathLike | None,
    emulator: str | None,
    **options: Any,
) -> GBPixelEnv:
    """The environment that a command's arguments name.

    The profile's caveat is added to any error, since it may be the cause.
    """
    game, rom = game_and_rom(game, rom)
    try:
        return GBPixelEnv(game=game, rom=rom, state=state, emulator=emulator, **options)
    except BadInput as error:
        caveat = load_profile(game).caveat
        raise BadInput(f"{error} {caveat}") if caveat else error from None


def noisy_driver(name: str, stray: float = STRAY, doors: bool = False) -> NamedDriver:
    """That driver, knocked off course by bursts of random buttons unless it is random already."""
    return NamedDriver(name, 0 if name == "random" else stray, doors)


def first_seed(seed: int) -> int:
    return whole_number("seed", seed, least=0)


def processes_of(workers: int | None) -> int:
    return usable_cores() if workers is None else whole_number("workers", workers, least=1)


def workers_of(workers: int | None, ray: str | None) -> Workers:
    processes = processes_of(workers)
    return processes if ray is None else Cluster(ray, workers)


def optional_path(out: PathLike | None) -> Path | None:
    return None if out is None else Path(out).expanduser()


def pasted(command: str, game: PathLike | None, **flags: PathLike | list[str] | None) -> str:
    """A command line with those paths, for a person to paste into a shell."""

    def words(given: object) -> list[str]:
        return ["./" * text.startswith("-") + text for text in map(os.fspath, listed(given))]

    given = ([f"--{name.strip('_')}", *words(value)] for name, value in flags.items() if value)
    return shlex.join(["gbpixel", command, *words(game), *itertools.chain(*given)])


def listed(given: Any) -> list[Any]:
    """A lone path or text counts as a list of one. A set is sorted, as its own order varies."""
    if isinstance(given, set | frozenset):
        return sorted(given, key=str)
    return [given] if isinstance(given, str | os.PathLike) else list(given or ())
