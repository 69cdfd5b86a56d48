"""A profile's ``[text]`` table: where the game prints, and in which tiles."""

from __future__ import annotations

import functools
from typing import Annotated, Self

from pydantic import Field, model_validator

from gb_pixel_env.common.models import Between, Many, Model
from gb_pixel_env.errors import BadInput


class Characters(Model):
    """Characters with consecutive tile codes."""

    first: Annotated[int, Between(0, 256)]
    are: str

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.first > (most := 256 - len(self.are)):
            raise BadInput(f"'first' must be from 0 to {most}, not {self.first}.")
        return self


class TextLayout(Model):
    """Where the game prints, and in which tiles."""

    rows: Many[int] = Field(default=(), description="The screen's tile rows that hold text.")
    tiles: Annotated[int, Between(0, 0xFD00)] = Field(
        default=0x9800, description="The address of the tile codes on screen."
    )
    tiles_first_row: Annotated[int, Between(0, 17)] = 0
    tiles_width: Annotated[int, Between(20, 32)] = 20
    characters: Many[Characters] = ()
    low_glyphs: Annotated[int, Between(0x8000, 0x9000)] = Field(
        default=0x9000, description="The video address of tile 0."
    )

    @model_validator(mode="after")
    def _has_rows(self) -> Self:
        first = self.tiles_first_row
        if not self.rows or not all(first <= row <= 17 for row in self.rows):
            raise BadInput(f"'rows' must list tile rows from {first} to 17, such as [14, 16].")
        return self

    @property
    def row_addresses(self) -> list[int]:
        """Where memory keeps the 20 tile codes of each of the rows."""
        return [self.tiles + self.tiles_width * (row - self.tiles_first_row) for row in self.rows]

    @functools.cached_property
    def codes(self) -> dict[str, int]:
        """Each character's tile code."""
        return {
            character: run.first + i
            for run in self.characters
            for i, character in enumerate(run.are)
        }

    def encode(self, phrase: str) -> bytes:
        if not phrase or (set(phrase) - set(self.codes)):
            raise BadInput(f"{phrase!r} cannot be spelt with {''.join(self.codes)!r}. Shorten it.")
        return bytes(self.codes[character] for character in phrase)

    def glyph_address(self, character: str) -> int:
        block, tile = divmod(self.codes[character], 128)
        return (self.low_glyphs, 0x8800)[block] + 16 * tile
