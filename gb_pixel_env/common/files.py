"""Reading users' files with one clear error, and writing ours whole or not at all."""

from __future__ import annotations

import contextlib
import hashlib
import io
import json
import lzma
import os
import re
import tempfile
import tokenize
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import deflate
import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.errors import BadInput, Damaged

PathLike = str | os.PathLike[str]
Arrays = dict[str, NDArray[Any]]
PARTIALS = ".*.partial"
JSON_LIMIT, UNPACKED_LIMIT, MOST_ARRAYS = 64 << 20, 256 << 20, 256
# All that a parser, or code that trusts a file's shape, raises on a file of another shape.
MALFORMED = (
    ArithmeticError, AttributeError, EOFError, LookupError, MemoryError, RuntimeError, SyntaxError,
    TypeError, ValueError, lzma.LZMAError, tokenize.TokenError, zipfile.BadZipFile, zlib.error,
    deflate.DeflateError,
)  # fmt: skip


@contextlib.contextmanager
def damage(path: Path, kind: str) -> Iterator[None]:
    """Turn any error in parsing a stored file into ``Damaged``, with a message that names it."""
    try:
        yield
    except BadInput:
        raise
    except (*MALFORMED, OSError):
        raise Damaged(f"{path} is damaged, or not a {kind} file. Restore or remake it.") from None


def read_bytes(path: Path, what: str, *, limit: int = 1 << 30) -> bytes:
    if "\0" in str(path):
        raise BadInput(f"{str(path)!r} cannot be a path. Correct it.")
    try:
        if path.stat().st_size > limit:
            raise BadInput(
                f"{path} is over {limit:,} bytes, too large for a {what}. Check the path."
            )
        if not path.is_file():  # a pipe would keep us waiting
            kind = "a folder" if path.is_dir() else "no ordinary file"
            raise BadInput(f"{path} is {kind}. Give the path of the {what} itself.")
        return path.read_bytes()
    except FileNotFoundError:
        raise BadInput(f"There is no {what} at {path}. Check the path.") from None
    except OSError as error:
        raise BadInput(f"Cannot read the {what} {path}: {error.strerror}. Check it.") from None


def write_whole(path: Path, data: bytes) -> None:
    """Write through a temporary name, so that no reader ever meets half a file."""
    write_together({path: data})


def write_together(
    files: Mapping[Path, bytes],
    moves: Mapping[Path, Path] | None = None,
    stale: Iterable[Path] = (),
) -> None:
    """Write several files, all or none, in place of earlier ones.

    Only once they are all on the disk are the ``moves`` made and the ``stale`` files deleted, so
    a full disk costs nothing. Then they take their names, in order.
    """
    partials: dict[Path, Path] = {}
    try:
        for number, (path, data) in enumerate(files.items()):
            path.parent.mkdir(parents=True, exist_ok=True)
            partials[path] = path.with_name(f".{path.name[:50]}.{os.getpid()}-{number}.partial")
            with errors_naming(path), partials[path].open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())  # some disks own up to being full only now
        for path, backup in (moves or {}).items():
            path.replace(backup)
        for path in stale:
            path.unlink(missing_ok=True)
        for path, partial in partials.items():
            with errors_naming(path):
                partial.replace(path)
    finally:
        for partial in partials.values():
            with contextlib.suppress(OSError):
                partial.unlink()


