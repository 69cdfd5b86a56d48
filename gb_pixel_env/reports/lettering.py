"""The typeface of every picture that the package draws."""

from __future__ import annotations

import functools
import importlib.util
from pathlib import Path
from typing import Any

from PIL import ImageFont


@functools.cache
def typeface(size: int) -> ImageFont.FreeTypeFont:
    """Matplotlib's DejaVu Sans. Pillow's own font draws an accented letter as a box."""
    matplotlib: Any = importlib.util.find_spec("matplotlib")  # importing it is slow
    path = Path(matplotlib.origin).parent / "mpl-data" / "fonts" / "ttf" / "DejaVuSans.ttf"
    return ImageFont.truetype(str(path), size)  # Pillow 10.1 takes no Path
