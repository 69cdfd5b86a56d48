"""The picture that ``check`` draws: each crop over the screen, and over the observation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from PIL import Image, ImageDraw

from gb_pixel_env.common.files import png
from gb_pixel_env.network import Crop
from gb_pixel_env.observation import HEIGHT, WIDTH, Pixels
from gb_pixel_env.reports.lettering import typeface

_CELL, _GAP, _CAPTION, _COLUMNS = 8, 12, 20, 2
_PAPER, _OUTLINE = (46, 84, 116), (255, 80, 60)


class Card(NamedTuple):
    """``pictures`` are a screen and its pooled frame."""

    caption: str
    pictures: tuple[Pixels, Pixels]
    crops: Sequence[Crop] = ()


def crop_sheet(cards: Sequence[Card]) -> bytes:
    width, height = WIDTH * _CELL, HEIGHT * _CELL
    across, down = 2 * (width + _GAP), height + _CAPTION + _GAP
    size = min(_COLUMNS, len(cards)) * across + _GAP, -(-len(cards) // _COLUMNS) * down + _GAP
    sheet = Image.new("RGB", size, _PAPER)
    pen, font = ImageDraw.Draw(sheet), typeface(13)
    for place, (caption, pictures, crops) in enumerate(cards):
        x, y = _GAP + place % _COLUMNS * across, _GAP + place // _COLUMNS * down + _CAPTION
        pen.text((x, y - _CAPTION), caption, "white", font)
        for i, pixels in enumerate(pictures):
            left = x + i * (width + _GAP // 2)
            large = Image.fromarray(pixels).resize((width, height), Image.Resampling.NEAREST)
            sheet.paste(large, (left, y))
            for crop in crops:
                corner = left + crop.left * _CELL - 2, y + crop.top * _CELL - 2
                opposite = left + crop.right * _CELL + 1, y + crop.bottom * _CELL + 1
                pen.rectangle((corner, opposite), outline=_OUTLINE, width=2)
    return png(sheet)
