"""Four values that PyBoy leaves out of its states, without which a restore is not exact.

PyBoy offers no way to reach them, so they are found in its compiled objects. That is why its
release is pinned. To allow another, compare its ``.pxd`` files with the structures here.
"""

from __future__ import annotations

import ctypes
import gc
from ctypes import c_int, c_int16, c_int64, c_uint8, c_void_p
from importlib import metadata
from typing import Any

from gb_pixel_env.errors import BadInput

RELEASE = "2.8.1"
_HEAD = object.__basicsize__
_LCD_BYTES, _RENDERER_BYTES = _HEAD + 17_456, _HEAD + 2_000


class _Cpu(ctypes.Structure):
    """The fields of ``core/cpu.pxd``."""

    _fields_ = (
        ("_head", c_uint8 * _HEAD),
        ("_methods", c_void_p),
        ("_interrupts", c_int * 2),
        ("halted", c_int),
        ("halted_during_ei", c_int),
        ("_flags", c_int * 2),
        ("_bytes", c_uint8 * 6),
        ("_cycles", c_int64),
        ("_registers", c_int16 * 6),
        ("_pointers", c_int * 3),
        ("board", c_void_p),
    )


class _Lcd(ctypes.Structure):
    """The first fields of ``core/lcd.pxd``."""

    _fields_ = (
        ("_head", c_uint8 * _HEAD),
        ("_methods", c_void_p),
        ("_disable_renderer", c_int),
        ("_memory_and_registers", c_uint8 * (0x2000 + 0xA0 + 7)),
        ("_flags", c_int * 3),
        ("stat_mode_override", c_int),
        ("lyc_changed_while_disabled", c_int),
    )


class UnsavedValues:
    """A live view of those values in one PyBoy.

    Raises:
        BadInput: If the layout is another, since a write to the wrong place would be silent. It
            is not an ``Unsupported``, on which the game would move to another emulator.
    """

    def __init__(self, pyboy: Any) -> None:
        board = _part(pyboy, "Motherboard")
        cpu, lcd = _part(board, "CPU"), _part(board, "LCD")
        renderer = _part(lcd, "Renderer")
        self._pyboy = pyboy  # which keeps its parts alive
        self._cpu, self._lcd = _Cpu.from_address(id(cpu)), _Lcd.from_address(id(lcd))
        sizes = [type(part).__basicsize__ for part in (cpu, lcd, renderer)]
        expected = [ctypes.sizeof(_Cpu), _LCD_BYTES, _RENDERER_BYTES]
        if sizes != expected or self._cpu.board != id(board):
            raise BadInput(
                f"This build of PyBoy {metadata.version('pyboy')} is not supported, since it is "
                f"not laid out as the compiled {RELEASE} is. "
                f"Run: pip install --force-reinstall pyboy=={RELEASE}"
            )
        last_but_one = id(renderer) + _RENDERER_BYTES - 2 * ctypes.sizeof(c_int)
        self._window_line = c_int.from_address(last_but_one)

    @property
    def will_sleep_twice(self) -> bool:
        """Now and then, after ``ei; halt``, PyBoy wakes at the ``halt`` rather than after it."""
        return bool(self._cpu.halted and self._cpu.halted_during_ei)

    def clear_halt_flag(self) -> None:
        """Clear the flag behind ``will_sleep_twice``, for a state that is about to be saved."""
        self._cpu.halted_during_ei = False

    def reset(self) -> None:
        """Make all four what they are between two ordinary frames, since they outlive a load.

        PyBoy rewinds the window layer only at the foot of a frame that it draws. So a new PyBoy,
        or one whose screen went off in mid-frame, would draw its next window from the wrong line.
        """
        self._cpu.halted_during_ei = False
        self._window_line.value = -1
        self._lcd.stat_mode_override = self._lcd.lyc_changed_while_disabled = False


def _part(whole: Any, kind: str) -> Any:
    return next((part for part in gc.get_referents(whole) if type(part).__name__ == kind), None)
