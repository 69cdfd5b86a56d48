"""Replacing a job's files without losing earlier results, or what people have edited."""

from __future__ import annotations

import contextlib
import itertools
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from gb_pixel_env.common.files import backups, pack_json, read_json, sha256_of, write_together
from gb_pixel_env.errors import BadInput

_KIND, _RECORD = "written", ".written.json"


def replace_outputs(folder: Path, files: Mapping[str, bytes]) -> list[str]:
    """Write ``files``, by name, in place of those that the last call wrote to ``folder``.

    A file is deleted or overwritten only if it is still exactly as that call left it. Any other
    stays, under a new name if its own is needed. Returns a sentence for each that was renamed.
    """
    ours, new = _untouched(folder), {folder / name: data for name, data in files.items()}
    moves = backups({path: data for path, data in new.items() if path not in ours})
    hashes = {name: sha256_of(data) for name, data in files.items()}
    record = pack_json(_KIND, 1, {"sha256": hashes})
    write_together(new | {folder / _RECORD: record}, moves, stale=ours - new.keys())
    return [f"The {path.name} that was there before is now {to}." for path, to in moves.items()]


def _untouched(folder: Path) -> set[Path]:
    """The files that are as the last call wrote them.

    Only the folder's own entries are looked up in the record, so no name in it can lead outside.
    """
    hashes = None
    with contextlib.suppress(BadInput):
        hashes = read_json(folder / _RECORD, _KIND, 1).get("sha256")
    if not isinstance(hashes, dict):
        return set()
    listed = (path for path in folder.iterdir() if path.name in hashes and path.is_file())
    return {path for path in listed if sha256_of(path.read_bytes()) == hashes[path.name]}


def unused_earlier(folder: Path) -> Path:
    """The first ``earlier-N`` that is not yet in the folder."""
    numbered = (folder / f"earlier-{number}" for number in itertools.count(1))
    return next(path for path in numbered if not path.exists())


def set_aside(folder: Path, patterns: Iterable[str], recipe: Path) -> None:
    """Move what those glob patterns match into a new ``earlier-N``, with a copy of ``recipe``.

    ``recipe`` is the file that says how they were made. If nothing matches, no folder is made.
    """
    if not (entries := [entry for pattern in patterns for entry in folder.glob(pattern)]):
        return
    (earlier := unused_earlier(folder)).mkdir()
    if recipe.exists():
        shutil.copyfile(recipe, earlier / recipe.name)
    for entry in entries:
        entry.rename(earlier / entry.name)
