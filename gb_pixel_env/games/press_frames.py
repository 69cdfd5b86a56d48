"""Presses, one frame at a time."""

from __future__ import annotations

from collections.abc import Iterable

from gb_pixel_env.games.script import Press


def frame_by_frame(presses: Iterable[Press]) -> list[str | None]:
    """The button or chord that is down on each frame, or None."""
    return [down for button, hold, idle in presses for down in [button] * hold + [None] * idle]
