"""The PyBoy back end."""

from __future__ import annotations

import io
import warnings

import numpy as np

from gb_pixel_env.emulators.rom import Rom
from gb_pixel_env.emulators.watchdog import watchdog
from gb_pixel_env.errors import BadInput
from gb_pixel_env.observation import SHADES, Pixels, luma

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", message="Using SDL2 binaries")
    from pyboy import PyBoy
    from pyboy.utils import PyBoyException

_EI_HALT = b"\xfb\x76"


class PyBoyEmulator:
    name = "pyboy"

    def __init__(self, rom: Rom) -> None:
        try:
            self._pyboy = PyBoy(
                io.BytesIO(rom.data),  # given a path, PyBoy reads and writes saves beside it
                window="null",
                sound_emulated=False,  # games can tell, so it is off everywhere
                cgb=rom.colour,
                color_palette=tuple(shade * 0x010101 for shade in SHADES),
                log_level="CRITICAL",
            )
        except (PyBoyException, KeyError) as error:
            raise BadInput(
                f"PyBoy does not support the hardware in {rom.path} ({error}). Try another ROM."
            ) from None
        self._pyboy.set_emulation_speed(0)
        if rom.has_clock:  # it would follow the wall clock, and no run would repeat
            self._pyboy.rtc_lock_experimental(True)
        self._colour = rom.colour
        self._screen: Pixels = self._pyboy.screen.ndarray  # a live buffer
        self._words = self._screen.view("<u4")[:, :, 0]
        self._has_drawn = False
        self._power_on = self._save()

    def press(self, button: str | None, hold: int, idle: int) -> None:
        # Both edges happen here because a queued press would survive load().
        with watchdog:
            if button is None:
                idle += hold
            else:
                self._pyboy.button_press(button)
                self._pyboy.tick(hold, False, False)
                self._pyboy.button_release(button)
            self._pyboy.tick(idle, True, False)
        self._has_drawn = True

    def grey(self) -> Pixels:
        # The cast keeps each pixel's red byte, and is faster than striding over the others.
        return luma(self._screen) if self._colour else self._words.astype(np.uint8)

    def rgb(self) -> Pixels:
        return self._screen[:, :, :3].copy()

    def read(self, address: int, count: int) -> bytes:
        return bytes(self._pyboy.memory[address : address + count])

    def save(self) -> bytes:
        """PyBoy's own state, made good for one flag that it leaves out.

        Now and then, after ``ei; halt``, PyBoy will wake at the ``halt`` rather than after it, and
        so sleep twice. We find that out by trying. A processor that is halted one byte earlier does
        the same with no flag.
        """
        state, registers = self._save(), self._pyboy.register_file
        if registers.PC and self.read(registers.PC - 1, 2) == _EI_HALT:
            as_it_is = self._next_frame()
            self._load(state)
            flagged = self._next_frame() != as_it_is
            self._load(state)
            if flagged:
                registers.PC -= 1
                state = self._save()
        return state

    def _save(self) -> bytes:
        buffer = io.BytesIO()
        self._pyboy.save_state(buffer)
        return buffer.getvalue()

    def _next_frame(self) -> tuple[object, ...]:
        with watchdog:
            self._pyboy.tick(1, False, False)
        registers = self._pyboy.register_file
        return registers.PC, registers.SP, self.read(0xC000, 0x2000), self.read(0xFF80, 0x7F)

    def load(self, state: bytes) -> None:
        self._load(state)
        if not self._has_drawn:  # a fresh instance draws its first window layer wrongly
            self.press(None, 0, 1)
            self._load(state)

    def _load(self, state: bytes) -> None:
        # That flag would outlive the load, and make play depend on what ran before. A bare
        # ``halt`` clears it.
        self._pyboy.load_state(io.BytesIO(self._power_on))
        self._pyboy.memory[0xC000], self._pyboy.register_file.PC = _EI_HALT[1], 0xC000
        self._pyboy.tick(1, False, False)
        buffer = io.BytesIO(state)
        try:
            self._pyboy.load_state(buffer)
        except Exception as error:  # a bad state fails in many ways, deep inside PyBoy
            raise BadInput(f"PyBoy cannot load it ({error})") from None
        if buffer.tell() != len(state):
            raise BadInput("its length does not fit this cartridge")

    def close(self) -> None:
        self._pyboy.stop(save=False)
