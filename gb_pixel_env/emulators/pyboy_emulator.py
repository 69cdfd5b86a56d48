"""The PyBoy back end."""

from __future__ import annotations

import functools
import io
import itertools
import warnings
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from gb_pixel_env.common import interrupts
from gb_pixel_env.controls import FRAMES_A_SECOND
from gb_pixel_env.emulators import pyboy_states
from gb_pixel_env.emulators.battery import battery_memory
from gb_pixel_env.emulators.interface import BANK_BYTES, BANKED, Unsupported, luma
from gb_pixel_env.emulators.pyboy_unsaved import UnsavedValues
from gb_pixel_env.emulators.rom import Rom
from gb_pixel_env.emulators.watchdog import EmulatorHung, watchdog
from gb_pixel_env.errors import BadInput
from gb_pixel_env.observation import CONSOLE_BUTTONS, SHADES, Pixels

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
    """The settings of PyBoy that a game can notice. Presses replay only under the same ones.

    Attributes:
        sound: Whether the sound chip runs, unheard. Without it, its registers all read 0.
        fixed_banks: Whether a cartridge that has no banks ignores an order to switch them, as a
            real one does. PyBoy takes an even number for bank 0, and the game's code vanishes.
    """

    sound: bool = False
    fixed_banks: bool = False


class _InertImage(Image.Image):
    """PyBoy's screen image, changed so that Ctrl-C is not lost.

    After each tick, PyBoy makes the image again unless it is ``readonly``, in a function that drops
    exceptions. A Ctrl-C from during the tick would be raised in Pillow's code there, and lost. In
    some releases of Pillow that is a property, and in others false. With a plain, true attribute,
    a tick runs no Python, and the signal's handler runs once it has returned.
    """

    readonly = True


