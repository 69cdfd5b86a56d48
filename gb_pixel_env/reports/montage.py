"""Contact sheets: grids of captioned pictures, for spotting mislabelled frames and the like."""

from __future__ import annotations

import io
import math
from collections.abc import Iterable, Sequence

import numpy as np
from PIL import Image, ImageDraw

from gb_pixel_env.network import Crop
from gb_pixel_env.observation import HEIGHT, WIDTH, Pixels
from gb_pixel_env.reports.lettering import typeface

MOST_STACKS = 60
_GAP, _EDGE = 10, 2  # pixels between cards; and round each frame, as room for a crop's outline
_OUTLINE = (255, 80, 60)
_PAPER = (46, 84, 116)  # no grey, so that black and white frames both show their edges


def png(pixels: Pixels, zoom: int = 1) -> bytes:
    """One picture as a PNG, enlarged that many times."""
    buffer = io.BytesIO()
    Image.fromarray(pixels.repeat(zoom, 0).repeat(zoom, 1)).save(buffer, "PNG")
    return buffer.getvalue()


def montage(entries: Sequence[tuple[str, Pixels]], crop: Crop | None = None) -> bytes:
    """A PNG of captioned stacks, oldest frame on the left. A long list is sampled evenly."""
    picks = np.unique(np.linspace(0, len(entries) - 1, MOST_STACKS).round().astype(int))
    crops = [] if crop is None or crop == Crop() else [crop]
    sample = [entries[pick] for pick in picks]
    return contact_sheet([(text, side_by_side(stack, 2, crops)) for text, stack in sample], 4)


def screens(entries: Sequence[tuple[str, Pixels]]) -> bytes:
    """A PNG of captioned full-size screens."""
    return contact_sheet([(text, Image.fromarray(screen)) for text, screen in entries], 6)


def side_by_side(frames: Iterable[Pixels], zoom: int, crops: Sequence[Crop]) -> Image.Image:
    """Frames in a row, each ``zoom`` times an observation's size, with those crops outlined."""
    size, line = (WIDTH * zoom, HEIGHT * zoom), 1 if zoom < 4 else 2
    pictures = [Image.fromarray(frame).resize(size, Image.Resampling.NEAREST) for frame in frames]
    across = size[0] + 2 * _EDGE
    row = Image.new("RGB", (len(pictures) * across, size[1] + 2 * _EDGE), _PAPER)
    for place, picture in enumerate(pictures):
        x, y = place * across + _EDGE, _EDGE
        row.paste(picture, (x, y))
        for crop in crops:
            corner = x + crop.left * zoom - line, y + crop.top * zoom - line
            opposite = x + crop.right * zoom + line - 1, y + crop.bottom * zoom + line - 1
            ImageDraw.Draw(row).rectangle((corner, opposite), outline=_OUTLINE, width=line)
    return row


def contact_sheet(
    cards: Sequence[tuple[str, Image.Image]], columns: int, font_size: int = 10
) -> bytes:
    """A PNG of pictures of one size, each under its caption, which is cut to that width."""
    (width, height), caption_height = cards[0][1].size, font_size + 3
    across, down = width + _GAP, caption_height + height + _GAP
    rows = math.ceil(len(cards) / columns)
    sheet = Image.new("RGB", (min(columns, len(cards)) * across + _GAP, rows * down + _GAP), _PAPER)
    for place, (caption, picture) in enumerate(cards):
        card = Image.new("RGB", (width, caption_height + height), _PAPER)
        ImageDraw.Draw(card).text((0, 0), caption, fill="white", font=typeface(font_size))
        card.paste(picture, (0, caption_height))
        sheet.paste(card, (_GAP + place % columns * across, _GAP + place // columns * down))
    return png(np.asarray(sheet))
