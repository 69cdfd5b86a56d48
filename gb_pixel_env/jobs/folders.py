"""A job's output folder: choosing it, claiming it, and keeping other jobs out."""

from __future__ import annotations

import contextlib
import itertools
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from gb_pixel_env.common.files import (
    file_stem,
    make_folder,
    read_json,
    recipe_path,
    remove_partials,
    write_json,
)
from gb_pixel_env.errors import BadInput, Damaged

_UNFINISHED = ".unfinished"


def claim_folder(
    folder: Path,
    kind: str,
    recipe: Mapping[str, Any],
    *outputs: str,
    notes: Mapping[str, Any] | None = None,
) -> None:
    """Take ``folder`` for the job that ``recipe`` describes, unless another's results are there.

    ``outputs`` are glob patterns for the files that the job writes. ``notes`` are stored with
    the recipe, but may differ when the job resumes.
    """
    path = recipe_path(make_folder(folder), kind)
    refuse_links(folder, path.name, _UNFINISHED, *outputs)
    if path.exists():
        if difference := recipe_difference(read_json(path, kind, 1), recipe):
            raise BadInput(
                f"{folder} holds results made with {difference}. "
                "Choose another folder with --out, or delete this one."
            )
    elif taken := [entry.name for pattern in outputs for entry in folder.glob(pattern)]:
        raise BadInput(f"{folder} already holds {taken[0]}. Choose another folder with --out.")
    else:
        write_json(path, kind, 1, {**recipe, **(notes or {})})


def refuse_links(folder: Path, *patterns: str) -> None:
    """Refuse a symbolic link that leads out of ``folder``, among or below what the patterns match.

    A folder from someone else could otherwise have a job read or replace any of the user's files.
    """
    tops = {entry for pattern in patterns for entry in folder.glob(pattern)}
    tops |= {folder / pattern for pattern in patterns}  # a glob passes over a broken link
    for entry in (it for top in sorted(tops) for it in itertools.chain([top], top.rglob("*"))):
        if entry.is_symlink() and not _is_within(entry, folder):
            raise BadInput(
                f"{entry} is a link to somewhere outside {folder}, and a job stays inside its "
                "folder. Delete the link, or put what it leads to in its place."
            )


def inside(folder: Path, name: object) -> Path:
    """The file that a stored record names, which must lie within ``folder``."""
    if not isinstance(name, str) or "\0" in name or not _is_within(folder / name, folder):
        raise Damaged(
            f"A record in {folder} names {name!r}, which is outside it. Delete the folder."
        )
    return folder / name


def _is_within(path: Path, folder: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def recipe_difference(stored: Mapping[str, Any], recipe: Mapping[str, Any]) -> str | None:
    for key, value in json.loads(json.dumps(recipe)).items():
        if stored.get(key) != value:
            return f"{key} = {stored.get(key)}, not {value}"
    return None


def unused_folder(parent: str, stem: str) -> Path:
    return next(folder for folder in _numbered(parent, stem) if not folder.exists())


def default_folder(parent: str, stem: str, kind: str, recipe: Mapping[str, Any]) -> Path:
    """The folder that this same job left unfinished, or else a new one."""

    def resumes(folder: Path) -> bool:
        path = recipe_path(folder, kind)
        barely_begun = folder.is_dir() and set(folder.glob("[!.]*")) <= {path}
        if not path.exists():
            return barely_begun
        with contextlib.suppress(BadInput):
            same = not recipe_difference(read_json(path, kind, 1), recipe)
            return same and (barely_begun or (folder / _UNFINISHED).exists())
        return False

    return next(it for it in _numbered(parent, stem) if not it.exists() or resumes(it))


def _numbered(parent: str, stem: str) -> Iterator[Path]:
    return (Path(parent, f"{file_stem(stem)}-{n}") for n in itertools.count(1))


@contextlib.contextmanager
def unfinished(folder: Path) -> Iterator[None]:
    """Mark the folder until the job is done, and keep a second job out of it meanwhile.

    The lock ends with the process, however that ends.
    """
    mark = folder / _UNFINISHED
    try:
        lock = FileLock(mark).acquire(blocking=False)
    except Timeout:
        raise BadInput(
            f"Another gbpixel is at work in {folder}. Wait for it, or give another --out."
        ) from None
    try:
        with lock:
            remove_partials(folder)
            yield
    except BaseException:
        with contextlib.suppress(OSError):
            mark.touch()  # on some systems, letting go of a lock deletes its file
        raise
    mark.unlink(missing_ok=True)
