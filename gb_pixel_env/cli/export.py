"""Write a corpus as a Minari dataset."""

from __future__ import annotations

import argparse
from typing import Any

from gb_pixel_env import api
from gb_pixel_env.cli import common


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("corpus", nargs="+", metavar="CORPUS", help="a corpus folder")
    add("--minari", required=True, metavar="ID", help="the dataset's id, such as mine/forest-v0")
    add(
        "--game",
        metavar="GAME",
        help="to grade episodes that have no ending (default: the corpus's)",
    )
    add(
        "--goals", metavar="FILE|none", help="for episodes played without (default: the game's own)"
    )


def execute(**flags: Any) -> api.ExportResult:
    with common.progress_bar() as show_progress:
        return api.export(**flags, on_progress=show_progress)


def show(result: common.Result) -> None:
    print("{out} holds {steps:,} steps in {episodes:,} episodes.".format(**result))
    print('To open it: minari.load_dataset("{minari}")'.format(**result))