@contextlib.contextmanager
def errors_naming(path: Path) -> Iterator[None]:
    """Make an ``OSError`` name this file, rather than none or a temporary one."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def remove_partials(folder: Path, prefix: str = "") -> None:
    """Delete what killed writers left there, of the files whose names begin with ``prefix``."""
    for leftover in folder.glob(PARTIALS) if prefix else folder.rglob(PARTIALS):
        if leftover.name.startswith(f".{prefix[:50]}"):
            leftover.unlink(missing_ok=True)


def backups(files: Mapping[Path, bytes | None]) -> dict[Path, Path]:
    """Where to keep each of those files that exists, and holds something other than is given."""
    return {
        path: path.with_suffix(f".{sha256_of(old)[:8]}{path.suffix}")
        for path, new in files.items()
        if path.exists() and (old := path.read_bytes()) != new
    }


def replace_keeping(path: Path, data: bytes) -> Path | None:
    """Write a file. Returns where another that had its name is now kept, if there was one."""
    write_together({path: data}, moves := backups({path: data}))
    return moves.get(path)


def sha256_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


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
    write_whole(path, pack_json(kind, version, content))


def pack_json(kind: str, version: int, content: Mapping[str, Any]) -> bytes:
    """JSON with one line for each key, so that changes show in a diff."""
    items = {"kind": kind, "format": version, **content}.items()
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in items)
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


def read_json(path: Path, kind: str, newest: int) -> dict[str, Any]:
    data = read_bytes(path, f"{kind} file", limit=JSON_LIMIT)
    with damage(path, kind):
        content = json.loads(data)
    return _check_header(content, path, kind, newest)


def pack_arrays(
    kind: str, version: int, header: Mapping[str, Any], arrays: Arrays, *, dense: str = ""
) -> bytes:
    """An ``.npz`` with a JSON header. Equal content gives equal bytes, so hashes are stable.

    ``dense`` names an array that is compressed already, and so is stored as it is.
    """
    text = json.dumps({"kind": kind, "format": version, **header})
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, array in {"header": np.frombuffer(text.encode(), np.uint8), **arrays}.items():
            member = io.BytesIO()
            np.save(member, array, allow_pickle=False)
            method = zipfile.ZIP_STORED if name == dense else zipfile.ZIP_DEFLATED
            archive.writestr(zipfile.ZipInfo(f"{name}.npy"), member.getvalue(), method, 5)
        if _too_much(archive.infolist()):
            raise BadInput(f"This {kind} is over {UNPACKED_LIMIT:,} bytes. Store a smaller one.")
    return buffer.getvalue()


def _too_much(members: list[zipfile.ZipInfo]) -> bool:
    return len(members) > MOST_ARRAYS or sum(part.file_size for part in members) > UNPACKED_LIMIT


def unpack_arrays(
    data: bytes, path: Path, kind: str, newest: int, *, skip: tuple[str, ...] = ()
) -> tuple[dict[str, Any], Arrays]:
    """The header and arrays that :func:`pack_arrays` stored. Nothing is ever unpickled."""
    with _opened(data, path, kind) as archive:
        arrays = {name: np.asarray(archive[name]) for name in archive.files if name not in skip}
        header = json.loads(arrays.pop("header").tobytes())
    return _check_header(header, path, kind, newest), arrays


def unpack_array(data: bytes, path: Path, kind: str, name: str) -> NDArray[Any]:
    """One array, of a file whose header has been checked."""
    with _opened(data, path, kind) as archive:
        return np.asarray(archive[name])


@contextlib.contextmanager
def _opened(data: bytes, path: Path, kind: str) -> Iterator[np.lib.npyio.NpzFile]:
    with damage(path, kind), np.lib.npyio.NpzFile(io.BytesIO(data), allow_pickle=False) as archive:
        if _too_much(archive.zip.infolist() if archive.zip else []):
            raise BadInput(
                f"{path} unpacks to over {MOST_ARRAYS} arrays or {UNPACKED_LIMIT:,} bytes, "
                f"too much for a {kind} file. Check the path."
            )
        yield archive


def file_stem(name: str) -> str:
    """A user's name for something as a file's. It can never name another folder."""
    stem = re.sub(r"[^\w-]+", "-", name).strip("-").encode()[:150].decode(errors="ignore")
    return as_path(stem) or "unnamed"


def as_path(text: str) -> str:
    """Text from a file, as a path that is the same on the disk in every locale."""
    return os.fsdecode(text.encode(errors="surrogateescape"))


def as_text(typed: PathLike) -> str:
    """A path or a command's argument, as text. Python escapes what the locale cannot spell."""
    return os.fspath(typed).encode(errors="surrogateescape").decode(errors="replace")


def make_folder(folder: Path) -> Path:
    """Make a folder and try writing in it, so that a job finds out before its work, not after."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise BadInput(
            f"Cannot write in the folder {folder}: {error.strerror}. Choose another."
        ) from None
    return folder


def recipe_path(folder: Path, kind: str) -> Path:
    return folder / f"{kind}.json"
