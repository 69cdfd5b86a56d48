"""The PyBoy back end."""

from __future__ import annotations

import functools
import io
import itertools
import warnings
from collections.abc import Callable

import numpy as np

from gb_pixel_env.emulators import pyboy_states
from gb_pixel_env.emulators.rom import Rom
from gb_pixel_env.emulators.watchdog import MOST_FRAMES, watchdog
from gb_pixel_env.errors import BadInput
from gb_pixel_env.observation import CONSOLE_BUTTONS, SHADES, Pixels, luma

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", message="Using SDL2 binaries")
    from pyboy import PyBoy
    from pyboy.utils import PyBoyException

_EI_HALT, _HALT, _CALL = b"\xfb\x76", 0x76, 0xCD
_BOOT_FRAMES, _STACK_BYTES = 600, 64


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
        self._rom, self._colour = rom, rom.colour
        self._screen: Pixels = self._pyboy.screen.ndarray  # a live buffer
        self._words = self._screen.view("<u4")[:, :, 0]
        self._has_drawn = False
        self._power_on, self._bank_0 = self._save(), rom.data[:0x4000]
        boot_rom_end = 0x900 if rom.colour else 0x100
        self._a_halt = rom.data.find(_HALT, boot_rom_end, 0x8000)

    def press(
        self, button: str | None, hold: int, idle: int, each_frame: Callable[[], None] | None = None
    ) -> None:
        # Both edges happen here because a queued press would survive load().
        usual = each_frame is None and hold + idle <= MOST_FRAMES
        tick = self._pyboy.tick if usual else functools.partial(self._in_pieces, each_frame)
        with watchdog:
            if button is None:
                idle += hold
            else:
                self._pyboy.button_press(button)
                tick(hold, False, False)
                self._pyboy.button_release(button)
            tick(idle, True, False)
        self._has_drawn = True

    def _in_pieces(
        self, each_frame: Callable[[], None] | None, frames: int, draw: bool, sound: bool
    ) -> None:
        most = 1 if each_frame else MOST_FRAMES
        for left in range(frames, 0, -most):
            with watchdog:
                self._pyboy.tick(min(left, most), draw or bool(each_frame), sound)
            if each_frame:
                each_frame()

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
        at = registers.PC
        if at >= len(self._bank_0) or self._bank_0[at - 1 : at + 1] == _EI_HALT:
            future = self._next_state()
            self._load(state)
            if self._next_state() != future:
                self._load(state)
                registers.PC = at - 1
                earlier = self._save()
                state = earlier if self._next_state() == future else state
            self._load(state)
        return state

    def _save(self) -> bytes:
        buffer = io.BytesIO()
        self._pyboy.save_state(buffer)
        return buffer.getvalue()

    def _next_state(self) -> bytes:
        with watchdog:
            self._pyboy.tick(1, False, False)
        return self._save()

    def load(self, state: bytes) -> None:
        self._load(state)
        if not self._has_drawn:  # a fresh instance draws its first window layer wrongly
            self.press(None, 0, 1)
            self._load(state)

    def _load(self, state: bytes) -> None:
        # That flag would outlive the load, and make play depend on what ran before. A bare
        # ``halt`` clears it.
        if self._a_halt >= 0:
            self._pyboy.load_state(io.BytesIO(self._power_on))
            self._pyboy.register_file.PC = self._a_halt
            self._pyboy.tick(1, False, False)
        buffer = io.BytesIO(state)
        try:
            self._pyboy.load_state(buffer)
        except Exception as error:  # a bad state fails in many ways, deep inside PyBoy
            raise BadInput(f"PyBoy cannot load it ({error})") from None
        if buffer.tell() != len(state):
            raise BadInput(pyboy_states.WRONG_LENGTH)

    def load_foreign(self, state: bytes) -> None:
        """A state that PyBoy itself saved, in any release, with any palette and buttons held."""
        self.load_any_version(state)
        loaded = self._save()
        if pyboy_states.is_halted(loaded):
            at = self._pyboy.register_file.PC
            if _HALT not in self.read(max(at - 1, 0), 2):
                raise BadInput("it is asleep where this ROM has no halt, so it is another ROM's")
        elif not self._inside_a_call():
            stack = self._pyboy.register_file.SP
            self._load(self._power_on)
            self.press(None, 0, _BOOT_FRAMES)
            if abs(stack - self._pyboy.register_file.SP) > _STACK_BYTES:
                raise BadInput("its stack does not fit this ROM, so it is another ROM's")
        self.load(loaded)
        for button in CONSOLE_BUTTONS:
            self._pyboy.button_release(button)
        self.press(None, 0, 1)

    def load_any_version(self, state: bytes) -> None:
        """Load it, and run none of it."""
        if pyboy_states.needs_mending(state):
            state = pyboy_states.mended(state, self._rom, len(self._power_on))
        self._load(state)

    def _inside_a_call(self) -> bool:
        top = self._pyboy.register_file.SP
        stack = self.read(top, min(_STACK_BYTES, 0xFFFF - top)) if top < 0xFFFF else b""
        returns = (low | high << 8 for low, high in itertools.pairwise(stack))
        return any(3 <= at < 0x8000 and self.read(at - 3, 1)[0] == _CALL for at in returns)

    def close(self) -> None:
        self._pyboy.stop(save=False)
