"""PyBoy's display as it lies in memory, for three values that its states lack."""

from __future__ import annotations

import ctypes
from ctypes import c_int, c_uint8, c_void_p
from typing import Any

from gb_pixel_env.emulators.pyboy_processor import part, unknown_build

_LCD_BYTES, _RENDERER_BYTES = object.__basicsize__ + 17_456, object.__basicsize__ + 2_000


class _Lcd(ctypes.Structure):
    """Its first fields, in the order of PyBoy 2.8's ``core/lcd.pxd``."""

    _fields_ = (
        ("_head", c_uint8 * object.__basicsize__),
        ("_methods", c_void_p),
        ("_undrawn", c_int),
        ("_memory_and_registers", c_uint8 * (0x2000 + 0xA0 + 7)),
        ("_flags", c_int * 3),
        ("misreads_mode", c_int),
        ("line_set_while_off", c_int),
    )


class Display:
    """A live view. The sizes are checked, since a write to the wrong place would be silent."""

    def __init__(self, pyboy: Any) -> None:
        lcd = part(part(pyboy, "Motherboard"), "LCD")
        renderer = part(lcd, "Renderer")
        if (type(lcd).__basicsize__, type(renderer).__basicsize__) != (_LCD_BYTES, _RENDERER_BYTES):
            raise unknown_build()
        self._keeps, self._lcd = lcd, _Lcd.from_address(id(lcd))
        last_but_one = id(renderer) + _RENDERER_BYTES - 2 * ctypes.sizeof(c_int)
        self._window_line = c_int.from_address(last_but_one)

    def forget(self) -> None:
        """Make those values what they are between two ordinary frames.

        PyBoy rewinds the window layer only at the foot of a frame that it draws. So a new PyBoy,
        or one whose screen went off in mid-frame, would draw its next window from the wrong line.
        """
        self._window_line.value = -1
        self._lcd.misreads_mode = self._lcd.line_set_while_off = False
