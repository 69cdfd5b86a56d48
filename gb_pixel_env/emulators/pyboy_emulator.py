"""The PyBoy back end."""

from __future__ import annotations

import functools
import io
import itertools
import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from PIL import Image

from gb_pixel_env.common import interrupts
from gb_pixel_env.emulators import pyboy_states
from gb_pixel_env.emulators.interface import BANK_BYTES, BANKED, Unsupported
from gb_pixel_env.emulators.pyboy_unsaved import UnsavedValues
from gb_pixel_env.emulators.rom import Rom
from gb_pixel_env.emulators.watchdog import EmulatorHung, watchdog
from gb_pixel_env.errors import BadInput
from gb_pixel_env.observation import CONSOLE_BUTTONS, SHADES, Pixels, luma

with interrupts.held(), warnings.catch_warnings():
    warnings.filterwarnings("ignore", message="Using SDL2 binaries")
    from pyboy import PyBoy
    from pyboy.utils import PyBoyException

_HALT, _CALL = 0x76, 0xCD
_ILLEGAL = bytes.fromhex("d3 db dd e3 e4 eb ec ed f4 fc fd")
_HIGH_RAM, _RAISED, _ENABLED = 0xFF80, 0xFF0F, 0xFFFF  # the last two are sets of interrupts
_SPIN = b"\x18\xfe"
_BOOT_FRAMES, _STACK_BYTES = 600, 64
_MOST_FRAMES = 1000  # to run at once, since Ctrl-C waits for them
_SILENT = 5  # even "CRITICAL" prints that a clock has no file
_GREYS = tuple(shade * 0x010101 for shade in SHADES)
_MBC3, _MBC3_BANKS, _ROM_BANK = 0x11, 128, 0x4000


class Hardware(NamedTuple):
    """What a game can tell about PyBoy. Presses replay only on the hardware that they were made on.

    Attributes:
        sound: Whether the sound chip runs, unheard. Without it, its registers all read 0.
        fixed_banks: Whether a cartridge that has no banks ignores an order to switch them, as a
            real one does. PyBoy takes an even number for bank 0, and the game's code vanishes.
    """

    sound: bool = False
    fixed_banks: bool = False


class _InertImage(Image.Image):
    """After each tick, PyBoy reads its image's ``readonly``, in a function that drops exceptions.

    Pillow's is a property, so a Ctrl-C from during the tick would be raised there, and lost. With
    a plain attribute, a tick runs no Python, and the signal's handler runs once it has returned.
    """

    readonly = True


