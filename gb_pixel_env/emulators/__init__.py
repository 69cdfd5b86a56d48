"""One small emulator interface, the back ends behind it, and checks on ROMs and states."""

from __future__ import annotations

from collections.abc import Callable

from gb_pixel_env.emulators.gambatte_emulator import GambatteEmulator
from gb_pixel_env.emulators.interface import Emulator
from gb_pixel_env.emulators.pyboy_emulator import PyBoyEmulator
from gb_pixel_env.emulators.rom import Rom, load_rom
from gb_pixel_env.errors import BadInput, choices

__all__ = [
    "Emulator",
    "EmulatorFactory",
    "GambatteEmulator",
    "PyBoyEmulator",
    "Rom",
    "load_rom",
    "open_emulator",
]

EmulatorFactory = Callable[[Rom], Emulator]
_BACK_ENDS: dict[str, EmulatorFactory] = {it.name: it for it in (PyBoyEmulator, GambatteEmulator)}


def open_emulator(emulator: str | EmulatorFactory, rom: Rom) -> Emulator:
    if callable(emulator):
        return emulator(rom)
    if emulator not in _BACK_ENDS:
        raise BadInput(f"There is no emulator {emulator!r}. {choices(emulator, _BACK_ENDS)}")
    return _BACK_ENDS[emulator](rom)
