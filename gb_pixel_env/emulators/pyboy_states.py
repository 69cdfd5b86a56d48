"""The layout of PyBoy's states, as far as we need it. Byte 0 is their version.

PyBoy 2.8 misreads versions 8 to 15, which releases 1.5 to 2.7 wrote: it expects a byte for the
display that they lack, and more for an MBC5 cartridge, and for the sound from version 13.
"""

from __future__ import annotations

from gb_pixel_env.emulators.rom import Rom
from gb_pixel_env.errors import BadInput

WRONG_LENGTH = "its length does not fit this cartridge"
_VIDEO = 0x2000 + 160 + 11  # its memory, the sprites and the registers
_COLOUR_VIDEO = 0x2000 + 137
_SCREEN_TO_TIMER = 144 * 160 * 5 + 0x2000 + 367
_COLOUR_MEMORY = 0x6000
SHORTEST = _VIDEO
_SERIAL, _MOST_SOUND = 36, 4000
_GROWTH, _CLOCK_GROWTH = 12_426, 27  # from version 12 to PyBoy 2.8's own
_CLOCK = 33
_AFTER_CLOCK = 2 + _SERIAL + 10_379  # the joypad, the serial port and the Super Game Boy
_RUMBLE = dict.fromkeys([0x19, 0x1A, 0x1B], b"\0") | dict.fromkeys([0x1C, 0x1D, 0x1E], b"\1\0")


def is_colour(state: bytes) -> bool:
    """Whether it is of a Game Boy Color, whichever kind of cartridge was in it."""
    return state[0] >= 8 and bool(state[4 + (state[0] >= 16)])


def has_dropped_colour(state: bytes) -> bool:
    """Whether it is of a Game Boy Color that has found a grey cartridge, and now draws in grey."""
    return state[0] >= 17 and bool(state[2])


def _processor(state: bytes) -> int:
    """Where the processor's registers begin."""
    return 2 if state[0] < 8 else 5 + (state[0] >= 16) + 10 * is_colour(state)


def _halted(state: bytes) -> int:
    return _processor(state) + 13 + (state[0] >= 19)


def is_halted(state: bytes) -> bool:
    return bool(state[_halted(state)])


def without_time_of_day(state: bytes) -> bytes:
    """Zero the two times in a cartridge's clock. PyBoy 2.8 ignores them while it is locked."""
    end = len(state) - _AFTER_CLOCK
    start = end - _CLOCK
    return state[:start] + bytes(8) + state[start + 8 : end - 8] + bytes(8) + state[end:]


def needs_mending(state: bytes) -> bool:
    return len(state) > SHORTEST and 8 <= state[0] <= 15


def mended(state: bytes, rom: Rom, own_length: int) -> bytes:
    """Convert an older state to one that PyBoy 2.8 reads rightly.

    One of version 13 or later becomes version 12, which has no sound. ``own_length`` is the length
    of PyBoy 2.8's own states of the cartridge.
    """
    version, colour = state[0], bool(state[4])
    flags = _processor(state) + 18 + 8 * (version >= 12) + _VIDEO + 720 * (version >= 11) + 2
    if version >= 13:
        state = b"\x0c" + state[1:flags] + state[flags + 3 : len(state) - _SERIAL * (version >= 15)]
        if rom.has_clock:  # whose start we pin in any case
            state = state[:-12] + bytes(4) + state[-4:]
    state = state[:-2] + _RUMBLE.get(rom.kind, b"") + state[-2:]
    lacking = flags + 17 + 8 * (version >= 12)
    if version >= 13:
        extra = len(state) - 8 - (own_length - _GROWTH - _CLOCK_GROWTH * rom.has_clock)
        if not 0 <= extra <= _MOST_SOUND:
            raise BadInput(WRONG_LENGTH)
        sound = lacking + _COLOUR_VIDEO * colour
        timer_end = sound + extra + _SCREEN_TO_TIMER + _COLOUR_MEMORY * colour
        state = state[:sound] + state[sound + extra : timer_end] + state[timer_end + 8 :]
    return state[:lacking] + b"\0" + state[lacking:]
