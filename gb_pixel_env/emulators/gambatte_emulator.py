"""The Gambatte back end, through libretro."""

from __future__ import annotations

import functools
import os
import sysconfig
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from gb_pixel_env.common import interrupts
from gb_pixel_env.emulators.battery import battery_memory
from gb_pixel_env.emulators.interface import BANK_BYTES, BANKED, WORK_RAM, Unsupported, luma
from gb_pixel_env.emulators.libretro import JOYPAD, RGB565, Core
from gb_pixel_env.emulators.rom import Rom
from gb_pixel_env.errors import BadInput
from gb_pixel_env.observation import SHADES, Pixels

CORE_VARIABLE = "GBPIXEL_GAMBATTE"
_FOLDERS = (
    f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}/libretro",
    "/usr/lib/libretro",
    "/usr/lib64/libretro",
    "~/.config/retroarch/cores",
    "~/Library/Application Support/RetroArch/cores",
)
_VARIABLES = {
    "gambatte_gb_colorization": "disabled",
    "gambatte_gbc_color_correction": "disabled",
    "gambatte_mix_frames": "disabled",
}
_TOP = 0xFE00  # where the field of high RAM begins
_SCREEN = (144, 160)
_SCREEN_BYTES = 144 * 160 * 3


def find_core() -> Path:
    """The core's path: that in ``$GBPIXEL_GAMBATTE``, or else one of the usual places."""
    if os.name != "posix":
        raise BadInput("The Gambatte back end does not run on Windows. Use PyBoy, or WSL.")
    if given := os.environ.get(CORE_VARIABLE):
        if not (path := Path(given).expanduser()).is_file():
            raise BadInput(f"${CORE_VARIABLE} is {given}, which is no file. Give the core's path.")
        return path
    for folder in _FOLDERS:
        for suffix in ("so", "dylib"):
            if (path := Path(folder, f"gambatte_libretro.{suffix}").expanduser()).is_file():
                return path
    raise BadInput(
        "Gambatte's libretro core is not installed. On Debian or Ubuntu, run: sudo apt install "
        f"libretro-gambatte. Elsewhere, give the core's path in ${CORE_VARIABLE}."
    )


