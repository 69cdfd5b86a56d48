"""Replacing a job's files in a folder where people also keep and edit their own."""

from __future__ import annotations

import contextlib
import hashlib
from collections.abc import Mapping
from pathlib import Path

from gb_pixel_env.common.files import backup_path, pack_json, read_json, written_together
from gb_pixel_env.errors import BadInput

_KIND, _RECORD = "written", ".written.json"


def replace_outputs(folder: Path, files: Mapping[str, bytes]) -> list[str]:
    """Write ``files``, by name, in place of those that the last call wrote to ``folder``.

    A file is deleted or overwritten only if it is still exactly as that call left it. Any other
    stays, under a new name if its own is needed. Returns a sentence for each that was renamed.
    """
    ours, moves = _untouched(folder), {}
    new = {folder / name: data for name, data in files.items()}
    for path, data in new.items():
        if path not in ours and (earlier := backup_path(path, data)):
            moves[path] = earlier
    hashes = {name: _hash(data) for name, data in files.items()}
    record = pack_json(_KIND, 1, {"sha256": hashes})
    with written_together(new | {folder / _RECORD: record}):
        for path, earlier in moves.items():
            path.replace(earlier)
        for stale in ours - new.keys():
            stale.unlink()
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
    return {path for path in listed if _hash(path.read_bytes()) == hashes[path.name]}


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
