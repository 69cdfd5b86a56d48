"""A pack: one zip with an agent's files, which is opened into a temporary folder."""

from __future__ import annotations

import contextlib
import functools
import io
import os
import re
import shutil
import tempfile
import weakref
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from gb_pixel_env.common.files import damage, pack_json, read_bytes, read_json
from gb_pixel_env.common.toml_files import read_toml
from gb_pixel_env.errors import BadInput

KIND, FORMAT, MANIFEST, SUFFIX = "pack", 1, "pack.json", ".zip"
SIZE_LIMIT, MOST_FILES = 512 << 20, 2000  # the first holds both packed and unpacked
_PLAIN_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}\.(toml|json|npz|state|sav|md|gif)")
_FIRST_NAME = 30  # where a zip has the name of its first file
# The keys of a profile or a goal file that name a file; and those that a pack never has.
_FILE_KEYS = {"state", "battery", "finish", "font", "above", "below", "released", "goals"}
_LEFT_OUT = {"extends", "rom", "scenes"}


class Pack(NamedTuple):
    """An opened pack. ``title`` and ``sha1`` are those of the ROM that it needs."""

    path: Path
    folder: Path
    title: str
    sha1: str


def is_pack(path: object) -> bool:
    """Whether it is a pack, even a damaged one, rather than another kind of zip."""
    if not isinstance(path, str | os.PathLike) or Path(path).suffix.lower() != SUFFIX:
        return False
    with contextlib.suppress(OSError, ValueError, RuntimeError, zipfile.BadZipFile):
        if (whole := Path(path).expanduser()).is_file():
            with whole.open("rb") as file:
                begins = file.read(_FIRST_NAME + len(MANIFEST)).endswith(MANIFEST.encode())
                return begins or MANIFEST in zipfile.ZipFile(file).namelist()
    return False


def packed(files: Mapping[str, bytes], about: Mapping[str, Any]) -> bytes:
    """A pack of those files. Equal content gives equal bytes."""
    buffer, manifest = io.BytesIO(), pack_json(KIND, FORMAT, {**about, "files": sorted(files)})
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in {MANIFEST: manifest, **files}.items():
            (entry := zipfile.ZipInfo(name)).external_attr = 0o644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
        _check_entries(archive.infolist(), "This pack")
    return buffer.getvalue()


def open_pack(path: Path) -> Pack:
    """Check a pack and unpack it. Raises ``BadInput`` if it is damaged, or names a file outside."""
    return _unpacked(path.resolve(), read_bytes(path, KIND, limit=SIZE_LIMIT))


@functools.lru_cache(maxsize=16)
def _unpacked(path: Path, data: bytes) -> Pack:
    with damage(path, KIND), zipfile.ZipFile(io.BytesIO(data)) as archive:
        if MANIFEST not in archive.namelist():
            raise BadInput(
                f"{path} has no {MANIFEST}, so it is no pack. Make one with gbpixel pack."
            )
        _check_entries(archive.infolist(), path)
        files = {name: archive.read(name) for name in archive.namelist()}
    top = Path(tempfile.mkdtemp(prefix="gbpixel-"))
    weakref.finalize(open_pack, _remove, top, os.getpid())  # which runs at exit
    (folder := top / path.name).mkdir()
    for name, content in files.items():
        (folder / name).write_bytes(content)
    manifest = read_json(folder / MANIFEST, KIND, FORMAT)
    with damage(path, KIND):
        if sorted(files.keys() - {MANIFEST}) != manifest["files"]:
            raise ValueError
        pack = Pack(path, folder, str(manifest["title"]), str(manifest["rom_sha1"]))
    for text in folder.glob("*.toml"):
        keys = read_toml(text, "part of a pack", 1)
        outside = (name for name in _files_named(keys) if name not in files)
        for name in (*sorted(keys.keys() & _LEFT_OUT), *outside):
            raise BadInput(
                f"{text.name} in {path} has {name!r}, which leads outside the pack. "
                "A pack must hold all that it needs, so make it again with gbpixel pack."
            )
    return pack


def _check_entries(entries: list[zipfile.ZipInfo], where: object) -> None:
    if len(entries) > MOST_FILES or sum(entry.file_size for entry in entries) > SIZE_LIMIT:
        raise BadInput(
            f"{where} unpacks to over {MOST_FILES} files or {SIZE_LIMIT:,} bytes, "
            "too much for a pack."
        )
    names = [entry.filename for entry in entries]
    for name in names:
        if not _PLAIN_NAME.fullmatch(name) or [*map(str.lower, names)].count(name.lower()) > 1:
            raise BadInput(
                f"{where} holds {name[:80]!r}, which is no part of a pack. Make it again with "
                "gbpixel pack."
            )


def _files_named(value: Any, key: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for inner, part in value.items():
            yield from _files_named(part, inner)
    elif isinstance(value, list):
        for part in value:
            yield from _files_named(part, key)
    elif isinstance(value, str) and key in _FILE_KEYS:
        yield value


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # and not a process that was forked from it
        shutil.rmtree(folder, ignore_errors=True)
