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
_LOGOS, _PAST_THE_TITLE, _TAP, _PAUSE = 500, ("start", "a") * 6, 8, 42  # all but one in frames
_PRODS, _ROUNDS = ("right", "down", "a", "left", "up", "start", "b", "select"), 4
_BANK_REGISTER = re.compile(rb"\xea\x00[\x20-\x3f]|\x21\x00[\x20\x21]")  # ld [it], a; ld hl, it


def hardware_for(rom: Rom, sound: bool | None) -> Hardware:
    """With ``sound`` as given. For None, it is on only if the game stops dead without it."""
    if sound is not None and not _may_switch_missing_banks(rom):
        return Hardware(sound)
    least = _least_that_plays(rom)
    return least if sound is None else least._replace(sound=sound)


def plays(emulator: Emulator, presses: Presses = ()) -> bool:
    """Whether a game just switched on answers after those presses and its title. It is closed."""
    title = [(None, 0, _LOGOS), *((it, _TAP, _PAUSE) for it in _PAST_THE_TITLE)]
    with contextlib.closing(emulator), contextlib.suppress(EmulatorHung):
        for press in (*presses, *title):
            emulator.press(*press)
        return _answers(emulator)
    return False


def _answers(emulator: Emulator) -> bool:
    """Whether pressing buttons from here changes any picture."""

    def film(*, pressing: bool) -> list[bytes]:
        pictures = []
        for button in _PRODS:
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
    """The plain one wherever that plays, since stored presses would play out otherwise."""
    banks = (False, True) if _may_switch_missing_banks(rom) else (False,)
    choices = (Hardware(sound, fixed) for sound in (False, True) for fixed in banks)
    return next((it for it in choices if plays(PyBoyEmulator(rom, it))), Hardware())


def _may_switch_missing_banks(rom: Rom) -> bool:
    return rom.kind == 0 and len(rom.image) == 0x8000 and bool(_BANK_REGISTER.search(rom.data))
