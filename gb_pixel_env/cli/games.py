"""List the benchmark's free games, download them, or take in ROMs that you have."""

from __future__ import annotations

import argparse
import sys
from typing import Any

from gb_pixel_env import api
from gb_pixel_env.cli import common

_CREDIT = "{title}, by {author}. Licence: {licence}. Source: {source}"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("action", nargs="?", default="list", metavar="list|get|import", help="(default: list)")
    add(
        "names", nargs="*", metavar="NAME|DIR", help="games to get (default: all), or ROMs' folders"
    )


def execute(action: str, names: list[str]) -> api.GamesResult:
    def on_download(game: dict[str, Any]) -> None:
        print("Downloading", _CREDIT.format(**game), file=sys.stderr, flush=True)

    return api.games(action, names, on_download=on_download)


def show(result: common.Result) -> None:
    games = result["games"]
    rows = [
        [it["name"], it["id"], it["kind"], it["links"], "yes" if it["rom"] else "no"]
        for it in games
    ]
    common.print_table(["game", "id", "kind", "links", "ROM here"], rows)
    for game in games:
        print(_CREDIT.format(**game))
    if result["added"]:
        print(f"\nAdded {', '.join(result['added'])} to {result['cache']}.")
    if not all(it["rom"] for it in games):
        print("\nTo download those that are not here: gbpixel games get")
