"""A libretro core, driven through ctypes."""

from __future__ import annotations

import _ctypes
import contextlib
import ctypes
import functools
import os
import sys
import tempfile
import weakref
from collections import deque
from collections.abc import Mapping
from ctypes import CFUNCTYPE, c_bool, c_char_p, c_int, c_int16, c_size_t, c_uint, c_void_p
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.common.files import read_bytes
from gb_pixel_env.common.quiet import STDOUT, silenced
from gb_pixel_env.emulators.interface import Unsupported
from gb_pixel_env.errors import BadInput

XRGB8888, RGB565 = 1, 2
JOYPAD = {"b": 0, "select": 2, "start": 3, "up": 4, "down": 5, "left": 6, "right": 7, "a": 8}
_GET_CAN_DUPE, _SET_PIXEL_FORMAT, _GET_VARIABLE = 3, 10, 15
_HEARD_BATCHES = 8  # the most that are kept, which is more than one frame makes


class _GameInfo(ctypes.Structure):
    _fields_ = (("path", c_char_p), ("data", c_char_p), ("size", c_size_t), ("meta", c_char_p))


class Core:
    """One machine, on a private copy of the library, since a core keeps its state in globals.

    Once the game is loaded, no callback runs Python. One that did would be slower, and
    would swallow the KeyboardInterrupt of a Ctrl-C that arrived during a frame.

    Attributes:
        screen: The core's own frame buffer, in ``pixel_format``.
    """

    screen: NDArray[Any]

    def __init__(self, library: Path, game: bytes, variables: Mapping[str, str]) -> None:
        self._library: Any = _private_copy(library)
        self._variables = {key.encode(): value.encode() for key, value in variables.items()}
        self._callbacks: list[Any] = []  # the core holds only their addresses
        self._drawn: list[int | None] = []
        self._heard = deque[bytes](maxlen=_HEARD_BATCHES)
        self.pixel_format = 0

        self._set("environment", CFUNCTYPE(c_bool, c_uint, c_void_p)(self._answer))
        self._set("audio_sample", CFUNCTYPE(None)(bool))
        # It must return the number of samples, which is less than their address.
        self._set("audio_sample_batch", CFUNCTYPE(c_size_t, c_size_t, c_size_t)(min))
        self._set("input_poll", CFUNCTYPE(None)(bool))
        self._library.retro_set_input_state(_input_state(None))
        self._library.retro_init()
        self._ending = weakref.finalize(self, _unload, self._library, self._callbacks, game)
        with silenced(STDOUT):  # the core prints there, which would spoil a command's JSON
            loaded = self._library.retro_load_game(
                ctypes.byref(_GameInfo(b"game", game, len(game)))
            )
        if not loaded:
            raise Unsupported("it does not support the cartridge's hardware")
        if self.pixel_format not in (XRGB8888, RGB565):
            raise BadInput("it draws in neither RGB565 nor XRGB8888")
        self._size = self._library.retro_serialize_size()
        self._find_screen()
        self._callbacks.pop(0)  # it refers to self, which could then not be freed at once
        self._set("environment", CFUNCTYPE(c_bool)(bool))
        self._set("video_refresh", CFUNCTYPE(None, c_void_p)(self._drawn.append))

    def run(self, button: str | None, frames: int) -> None:
        """Run until ``frames`` have been drawn.

        To keep pace with its sound, a core now and then repeats a frame without running. When it
        does so is in no saved state, so counting those would make play depend on what ran before.
        """
        library, drawn = self._open(), self._drawn
        library.retro_set_input_state(_input_state(button))
        while frames:
            library.retro_run()
            frames -= any(drawn)
            drawn.clear()

    def listen(self) -> float:
        """Keep the sound from now on, by a callback in Python. Returns its samples a second."""
        heard, timing = self._heard, (ctypes.c_double * 5)()

        def hear(address: int, count: int) -> int:
            heard.append(ctypes.string_at(address, 4 * count))
            return count

        self._set("audio_sample_batch", CFUNCTYPE(c_size_t, c_void_p, c_size_t)(hear))
        self._open().retro_get_system_av_info(timing)  # the rate ends that structure
        return float(timing[-1])

    def take_samples(self) -> NDArray[np.int16]:
        samples = np.frombuffer(b"".join(self._heard), np.int16).reshape(-1, 2)
        self._heard.clear()
        return samples

    def save(self) -> bytes:
        buffer = ctypes.create_string_buffer(self._size)
        self._open().retro_serialize(buffer, c_size_t(self._size))
        return buffer.raw

    def load(self, state: bytes) -> None:
        if not self._open().retro_unserialize(state, c_size_t(len(state))):
            raise BadInput("the core cannot load it")

    def close(self) -> None:
        self.screen = self.screen.copy()  # the core is about to free its own
        self._ending()

    def _open(self) -> Any:
        if not self._ending.alive:
            raise BadInput("The environment is closed. Make a new one.")
        return self._library

    def _set(self, name: str, callback: Any) -> None:
        self._callbacks.append(callback)
        getattr(self._library, f"retro_set_{name}")(callback)

    def _answer(self, question: int, data: int) -> bool:
        if question == _GET_CAN_DUPE:
            c_bool.from_address(data).value = True
        elif question == _SET_PIXEL_FORMAT:
            self.pixel_format = c_int.from_address(data).value
        elif question == _GET_VARIABLE:
            variable = (c_char_p * 2).from_address(data)
            variable[1] = self._variables.get(variable[0] or b"")
            return variable[1] is not None
        else:
            return False
        return True

    def _find_screen(self) -> None:
        """A core says where it draws only by drawing, so run one frame, and take it back."""
        power_on, shown = self.save(), []
        video = CFUNCTYPE(None, c_void_p, c_uint, c_uint, c_size_t)
        self._set("video_refresh", video(lambda *frame: shown.append(frame)))
        self._library.retro_run()
        address, width, height, pitch = shown[-1]
        memory = (ctypes.c_ubyte * (height * pitch)).from_address(address)
        pixels = np.frombuffer(memory, np.uint16 if self.pixel_format == RGB565 else np.uint32)
        self.screen = pixels.reshape(height, -1)[:, :width]
        self.load(power_on)


