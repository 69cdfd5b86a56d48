"""A job's output folder: choosing it, claiming it, and keeping other jobs out.

A job resumes from its append-only files and its stage cache. The recipe, which is its settings as
``KIND.json``, only makes sure that those were made by the same job.
"""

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
    PathLike,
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
        if difference := _difference(read_json(path, kind, 1), recipe):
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
    for entry in (path for top in sorted(tops) for path in (top, *top.rglob("*"))):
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


def _difference(stored: Mapping[str, Any], recipe: Mapping[str, Any]) -> str | None:
    for key, value in json.loads(json.dumps(recipe)).items():
        if stored.get(key) != value:
            return f"{key} = {stored.get(key)}, not {value}"
    return None


def unused_folder(parent: str, stem: str) -> Path:
    """The first ``PARENT/STEM-N`` that does not exist."""
    return next(folder for folder in _numbered(parent, stem) if not folder.exists())


@contextlib.contextmanager
def job_folder(
    out: PathLike | None,
    default: tuple[str, str],
    kind: str,
    recipe: Mapping[str, Any],
    *outputs: str,
    notes: Mapping[str, Any] | None = None,
) -> Iterator[Path]:
    """Claim and lock the folder of a job that can resume. See ``claim_folder`` for the arguments.

    Without ``out``, it is ``PARENT/STEM-N``, for the parent and stem in ``default``: the one that
    this same job left unfinished, or else a new one.
    """
    if out is None:
        folder = next(path for path in _numbered(*default) if _is_free_for(path, kind, recipe))
    else:
        folder = Path(out).expanduser()
    claim_folder(folder, kind, recipe, *outputs, notes=notes)
    with unfinished(folder):
        yield folder


def _is_free_for(folder: Path, kind: str, recipe: Mapping[str, Any]) -> bool:
    """Whether the folder is new, or holds this job's unfinished work."""
    path = recipe_path(folder, kind)
    barely_begun = folder.is_dir() and set(folder.glob("[!.]*")) <= {path}
    if not path.exists():
        return barely_begun or not folder.exists()
    with contextlib.suppress(BadInput):
        same = not _difference(read_json(path, kind, 1), recipe)
        return same and (barely_begun or (folder / _UNFINISHED).exists())
    return False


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