class PyBoyEmulator:
    """An ``Emulator`` on PyBoy, with no window and no speed limit."""

    name = "pyboy"

    def __init__(self, rom: Rom, hardware: Hardware | None = None) -> None:
        self._rom, self.hardware, self._running = rom, hardware or Hardware(), False
        self._hang: str | None = None
        self._is_heard = False
        self._switch_on(rom.colour)
        watchdog.watch(self)

    def use_hardware(self, hardware: Hardware) -> None:
        """Change to other settings, before any play."""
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
                ram_file=io.BytesIO(battery_memory(rom)) if rom.battery else None,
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
        pyboy.screen.image.readonly = True
        pyboy.set_emulation_speed(0)
        if rom.has_clock:  # it would follow the wall clock, and no run would repeat
            pyboy.rtc_lock_experimental(True)
        self._pyboy, self._colour, self._unsaved = pyboy, colour, UnsavedValues(pyboy)
        self._screen: Pixels = pyboy.screen.ndarray  # a live buffer, as is the image
        self._words = self._screen.view("<u4")[:, :, 0]
        self._grey = np.empty_like(self._words, np.uint8)
        self._down: Sequence[str] = ()
        self._may_be_down: Sequence[str] = ()  # a loaded state may have any

    def press(
        self, button: str | None, hold: int, idle: int, each_frame: Callable[[], None] | None = None
    ) -> None:
        # Both edges happen here because a queued press would survive load().
        usual = each_frame is None and hold + idle <= _MOST_FRAMES
        tick = self._tick if usual else functools.partial(self._in_pieces, each_frame)
        pyboy, held = self._pyboy, button.split("&") if button else []
        for name in self._may_be_down:
            if name not in held:
                pyboy.button_release(name)
        down = self._down
        self._down = self._may_be_down = () if idle else held
        if not held:
            tick(hold + idle, True)
            return
        try:
            for name in held:
                if name not in down:
                    pyboy.button_press(name)
            tick(hold, not idle)
        finally:  # or Ctrl-C would leave them down
            for name in held if idle else ():
                pyboy.button_release(name)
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
            self._pyboy.tick(frames, draw, self._is_heard)
        finally:
            self._running = False
        if self._hang:
            raise EmulatorHung(self._hang)

    def frame_in_progress(self) -> int | None:
        """For the watchdog: the number of the frame that is being run, if one is."""
        return self._pyboy.frame_count if self._running else None

    def rescue(self, *, whatever_the_cause: bool) -> None:
        """For the watchdog: end a frame that is stuck, so that the press raises."""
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
        if self._colour:
            return luma(self._pyboy.screen.image)
        # The cast keeps each pixel's red byte, and is faster than striding over the others.
        self._grey[...] = self._words
        return self._grey

    def rgb(self) -> Pixels:
        return self._screen[:, :, :3].copy()

    def listen(self) -> float | None:
        self._is_heard = self.hardware.sound
        return self._pyboy.sound.sample_rate / 60 * FRAMES_A_SECOND if self._is_heard else None

    def samples(self) -> NDArray[np.int16]:
        return np.asarray(self._pyboy.sound.ndarray, np.int16) << 8

    def read(self, address: int, count: int) -> bytes:
        return bytes(self._pyboy.memory[address : address + count])

    def read_bank(self, bank: int) -> bytes:
        if not self._colour:
            return self.read(BANKED, BANK_BYTES)
        memory, last = self._pyboy.memory, BANKED + BANK_BYTES - 1  # no slice may include that
        return bytes([*memory[bank, BANKED:last], memory[bank, last]])

    def write(self, address: int, value: int, bank: int = 0) -> None:
        self._pyboy.memory[(bank, address) if bank and self._colour else address] = value

    def save(self) -> bytes:
        """Save PyBoy's own kind of state, made good for the halt flag that it leaves out.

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
        """Load a state, changing to the console that it was saved on if need be."""
        if len(state) < pyboy_states.SHORTEST:
            raise BadInput(pyboy_states.WRONG_LENGTH)
        colour, dropped = pyboy_states.is_colour(state), pyboy_states.has_dropped_colour(state)
        self._hang = None
        if colour != self._colour or (not dropped and self._has_dropped_colour()):
            self._switch_on(colour)
        buffer = io.BytesIO(state)
        try:
            self._pyboy.load_state(buffer)
        except Exception as error:  # a bad state fails in many ways, deep inside PyBoy
            raise BadInput(f"PyBoy cannot load it ({error})") from None
        if buffer.tell() != len(state):
            raise BadInput(pyboy_states.WRONG_LENGTH)
        self._unsaved.reset()
        self._down, self._may_be_down = (), CONSOLE_BUTTONS

    def _has_dropped_colour(self) -> bool:
        """Whether a colour console has found a grey cartridge. PyBoy cannot then go back."""
        may_have = self._colour and not self._rom.colour
        return may_have and pyboy_states.has_dropped_colour(self._save())

    def load_foreign(self, state: bytes) -> None:
        """Load a state that any release of PyBoy saved, and check that it is of this ROM."""
        self.load_any_version(state)
        loaded = self._save()
        if pyboy_states.is_halted(loaded):
            at = self._pyboy.register_file.PC
            if _HALT not in self._pyboy.memory[max(at - 1, 0) : max(at + 1, 2)]:
                raise BadInput("it is asleep where this ROM has no halt, so it is another ROM's")
        elif not self._inside_a_call():
            stack = self._pyboy.register_file.SP
            self._switch_on(self._colour)
            self.press(None, 0, _BOOT_FRAMES)
            if abs(stack - self._pyboy.register_file.SP) > _STACK_BYTES:
                raise BadInput("its stack does not fit this ROM, so it is another ROM's")
        self.load(loaded)
        self.press(None, 0, 1)

    def load_any_version(self, state: bytes) -> None:
        """Load a state that any release of PyBoy saved, with no check, and run no frame."""
        if pyboy_states.needs_mending(state):
            self._switch_on(pyboy_states.is_colour(state))
            state = pyboy_states.mended(state, self._rom, len(self._save()))
        self.load(state)

    def _inside_a_call(self) -> bool:
        """Whether the stack holds an address that follows a ``call`` in this ROM."""
        memory, top = self._pyboy.memory, self._pyboy.register_file.SP
        stack = memory[top : min(top + _STACK_BYTES, 0xFFFF)] if top < 0xFFFF else []
        returns = (low | high << 8 for low, high in itertools.pairwise(stack))
        return any(3 <= at < 0x8000 and memory[at - 3] == _CALL for at in returns)

    def close(self) -> None:
        self._pyboy.stop(save=False)
