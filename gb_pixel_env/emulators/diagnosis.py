"""Finding out whether it is PyBoy's fault that a game answers no button."""

from __future__ import annotations

from gb_pixel_env.emulators.gambatte_emulator import GambatteEmulator
from gb_pixel_env.emulators.hardware import Presses, plays
from gb_pixel_env.emulators.interface import Emulator
from gb_pixel_env.emulators.pyboy_emulator import PyBoyEmulator
from gb_pixel_env.emulators.rom import Rom
from gb_pixel_env.errors import BadInput

_GAMBATTE = '--emulator gambatte (emulator="gambatte" in Python)'


def why_it_stops(emulator: Emulator, rom: Rom, presses: Presses) -> str | None:
    """Explain the cause and the fix, if after those presses the game is dead on PyBoy alone.

    Args:
        emulator: The one in use, which is left as it is.
        presses: They are played from power-on.
    """
    if not isinstance(emulator, PyBoyEmulator):
        return None
    hardware = emulator.hardware
    if plays(PyBoyEmulator(rom, hardware), presses):
        return None
    if not hardware.sound and plays(PyBoyEmulator(rom, hardware._replace(sound=True)), presses):
        return "The game stops dead without its sound chip. Put sound = true in its profile."
    try:
        elsewhere = plays(GambatteEmulator(rom), presses)
    except BadInput as error:
        return f"The game stops dead on PyBoy. It may play with {_GAMBATTE}. {error}"
    if not elsewhere:
        return None
    return (
        f"The game stops dead on PyBoy, which misplays it. It plays on Gambatte: use {_GAMBATTE}."
    )
