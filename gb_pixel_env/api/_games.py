"""The ``games`` command."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from gb_pixel_env.api._arguments import Paths, ignore, listed
from gb_pixel_env.api.results import GamesResult
from gb_pixel_env.emulators.rom import cache_folder
from gb_pixel_env.errors import BadInput, one_of
from gb_pixel_env.games import catalogue, downloads


def games(
    action: str = "list",
    names: Paths = (),
    *,
    on_download: Callable[[dict[str, Any]], None] = ignore,
) -> GamesResult:
    """List the benchmark's free games, download their ROMs, or take in those that you have.

    Args:
        action: ``"list"``, ``"get"`` or ``"import"``.
        names: The games or the parts of the suite to get, by default all.
            To import, ROMs or folders of them.
        on_download: It is given each game, with its licence, before that is downloaded.
    """
    given, added = listed(names), []
    if one_of("action", action, ("list", "get", "import")) == "get":
        added = downloads.download(given or list(catalogue.suite()), on_download)
    elif bool(given) != (action == "import"):
        raise BadInput("Use gbpixel games, games get [NAME...] or games import FOLDER.")
    elif given:
        added = downloads.import_roms([Path(path).expanduser() for path in given])
    entries = list(map(downloads.describe, catalogue.suite()))
    return GamesResult(games=entries, added=added, cache=str(cache_folder()))
