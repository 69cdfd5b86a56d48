"""The ``look`` command."""

from __future__ import annotations

import contextlib

from gb_pixel_env.api._arguments import open_game, optional_path
from gb_pixel_env.api.results import LookResult
from gb_pixel_env.common.files import PathLike, as_text
from gb_pixel_env.demos.replaying import replay_options_for
from gb_pixel_env.discovery import looking
from gb_pixel_env.jobs.folders import claim_folder, unused_folder


def look(
    game: PathLike | None = None,
    *,
    press: str | None = None,
    demo: PathLike | None = None,
    rom: PathLike | None = None,
    state: PathLike | None = None,
    battery: PathLike | None = None,
    emulator: str | None = None,
    out: PathLike | None = None,
) -> LookResult:
    """Press some words with no window, and save the full-size screen and the labels after each.

    Args:
        press: A start script's words, at most 200, such as ``"500 start:200 up+40"``. They follow
            the profile's own start.
        demo: A demonstration to play first, in place of that start. It is played from its own
            state and on its own emulator.
        out: By default, a new folder in ``looks/``. One of an earlier look has its pictures
            replaced, but for any that were edited.
    """
    path = optional_path(demo)
    machine = replay_options_for([path] if path else [], game, rom, state, emulator, battery)
    with contextlib.closing(open_game(game, rom, **machine._asdict(), jitter=False)) as opened:
        before, words = looking.words_of(opened, press and as_text(press), path)
        folder = optional_path(out) or unused_folder("looks", opened.rom.path.stem)
        claim_folder(folder, looking.KIND, {}, looking.PICTURES, looking.SHEET)
        return LookResult(**looking.look(opened, before, words, folder))
