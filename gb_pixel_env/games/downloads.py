"""The ROMs of the benchmark's games: listing them, and bringing them into the user's cache."""

from __future__ import annotations

import contextlib
import hashlib
import itertools
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from gb_pixel_env.common import interrupts
from gb_pixel_env.common.files import make_folder, write_whole
from gb_pixel_env.emulators.rom import SIZE_LIMIT, cache_folder, load_rom, roms_among
from gb_pixel_env.errors import BadInput, one_of
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.profile import load_profile

MIRROR_VARIABLE, HOST = "GBPIXEL_MIRROR", "https://raw.githubusercontent.com"
MOST_FILES = 200_000  # that an import looks through
TIMEOUT = 30  # seconds of silence
_CUT_SHORT = "the download was cut short"
Entry = dict[str, Any]


def describe(name: str) -> Entry:
    """What ``games`` says of one game. Its ``rom`` is None until the user has it."""
    game = catalogue.suite()[name]
    profile, rom = load_profile(game.profile), None
    origin = profile.source.origin
    assert origin is not None
    with contextlib.suppress(BadInput):
        rom = str(load_rom(None, game.sha1).path)
    host = os.environ.get(MIRROR_VARIABLE, "").strip().rstrip("/") or HOST
    return {
        "name": name,
        "id": f"GBPixel/{game.id}-v0",
        **origin.model_dump(include={"title", "author", "licence", "kind"}),
        "part": game.part,
        "source": f"https://github.com/{origin.repository}",
        "url": f"{host}/{origin.repository}/{origin.commit}/{origin.path}",
        "sha1": game.sha1[0],
        "links": len(profile.links),
        "budget": profile.budget,
        "demo": str(profile.file(catalogue.DEMO)),
        "rom": rom,
    }


def download(names: Sequence[str], on_download: Callable[[Entry], None]) -> list[str]:
    """Download those that the user lacks, and return their names. One failure stops no other."""
    suite, owners, failures = catalogue.suite(), _owners(), {}
    asked = {one_of("game of the suite", name, [*suite, *catalogue.PARTS]) for name in names}
    games = (
        describe(owners[game.sha1[0]]) for name, game in suite.items() if asked & {name, game.part}
    )
    wanted = {game["name"]: game for game in games if game["rom"] is None}
    for name, game in wanted.items():
        on_download(game)
        if cause := _download(game):
            failures[name] = f"Cannot get {name} from {game['url']}: {cause}."
    if failures:
        first, *rest = failures
        raise BadInput(
            f"{failures[first]} {f'''Nor {', '.join(rest)}. ''' if rest else ''}Try again, or "
            "get the ROM another way and run: gbpixel games import FOLDER"
        )
    return list(wanted)


def _download(game: Entry) -> str | None:
    """Put the game's ROM in the cache. Returns why that failed, if it did."""
    with interrupts.held():  # they load TLS, which no other command needs
        import http.client
        import urllib.error
        import urllib.request

    path = _cached(game["name"])
    make_folder(path.parent)
    try:
        with urllib.request.urlopen(game["url"], timeout=TIMEOUT) as response:
            data, unread = response.read(SIZE_LIMIT), response.length
    except urllib.error.HTTPError as error:
        error.close()
        return f"the server answered {error.code} {error.reason}"
    except http.client.IncompleteRead:
        return _CUT_SHORT
    except (OSError, ValueError, http.client.HTTPException) as error:
        return f"there is no connection to it ({getattr(error, 'reason', error)})"
    if hashlib.sha1(data).hexdigest() != game["sha1"]:
        return _CUT_SHORT if unread else f"what came is not the ROM with the SHA-1 {game['sha1']}"
    write_whole(path, data)
    return None


def import_roms(sources: Sequence[Path]) -> list[str]:
    """Copy the suite's ROMs from those files and folders, and return their games' names."""
    names = _owners()
    paths: list[Path] = []
    for source in sources:
        if not source.exists():
            raise BadInput(f"There is no folder or file at {source}. Check the path.")
        paths += (
            itertools.islice(source.rglob("*"), MOST_FILES + 1) if source.is_dir() else [source]
        )
    if len(paths) > MOST_FILES:
        raise BadInput(f"There are over {MOST_FILES:,} files there. Give the ROMs' own folder.")
    found = {names[rom.sha1]: rom for rom in roms_among(paths) if rom.sha1 in names}
    if not found:
        raise BadInput(
            f"No .gb, .gbc or .zip file in {', '.join(map(str, sources))} has the hash of a game "
            "of the suite. Another version will not do: gbpixel games --json gives each address."
        )
    make_folder(cache_folder())
    for name, rom in found.items():
        write_whole(_cached(name), rom.data)
    return sorted(found)


def _owners() -> dict[str, str]:
    """For each ROM's hash, the first game that it serves, under whose name it is kept."""
    return {sha1: name for name, game in reversed(catalogue.suite().items()) for sha1 in game.sha1}


def _cached(name: str) -> Path:
    return cache_folder() / f"{name}.gb"
