"""Progress bars, tables and sentences that several commands print."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import Progress, TextColumn, TimeElapsedColumn
from rich.table import Table

from gb_pixel_env import api

Result = dict[str, Any]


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
            task,
            description=now.doing,
            completed=now.done,
            total=now.total,
            count=f"{now.done:,}/{now.total:,}" if now.total else "",
        )


def beside_the_rate(result: Result) -> str:
    """The sentences that go with a crossing rate: how varied the runs are, and blind replay."""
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
