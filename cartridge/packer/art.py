"""Turns Thicket's drawings in ``art/`` into Game Boy tiles."""

from __future__ import annotations

import numpy as np

from packer.pictures import Picture, add_tiles, doubled, mirrored, read_named, read_sheet, to_tiles
from packer.source import ROOT, Assets

ART = ROOT / "art"
KINDS = {
    "open": "0",
    "solid": "SOLID",
    "grass": "GRASS",
    "ledge": "SOLID | LEDGE",
    "counter": "SOLID | COUNTER",
    "doorway": "DOORWAY",
}
FIRST_FONT_TILE = 0x80
PORTRAITS = ("rival", "scout")


def pack_font(assets: Assets) -> dict[str, int]:
    """Pack the letters and the interface tiles. Returns each character's tile."""
    pictures = [np.zeros((8, 8), np.uint8)]
    characters = " "
    for heading, glyphs in read_sheet(ART / "font.txt"):
        characters += heading
        for glyph in glyphs:
            pictures.append(np.pad(glyph, ((0, 0), (1, 2))) | np.pad(glyph, ((0, 0), (2, 1))))
    codes = {character: FIRST_FONT_TILE + i for i, character in enumerate(characters)}
    for name, character in (("space", " "), ("zero", "0"), ("slash", "/")):
        assets.define(f"tile_{name}", codes[character])
    for name, picture in read_named(ART / "interface.txt"):
        assets.define(f"tile_{name}", FIRST_FONT_TILE + len(pictures))
        pictures.append(picture)
    assets.define("tile_bar", FIRST_FONT_TILE + len(pictures))
    for filled in range(9):
        bar = np.zeros((8, 8), np.uint8)
        bar[[2, 5]] = 3
        bar[3:5, :filled] = 2
        pictures.append(bar)
    add_tiles(assets, "font", to_tiles(np.vstack(pictures)))
    return codes


def pack_cells(assets: Assets) -> dict[str, int]:
    """Pack the map cells. Returns each symbol's cell number."""
    frames: dict[str, list[list[bytes]]] = {}
    kinds: dict[str, str] = {}
    for name, picture in read_named(ART / "cells.txt"):
        whole = np.tile(picture, (2, 2)) if len(picture) == 8 else mirrored(picture, 16)
        frames.setdefault(name[0], []).append(to_tiles(whole))
        kinds[name[0]] = KINDS[name[2:]]
    # A slot holds a tile's two frames, which are equal unless it is animated.
    cells = [pair for both in frames.values() for pair in zip(both[0], both[-1], strict=True)]
    slots = list(dict.fromkeys(cells))
    moving = [slot for slot in slots if slot[0] != slot[1]]
    add_tiles(assets, "world", [first for first, _ in slots])
    assets.array("u8", "cell_tiles", map(slots.index, cells))
    assets.array("u8", "cell_kinds", kinds.values())
    assets.define("animated_count", len(moving))
    assets.array("u8", "animated_slots", map(slots.index, moving))
    assets.array("u8", "animated_tiles", b"".join(slot[i] for i in (0, 1) for slot in moving))
    return {symbol: number for number, symbol in enumerate(frames)}


def pack_people(assets: Assets) -> None:
    bodies: dict[str, list[Picture]] = {}
    frames: list[Picture] = []
    for heading, drawn in read_sheet(ART / "people.txt"):
        name, *worn = heading.split()
        views = [mirrored(view, 16) for view in drawn]
        if len(views[0]) == 7:
            bodies[name] = views
            continue
        if worn:
            views = [np.vstack(parts) for parts in zip(views, bodies[worn[0]], strict=True)]
        assets.define(f"look_{name}", len(frames))
        frames += views
        if name in PORTRAITS:
            front = np.where(views[1] == 1, 0, views[1]).astype(np.uint8)
            assets.array(
                "u8", f"picture_{name}", b"".join(to_tiles(front.repeat(3, 0).repeat(3, 1)))
            )
    halves = [half for frame in frames for half in np.hsplit(frame, 2)]
    add_tiles(assets, "sprite", to_tiles(np.vstack(halves)))


def pack_pictures(assets: Assets) -> None:
    for name, half in read_named(ART / "creatures.txt"):
        assets.array("u8", f"picture_{name}", b"".join(to_tiles(doubled(mirrored(half, 24)))))
