"""Printed words, matched on the observation with no training.

A tile-aligned 8×8 glyph pools to 2×2 cells, so a phrase is a short run of known cells.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.common.files import PathLike, damage, read_json, sha256_of, write_json
from gb_pixel_env.errors import BadInput
from gb_pixel_env.games import catalogue
from gb_pixel_env.network import Crop
from gb_pixel_env.observation import HEIGHT, STACK, WIDTH, Pixels, as_stack, as_stacks, pool

FORMAT = 1
_TILE_ROWS, _TILE_COLUMNS = HEIGHT // 2, WIDTH // 2


class Font:
    """A game's glyphs, each 8×8 greys, and the tile rows of the screen on which it prints."""

    def __init__(
        self, glyphs: Mapping[str, Pixels], *, rows: Sequence[int] = range(_TILE_ROWS)
    ) -> None:
        self.glyphs = {letter: np.asarray(glyph, np.uint8) for letter, glyph in glyphs.items()}
        self.rows = tuple(rows)
        if any(glyph.shape != (8, 8) for glyph in self.glyphs.values()):
            raise BadInput("Every glyph of a font must be 8×8 greys.")
        if not self.rows or not all(0 <= row < _TILE_ROWS for row in self.rows):
            raise BadInput(f"A font's rows run from 0 to {_TILE_ROWS - 1}, unlike {self.rows}.")

    @classmethod
    def load(cls, source: PathLike) -> Font:
        """``source`` is a font file, a taught folder or a built-in name."""
        path = catalogue.locate(source, catalogue.FONT, "font")
        content = read_json(path, "font", FORMAT)
        with damage(path, "font"):
            glyphs = {
                letter: np.frombuffer(bytes.fromhex(greys), np.uint8).reshape(8, 8)
                for letter, greys in content["glyphs"].items()
            }
            return cls(glyphs, rows=content["rows"])

    def save(self, path: PathLike) -> None:
        glyphs = {letter: glyph.tobytes().hex() for letter, glyph in self.glyphs.items()}
        write_json(Path(path), "font", FORMAT, {"rows": self.rows, "glyphs": glyphs})


class Phrase:
    """A recogniser that scores 1.0 while ``text`` stands on a text row of the newest frame."""

    threshold = 0.5
    release = None

    def __init__(self, text: str, font: Font | PathLike) -> None:
        font = font if isinstance(font, Font) else Font.load(font)
        if not isinstance(text, str) or not text.strip() or len(text) > _TILE_COLUMNS:
            raise BadInput(
                f"The phrase {text!r} must be 1 to {_TILE_COLUMNS} characters, all on one line "
                "of the game's text. Use a part that no other line shares."
            )
        if missing := sorted(set(text) - set(font.glyphs)):
            raise BadInput(
                f"The phrase {text!r} uses {missing}, which the font lacks. "
                f"It has: {''.join(font.glyphs)}"
            )
        self.name = f'"{text}"'
        self.text = text
        self.crop = Crop(2 * min(font.rows), 2 * max(font.rows) + 2)
        self._rows = [2 * row - self.crop.top for row in font.rows]
        cells = pool(np.hstack([font.glyphs[letter] for letter in text]))
        self._upper, self._lower = cells[0].tobytes(), cells[1].tobytes()
        self._newest = np.s_[-1, self.crop.top : self.crop.bottom]
        self.sha256 = sha256_of(bytes(font.rows) + b"\xff" + cells.T.tobytes())

    def __call__(self, observation: Pixels) -> float:
        return self._find(as_stack(observation)[self._newest].tobytes())

    def scores(self, observations: Pixels) -> NDArray[np.float64]:
        return np.array([self(stack) for stack in as_stacks(observations)])

    def score_rows(self, cropped: Pixels, rows: NDArray[np.int64]) -> NDArray[np.float64]:
        return np.array([self._find(cropped[row + STACK - 1].tobytes()) for row in rows])

    def _find(self, cells: bytes) -> float:
        at = cells.find(self._upper)
        while at >= 0:
            row, column = divmod(at, WIDTH)
            on_tiles = row in self._rows and column % 2 == 0 and column + len(self._upper) <= WIDTH
            if on_tiles and cells.startswith(self._lower, at + WIDTH):
                return 1.0
            at = cells.find(self._upper, at + 1)
        return 0.0

    def __repr__(self) -> str:
        return f"Phrase({self.name})"
