"""Pictures of rows. Poisoned piles pass every number, and are caught by looking."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from gb_pixel_env.common.files import png
from gb_pixel_env.network import Crop
from gb_pixel_env.observation import Pixels
from gb_pixel_env.reports.lettering import typeface

MOST_STACKS = 60
_ZOOM, _COLUMNS, _GAP, _CAPTION = 2, 4, 10, 13
_OUTLINE = (255, 80, 60)
_PAPER = (46, 84, 116)  # no grey, so that black and white frames both show their edges


def montage(entries: Sequence[tuple[str, Pixels]], crop: Crop | None = None) -> bytes:
    """A PNG of captioned stacks, oldest frame on the left. A long list is sampled evenly."""
    picks = np.unique(np.linspace(0, len(entries) - 1, MOST_STACKS).round().astype(int))
    frames, height, width = entries[0][1].shape
    across, down = frames * (width * _ZOOM + 2) + _GAP, height * _ZOOM + _CAPTION + _GAP
    size = (_COLUMNS * across + _GAP, -(-len(picks) // _COLUMNS) * down + _GAP)
    sheet = Image.new("RGB", size, _PAPER)
    pen = ImageDraw.Draw(sheet)
    for place, pick in enumerate(picks):
        caption, stack = entries[pick]
        x, y = _GAP + place % _COLUMNS * across, _GAP + place // _COLUMNS * down
        pen.text((x, y), caption, fill="white", font=typeface(10))
        for i, frame in enumerate(stack):
            large = Image.fromarray(frame.repeat(_ZOOM, 0).repeat(_ZOOM, 1))
            left, top = x + i * (large.width + 2), y + _CAPTION
            sheet.paste(large, (left, top))
            if crop is not None and crop != Crop():
                corner = (left + crop.left * _ZOOM - 1, top + crop.top * _ZOOM - 1)
                opposite = (left + crop.right * _ZOOM, top + crop.bottom * _ZOOM)
                pen.rectangle((corner, opposite), outline=_OUTLINE)
    return png(sheet)


def screens(entries: Sequence[tuple[str, Pixels]], columns: int = 6) -> bytes:
    """A PNG of captioned full-size screens."""
    height, width, _ = entries[0][1].shape
    across, down = width + _GAP, height + _CAPTION + _GAP
    size = min(columns, len(entries)) * across + _GAP, -(-len(entries) // columns) * down + _GAP
    sheet = Image.new("RGB", size, _PAPER)
    for place, (caption, screen) in enumerate(entries):
        card = Image.new("RGB", (width, _CAPTION + height), _PAPER)
        ImageDraw.Draw(card).text((0, 0), caption, fill="white", font=typeface(10))
        card.paste(Image.fromarray(screen), (0, _CAPTION))
        sheet.paste(card, (_GAP + place % columns * across, _GAP + place // columns * down))
    return png(sheet)
