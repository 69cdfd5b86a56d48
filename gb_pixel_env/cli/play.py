"""Play by keyboard, watch the triggers' scores, mark scenes and record."""

from __future__ import annotations

import argparse
import shlex
from typing import Any

from gb_pixel_env import api
from gb_pixel_env.cli import common
from gb_pixel_env.demos.keyboard import MARK
from gb_pixel_env.games.script import MOST_HOURS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_game_flags(parser, goals=False)
    add = parser.add_argument
    add("--goals", metavar="FILE|none", help="a goal file to watch (default: the game's own)")
    add("--watch", nargs="+", action="extend", default=[], metavar="FILE", help="more recognisers")
    add("--real-time", action="store_true", help="play as on a console, for a demonstration")
    add("--speed", type=common.at_least(0), default=1, help="times the console's; 0 is unlimited")
    common.add_job_flags(parser, "a new folder in corpora/; one of earlier play is added to")


def execute(*, workers: int | None, **flags: Any) -> api.PlayResult:
    return api.play(**flags)


def show(result: common.Result) -> None:
    if result["decisions"] or not result["demo"]:
        print(
            "{out} holds {decisions:,} decisions in {episodes:,} episodes, "
            "with {marked:,} marked stretches.".format(**result)
        )
    if result["demo"]:
        minutes, seconds = divmod(round(result["hours"] * 3600), 60)
        print(
            f"{result['demo']} lasts {minutes} min {seconds} s, and may last {MOST_HOURS} hours.\n"
            f"To teach it: {result['teach']}"
        )
    for warning in result["warnings"]:
        print(warning)
    for state in result["states"]:
        print(f"Saved {state}, which --state opens.")
    if result["marked"]:
        print(
            f"To make a trigger: gbpixel trainscene marked --corpus={shlex.quote(result['out'])} "
            f"--positive-select {MARK}=1 --stack newest --margin 1"
        )
