"""Films, as GIF files."""

from __future__ import annotations

import io
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from gb_pixel_env.files import write_whole

FRAME_MILLISECONDS = 80  # five times the console's speed
MOST_FRAMES = 1500  # the GIF writer holds them all in memory


def write_film(frames: Iterator[Image.Image], path: Path) -> None:
    buffer = io.BytesIO()
    next(frames).save(
        buffer, "GIF", save_all=True, append_images=frames, duration=FRAME_MILLISECONDS, loop=0
    )
    write_whole(path, buffer.getvalue())
