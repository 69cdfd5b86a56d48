"""From a bare ROM to a profile, a map of scenes, and a demonstration to each."""

from __future__ import annotations

import argparse
import textwrap
from typing import Any

from gb_pixel_env import api
from gb_pixel_env.cli import common
from gb_pixel_env.controls import Controls


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_game_flags(parser, goals=False)
    parser.add_argument(
        "--decisions",
        type=common.at_least(1),
        help="how many to explore for (default: 80000, or twice that if they are short)",
    )
    parser.add_argument(
        "--minutes",
        type=common.at_least(1),
        default=api.EXPLORING_MINUTES,
        help="stop exploring after this long, even with decisions left (default: %(default)s)",
    )
    common.add_job_flags(parser, "a new folder in explored/", ray=True)


def execute(**flags: Any) -> api.ExploreResult:
    with common.progress_bar() as show_progress:
        return api.explore(**flags, on_progress=show_progress)


def show(result: common.Result) -> None:
    lines = {"start": result["start"], "controls": str(Controls(**result["controls"]))}
    for name, words in (lines | result["labels"]).items():
        print(textwrap.fill(words, 100, initial_indent=f"{name:<10} ", subsequent_indent=" " * 11))
    for note in result["notes"]:
        print(textwrap.fill(note, 100))
    rows = [[it["demo"], it["map"], f"{it['frames']:,}"] for it in result["scenes"]]
    common.print_table(["scene", "map", "frames"], rows)
    print("The profile is {profile}. For the map, open {report}.".format(**result))
