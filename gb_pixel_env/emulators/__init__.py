"""One small emulator interface, the back ends behind it, and checks on ROMs and states."""

from __future__ import annotations

from collections.abc import Callable

from gb_pixel_env.emulators.gambatte_emulator import GambatteEmulator
from gb_pixel_env.emulators.hardware import hardware_for
from gb_pixel_env.emulators.interface import Emulator, Unsupported
from gb_pixel_env.emulators.pyboy_emulator import PyBoyEmulator
from gb_pixel_env.emulators.rom import Rom, load_rom
from gb_pixel_env.emulators.watchdog import EmulatorHung
from gb_pixel_env.errors import BadInput, one_of

__all__ = [
    "Emulator",
    "EmulatorHung",
    "GambatteEmulator",
    "PyBoyEmulator",
    "Rom",
    "load_rom",
]

EmulatorFactory = Callable[[Rom], Emulator]
_BACK_ENDS: dict[str, EmulatorFactory] = {"pyboy": PyBoyEmulator, "gambatte": GambatteEmulator}


def open_emulator(
    emulator: str | EmulatorFactory | None, rom: Rom, sound: bool | None = None
) -> Emulator:
    """Open the named emulator. For None that is PyBoy, unless only Gambatte supports the ROM.

    Args:
        sound: Whether PyBoy emulates the sound chip. For None, only if the game stops dead
            without it. Other emulators have no such setting.
    """
    opened = _open(emulator, rom)
    if isinstance(opened, PyBoyEmulator):
        opened.use_hardware(hardware_for(rom, sound))
    return opened


def _open(emulator: str | EmulatorFactory | None, rom: Rom) -> Emulator:
    """If a named one lacks the cartridge's hardware, the error says whether the other has it."""
    if callable(emulator):
        return emulator(rom)
    first = PyBoyEmulator.name if emulator is None else one_of("emulator", emulator, _BACK_ENDS)
    try:
        return _BACK_ENDS[first](rom)
    except Unsupported as error:
        refusal = str(error)
    (other,) = _BACK_ENDS.keys() - {first}
    try:
        opened = _BACK_ENDS[other](rom)
    except Unsupported:
        raise Unsupported(f"{refusal} Nor does the other emulator. Try another ROM.") from None
    except BadInput as error:
        raise Unsupported(f"{refusal} The other emulator may. {error}") from None
    if emulator is None:
        return opened
    opened.close()
    raise Unsupported(
        f"{refusal} The other emulator supports it: "
        f'use --emulator {other} (emulator="{other}" in Python).'
    )
