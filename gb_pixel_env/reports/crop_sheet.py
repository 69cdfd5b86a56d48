"""The picture that ``check`` draws: each crop over the screen, and over the observation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from gb_pixel_env.network import Crop
from gb_pixel_env.observation import Pixels
from gb_pixel_env.reports.montage import contact_sheet, side_by_side


class Card(NamedTuple):
    """``pictures`` are a screen and its pooled frame."""

    caption: str
    pictures: tuple[Pixels, Pixels]
    crops: Sequence[Crop] = ()


def crop_sheet(cards: Sequence[Card]) -> bytes:
    drawn = [(card.caption, side_by_side(card.pictures, 8, card.crops)) for card in cards]
    return contact_sheet(drawn, columns=2, font_size=13)
