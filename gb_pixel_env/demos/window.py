"""A window, and the keys that are pressed in it."""

from __future__ import annotations

import ctypes
import math
import os
import time
import unicodedata
from collections import deque
from collections.abc import Hashable
from typing import Self

from PIL import Image

from gb_pixel_env.common.quiet import STDERR, silenced
from gb_pixel_env.demos.gamepads import Gamepads
from gb_pixel_env.demos.sdl import sdl2
from gb_pixel_env.errors import BadInput
from gb_pixel_env.observation import Pixels

QUIT = "escape"
_REPEAT_AFTER = 0.2  # seconds for which a key must be down to count as held
_POLL = 20  # milliseconds, so that Ctrl-C is heard
_UNSEEN = (b"dummy", b"offscreen", b"evdev")
_GREEK = 0x370  # the first code point after the Latin letters and their accents
_open: dict[int, Window] = {}  # by SDL's numbers, since all of them share one queue of events


class Window:
    """A window that shows the screen and takes keys, by SDL's names in lower case.

    Closing it counts as the key ``QUIT``. With ``gamepads``, their buttons count as keys too.
    """

    def __init__(self, title: str, size: tuple[int, int], *, gamepads: bool = False) -> None:
        sdl2.SDL_SetHint(sdl2.SDL_HINT_NO_SIGNAL_HANDLERS, b"1")
        with silenced(STDERR):  # Wayland complains for itself, where there is no display
            failed = sdl2.SDL_InitSubSystem(sdl2.SDL_INIT_VIDEO)
        chosen = "SDL_VIDEODRIVER" in os.environ
        if failed or (sdl2.SDL_GetCurrentVideoDriver() in _UNSEEN and not chosen):
            sdl2.SDL_QuitSubSystem(sdl2.SDL_INIT_VIDEO)
            raise BadInput("There is no display to open a window on. Use a desktop, or ssh -X.")
        centre, name = sdl2.SDL_WINDOWPOS_CENTERED, title.encode(errors="replace")
        self._window = sdl2.SDL_CreateWindow(name, centre, centre, *size, sdl2.SDL_WINDOW_RESIZABLE)
        self._renderer = self._window and sdl2.SDL_CreateRenderer(
            self._window, -1, sdl2.SDL_RENDERER_SOFTWARE
        )
        if not self._renderer:
            raise BadInput(
                f"Cannot open a window ({sdl2.SDL_GetError().decode()}). Check $DISPLAY."
            )
        sdl2.SDL_RenderSetLogicalSize(self._renderer, *size)
        self._panel, self._screen = (
            sdl2.SDL_CreateTexture(
                self._renderer, sdl2.SDL_PIXELFORMAT_RGB24, sdl2.SDL_TEXTUREACCESS_STREAMING, *shape
            )
            for shape in (size, (160, 144))
        )
        self._box: sdl2.SDL_Rect | None = None
        self._typed: deque[str] = deque()
        self._down: dict[str, float] = {}
        self._names: dict[Hashable, str] = {}  # of those keys, by place: the layout may change
        self._pads = Gamepads() if gamepads else None
        self._id = sdl2.SDL_GetWindowID(self._window)
        _open[self._id] = self

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        del _open[self._id]
        if self._pads:
            self._pads.close()
        sdl2.SDL_DestroyRenderer(self._renderer)
        sdl2.SDL_DestroyWindow(self._window)
        sdl2.SDL_QuitSubSystem(sdl2.SDL_INIT_VIDEO)

    def set_panel(self, image: Image.Image) -> None:
        sdl2.SDL_UpdateTexture(self._panel, None, image.convert("RGB").tobytes(), 3 * image.width)

    def show(self, screen: Pixels, box: tuple[int, int, int, int]) -> None:
        """Draw the panel, with the screen over that box of it."""
        sdl2.SDL_UpdateTexture(self._screen, None, screen.tobytes(), 3 * 160)
        self._box = sdl2.SDL_Rect(*box)
        self._draw()
        self._listen()

    def quit(self) -> None:
        self._typed.append(QUIT)

    def is_down(self, key: str) -> bool:
        return key in self._down

    def ignore(self, key: str) -> None:
        """Count that key as up, until it next goes down."""
        self._down.pop(key, None)

    def wait(self, seconds: float = math.inf) -> None:
        """Return once a key has been typed, or after that long."""
        until = time.monotonic() + seconds
        while not self._typed and time.monotonic() < until:
            sdl2.SDL_WaitEventTimeout(None, _POLL)
            self._listen()

    def take_typed(self) -> list[str]:
        """The keys that have gone down since this was last asked, however briefly."""
        typed, self._typed = list(self._typed), deque()
        return typed

    @property
    def held(self) -> list[str]:
        """The keys that are down, the latest last."""
        return list(self._down)

    @property
    def waiting(self) -> int:
        """Keys that are typed but not yet acted on."""
        return len(self._typed)

    def next_key(self, repeating: set[str]) -> str:
        """Wait for a key. Every tap counts once, and those in ``repeating`` count while held."""
        while True:
            self._listen()
            if self._typed:
                return self._typed.popleft()
            for key, since in reversed(self._down.items()):
                if key in repeating and time.monotonic() - since > _REPEAT_AFTER:
                    return key
            sdl2.SDL_WaitEventTimeout(None, _POLL)

    def _draw(self) -> None:
        sdl2.SDL_RenderClear(self._renderer)
        sdl2.SDL_RenderCopy(self._renderer, self._panel, None, None)
        sdl2.SDL_RenderCopy(self._renderer, self._screen, None, self._box)
        sdl2.SDL_RenderPresent(self._renderer)

    def _listen(self) -> None:
        event = sdl2.SDL_Event()
        while sdl2.SDL_PollEvent(ctypes.byref(event)):
            if event.type == sdl2.SDL_QUIT:
                for window in _open.values():
                    window.quit()
            elif event.type == sdl2.SDL_WINDOWEVENT and event.window.windowID in _open:
                _open[event.window.windowID]._on_change(event.window.event)
            elif event.type in (sdl2.SDL_KEYDOWN, sdl2.SDL_KEYUP) and not event.key.repeat:
                key = event.key.keysym
                name = _name_of(key) if event.type == sdl2.SDL_KEYDOWN else None
                _open.get(event.key.windowID, self)._on_key(key.scancode or key.sym, name)
            elif self._pads:
                for place, name in self._pads.changes(event):
                    if name != self._names.get(place):  # a stick reports every small move
                        self._on_key(place, name)

    def _on_change(self, change: int) -> None:
        if change == sdl2.SDL_WINDOWEVENT_CLOSE:  # SDL_QUIT comes only for the last window
            sdl2.SDL_HideWindow(self._window)
            self.quit()
        elif self._box:
            self._draw()

    def _on_key(self, place: Hashable, name: str | None) -> None:
        """The key in that place has gone down, or with no name, come up."""
        self._down.pop(self._names.pop(place, ""), None)
        if name is not None:
            self._typed.append(name)
            self._names[place], self._down[name] = name, time.monotonic()


def _name_of(key: sdl2.SDL_Keysym) -> str:
    """What the key types, so that X is wherever a Latin layout has it.

    A key of another script goes by its place on a US keyboard. So does the row of digits, which
    on French and Czech keyboards types them only with Shift.
    """
    name: str = sdl2.SDL_GetKeyName(key.sym).decode(errors="replace")
    foreign = len(name) == 1 and ord(name) >= _GREEK and "LATIN" not in unicodedata.name(name, "")
    if foreign or not name or sdl2.SDL_SCANCODE_1 <= key.scancode <= sdl2.SDL_SCANCODE_0:
        name = sdl2.SDL_GetScancodeName(key.scancode).decode()
    return name.lower()
