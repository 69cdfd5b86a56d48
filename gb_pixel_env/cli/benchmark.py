"""Score one policy, or teach, over the suite of free games."""

from __future__ import annotations

import argparse
import shlex
from typing import Any

from gb_pixel_env import api
from gb_pixel_env.cli import common
from gb_pixel_env.reports import benchmark_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--policy",
        default="random",
        metavar="POLICY",
        help="random (the default), replay, teach, MODULE:CALLABLE, or a policy's file, in whose "
        "path {game} stands for each game's name",
    )
    add("--goals", metavar="FILE", help="a goal file for the policy, with {game} likewise")
    add(
        "--games",
        nargs="+",
        action="extend",
        default=[],
        metavar="GAME",
        help="(default: the suite)",
    )
    add(
        "--runs",
        type=common.at_least(1),
        default=api.BENCHMARK_RUNS,
        help="of each game (default: %(default)s)",
    )
    common.add_device_flag(parser)
    common.add_job_flags(
        parser, "a new folder in benchmarks/", ray=True, seed="the seed to teach with"
    )


def execute(**flags: Any) -> api.BenchmarkResult:
    with common.progress_bar(counts=False) as show_progress:
        return api.benchmark(**flags, on_progress=show_progress)


def show(result: common.Result) -> None:
    rows: list[Any] = list(map(benchmark_table.cells, result["games"]))
    common.print_table([it.lower() for it in benchmark_table.HEADINGS[: len(rows[0])]], rows)
    for game in result["games"]:
        if game.get("note"):
            print(f"{game['name']}: {game['note']}")
    print(*benchmark_table.summary(result), sep="\n")
    print(f"Table:  {result['table']}")
    print(f"Plot:   {result['plot']}")
    print(f"Curves: tensorboard --logdir {shlex.quote(result['out'])}")
