"""A window and its keyboard, through the SDL that PyBoy brings."""

from __future__ import annotations

import ctypes
import os
import time
import warnings
from collections import deque
from typing import Self

from PIL import Image

from gb_pixel_env.errors import BadInput
from gb_pixel_env.observation import Pixels

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", message="Using SDL2 binaries")
    import sdl2

QUIT = "escape"
_REPEAT_AFTER = 0.2  # seconds for which a key must be down to count as held
_UNSEEN = (b"dummy", b"offscreen", b"evdev")


class Window:
    """Keys go by SDL's names, in lower case. Closing the window counts as ``QUIT``."""

    def __init__(self, title: str, size: tuple[int, int]) -> None:
        sdl2.SDL_SetHint(sdl2.SDL_HINT_NO_SIGNAL_HANDLERS, b"1")
        failed, chosen = (
            sdl2.SDL_InitSubSystem(sdl2.SDL_INIT_VIDEO),
            "SDL_VIDEODRIVER" in os.environ,
        )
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
                self._renderer, sdl2.SDL_PIXELFORMAT_RGB24, sdl2.SDL_TEXTUREACCESS_STREAMING, *its
            )
            for its in (size, (160, 144))
        )
        self._box: sdl2.SDL_Rect | None = None
        self._typed: deque[str] = deque()
        self._down: dict[str, float] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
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
            sdl2.SDL_WaitEventTimeout(None, 20)

    def _draw(self) -> None:
        sdl2.SDL_RenderClear(self._renderer)
        sdl2.SDL_RenderCopy(self._renderer, self._panel, None, None)
        sdl2.SDL_RenderCopy(self._renderer, self._screen, None, self._box)
        sdl2.SDL_RenderPresent(self._renderer)

    def _listen(self) -> None:
        event = sdl2.SDL_Event()
        while sdl2.SDL_PollEvent(ctypes.byref(event)):
            if event.type == sdl2.SDL_QUIT:
                self.quit()
            elif event.type == sdl2.SDL_WINDOWEVENT and self._box:
                self._draw()
            elif event.type in (sdl2.SDL_KEYDOWN, sdl2.SDL_KEYUP) and not event.key.repeat:
                key = sdl2.SDL_GetKeyName(event.key.keysym.sym).decode().lower()
                self._down.pop(key, None)
                if event.type == sdl2.SDL_KEYDOWN:
                    self._typed.append(key)
                    self._down[key] = time.monotonic()
