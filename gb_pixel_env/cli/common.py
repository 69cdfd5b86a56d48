"""Flags and output that mean the same in every command."""

from __future__ import annotations

import argparse
import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import Progress, TextColumn, TimeElapsedColumn
from rich.table import Table

from gb_pixel_env import api
from gb_pixel_env.games import catalogue

Result = dict[str, Any]


def at_least(least: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        with contextlib.suppress(ValueError):
            if (number := int(text.replace(",", ""))) >= least:
                return number
        raise argparse.ArgumentTypeError(f"needs a whole number, {least} or more, not {text!r}")

    return parse


def chance(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 <= float(text) <= api.MOST_STRAY:
            return float(text)
    raise argparse.ArgumentTypeError(f"needs a chance from 0 to 0.5, not {text!r}")


def add_job_flags(
    parser: argparse.ArgumentParser,
    out: str,
    *,
    ray: bool = False,
    seed: str = "the first seed",
    first: str = "",
) -> None:
    """``first`` says how the command chooses a seed that is not given, if that is not 0."""
    add = parser.add_argument
    add(
        "--seed",
        type=at_least(0),
        default=None if first else 0,
        help=f"{seed} (default: {first or 0})",
    )
    add("--workers", type=at_least(1), help="(default: one a core)")
    if ray:
        add("--ray", metavar="ADDRESS", help="play on this Ray cluster: HOST:PORT, or auto")
    add("--out", type=Path, metavar="DIR", help=f"where results go (default: {out})")


def add_device_flag(parser: argparse.ArgumentParser) -> None:
    words = "where torch trains, such as cpu or cuda (default: a GPU if it has one)"
    parser.add_argument("--device", default="auto", help=words)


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


@contextlib.contextmanager
def progress_bar(*, counts: bool = True) -> Iterator[api.OnProgress]:
    """Yields a function that shows progress. The bar goes to stderr, and only on a terminal."""
    console = Console(stderr=True, emoji=False)
    if not console.is_terminal:  # some releases of rich print a blank line even when disabled
        yield lambda _: None
        return
    _, bar, share, remaining = Progress.get_default_columns()
    count = TextColumn("{task.fields[count]}")
    columns = [
        TextColumn("{task.description}", markup=False),
        bar,
        share,
        *[remaining, count] * counts,
    ]
    with Progress(*columns, TimeElapsedColumn(), console=console, transient=True) as progress:
        task = progress.add_task("starting", total=None, count="")
        yield lambda now: progress.update(
            task, description=now.doing, completed=now.done, total=now.total,
            count=f"{now.done:,}/{now.total:,}" if now.total else "",
        )  # fmt: skip


def beside_the_rate(result: Result) -> str:
    """What a crossing rate must be read with."""
    count, blind = result["distinct_runs"], result["blind"]
    different = f"The runs hold {count:,} different string{'s' * (count != 1)} of actions."
    if not blind or not blind["runs"]:
        return f"{different} Blind replay needs a win, and another seed."
    replayed = "The shortest win, replayed blind on the other seeds, crossed {crossed}/{runs}."
    return f"{different} {replayed.format(**blind)}"


def print_table(headings: list[str], rows: list[list[object]]) -> None:
    if not rows:
        return
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for i, heading in enumerate(headings):
        table.add_column(heading, justify="right" if i else "left")
    for row in rows:
        table.add_row(*("" if cell is None else str(cell) for cell in row))
    Console(markup=False, highlight=False, emoji=False).print(table)
