"""Pictures drawn in text, and the Game Boy tiles that they become."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from packer.source import Assets, PackError, blocks

Picture = NDArray[np.uint8]
SHADES = {".": 0, "-": 1, "o": 1, "+": 2, "#": 3}
TILE_SLOTS = 128


def read_sheet(path: Path) -> list[tuple[str, list[Picture]]]:
    """Each heading with the pictures drawn side by side under it."""
    sheet = []
    for heading, lines in blocks(path):
        try:
            columns = zip(*(line.split() for line in lines), strict=True)
            pictures = [
                np.array([[SHADES[c] for c in r] for r in rows], np.uint8) for rows in columns
            ]
        except (KeyError, ValueError) as error:
            raise PackError(f"{path}, {heading!r}: uneven rows or an unknown shade.") from error
        sheet.append((heading, pictures))
    return sheet


def read_named(path: Path) -> list[tuple[str, Picture]]:
    return [
        pair for heading, row in read_sheet(path) for pair in zip(heading.split(), row, strict=True)
    ]


def mirrored(picture: Picture, width: int) -> Picture:
    return picture if picture.shape[1] == width else np.hstack([picture, picture[:, ::-1]])


def to_tiles(picture: Picture) -> list[bytes]:
    """The picture's tiles in reading order, in the console's two-plane format."""
    tiles = picture.reshape(picture.shape[0] // 8, 8, -1, 8).swapaxes(1, 2).reshape(-1, 8, 8)
    return [np.packbits(np.stack([tile & 1, tile >> 1], axis=1)).tobytes() for tile in tiles]


def doubled(picture: Picture) -> Picture:
    """Twice the size, with diagonals smoothed (the Scale2x rule)."""
    padded = np.pad(picture, 1, mode="edge")
    above, below = padded[:-2, 1:-1], padded[2:, 1:-1]
    left, right = padded[1:-1, :-2], padded[1:-1, 2:]
    large = np.empty((picture.shape[0] * 2, picture.shape[1] * 2), np.uint8)
    for y, upright in enumerate((above, below)):
        for x, side in enumerate((left, right)):
            corner = (upright == side) & (above != below) & (left != right)
            large[y::2, x::2] = np.where(corner, side, picture)
    return large


def add_tiles(assets: Assets, name: str, tiles: list[bytes]) -> None:
    if len(tiles) > TILE_SLOTS:
        raise PackError(f"There are {len(tiles)} {name} tiles, and room for {TILE_SLOTS}.")
    assets.define(f"{name}_tile_count", len(tiles))
    assets.array("u8", f"{name}_tiles", b"".join(tiles))
