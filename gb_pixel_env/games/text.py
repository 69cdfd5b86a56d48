"""A profile's ``[text]`` table: where the game prints, and in which tiles."""

from __future__ import annotations

from dataclasses import dataclass

from gb_pixel_env.errors import BadInput
from gb_pixel_env.tables import Table


@dataclass(frozen=True)
class TextLayout:
    """
    Attributes:
        rows: The screen's tile rows that hold text.
        row_addresses: Where memory keeps the 20 tile codes of each of those rows.
        codes: Each character's tile code.
        glyph_blocks: The video memory addresses of tile 0 and of tile 128.
    """

    rows: tuple[int, ...]
    row_addresses: tuple[int, ...]
    codes: dict[str, int]
    glyph_blocks: tuple[int, int]

    def encode(self, phrase: str) -> bytes:
        if not phrase or (set(phrase) - set(self.codes)):
            raise BadInput(f"{phrase!r} cannot be spelt with {''.join(self.codes)!r}. Shorten it.")
        return bytes(self.codes[character] for character in phrase)

    def glyph_address(self, character: str) -> int:
        block, tile = divmod(self.codes[character], 128)
        return self.glyph_blocks[block] + 16 * tile


def parse_text(table: Table) -> TextLayout:
    table.only("rows", "tiles", "tiles_first_row", "tiles_width", "characters", "low_glyphs")
    rows = tuple(table.items("rows", int))
    first_row = table.number("tiles_first_row", 0, 17, 0)
    if not rows or not all(first_row <= row <= 17 for row in rows):
        raise table.error(f"'rows' must list tile rows from {first_row} to 17, such as [14, 16].")
    start, width = table.number("tiles", 0, 0xFD00, 0x9800), table.number("tiles_width", 20, 32, 20)
    codes = {}
    for run in table.tables("characters"):
        run.only("first", "are")
        characters = run.get("are", str)
        first = run.number("first", 0, 256 - len(characters))
        codes.update({character: first + i for i, character in enumerate(characters)})
    addresses = tuple(start + width * (row - first_row) for row in rows)
    low_glyphs = table.number("low_glyphs", 0x8000, 0x9000, 0x9000)
    return TextLayout(rows, addresses, codes, (low_glyphs, 0x8800))