@functools.cache
def _input_state(buttons: str | None) -> Any:
    """The callback that answers a core's question: is this button down?

    Gambatte cores from before May 2021, such as Debian's, ask it of all eight buttons on every
    read of the joypad. A game that reads it in a tight loop makes that 500,000 calls a decision,
    so they must be cheap. Debian's is also too old for libretro's input bitmasks.
    """
    if not buttons:  # the first argument, the port, is 0, and C's abs needs no trip through ctypes
        return ctypes.CDLL(None).abs
    down = {JOYPAD[name] for name in buttons.split("&")}
    is_down = functools.cache(lambda port, device, index, button: button in down)
    for button in range(16):  # from now on the cache answers, and runs no Python
        is_down(0, 1, 0, button)
    return CFUNCTYPE(c_int16, c_uint, c_uint, c_uint, c_uint)(is_down)


def _private_copy(path: Path) -> Any:
    """Load the library from a path that no other has had, since the loader knows it by that.

    On Linux the copy is in memory, since a temporary folder is often mounted ``noexec``.
    """
    with tempfile.TemporaryDirectory(prefix="gbpixel-") as folder, contextlib.ExitStack() as stack:
        copy = Path(folder, path.name)
        if sys.platform == "linux":
            descriptor = os.memfd_create(f"{copy.parent.name}-{path.name[:200]}")
            stack.callback(os.close, descriptor)
            copy.symlink_to(f"/proc/self/fd/{descriptor}")  # whose own number is soon reused
        copy.write_bytes(read_bytes(path, "libretro core"))
        try:
            library = ctypes.CDLL(str(copy))
            library.retro_load_game.restype = library.retro_unserialize.restype = c_bool
            library.retro_serialize_size.restype = c_size_t
        except (OSError, AttributeError) as error:
            raise BadInput(f"it is not a libretro core for this machine ({error})") from None
    return library


def _unload(library: Any, *_in_use: object) -> None:
    library.retro_unload_game()
    library.retro_deinit()
    _ctypes.dlclose(library._handle)
