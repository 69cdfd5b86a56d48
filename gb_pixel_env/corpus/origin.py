"""Which game a corpus was recorded on."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from gb_pixel_env.common.files import damage, read_json, recipe_path
from gb_pixel_env.corpus.episode import Episode

KIND = "corpus"


class RecordedGame(NamedTuple):
    """A corpus's game. ``game`` and ``rom`` are None if they were not noted, or are gone."""

    rom_sha1: str | None = None
    game: str | None = None
    rom: str | None = None
    emulator: str | None = None


def origin(corpus: Iterable[Episode], built_in: frozenset[str]) -> RecordedGame:
    """The game that the corpus's first folder names, or failing that, its episodes' ROM.

    Args:
        built_in: The names of the games that need no file.
    """
    for folder in dict.fromkeys(episode.path.parent for episode in corpus):
        if (path := recipe_path(Path(folder), KIND)).exists():
            settings = read_json(path, KIND, 1)
            with damage(path, KIND):
                paths = (settings.get("paths", {}).get(key) for key in ("game", "rom"))
                game, rom = [
                    noted if noted and (noted in built_in or Path(noted).exists()) else None
                    for noted in paths
                ]
                return RecordedGame(settings.get("rom_sha1"), game, rom, settings.get("emulator"))
    return RecordedGame(next((episode.rom_sha1 for episode in corpus if episode.rom_sha1), None))
