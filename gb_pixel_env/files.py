"""Reading users' files with one clear complaint, and writing ours whole or not at all."""

from __future__ import annotations

import io
import json
import os
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.errors import BadInput

PathLike = str | os.PathLike[str]
Arrays = dict[str, NDArray[Any]]


def read_bytes(path: Path, what: str, *, limit: int = 1 << 30) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(min(limit, path.stat().st_size) + 1)
    except FileNotFoundError:
        raise BadInput(f"There is no {what} at {path}. Check the path.") from None
    except IsADirectoryError:
        raise BadInput(f"{path} is a folder. Give the path of the {what} itself.") from None
    except OSError as error:
        raise BadInput(f"Cannot read the {what} {path}: {error.strerror}.") from None
    if len(data) > limit:
        raise BadInput(f"{path} is over {limit:,} bytes, too large for a {what}. Check the path.")
    return data


def write_whole(path: Path, data: bytes) -> None:
    """Write through a temporary name, so that no reader ever meets half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def check_format(found: object, newest: int, where: object) -> None:
    if isinstance(found, bool) or not isinstance(found, int) or found < 1:
        raise BadInput(f"{where} does not give its format. It should say: format = {newest}")
    if found > newest:
        raise BadInput(
            f"{where} has format {found}, and this release reads up to {newest}. "
            "Upgrade gb-pixel-env."
        )


def _check_header(header: object, path: Path, kind: str, newest: int) -> dict[str, Any]:
    if not isinstance(header, dict) or header.get("kind") != kind:
        found = header.get("kind") if isinstance(header, dict) else None
        instead = f" It is a {found} file." if found else ""
        raise BadInput(f"{path} is not a {kind} file.{instead} Check the path.")
    check_format(header.get("format"), newest, path)
    return header


def write_json(path: Path, kind: str, version: int, content: Mapping[str, Any]) -> None:
    """One line a key, so that changes show in a diff."""
    items = {"kind": kind, "format": version, **content}.items()
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in items)
    write_whole(path, ("{\n" + ",\n".join(lines) + "\n}\n").encode())


def read_json(path: Path, kind: str, newest: int) -> dict[str, Any]:
    data = read_bytes(path, f"{kind} file")
    try:
        content = json.loads(data)
    except (ValueError, RecursionError):
        raise BadInput(f"{path} is damaged, or not a {kind} file. Restore or remake it.") from None
    return _check_header(content, path, kind, newest)


def pack_arrays(kind: str, version: int, header: Mapping[str, Any], arrays: Arrays) -> bytes:
    """An ``.npz`` with a JSON header. Equal content gives equal bytes, so hashes are stable."""
    text = json.dumps({"kind": kind, "format": version, **header})
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, array in {"header": np.frombuffer(text.encode(), np.uint8), **arrays}.items():
            member = io.BytesIO()
            np.save(member, array, allow_pickle=False)
            entry = zipfile.ZipInfo(f"{name}.npy")
            archive.writestr(entry, member.getvalue(), zipfile.ZIP_DEFLATED, compresslevel=5)
    return buffer.getvalue()


def unpack_arrays(
    data: bytes, path: Path, kind: str, newest: int, *, skip: tuple[str, ...] = ()
) -> tuple[dict[str, Any], Arrays]:
    """The header and arrays that :func:`pack_arrays` stored. Nothing is ever unpickled."""
    try:
        with np.lib.npyio.NpzFile(io.BytesIO(data), allow_pickle=False) as archive:
            arrays = {name: archive[name] for name in archive.files if name not in skip}
        header = json.loads(arrays.pop("header").tobytes())
    except (ValueError, KeyError, EOFError, AttributeError, zipfile.BadZipFile, zlib.error):
        raise BadInput(f"{path} is damaged, or not a {kind} file. Restore or remake it.") from None
    return _check_header(header, path, kind, newest), arrays


def make_folder(folder: Path) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BadInput(
            f"Cannot make the folder {folder}: {error.strerror}. Choose another."
        ) from None
    return folder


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
    path = make_folder(folder) / f"{kind}.json"
    if path.exists():
        before = read_json(path, kind, 1)
        for key, value in json.loads(json.dumps(recipe)).items():
            if before.get(key) != value:
                raise BadInput(
                    f"{folder} holds results made with {key} = {before.get(key)}, not {value}. "
                    "Choose another folder with --out, or delete this one."
                )
    elif taken := [entry.name for pattern in outputs for entry in folder.glob(pattern)]:
        raise BadInput(f"{folder} already holds {taken[0]}. Choose another folder with --out.")
    else:
        write_json(path, kind, 1, {**recipe, **(notes or {})})
