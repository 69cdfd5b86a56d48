import ctypes

import pytest

from gb_pixel_env.demos.window import Window, sdl2


def push_key(name, kind):
    event = sdl2.SDL_Event()
    event.type, event.key.keysym.sym = kind, sdl2.SDL_GetKeyFromName(name.encode())
    sdl2.SDL_PushEvent(ctypes.byref(event))


class Person:
    """Whenever the window is drawn, does the next of ``moves``, and after the last, leaves.

    A move is a key to tap, None to wait, or a function to call.
    """

    def __init__(self):
        self.moves, self.screen = [], None

    def sees(self, screen):
        self.screen = screen
        move = self.moves.pop(0) if self.moves else "escape"
        if callable(move):
            move()
        elif move:
            push_key(move, sdl2.SDL_KEYDOWN)
            push_key(move, sdl2.SDL_KEYUP)


@pytest.fixture
def person(monkeypatch, tmp_path):
    somebody, show = Person(), Window.show

    def shown(window, screen, box):
        somebody.sees(screen)
        show(window, screen, box)

    monkeypatch.setattr(Window, "show", shown)
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.chdir(tmp_path)
    return somebody
