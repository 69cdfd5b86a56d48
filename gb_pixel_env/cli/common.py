"""Flags and output that mean the same in every command."""

from __future__ import annotations

import argparse
import contextlib
import itertools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table

from gb_pixel_env.cluster import Cluster
from gb_pixel_env.errors import BadInput
from gb_pixel_env.evaluation.playing import Setup
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.profile import load_profile
from gb_pixel_env.teaching.drivers import NamedDriver
from gb_pixel_env.workers import Workers, usable_cores

Result = dict[str, Any]
STRAY = 0.03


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


def add_game_flags(parser: argparse.ArgumentParser, game: str = "game") -> None:
    add = parser.add_argument_group("the game").add_argument
    add(
        game,
        nargs="?",
        default=catalogue.default_game(),
        metavar="GAME",
        help="a built-in name, a profile's path or a taught folder (default: %(default)s)",
    )
    add("--rom", metavar="FILE", help="the ROM (default: the profile's, or from $GBPIXEL_ROMS)")
    add("--goals", metavar="FILE|none|oracle", help="a goal file (default: the game's own)")
    add("--emulator", default="pyboy", metavar="pyboy|gambatte", help="(default: %(default)s)")
    add("--state", metavar="FILE", help="start from this state instead of a cold boot")
    add("--budget", type=at_least(1), help="decisions an episode (default: the profile's)")


def setup_from(options: argparse.Namespace, driver: NamedDriver, *, own_goals: bool) -> Setup:
    """With ``own_goals``, the game's own goal file is the default."""
    if Path(options.game).suffix.lower() in (".gb", ".gbc", ".zip"):
        raise BadInput(
            f"GAME is a profile, and {options.game} looks like a ROM. Write a profile for it "
            f'(the line "format = 1" is enough), and give the ROM with --rom.'
        )
    goals = options.goals
    if goals is None and own_goals:
        goals = load_profile(options.game).file(catalogue.GOALS)
    return Setup(
        options.game,
        driver,
        rom=options.rom,
        goals=None if goals == "none" else goals,
        emulator=options.emulator,
        budget=options.budget,
        state=options.state,
    )


def unused_folder(parent: str, stem: str) -> Path:
    stem = "".join(letter if letter.isalnum() else "-" for letter in stem)
    return next(p for n in itertools.count(1) if not (p := Path(parent, f"{stem}-{n}")).exists())


@contextlib.contextmanager
def progress_bar(description: str, total: int | None) -> Iterator[Callable[..., None]]:
    """Yields rich's ``update``. The bar goes to stderr, and only on a terminal."""
    console = Console(stderr=True)
    columns = Progress.get_default_columns()[1:]
    counts = (MofNCompleteColumn(),) if total else ()
    with Progress(
        TextColumn("{task.description}", markup=False),
        *columns,
        *counts,
        TimeElapsedColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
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
    Console(markup=False, highlight=False).print(table)