class PyBoyEmulator:
    name = "pyboy"

    def __init__(self, rom: Rom, hardware: Hardware | None = None) -> None:
        self._rom, self.hardware, self._running = rom, hardware or Hardware(), False
        self._hang: str | None = None
        self._switch_on(rom.colour)
        watchdog.watch(self)

    def refit(self, hardware: Hardware) -> None:
        """Before any play, change to other hardware."""
        if hardware != self.hardware:
            self.hardware = hardware
            self._switch_on(self._colour)

    def _switch_on(self, colour: bool) -> None:
        """Put the cartridge in a new Game Boy, or a new Game Boy Color."""
        rom, image = self._rom, bytearray(self._rom.image)
        if self.hardware.fixed_banks:  # every bank is the same, and the states' layout is too
            image[0x147], image[_ROM_BANK:] = _MBC3, image[_ROM_BANK:] * (_MBC3_BANKS - 1)
        # PyBoy refuses a wrong checksum, though it plays the game.
        image[0x14D] = (rom.header_checksum + rom.kind - image[0x147]) & 0xFF
        try:
            pyboy = PyBoy(
                io.BytesIO(image),  # given a path, PyBoy reads and writes saves beside it
                window="null",
                sound_emulated=self.hardware.sound,
                cgb=colour,
                color_palette=_GREYS,
                cgb_color_palette=(_GREYS,) * 3,  # for a grey cartridge in a colour console
                log_level=_SILENT,
            )
        except (PyBoyException, KeyError):
            raise Unsupported(f"PyBoy does not support the hardware in {rom.path}.") from None
        pyboy.memory[0, 0x147], pyboy.memory[0, 0x14D] = rom.kind, rom.data[0x14D]
        pyboy.screen.image.__class__ = _InertImage
        pyboy.set_emulation_speed(0)
        if rom.has_clock:  # it would follow the wall clock, and no run would repeat
            pyboy.rtc_lock_experimental(True)
        self._pyboy, self._colour, self._unsaved = pyboy, colour, UnsavedValues(pyboy)
        self._screen: Pixels = pyboy.screen.ndarray  # a live buffer
        self._words = self._screen.view("<u4")[:, :, 0]
        self._may_be_down = False
        self._power_on = self._save()

    def press(
        self, button: str | None, hold: int, idle: int, each_frame: Callable[[], None] | None = None
    ) -> None:
        # Both edges happen here because a queued press would survive load().
        usual = each_frame is None and hold + idle <= _MOST_FRAMES
        tick = self._tick if usual else functools.partial(self._in_pieces, each_frame)
        held = button.split("&") if button else []
        if self._may_be_down:
            for other in CONSOLE_BUTTONS:
                if other not in held:
                    self._pyboy.button_release(other)
        self._may_be_down = bool(held) and not idle
        if not held:
            tick(hold + idle, True)
        else:
            try:
                for each in held:  # to press one that is down changes nothing
                    self._pyboy.button_press(each)
                tick(hold, not idle)
            finally:  # or Ctrl-C would leave them down
                for each in held if idle else ():
                    self._pyboy.button_release(each)
            if idle:
                tick(idle, True)

    def _in_pieces(self, each_frame: Callable[[], None] | None, frames: int, draw: bool) -> None:
        most = 1 if each_frame else _MOST_FRAMES
        for left in range(frames, 0, -most):
            self._tick(min(left, most), draw or bool(each_frame))
            if each_frame:
                each_frame()

    def _tick(self, frames: int, draw: bool) -> None:
        """Every frame is run from here, where the watchdog can see it."""
        if not watchdog.awake:
            watchdog.wake()
        try:
            self._running = True
            self._pyboy.tick(frames, draw, False)
        finally:
            self._running = False
        if self._hang:
            raise EmulatorHung(self._hang)

    def frame_in_progress(self) -> int | None:
        return self._pyboy.frame_count if self._running else None

    def rescue(self, *, whatever_the_cause: bool) -> None:
        at = self._pyboy.register_file.PC
        if (opcode := self._pyboy.memory[at]) in _ILLEGAL:
            cause = f"it ran the illegal opcode {opcode:#04x} at {at:#06x}"
        elif whatever_the_cause:
            cause = "a frame never ended"
        else:
            return
        self._hang = self._hang or (
            f"{self._rom.path} hung the emulator, as a damaged or unsupported ROM can: {cause}. "
            'Try --emulator gambatte (emulator="gambatte" in Python), or copy the ROM again.'
        )
        memory = self._pyboy.memory  # have it spin until the frame ends, which a load undoes
        memory[_ENABLED] = memory[_RAISED] = 0
        memory[_HIGH_RAM : _HIGH_RAM + len(_SPIN)] = _SPIN
        self._pyboy.register_file.PC = _HIGH_RAM

    def grey(self) -> Pixels:
        # The cast keeps each pixel's red byte, and is faster than striding over the others.
        return luma(self._screen) if self._colour else self._words.astype(np.uint8)

    def rgb(self) -> Pixels:
        return self._screen[:, :, :3].copy()

    def read(self, address: int, count: int) -> bytes:
        return bytes(self._pyboy.memory[address : address + count])

    _peek = read  # for saving and loading, which must work where a subclass forbids read

    def read_bank(self, bank: int) -> bytes:
        if not self._colour:
            return self.read(BANKED, BANK_BYTES)
        memory, last = self._pyboy.memory, BANKED + BANK_BYTES - 1  # no slice may include that
        return bytes([*memory[bank, BANKED:last], memory[bank, last]])

    def save(self) -> bytes:
        """PyBoy's own state, made good for the flag that it leaves out.

        A processor that is halted one byte earlier does the same with no flag.
        """
        if self._hang:
            raise EmulatorHung(self._hang)
        if self._unsaved.will_sleep_twice:
            with interrupts.held():
                self._unsaved.clear_halt_flag()
                self._pyboy.register_file.PC -= 1
        return self._save()

    def _save(self) -> bytes:
        buffer = io.BytesIO()
        self._pyboy.save_state(buffer)
        state = buffer.getvalue()
        return pyboy_states.without_time_of_day(state) if self._rom.has_clock else state

    def load(self, state: bytes) -> None:
        """Change to the console that it was saved on, if need be."""
        if len(state) < pyboy_states.SHORTEST:
            raise BadInput(pyboy_states.WRONG_LENGTH)
        colour, dropped = pyboy_states.is_colour(state), pyboy_states.has_dropped_colour(state)
        self._hang = None
        if colour != self._colour or (not dropped and self._has_dropped_colour()):
            self._switch_on(colour)
        self._read_state(state)
        self._unsaved.reset()
        self._may_be_down = True

    def _has_dropped_colour(self) -> bool:
        """Once it has, PyBoy cannot load a state from before that."""
        may_have = self._colour and not self._rom.colour
        return may_have and pyboy_states.has_dropped_colour(self._save())

    def _read_state(self, state: bytes) -> None:
        buffer = io.BytesIO(state)
        try:
            self._pyboy.load_state(buffer)
        except Exception as error:  # a bad state fails in many ways, deep inside PyBoy
            raise BadInput(f"PyBoy cannot load it ({error})") from None
        if buffer.tell() != len(state):
            raise BadInput(pyboy_states.WRONG_LENGTH)

    def load_foreign(self, state: bytes) -> None:
        """A state that PyBoy itself saved, in any release and mode, with any buttons held."""
        self.load_any_version(state)
        loaded = self._save()
        if pyboy_states.is_halted(loaded):
            at = self._pyboy.register_file.PC
            if _HALT not in self._peek(max(at - 1, 0), 2):
                raise BadInput("it is asleep where this ROM has no halt, so it is another ROM's")
        elif not self._inside_a_call():
            stack = self._pyboy.register_file.SP
            self.load(self._power_on)
            self.press(None, 0, _BOOT_FRAMES)
            if abs(stack - self._pyboy.register_file.SP) > _STACK_BYTES:
                raise BadInput("its stack does not fit this ROM, so it is another ROM's")
        self.load(loaded)
        self.press(None, 0, 1)

    def load_any_version(self, state: bytes) -> None:
        """Load it, and run none of it."""
        if pyboy_states.needs_mending(state):
            if pyboy_states.is_colour(state) != self._colour:
                self._switch_on(not self._colour)
            state = pyboy_states.mended(state, self._rom, len(self._power_on))
        self.load(state)

    def _inside_a_call(self) -> bool:
        top = self._pyboy.register_file.SP
        stack = self._peek(top, min(_STACK_BYTES, 0xFFFF - top)) if top < 0xFFFF else b""
        returns = (low | high << 8 for low, high in itertools.pairwise(stack))
        return any(3 <= at < 0x8000 and self._peek(at - 3, 1)[0] == _CALL for at in returns)

    def close(self) -> None:
        self._pyboy.stop(save=False)
