"""Press some words with no window, and save full-size screens with their labels."""

from __future__ import annotations

import argparse
import textwrap
from pathlib import Path

from gb_pixel_env import api
from gb_pixel_env.cli import common


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_game_flags(parser, goals=False)
    add = parser.add_argument
    add(
        "--press", metavar="WORDS", help='after the profile\'s start, such as "500 start:200 up+40"'
    )
    add("--demo", metavar="FILE", help="play this demonstration first, in place of that start")
    add("--out", type=Path, metavar="DIR", help="(default: a new folder in looks/)")


execute = api.look


def show(result: common.Result) -> None:
    before: dict[str, int] = {}
    for path, word, labels in zip(
        result["pictures"], result["words"], result["labels"], strict=True
    ):
        print(f"{path}  after {word}")
        changed = (f"{name}={it}" for name, it in labels.items() if before.get(name) != it)
        if line := textwrap.fill(
            " ".join(changed), 100, initial_indent="  ", subsequent_indent="  "
        ):
            print(line)
        before = labels
    if before and len(result["pictures"]) > 1:
        print("After the first picture, only the labels that changed are shown.")
    print(f"All of them in one picture: {result['sheet']}")
    for warning in result["warnings"]:
        print(warning)
