"""Look at the rows that a selector picks."""

from __future__ import annotations

import argparse
from pathlib import Path

from gb_pixel_env import api
from gb_pixel_env.cli import common


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("corpus", nargs="+", metavar="DIR", help="a corpus")
    add("--select", metavar="SELECTOR", help="such as map=10,battle=0 (default: every row)")
    add("--stack", choices=["all", "newest"], default="all", help="the frames that must match")
    add("--out", type=Path, metavar="DIR", help="where montage.png goes (default: a new folder)")


execute = api.montage


def show(result: common.Result) -> None:
    if result["earlier"]:
        print(f"The earlier montage moved to {result['earlier']}.")
    if result["rows"]:
        print("{rows:,} rows are selected. {montage} shows a spread of them.".format(**result))
    else:
        print("No row is selected. A scene shorter than four decisions needs --stack newest.")
