"""Finding a ROM and checking it, since a cut one may boot and then hang the emulator."""

from __future__ import annotations

import contextlib
import hashlib
import io
import itertools
import os
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from gb_pixel_env.common.files import MALFORMED, PathLike, read_bytes, sha256_of, write_whole
from gb_pixel_env.errors import BadInput

FOLDER_VARIABLE, CACHE_VARIABLE = "GBPIXEL_ROMS", "GBPIXEL_CACHE"
SIZE_LIMIT = 16 << 20  # twice the largest cartridge
_SUFFIXES, _PLACES = (".gb", ".gbc"), "places"
_HEADER_END, _BANK = 0x150, 0x4000
_JUMP = re.compile(rb"[\x00\xf3]?[\xc3\x18]")  # perhaps nop or di, and then jp or jr


@dataclass(frozen=True)
class Rom:
    """A cartridge's bytes, the file that they came from, and any save in its ``battery``."""

    path: Path
    data: bytes = field(repr=False)
    battery: bytes = field(default=b"", repr=False)

    @property
    def sha1(self) -> str:
        return hashlib.sha1(self.data).hexdigest()

    @property
    def battery_sha256(self) -> str | None:
        return sha256_of(self.battery) if self.battery else None

    @property
    def colour(self) -> bool:
        return bool(self.data[0x143] & 0x80)

    @property
    def title(self) -> str:
        return self.data[0x134:0x143].partition(b"\0")[0].decode("ascii", "replace")

    @property
    def kind(self) -> int:
        """The header's code for the cartridge's hardware."""
        return self.data[0x147]

    @property
    def has_clock(self) -> bool:
        return self.kind in (0x0F, 0x10)

    @property
    def header_checksum(self) -> int:
        """What byte 0x14D should be."""
        return _header_checksum(self.data)

    @property
    def image(self) -> bytes:
        """What an emulator is given: the file, with any padding that its maker left off."""
        size = len(self.data)
        if size >= _declared(self.data) and not size % _BANK:
            return self.data
        return self.data.ljust(max(2 * _BANK, 1 << (size - 1).bit_length()), b"\0")


def load_rom(
    path: PathLike | None,
    sha1: Sequence[str] = (),
    game: str = "this game",
    *,
    fix: str = "",
    near: Sequence[Path] = (),
) -> Rom:
    """Read and check the ROM at ``path``, or with no path, find one with a listed hash.

    It is looked for in ``$GBPIXEL_ROMS``, in the cache, where it was when it was taught, and in
    the folders ``near``. ``fix`` says how to get it, if there is more to say than to give its path.
    """
    rom = _find(sha1, game, fix, near) if path is None else _read(Path(path).expanduser())
    if sha1 and rom.sha1 not in sha1:
        raise BadInput(
            f"{rom.path} is not the ROM of {game}: its SHA-1 is {rom.sha1}, and the profile "
            f"expects {' or '.join(sha1)}. Use that ROM, or a profile written for this one."
        )
    return rom


def cache_folder() -> Path:
    """Where ``gbpixel games`` keeps ROMs."""
    import platformdirs  # which most programs never need

    given = os.environ.get(CACHE_VARIABLE)
    return Path(given).expanduser() if given else platformdirs.user_cache_path("gb-pixel-env")


def remember(rom: Rom) -> None:
    """Note in the user's cache where the ROM is, so that a profile need give only its hash."""
    with contextlib.suppress(OSError):  # with no cache, the user is asked for the ROM
        write_whole(cache_folder() / _PLACES / rom.sha1, os.fsencode(rom.path.resolve()))


def _remembered(sha1: Sequence[str]) -> Iterator[Rom]:
    for wanted in sha1:
        with contextlib.suppress(BadInput):
            note = read_bytes(cache_folder() / _PLACES / wanted, "note")
            yield _read(Path(os.fsdecode(note)))


def roms_among(paths: Iterable[Path]) -> Iterator[Rom]:
    """The ROMs among those files. Other files, and damaged ones, are passed over."""
    for path in sorted(paths):
        if path.suffix.lower() in (*_SUFFIXES, ".zip"):
            with contextlib.suppress(BadInput):
                yield _read(path)


