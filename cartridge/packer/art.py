"""Turns the drawings in ``art/`` into Game Boy tiles."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from packer.source import ROOT, Assets, PackError, blocks

Picture = NDArray[np.uint8]
SHADES = {".": 0, "-": 1, "o": 1, "+": 2, "#": 3}
KINDS = {
    "open": "0",
    "solid": "SOLID",
    "grass": "GRASS",
    "ledge": "SOLID | LEDGE",
    "counter": "SOLID | COUNTER",
    "doorway": "DOORWAY",
}
FIRST_FONT_TILE = 0x80
TILE_SLOTS = 128
PORTRAITS = ("rival", "scout")


def _sheet(name: str) -> list[tuple[str, list[Picture]]]:
    """Each heading with the pictures drawn side by side under it."""
    sheet = []
    for heading, lines in blocks(ROOT / "art" / name):
        try:
            columns = zip(*(line.split() for line in lines), strict=True)
            pictures = [
                np.array([[SHADES[c] for c in r] for r in rows], np.uint8) for rows in columns
            ]
        except (KeyError, ValueError) as error:
            raise PackError(f"art/{name}, {heading!r}: uneven rows or an unknown shade.") from error
        sheet.append((heading, pictures))
    return sheet


def _named(name: str) -> list[tuple[str, Picture]]:
    return [
        pair for heading, row in _sheet(name) for pair in zip(heading.split(), row, strict=True)
    ]


def _mirrored(picture: Picture, width: int) -> Picture:
    return picture if picture.shape[1] == width else np.hstack([picture, picture[:, ::-1]])


def _tiles(picture: Picture) -> list[bytes]:
    """The picture's tiles in reading order, in the console's two-plane format."""
    tiles = picture.reshape(picture.shape[0] // 8, 8, -1, 8).swapaxes(1, 2).reshape(-1, 8, 8)
    return [np.packbits(np.stack([tile & 1, tile >> 1], axis=1)).tobytes() for tile in tiles]


def _doubled(picture: Picture) -> Picture:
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


def _add_tiles(assets: Assets, name: str, tiles: list[bytes]) -> None:
    if len(tiles) > TILE_SLOTS:
        raise PackError(f"There are {len(tiles)} {name} tiles, and room for {TILE_SLOTS}.")
    assets.define(f"{name}_tile_count", len(tiles))
    assets.array("u8", f"{name}_tiles", b"".join(tiles))


def pack_font(assets: Assets) -> dict[str, int]:
    """Pack the letters and the interface tiles. Returns each character's tile."""
    pictures = [np.zeros((8, 8), np.uint8)]
    characters = " "
    for heading, glyphs in _sheet("font.txt"):
        characters += heading
        for glyph in glyphs:
            pictures.append(np.pad(glyph, ((0, 0), (1, 2))) | np.pad(glyph, ((0, 0), (2, 1))))
    codes = {character: FIRST_FONT_TILE + i for i, character in enumerate(characters)}
    for name, character in (("space", " "), ("zero", "0"), ("slash", "/")):
        assets.define(f"tile_{name}", codes[character])
    for name, picture in _named("interface.txt"):
        assets.define(f"tile_{name}", FIRST_FONT_TILE + len(pictures))
        pictures.append(picture)
    assets.define("tile_bar", FIRST_FONT_TILE + len(pictures))
    for filled in range(9):
        bar = np.zeros((8, 8), np.uint8)
        bar[[2, 5]] = 3
        bar[3:5, :filled] = 2
        pictures.append(bar)
    _add_tiles(assets, "font", _tiles(np.vstack(pictures)))
    return codes


def pack_cells(assets: Assets) -> dict[str, int]:
    """Pack the map cells. Returns each symbol's cell number."""
    frames: dict[str, list[list[bytes]]] = {}
    kinds: dict[str, str] = {}
    for name, picture in _named("cells.txt"):
        whole = np.tile(picture, (2, 2)) if len(picture) == 8 else _mirrored(picture, 16)
        frames.setdefault(name[0], []).append(_tiles(whole))
        kinds[name[0]] = KINDS[name[2:]]
    # A slot holds a tile's two frames, which are equal unless it is animated.
    cells = [pair for both in frames.values() for pair in zip(both[0], both[-1], strict=True)]
    slots = list(dict.fromkeys(cells))
    moving = [slot for slot in slots if slot[0] != slot[1]]
    _add_tiles(assets, "world", [first for first, _ in slots])
    assets.array("u8", "cell_tiles", map(slots.index, cells))
    assets.array("u8", "cell_kinds", kinds.values())
    assets.define("animated_count", len(moving))
    assets.array("u8", "animated_slots", map(slots.index, moving))
    assets.array("u8", "animated_tiles", b"".join(slot[i] for i in (0, 1) for slot in moving))
    return {symbol: number for number, symbol in enumerate(frames)}


def pack_people(assets: Assets) -> None:
    bodies: dict[str, list[Picture]] = {}
    frames: list[Picture] = []
    for heading, drawn in _sheet("people.txt"):
        name, *worn = heading.split()
        views = [_mirrored(view, 16) for view in drawn]
        if len(views[0]) == 7:
            bodies[name] = views
            continue
        if worn:
            views = [np.vstack(parts) for parts in zip(views, bodies[worn[0]], strict=True)]
        assets.define(f"look_{name}", len(frames))
        frames += views
        if name in PORTRAITS:
            front = np.where(views[1] == 1, 0, views[1]).astype(np.uint8)
            assets.array("u8", f"picture_{name}", b"".join(_tiles(front.repeat(3, 0).repeat(3, 1))))
    halves = [half for frame in frames for half in np.hsplit(frame, 2)]
    _add_tiles(assets, "sprite", _tiles(np.vstack(halves)))


def pack_pictures(assets: Assets) -> None:
    for name, half in _named("creatures.txt"):
        assets.array("u8", f"picture_{name}", b"".join(_tiles(_doubled(_mirrored(half, 24)))))
