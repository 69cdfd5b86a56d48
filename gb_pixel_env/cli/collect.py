"""Record a corpus."""

from __future__ import annotations

import argparse
from typing import Any

from gb_pixel_env import api
from gb_pixel_env.cli import common
from gb_pixel_env.rollout.collecting import LOST


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_game_flags(parser)
    add = parser.add_argument
    add("--driver", default="teacher", choices=api.DRIVERS)
    add(
        "--decisions",
        type=common.at_least(1),
        default=50_000,
        help="record whole episodes until there are this many (default: %(default)s)",
    )
    add(
        "--stray",
        type=common.chance,
        default=api.STRAY,
        help="the chance a decision of a burst of random buttons (default: %(default)s)",
    )
    add("--doors", action="store_true", help="have the teacher go in and out of doors on purpose")
    common.add_job_flags(parser, "a new folder in corpora/", ray=True)


def execute(**flags: Any) -> api.CollectResult:
    with common.progress_bar() as show_progress:
        return api.collect(**flags, on_progress=show_progress)


def show(result: common.Result) -> None:
    if result["driver"] == "explore":
        doors = result["doors"]
        common.print_table(["map", "rows"], [[*item] for item in result["maps"].items()])
        common.print_table(["door at", "to map"], [[*it.values()] for it in doors])
    if result["lost"]:
        print(
            f"Warning: {len(result['lost'])} episodes were lost. {result['out']}/{LOST} says why."
        )
    print("{out} holds {decisions:,} decisions in {episodes:,} episodes.".format(**result))