def _find(sha1: Sequence[str], game: str, better_fix: str, near: Sequence[Path]) -> Rom:
    fix = "Give its path with --rom (rom= in Python)"
    if not sha1:
        raise BadInput(f"No ROM was given for {game}. {fix}.")
    folder = os.environ.get(FOLDER_VARIABLE)
    folders = [Path(folder).expanduser(), cache_folder()] if folder else [cache_folder()]
    found, beside = ([roms_among(at.glob("*")) for at in places] for places in (folders, near))
    for rom in itertools.chain(*found, _remembered(sha1), *beside):
        if rom.sha1 in sha1:
            return rom
    if better_fix:
        raise BadInput(f"No ROM of {game} is here. {better_fix}")
    if not folder:
        raise BadInput(f"No ROM was given for {game}. {fix}, or its folder in ${FOLDER_VARIABLE}.")
    raise BadInput(
        f"No ROM in ${FOLDER_VARIABLE} ({folder}) has the SHA-1 of {game}, "
        f"{' or '.join(sha1)}. {fix}."
    )


def _read(path: Path) -> Rom:
    data = read_bytes(path, "ROM", limit=SIZE_LIMIT)
    if zipped := data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        data = _unzip(path, data)
    if problem := _problem(data, zipped=zipped):
        raise BadInput(f"{path} {problem}. Copy it from the cartridge or its source again.")
    return Rom(path, data)


def _unzip(path: Path, data: bytes) -> bytes:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            names = [
                name
                for name in archive.namelist()
                if name.lower().endswith(_SUFFIXES) and not Path(name).name.startswith("._")
            ]
            if len(names) != 1:
                raise BadInput(
                    f"{path} holds {len(names)} .gb or .gbc files, not one. "
                    "Unzip it and give the ROM's own path."
                )
            if archive.getinfo(names[0]).file_size > SIZE_LIMIT:
                raise BadInput(f"{path} unpacks to over {SIZE_LIMIT:,} bytes. Give the ROM itself.")
            with archive.open(names[0]) as member:
                return member.read(SIZE_LIMIT)
    except BadInput:
        raise
    except (*MALFORMED, OSError) as error:
        raise BadInput(f"Cannot open the zip {path} ({error}). Give the unzipped ROM.") from None


def _problem(data: bytes, *, zipped: bool) -> str | None:
    if not data:
        return "is empty"
    if data[:512].lstrip().lower().startswith((b"<!doctype", b"<html", b"<?xml")):
        return "is a web page, not a Game Boy ROM"
    if len(data) < _HEADER_END:
        return f"is cut short, or no ROM: its {len(data)} bytes end before a Game Boy header would"
    # Emulators never minded a wrong header checksum, so many published games have one.
    begins_like_a_rom = _JUMP.match(data, 0x100) and data[0x149] <= 5
    if data[0x148] > 8 or not (data[0x14D] == _header_checksum(data) or begins_like_a_rom):
        return "is not a Game Boy ROM, or is damaged: it has no valid header"
    if (sum(data) - data[0x14E] - data[0x14F]) & 0xFFFF == int.from_bytes(data[0x14E:0x150]):
        return None  # the checksum of the whole file shows that it is as its maker left it
    declared = _declared(data)
    if len(data) < declared:
        if not any(data[0x14E:0x150]) and (zipped or _never_padded(data)):
            return None  # it has no such checksum, but a zip has its own
        return f"is cut short: it has {len(data):,} bytes, and its header promises {declared:,}"
    if len(data) % _BANK:
        return f"has {len(data) - declared:,} stray bytes after the {declared:,} of the ROM"
    return None


def _never_padded(data: bytes) -> bool:
    """Whether it is straight from a linker: it gives no size, and ends where its code does."""
    return not data[0x148] and len(data) % 256 > 0 and len(set(data[-8:])) > 1


def _header_checksum(data: bytes) -> int:
    return (-sum(data[0x134:0x14D]) - 25) & 0xFF


def _declared(data: bytes) -> int:
    return 2 * _BANK << data[0x148]
