"""Answering a libretro core's question: is this button down?

Gambatte asks it of every button on each read of the joypad, and some games read that in a tight
loop: up to 520,000 questions a decision. A call through ctypes is far too slow for that, so on
x86-64 each set of buttons has four instructions of its own.
"""

from __future__ import annotations

import functools
import mmap
import platform
import sys
from ctypes import CFUNCTYPE, c_int16, c_uint
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.emulators.code_files import code_file

JOYPAD = {"b": 0, "select": 2, "start": 3, "up": 4, "down": 5, "left": 6, "right": 7, "a": 8}
NATIVE = platform.machine() == "x86_64" and sys.maxsize > 2**32
_InputState = CFUNCTYPE(c_int16, c_uint, c_uint, c_uint, c_uint)  # port, device, index, button
# mov eax, MASK; shr eax, cl; and eax, 1; ret. The fourth argument, the button, is in cl.
_ANSWER, _STRIDE, _MASKS = b"\xb8%b\xd3\xe8\x83\xe0\x01\xc3", 16, 2 << max(JOYPAD.values())


@functools.cache
def pad(buttons: str | None, *, native: bool = NATIVE) -> Any:
    """The callback for ``retro_set_input_state``, with those buttons down."""
    mask = sum({1 << JOYPAD[name] for name in buttons.split("&")}) if buttons else 0
    if native:
        return _InputState(_answers().ctypes.data + _STRIDE * mask)
    answer = functools.cache(lambda port, device, index, button: mask >> button & 1)
    for button in range(16):  # from now on the cache answers, and runs no Python
        answer(0, 1, 0, button)
    return _InputState(answer)


@functools.cache
def _answers() -> NDArray[np.uint8]:
    """Mapped from a file, as the core itself is, so that no memory is both written and run."""
    each = (_ANSWER % mask.to_bytes(4, "little") for mask in range(_MASKS))
    whole = b"".join(it.ljust(_STRIDE, b"\xcc") for it in each)
    with code_file("joypad", whole) as path, path.open("rb") as file:
        code = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ | mmap.PROT_EXEC)
    return np.frombuffer(code, np.uint8)
