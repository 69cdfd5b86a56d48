"""Pair two run folders by seed."""

from __future__ import annotations

import argparse
from pathlib import Path

from gb_pixel_env import api
from gb_pixel_env.cli import common


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("first", type=Path, metavar="A", help="a run folder")
    parser.add_argument("second", type=Path, metavar="B", help="another, with the same seeds")


execute = api.compare


def show(result: common.Result) -> None:
    (a, b), (low, high), pairs = result["crossed"], result["interval"], result["pairs"]
    print(f"On the same seeds, A crossed {a:,}/{pairs:,} and B crossed {b:,}/{pairs:,}.")
    if result["unpaired"]:
        print(f"{result['unpaired']:,} seeds are in only one of them, and are left out.")
    print(
        f"B gained {result['gained']:,} and lost {result['lost']:,}: "
        f"{100 * result['difference']:+.2f} points (95% interval {100 * low:+.2f} to "
        f"{100 * high:+.2f}), p = {result['p']:.4g} by McNemar's exact test."
    )
    print(result["sentence"])
