"""A stand-in for a person at a window that has no screen, and what their play should replay to."""

import contextlib
import ctypes
from pathlib import Path

from gb_pixel_env.api._arguments import open_game
from gb_pixel_env.demos.replaying import read_demo_for, replay_options_for
from gb_pixel_env.demos.sdl import sdl2
from gb_pixel_env.discovery.takeover import at_power_on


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


def memory_of(emulator):
    return emulator.read(0xC000, 0x2000) + emulator.read(0xFF80, 0x7F)


def memory_after(demo, game):
    """What a demonstration leaves in a console that has no window."""
    machine = replay_options_for([Path(demo)], game, None, None, None)._asdict()
    with (
        contextlib.closing(open_game(game, None, **machine, jitter=False)) as opened,
        at_power_on(opened, read_demo_for(Path(demo), opened).whole) as prober,
    ):
        return memory_of(prober.emulator)
