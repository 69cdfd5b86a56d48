"""Gamepads, through SDL's controller interface. Each of their buttons stands for a key."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

from gb_pixel_env.demos.sdl import sdl2

_KEYS = {
    b"dpup": "up", b"dpdown": "down", b"dpleft": "left", b"dpright": "right",
    b"a": "x", b"b": "z", b"start": "return", b"back": "backspace",
    b"x": "h", b"y": "p", b"leftshoulder": "u", b"rightshoulder": "tab",
}  # fmt: skip
_STICK = {
    sdl2.SDL_CONTROLLER_AXIS_LEFTX: ("left", "right"),
    sdl2.SDL_CONTROLLER_AXIS_LEFTY: ("up", "down"),
}
_TILTED = 1 << 14  # half of the way
Change = tuple[Hashable, str | None]  # a control, and the key that it now holds down


class Gamepads:
    """Every gamepad that is plugged in, now or later."""

    def __init__(self) -> None:
        # With no window manager, or just after it opens, a window does not have the focus.
        sdl2.SDL_SetHint(sdl2.SDL_HINT_JOYSTICK_ALLOW_BACKGROUND_EVENTS, b"1")
        sdl2.SDL_InitSubSystem(sdl2.SDL_INIT_GAMECONTROLLER)
        self._open: list[Any] = list(
            map(sdl2.SDL_GameControllerOpen, range(sdl2.SDL_NumJoysticks()))
        )

    def close(self) -> None:
        for pad in filter(None, self._open):
            sdl2.SDL_GameControllerClose(pad)
        sdl2.SDL_QuitSubSystem(sdl2.SDL_INIT_GAMECONTROLLER)

    def changes(self, event: sdl2.SDL_Event) -> list[Change]:
        """What an event does. SDL itself lets go of the buttons of a pad that is unplugged."""
        if event.type == sdl2.SDL_CONTROLLERDEVICEADDED:
            self._open.append(sdl2.SDL_GameControllerOpen(event.cdevice.which))
        elif event.type in (sdl2.SDL_CONTROLLERBUTTONDOWN, sdl2.SDL_CONTROLLERBUTTONUP):
            name = sdl2.SDL_GameControllerGetStringForButton(event.cbutton.button)
            return [((event.cbutton.which, name), _KEYS.get(name) if event.cbutton.state else None)]
        elif event.type == sdl2.SDL_CONTROLLERAXISMOTION and event.caxis.axis in _STICK:
            axis, value = event.caxis.axis, event.caxis.value
            key = _STICK[axis][value > 0] if abs(value) > _TILTED else None
            return [((event.caxis.which, axis), key)]
        return []
