"""Battery saves, as BGB, mGBA, RetroArch and PyBoy write them. They are only ever read."""

from __future__ import annotations

import zlib
from dataclasses import replace
from pathlib import Path

from gb_pixel_env.common.files import damage, read_bytes
from gb_pixel_env.emulators.rom import Rom
from gb_pixel_env.errors import BadInput

SIZE_LIMIT = 1 << 20  # eight times the largest, so that a state given by mistake is read and named
_WITH_A_BATTERY = bytes.fromhex("03 06 09 0d 10 13 1b 1e 22 ff")  # the header's kinds
_SIZES = {1: 0x800, 2: 0x2000, 3: 0x8000, 4: 0x20000, 5: 0x10000}  # by the header's code
_MBC2, _NIBBLES, _BANK = 0x06, 512, 0x2000
_CLOCK_TRAILERS = 44, 48  # bytes
_RETROARCH, _RETROARCH_HEADER = b"#RZIPv\x01#", 24  # its first chunk holds the largest save


def battery_size(rom: Rom) -> int:
    """The bytes that the cartridge keeps while it is off, which may be none."""
    if rom.kind not in _WITH_A_BATTERY:
        return 0
    return _NIBBLES if rom.kind == _MBC2 else _SIZES.get(rom.data[0x149], 0)


def read_battery(path: Path) -> bytes:
    """A save's memory, with no compression and no clock. A clock always starts from zero here."""
    return _bare(read_bytes(path, "battery save", limit=SIZE_LIMIT), path)


def with_battery(rom: Rom, path: Path) -> Rom:
    """The cartridge with that save in it. Raises ``BadInput`` if it cannot be this game's."""
    save, size = read_battery(path), battery_size(rom)
    if not size:
        raise BadInput(f"{rom.path} has no battery, so {path} cannot be its save. Leave it out.")
    if not _fits(save, rom):
        is_a_state = save.startswith(b"PK") or path.suffix.lower() == ".state"
        fix = "If it is a state, give it as --state" if is_a_state else "Give this game's own save"
        raise BadInput(
            f"{path} has {path.stat().st_size:,} bytes, and a battery save of {rom.path} has "
            f"{size:,}. {fix}."
        )
    return replace(rom, battery=save)


def is_a_battery_save(data: bytes, path: Path, rom: Rom) -> bool:
    """Whether a file that was given as a state is rather a save. No state is so round a size."""
    if data.startswith(_RETROARCH):  # which compresses its states in the same way
        return _fits(_bare(data, path), rom)
    return _fits(save := _bare(data, path), rom) or len(save) in _SIZES.values()


def battery_memory(rom: Rom) -> bytes:
    """The cartridge's save in whole banks, as an emulator keeps it."""
    save = rom.battery
    if len(save) == _NIBBLES // 2:  # mGBA packs them in pairs
        save = bytes(byte >> shift | 0xF0 for byte in save for shift in (0, 4))
    return save.ljust(_BANK, b"\xff")


def _fits(save: bytes, rom: Rom) -> bool:
    """PyBoy and Gambatte write a whole bank, however little of it the cartridge has."""
    size = battery_size(rom)
    packed = _NIBBLES // 2 if rom.kind == _MBC2 else size
    return bool(size) and len(save) in (size, packed, max(size, _BANK))


def _bare(data: bytes, path: Path) -> bytes:
    if data.startswith(_RETROARCH):
        with damage(path, "battery save"):
            data = zlib.decompressobj().decompress(data[_RETROARCH_HEADER:], SIZE_LIMIT)
    extra = len(data) % (_NIBBLES // 2)
    return data[:-extra] if extra in _CLOCK_TRAILERS else data
