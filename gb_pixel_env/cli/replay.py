"""Film a recorded run from its seed and buttons."""

from __future__ import annotations

import argparse
from pathlib import Path

from gb_pixel_env import api
from gb_pixel_env.cli import common

_PATHS = ("game", "rom", "goals", "state")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="a run folder")
    add("--seed", type=common.at_least(0), help="the run (default: the first that failed)")
    add("--decisions", metavar="FROM:TO", help="film only these, such as 800:1000")
    for flag in _PATHS:
        add(f"--{flag}", metavar="PATH", help="if it has moved since the run")
    add("--out", type=Path, metavar="DIR", help="where the film goes (default: the run folder)")


execute = api.replay


def show(result: common.Result) -> None:
    for warning in result["warnings"]:
        print(f"Warning: {warning}")
    ending = f" (failure: {result['failure']['class']})" if result["failure"] else ""
    print(f"{result['film']} shows seed {result['seed']}{ending}.")
