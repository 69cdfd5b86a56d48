"""``render_mode="human"``: the screen in a window, at the console's speed."""

from __future__ import annotations

import time
from typing import Any

from gb_pixel_env.controls import FRAMES_A_SECOND
from gb_pixel_env.demos.window import QUIT, Window
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.observation import Info, Pixels

_SIZE = 480, 432


class HumanEnv(GBPixelEnv):
    """The environment, showing each decision's last frame in a window that opens at reset.

    Esc or the window's own button closes it. The environment then plays on unseen, at full speed.
    """

    metadata = {**GBPixelEnv.metadata, "render_modes": ["human", "rgb_array"]}  # noqa: RUF012
    _window: Window | None = None
    _due, _dismissed = 0.0, False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Pixels, Info]:
        first = super().reset(seed=seed, options=options)
        self.render()
        return first

    def step(self, action: Any) -> tuple[Pixels, float, bool, bool, Info]:
        step = super().step(action)
        time.sleep(max(0, self._due - time.monotonic()))
        self.render()
        return step

    def render(self) -> None:
        if self._dismissed:
            return
        self._window = self._window or Window(f"gbpixel: {self.profile.name}", _SIZE)
        self._window.show(self.emulator.rgb(), (0, 0, *_SIZE))
        if QUIT in self._window.take_typed():
            self._dismissed = True
            self._close_window()
        else:
            self._due = time.monotonic() + self.controls.frames / FRAMES_A_SECOND

    def close(self) -> None:
        self._close_window()
        super().close()

    def _close_window(self) -> None:
        if self._window:
            self._window.close()
            self._window = None

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_window": None, "_due": 0.0}
