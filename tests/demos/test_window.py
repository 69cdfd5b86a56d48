"""SDL's own queue of events, with no screen."""

import ctypes
import threading
import time

import gymnasium as gym
import pytest

from gb_pixel_env.demos.sdl import sdl2
from gb_pixel_env.demos.window import Window


@pytest.fixture(autouse=True)
def no_screen(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")


def push_key(place, symbol, kind=sdl2.SDL_KEYDOWN):
    """``place`` is the key's name on a US keyboard, and ``symbol`` what the layout puts there."""
    event = sdl2.SDL_Event()
    event.type, event.key.keysym.sym = kind, ord(symbol)
    event.key.keysym.scancode = sdl2.SDL_GetScancodeFromName(place.encode())
    sdl2.SDL_PushEvent(ctypes.byref(event))


LAYOUTS = {
    "Russian": ("XZMRSU", "чяькыг", "xzmrsu"),
    "Greek": ("XZMRSU", "χζμρσθ", "xzmrsu"),
    "Hebrew": ("XZ", "סז", "xz"),
    "Thai": ("XZU", "ปผี", "xzu"),
    "AZERTY": ("WZ;M12", "zwm,&é", "zwm,12"),
    "QWERTZ": ("YZ", "zy", "zy"),
    "Dvorak": ("B/XZ", "xzq;", "xzq;"),
    "Turkish F": ("R", "\u0131", "\u0131"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_latin_keys_go_by_their_letters_and_others_by_their_places(layout):
    places, symbols, names = LAYOUTS[layout]

    with Window("test", (160, 144)) as window:
        for place, symbol in zip(places, symbols, strict=True):
            push_key(place, symbol)

        assert "".join(window.next_key(set()) for _ in places) == names


def test_a_key_comes_up_though_the_layout_changed_while_it_was_down():
    with Window("test", (160, 144)) as window:
        push_key("Y", "z")
        push_key("Y", "y", sdl2.SDL_KEYUP)

        assert (window.next_key(set()), window.held) == ("z", [])


def is_open(number):
    return bool(sdl2.SDL_GetWindowFromID(number))


@pytest.mark.parametrize("how", ["its button", "Esc"])
def test_a_human_window_closes_alone_and_its_game_plays_on_at_full_speed(how, monkeypatch):
    with (
        gym.make("GBPixel/Thicket-v0", render_mode="human") as closed,
        gym.make("GBPixel/Thicket-v0", render_mode="human") as other,
    ):
        closed.reset(seed=0), other.reset(seed=0)
        numbers = [sdl2.SDL_GetWindowID(env.unwrapped._window._window) for env in (closed, other)]
        event, sleeps = sdl2.SDL_Event(), []
        if how == "Esc":
            event.type, event.key.windowID = sdl2.SDL_KEYDOWN, numbers[0]
            event.key.keysym.sym = sdl2.SDLK_ESCAPE
        else:
            event.type, event.window.windowID = sdl2.SDL_WINDOWEVENT, numbers[0]
            event.window.event = sdl2.SDL_WINDOWEVENT_CLOSE
        sdl2.SDL_PushEvent(ctypes.byref(event))

        seen = other.step(1)[0]  # which takes the event from the queue
        assert (closed.step(1)[0] == seen).all()
        with monkeypatch.context() as patch:
            sleep, ours = time.sleep, threading.current_thread()  # the watchdog sleeps too
            patch.setattr(
                time,
                "sleep",
                lambda seconds: (sleeps.append if threading.current_thread() is ours else sleep)(
                    seconds
                ),
            )
            closed.reset(seed=1), closed.step(1)

        assert list(map(is_open, numbers)) == [False, True]
        assert closed.unwrapped._window is None and not any(sleeps)
