"""Flags and output that mean the same in every command."""

from __future__ import annotations

import argparse
import contextlib
import itertools
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table

from gb_pixel_env.cluster import Cluster
from gb_pixel_env.emulators import load_rom
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.errors import BadInput
from gb_pixel_env.evaluation.playing import Setup
from gb_pixel_env.files import (
    file_stem,
    locked,
    read_json,
    recipe_difference,
    recipe_path,
    remove_partials,
)
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.profile import load_profile
from gb_pixel_env.teaching.drivers import NamedDriver
from gb_pixel_env.workers import Workers, usable_cores

Result = dict[str, Any]
STRAY = 0.03
_UNFINISHED = ".unfinished"


def at_least(least: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        with contextlib.suppress(ValueError):
            if (number := int(text.replace(",", ""))) >= least:
                return number
        raise argparse.ArgumentTypeError(f"needs a whole number, {least} or more, not {text!r}")

    return parse


def chance(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 <= float(text) <= 0.5:
            return float(text)
    raise argparse.ArgumentTypeError(f"needs a chance from 0 to 0.5, not {text!r}")


def add_job_flags(parser: argparse.ArgumentParser, out: str, *, ray: bool = False) -> None:
    add = parser.add_argument
    add("--seed", type=at_least(0), default=0, help="the first seed (default: 0)")
    cores = None if ray else usable_cores()
    add("--workers", type=at_least(1), default=cores, help="(default: one a core)")
    if ray:
        add("--ray", metavar="ADDRESS", help="play on this Ray cluster: HOST:PORT, or auto")
    add("--out", type=Path, metavar="DIR", help=f"where results go (default: {out})")


def workers_from(options: argparse.Namespace) -> Workers:
    if options.ray is None:
        return options.workers or usable_cores()
    return Cluster(options.ray, options.workers)


def add_game_flags(
    parser: argparse.ArgumentParser, game: str = "game", *, goals: bool = True, default: str = ""
) -> None:
    """``default`` says how the command finds a game that is not given, if it has its own way."""
    add = parser.add_argument_group("the game").add_argument
    add(
        game,
        nargs="?",
        default=None if default else catalogue.default_game(),
        metavar="GAME",
        help="a built-in name, a profile, a taught folder or a bare ROM "
        f"(default: {default or '%(default)s'})",
    )
    add("--rom", metavar="FILE", help="the ROM (default: the profile's, or from $GBPIXEL_ROMS)")
    add("--state", metavar="FILE", help="start from this state instead of a cold boot")
    add("--emulator", metavar="pyboy|gambatte", help="(default: PyBoy, if it supports the ROM)")
    if goals:
        add("--goals", metavar="FILE|none|oracle", help="a goal file (default: the game's own)")
        add("--budget", type=at_least(1), help="decisions an episode (default: the profile's)")


def game_and_rom(options: argparse.Namespace) -> tuple[str | None, str | None]:
    """A ROM given as GAME gets the built-in profile of its hash, or none."""
    if Path(options.game).suffix.lower() not in (".gb", ".gbc", ".zip"):
        return options.game, options.rom
    if options.rom:
        raise BadInput(
            f"GAME, {options.game}, is itself a ROM. Give a profile, or leave out --rom."
        )
    sha1, known = load_rom(options.game).sha1, catalogue.built_in().items()
    return next((name for name, game in known if sha1 in game.sha1), None), options.game


def open_game(options: argparse.Namespace) -> GBPixelEnv:
    """A profile's caveat comes with any complaint, since it may be the cause."""
    game, rom = game_and_rom(options)
    caveat = load_profile(game).caveat
    try:
        return GBPixelEnv(game=game, rom=rom, state=options.state, emulator=options.emulator)
    except BadInput as error:
        raise BadInput(f"{error} {caveat}") if caveat else error from None


def setup_from(options: argparse.Namespace, driver: NamedDriver, *, own_goals: bool) -> Setup:
    """With ``own_goals``, the game's own goal file is the default."""
    (game, rom), goals = game_and_rom(options), options.goals
    if goals is None and own_goals:
        goals = load_profile(game).file(catalogue.GOALS)
    return Setup(
        game,
        driver,
        rom=rom,
        goals=None if goals == "none" else goals,
        emulator=options.emulator,
        budget=options.budget,
        state=options.state,
    )


def straying_setup(
    options: argparse.Namespace, name: str, stray: float = STRAY, *, doors: bool = False
) -> Setup:
    driver = NamedDriver(name, 0 if name == "random" else stray, doors)
    return setup_from(options, driver, own_goals=name == "student")


def unused_folder(parent: str, stem: str) -> Path:
    return next(folder for folder in _numbered(parent, stem) if not folder.exists())


def default_folder(parent: str, stem: str, kind: str, recipe: Mapping[str, Any]) -> Path:
    """The folder that this same job left unfinished, or else a new one."""

    def resumes(folder: Path) -> bool:
        path = recipe_path(folder, kind)
        barely_begun = folder.is_dir() and set(folder.glob("[!.]*")) <= {path}
        if not path.exists():
            return barely_begun
        with contextlib.suppress(BadInput):
            same = not recipe_difference(read_json(path, kind, 1), recipe)
            return same and (barely_begun or (folder / _UNFINISHED).exists())
        return False

    return next(it for it in _numbered(parent, stem) if not it.exists() or resumes(it))


def _numbered(parent: str, stem: str) -> Iterator[Path]:
    return (Path(parent, f"{file_stem(stem)}-{n}") for n in itertools.count(1))


@contextlib.contextmanager
def unfinished(folder: Path) -> Iterator[None]:
    """Mark the folder until the job is done, and keep a second job out of it meanwhile."""
    with locked(folder / _UNFINISHED):
        remove_partials(folder)
        yield
    (folder / _UNFINISHED).unlink(missing_ok=True)


@contextlib.contextmanager
def progress_bar(
    description: str, total: int | None, *, counts: bool = True
) -> Iterator[Callable[..., None]]:
    """Yields rich's ``update``. The bar goes to stderr, and only on a terminal."""
    console = Console(stderr=True, emoji=False)
    if not console.is_terminal:  # some releases of rich print a blank line even when disabled
        yield lambda **_: None
        return
    _, bar, share, remaining = Progress.get_default_columns()
    columns = [bar, share, *([remaining, MofNCompleteColumn()] if total and counts else [])]
    with Progress(
        TextColumn("{task.description}", markup=False),
        *columns,
        TimeElapsedColumn(),
        console=console,
        transient=True,
    ) as progress:
        task = progress.add_task(description, total=total)
        yield lambda **changes: progress.update(task, **changes)


def print_table(headings: list[str], rows: list[list[object]]) -> None:
    if not rows:
        return
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for i, heading in enumerate(headings):
        table.add_column(heading, justify="right" if i else "left")
    for row in rows:
        table.add_row(*("" if cell is None else str(cell) for cell in row))
    Console(markup=False, highlight=False, emoji=False).print(table)
