"""The ``pack`` command."""

from __future__ import annotations

import tempfile
from pathlib import Path

from gb_pixel_env.api._arguments import OnProgress, ignore, open_game, optional_path, processes_of
from gb_pixel_env.api.results import PackResult, Progress
from gb_pixel_env.common.files import (
    PathLike,
    as_text,
    file_stem,
    make_folder,
    replace_keeping,
    write_whole,
)
from gb_pixel_env.errors import BadInput
from gb_pixel_env.evaluation.setup import Setup
from gb_pixel_env.games import packs
from gb_pixel_env.reports.model_card import FILM, model_card
from gb_pixel_env.teaching import packing
from gb_pixel_env.teaching.drivers import NamedDriver
from gb_pixel_env.teaching.verdict import STICKY


def pack(
    folder: PathLike,
    *,
    rom: PathLike | None = None,
    workers: int | None = None,
    out: PathLike | None = None,
    on_progress: OnProgress = ignore,
) -> PackResult:
    """Write an agent as one small file to share, with a model card and no ROM.

    The card has the teaching's figures. If the folder has changed since, they are measured again.

    Args:
        folder: A taught folder.
        out: The ``.zip`` to write. By default ``NAME-agent.zip``. An earlier pack there is kept
            under another name.
    """
    processes = processes_of(workers)
    with open_game(folder, rom, None, None) as game, tempfile.TemporaryDirectory() as name:
        path = optional_path(out) or Path(f"{file_stem(game.profile.name)}-agent{packs.SUFFIX}")
        if path.suffix.lower() != packs.SUFFIX:
            raise BadInput(
                f"A pack's name ends in {packs.SUFFIX}, unlike {path}. Give another --out."
            )
        if path.exists() and not packs.is_pack(path):
            raise BadInput(f"{path} is there already, and is no pack. Give another --out.")
        make_folder(path.parent)
        files, copy = packing.playing_files(game), Path(name, "agent")
        for file, data in files.items():
            write_whole(copy / file, data)
        sticky = max(STICKY, game.controls.sticky)
        setup = Setup(
            copy, NamedDriver("student"), game.rom.path, copy, controls={"sticky": sticky}
        )
        baselines, runs = packing.as_taught(game, files) or packing.measure(
            setup, Path(name), processes, lambda *now: on_progress(Progress(*now))
        )
        figures = {"runs": len(runs), "crossed": sum(run["crossed"] for run in runs), **baselines}
        needs = {"title": game.rom.title, "rom_sha1": game.rom.sha1}
        about = {"name": as_text(game.profile.name), **needs, "sticky": sticky, **figures}
        files[FILM] = packing.film_of(setup, runs, Path(name, FILM))
    files["README.md"] = model_card(about, as_text(path.name)).encode()
    earlier = replace_keeping(path, data := packs.packed(files, about))
    written = {"out": str(path), "bytes": len(data), "earlier": earlier and str(earlier)}
    return PackResult.model_validate(written | needs | figures)
