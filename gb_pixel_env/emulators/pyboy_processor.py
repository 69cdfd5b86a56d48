"""PyBoy's processor as it lies in memory, for a flag that its states lack, and for shortcuts."""

from __future__ import annotations

import ctypes
import functools
import gc
from ctypes import c_int, c_int16, c_int64, c_uint8, c_void_p
from importlib import metadata, util
from typing import Any

from gb_pixel_env.errors import BadInput

RELEASE = "2.8.1"


class Processor(ctypes.Structure):
    """In the order of PyBoy 2.8's ``core/cpu.pxd``, after the object's head and its methods.

    Attributes:
        wakes_at_the_halt: Now and then, after ``ei; halt``, PyBoy will wake at the ``halt`` rather
            than after it, and so sleep twice.
    """

    _fields_ = (
        ("_head", c_uint8 * object.__basicsize__),
        ("_methods", c_void_p),
        ("_interrupts", c_int * 2),
        ("halted", c_int),
        ("wakes_at_the_halt", c_int),
        ("_flags", c_int * 2),
        ("_bytes", c_uint8 * 6),
        ("_cycles", c_int64),
        ("_registers", c_int16 * 6),
        ("_pointers", c_int * 3),
        ("_board", c_void_p),
    )

    @classmethod
    def of(cls, pyboy: Any) -> Processor:
        """A live view. The layout is checked, since a write to the wrong place would be silent."""
        board = part(pyboy, "Motherboard")
        cpu = part(board, "CPU")
        view = cls.from_address(id(cpu))
        if type(cpu).__basicsize__ != ctypes.sizeof(cls) or view._board != id(board):
            raise unknown_build()
        view._keeps = cpu
        return view

    def take_shortcuts(self) -> bool:
        """Make its PyBoy faster, with no change in any result. Returns whether it could."""
        if not has_shortcuts():
            return False
        from gb_pixel_env.emulators import pyboy_shortcuts

        return pyboy_shortcuts.attach(self._keeps)


@functools.cache
def has_shortcuts() -> bool:
    """Installing builds them only where there is a C compiler. They follow one release's logic."""
    built = util.find_spec(".pyboy_shortcuts", __package__) is not None
    return built and metadata.version("pyboy") == RELEASE


def unknown_build() -> BadInput:
    """Not an ``Unsupported``, on which the game would move to another emulator."""
    return BadInput(
        f"This build of PyBoy {metadata.version('pyboy')} is not supported, since it is not laid "
        f"out as the compiled {RELEASE} is. Run: pip install --force-reinstall pyboy=={RELEASE}"
    )


def part(whole: Any, kind: str) -> Any:
    return next((it for it in gc.get_referents(whole) if type(it).__name__ == kind), None)
