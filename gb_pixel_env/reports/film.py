"""Films, as GIF files."""

from __future__ import annotations

import io
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from gb_pixel_env.common.files import write_whole
from gb_pixel_env.controls import FRAMES_A_SECOND

SPEED = 5  # times the console's, as far as a GIF's shortest frame allows
_SHORTEST_MILLISECONDS = 20
MOST_FRAMES = 1500  # the GIF writer holds them all in memory


def write_film(frames: Iterator[Image.Image], path: Path, console_frames: int) -> None:
    """Each picture stands for ``console_frames``."""
    duration = max(
        _SHORTEST_MILLISECONDS, round(1000 * console_frames / FRAMES_A_SECOND / SPEED, -1)
    )
    buffer = io.BytesIO()
    next(frames).save(buffer, "GIF", save_all=True, append_images=frames, duration=duration, loop=0)
    write_whole(path, buffer.getvalue())
