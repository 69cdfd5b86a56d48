"""Learning a game's font from its video memory."""

from __future__ import annotations

import numpy as np

from gb_pixel_env.emulators import Emulator
from gb_pixel_env.games.text import TextLayout
from gb_pixel_env.observation import SHADES
from gb_pixel_env.recognisers import Font

_BACKGROUND_PALETTE = 0xFF47
_FEWEST_LETTERS = 3


def font_on_show(emulator: Emulator, text: TextLayout) -> Font | None:
    """The font, if the text rows hold letters and the screen shows those very glyphs.

    Their greys are taken from the screen, so it serves colour games too.
    """
    letters = {code: letter for letter, code in text.codes.items() if letter.isalnum()}
    printed = [
        (letters[code], 8 * row, 8 * column)
        for row, address in zip(text.rows, text.row_addresses, strict=True)
        for column, code in enumerate(emulator.read(address, 20))
        if code in letters
    ]
    if len({letter for letter, *_ in printed}) < _FEWEST_LETTERS:
        return None
    colours, greys, screen = _colours(emulator, text), _palette(emulator), emulator.grey()
    stored = np.array([colours[letter] for letter, *_ in printed])
    shown = np.array([screen[y : y + 8, x : x + 8] for _, y, x in printed])
    greys[stored] = shown
    if len(np.unique(shown)) < 2 or (greys[stored] != shown).any():
        return None
    return Font({letter: greys[glyph] for letter, glyph in colours.items()}, rows=text.rows)


def same_glyphs(font: Font, other: Font) -> bool:
    return np.array_equal([*font.glyphs.values()], [*other.glyphs.values()])


def _colours(emulator: Emulator, text: TextLayout) -> dict[str, np.ndarray]:
    colours = {}
    for letter in text.codes:
        tile = np.frombuffer(emulator.read(text.glyph_address(letter), 16), np.uint8)
        planes = np.unpackbits(tile).reshape(8, 2, 8)
        colours[letter] = planes[:, 0] + 2 * planes[:, 1]
    return colours


def _palette(emulator: Emulator) -> np.ndarray:
    palette = emulator.read(_BACKGROUND_PALETTE, 1)[0]
    return np.array([SHADES[palette >> 2 * colour & 3] for colour in range(4)], np.uint8)
