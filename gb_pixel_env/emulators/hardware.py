"""Finding by experiment what a game needs of PyBoy, beyond its fastest settings."""

from __future__ import annotations

import contextlib
import functools
import re
from collections.abc import Sequence

from gb_pixel_env.emulators.interface import Emulator
from gb_pixel_env.emulators.pyboy_emulator import Hardware, PyBoyEmulator
from gb_pixel_env.emulators.rom import Rom
from gb_pixel_env.emulators.watchdog import EmulatorHung

Presses = Sequence[tuple[str | None, int, int]]
_LOGO_FRAMES, _TAP, _PAUSE = 500, 8, 42  # frames
_PAST_THE_TITLE = ("start", "a") * 6
_TEST_BUTTONS, _ROUNDS = ("right", "down", "a", "left", "up", "start", "b", "select"), 4
_BANK_REGISTER = re.compile(rb"\xea\x00[\x20-\x3f]|\x21\x00[\x20\x21]")  # ld [n], a; ld hl, n


def hardware_for(rom: Rom, sound: bool | None) -> Hardware:
    """Choose the settings for a ROM. A ``sound`` of None is on only if the game needs it."""
    if sound is not None and not _may_switch_missing_banks(rom):
        return Hardware(sound)
    least = _least_that_plays(rom)
    return least if sound is None else least._replace(sound=sound)


def plays(emulator: Emulator, presses: Presses = ()) -> bool:
    """Whether a game answers buttons after those presses and its title. Closes the emulator."""
    title = [(None, 0, _LOGO_FRAMES), *((button, _TAP, _PAUSE) for button in _PAST_THE_TITLE)]
    with contextlib.closing(emulator), contextlib.suppress(EmulatorHung):
        for press in (*presses, *title):
            emulator.press(*press)
        return _answers(emulator)
    return False


def _answers(emulator: Emulator) -> bool:
    """Whether pressing buttons from here changes any picture."""

    def film(*, pressing: bool) -> list[bytes]:
        pictures = []
        for button in _TEST_BUTTONS:
            for held in (button if pressing else None, None):
                emulator.press(held, _TAP, 0)
                pictures.append(emulator.grey().tobytes())
        return pictures

    for _ in range(_ROUNDS):  # which outlast a fade or a short scene
        state, left_alone = emulator.save(), film(pressing=False)
        emulator.load(state)
        if film(pressing=True) != left_alone:
            return True
        emulator.press(None, 0, _PAUSE)
    return False


@functools.lru_cache(maxsize=16)
def _least_that_plays(rom: Rom) -> Hardware:
    """Try the default settings first, since stored presses may play out otherwise on others."""
    banks = (False, True) if _may_switch_missing_banks(rom) else (False,)
    choices = (Hardware(sound, fixed) for sound in (False, True) for fixed in banks)
    working = (hardware for hardware in choices if plays(PyBoyEmulator(rom, hardware)))
    return next(working, Hardware())


def _may_switch_missing_banks(rom: Rom) -> bool:
    return rom.kind == 0 and len(rom.image) == 0x8000 and bool(_BANK_REGISTER.search(rom.data))