class GambatteEmulator:
    """An ``Emulator`` on Gambatte's libretro core, which must be installed separately."""

    name = "gambatte"

    def __init__(self, rom: Rom) -> None:
        path, self._image = find_core(), rom.image
        try:
            with interrupts.held():  # while it loads, the core calls Python, which would lose it
                self._core = Core(path, self._image, _VARIABLES)
        except Unsupported:
            raise Unsupported(f"Gambatte does not support the hardware in {rom.path}.") from None
        except BadInput as error:
            raise BadInput(f"{path} cannot play {rom.path}: {error}. Use PyBoy.") from None
        self._colour = rom.colour
        self._held: str | None = None  # a core's state does not say which buttons are down
        self._blank = self._core.save()
        self._fields = _fields(self._blank)
        if rom.battery:
            state, save = bytearray(self._blank), battery_memory(rom)
            memoryview(state)[self._fields["sram"]][: len(save)] = save
            self._core.load(bytes(state))
        self._memory: bytes | None = None  # this frame's state, once a read has needed it
        # A state holds no picture, so after a load we show the one that we saved with it.
        self._loaded_screen: Pixels | None = np.full((*_SCREEN, 3), SHADES[0], np.uint8)

    def press(
        self, button: str | None, hold: int, idle: int, each_frame: Callable[[], None] | None = None
    ) -> None:
        # Gambatte's frames end where the vertical blank begins, and PyBoy's where it ends. Games
        # read the buttons in between, so pressing a frame later gives PyBoy's pictures.
        self._memory = self._loaded_screen = None
        stretches = (self._held, 1), (button, hold - (not idle)), (None, max(idle - 1, 0))
        self._held = None if idle else button
        for held, frames in stretches:
            if each_frame is None:
                self._core.run(held, frames)
                continue
            for _ in range(frames):
                self._core.run(held, 1)
                each_frame()

    def grey(self) -> Pixels:
        if self._loaded_screen is not None:
            return luma(Image.fromarray(self._loaded_screen))
        return _greys(self._colour).take(self._as_rgb565())

    def rgb(self) -> Pixels:
        if self._loaded_screen is not None:
            return self._loaded_screen.copy()
        return _colours(self._colour).take(self._as_rgb565(), axis=0)

    def listen(self) -> float | None:
        return self._core.listen()

    def samples(self) -> NDArray[np.int16]:
        return self._core.take_samples()

    def read(self, address: int, count: int) -> bytes:
        """Read from a saved state, since libretro's memory maps lack high RAM and the banks."""
        parts, end = [], address + count
        while address < end:
            page = self._page(self._state(), address >> 8)
            parts.append(page[address & 0xFF :][: end - address])
            address += len(parts[-1])
        return b"".join(parts)

    def read_bank(self, bank: int) -> bytes:
        start = self._fields["wram"].start + (bank if self._colour else 1) * BANK_BYTES
        return self._state()[start : start + BANK_BYTES]

    def write(self, address: int, value: int, bank: int = 0) -> None:
        state = bytearray(self._state())
        if address >= _TOP:
            state[self._fields["hram"].start + address - _TOP] = value
        elif address < WORK_RAM:
            state[self._fields["vram"].start + address % 0x2000] = value
        else:
            bank = bank if self._colour else address >= BANKED
            state[self._fields["wram"].start + bank * BANK_BYTES + address % BANK_BYTES] = value
        self._core.load(machine := bytes(state))
        self._memory = machine

    def _state(self) -> bytes:
        if self._memory is None:
            self._memory = self._core.save()
        return self._memory

    def save(self) -> bytes:
        return self._core.save() + self.rgb().tobytes() + (self._held or "").encode()

    def load(self, state: bytes) -> None:
        end = len(self._blank) + _SCREEN_BYTES
        machine, screen = state[: end - _SCREEN_BYTES], state[end - _SCREEN_BYTES : end]
        held = state[end:].decode("latin-1")
        whole = len(screen) == _SCREEN_BYTES and (not held or set(held.split("&")) <= JOYPAD.keys())
        # The core trusts every length in a state, and would read past the end of a damaged one.
        if not whole or _fields(machine) != self._fields:
            raise BadInput("it is not one that this Gambatte saved, from this kind of cartridge")
        self._core.load(machine)
        self._memory, self._held = None, held or None
        self._loaded_screen = np.frombuffer(screen, np.uint8).reshape(*_SCREEN, 3)

    def close(self) -> None:
        self._core.close()

    def _as_rgb565(self) -> NDArray[Any]:
        pixels = self._core.screen
        if self._core.pixel_format == RGB565:
            return pixels
        return np.asarray(pixels >> 8 & 0xF800 | pixels >> 5 & 0x07E0 | pixels >> 3 & 0x001F)

    def _page(self, state: bytes, number: int) -> bytes:
        """256 bytes of the address space, with the banks that are switched in."""

        def field(name: str) -> memoryview:
            return memoryview(state)[self._fields[name]]

        address, registers = number << 8, field("hram")
        memory: bytes | memoryview
        if address < 0x8000:
            bank = address // 0x4000
            if bank and len(self._image) > 0x8000:  # with no banks, the field is left unset
                bank = int.from_bytes(field("rombank")) or 1
            memory, offset = self._image, bank * 0x4000 + address % 0x4000
        elif address < 0xA000:
            bank = self._colour and registers[0x14F] & 1
            memory, offset = field("vram"), bank * 0x2000 + address % 0x2000
        elif address < 0xC000:
            memory, offset = field("sram"), field("rambank")[0] * 0x2000 + address % 0x2000
        elif address < _TOP:
            bank = (self._colour and registers[0x170] & 7) or 1 if address & 0x1000 else 0
            memory, offset = field("wram"), bank * 0x1000 + address % 0x1000
        else:
            memory, offset = registers, address - _TOP
        return bytes(memory[offset % len(memory) :][:256]) if len(memory) else b"\xff" * 256


def _fields(state: bytes) -> dict[str, slice]:
    """Find a state's fields. After a header, each is a name, a zero, a 3-byte length and data."""
    fields, at = {}, 5 + int.from_bytes(state[2:5])
    while (end := state.find(0, at)) > at:
        start = end + 4
        name, at = state[at:end].decode("latin-1"), start + int.from_bytes(state[end + 1 : start])
        fields[name] = slice(start, at)
    return fields


@functools.cache
def _colours(colour: bool) -> Pixels:
    """For each RGB565 value, the colour that PyBoy would show."""
    values = np.arange(1 << 16)
    channels = np.stack([values >> 11, values >> 6 & 31, values & 31], axis=1)
    if colour:
        return (channels << 3).astype(np.uint8)
    nearest = (channels[:, [1, 1, 1]] * 3 + 15) // 31
    return np.asarray(np.take(SHADES[::-1], nearest), np.uint8)


@functools.cache
def _greys(colour: bool) -> Pixels:
    return luma(Image.fromarray(_colours(colour)[None])).ravel()
