"""What ``gbpixel games`` prints."""

from __future__ import annotations

import sys
from typing import Any

from gb_pixel_env import api
from gb_pixel_env.cli import common

_CREDIT = "{title}, by {author}. Licence: {licence}. Source: {source}"


def execute(**flags: Any) -> api.GamesResult:
    def on_download(game: dict[str, Any]) -> None:
        print("Downloading", _CREDIT.format(**game), file=sys.stderr, flush=True)

    return api.games(**flags, on_download=on_download)


def show(result: common.Result) -> None:
    games = result["games"]
    keys = "id", "kind", "part", "links"
    rows = [[game["name"], *map(game.get, keys), "yes" if game["rom"] else "no"] for game in games]
    common.print_table(["game", *keys, "ROM here"], rows)
    print(*dict.fromkeys(_CREDIT.format(**game) for game in games), sep="\n")
    if result["added"]:
        print(f"\nAdded {', '.join(result['added'])} to {result['cache']}.")
    if not all(game["rom"] for game in games):
        print("\nTo download those that are not here: gbpixel games get")
