"""Packs Skerry: its art, its colours and its scenes."""

from __future__ import annotations

import re
import tomllib
from pathlib import Path

import numpy as np

from packer.pictures import add_tiles, doubled, mirrored, read_named, read_sheet, to_tiles
from packer.source import ROOT, Assets, PackError, braces

FOLDER = ROOT / "skerry"
CELL, ROWS, FEWEST_COLUMNS, MOST_COLUMNS, MOST_FOES = 16, 9, 10, 80, 10
PALETTES = ("backdrop", "land", "sea", "trim")
SPRITE_PALETTES = ("puffin", "crab", "eel", "gull")
FADE_STEPS = 4
FIRST_FONT_TILE = 0x80
TITLE = "SKERRY"
FOES = {"C": "CRAB", "E": "EEL", "G": "GULL"}
PLAYER, SKY, SEA = "P", ".", "~"


def pack(assets: Assets) -> None:
    for name, value in (("rows", ROWS), ("most_columns", MOST_COLUMNS), ("most_foes", MOST_FOES)):
        assets.define(name, value)
    assets.define("fade_steps", FADE_STEPS)
    letters, cells = _pack_font(assets), _pack_cells(assets)
    _pack_sprites(assets)
    scenes = []
    for number, path in enumerate(sorted((FOLDER / "scenes").glob("*.toml"))):
        name = path.stem.partition("-")[2]
        assets.define(f"scene_{name}", number)
        try:
            scenes.append(_pack_scene(assets, name, path, cells, letters))
        except KeyError as error:
            raise PackError(f"{path}: {error} is missing, or has no picture in art/.") from None
    assets.array("Scene", "scenes", scenes)


def _pack_font(assets: Assets) -> dict[str, int]:
    """Pack the letters, then the title at twice the size. Returns each character's tile."""
    glyphs = {" ": np.zeros((8, 8), np.uint8)}
    for heading, row in read_sheet(FOLDER / "art" / "font.txt"):
        for character, glyph in zip(heading, row, strict=True):
            glyphs[character] = np.pad(glyph, ((1, 1), (1, 1)))
    title = doubled(np.hstack([glyphs[character] for character in TITLE]))
    assets.define("tile_title", FIRST_FONT_TILE + len(glyphs))
    assets.define("title_width", 2 * len(TITLE))
    add_tiles(assets, "font", to_tiles(np.vstack(list(glyphs.values()))) + to_tiles(title))
    letters = {character: FIRST_FONT_TILE + i for i, character in enumerate(glyphs)}
    assets.define("tile_zero", letters["0"])
    return letters


def _pack_cells(assets: Assets) -> dict[str, int]:
    """Returns each symbol's cell number."""
    tiles: list[bytes] = []
    symbols, kinds, palettes = [], [], []
    for heading, picture in read_named(FOLDER / "art" / "cells.txt"):
        kind, palette = heading[2:].split(",")
        symbols.append(heading[0])
        kinds.append(kind.upper())
        palettes.append(PALETTES.index(palette))
        tiles += to_tiles(mirrored(picture, CELL))
    add_tiles(assets, "world", tiles)
    assets.array("u8", "cell_kinds", kinds)
    assets.array("u8", "cell_palettes", palettes)
    assets.define("text_palette", PALETTES.index("trim"))
    return {symbol: number for number, symbol in enumerate(symbols)}


def _pack_sprites(assets: Assets) -> None:
    """Each picture becomes two sprites of 8×16, side by side."""
    tiles: list[bytes] = []
    for name, picture in read_named(FOLDER / "art" / "sprites.txt"):
        assets.define(f"look_{name}", len(tiles))
        tiles += to_tiles(np.vstack(np.hsplit(mirrored(picture, CELL), 2)))
    add_tiles(assets, "sprite", tiles)


def _faded_colours(path: Path, colours: dict[str, str]) -> list[int]:
    """Every palette as the console's 15-bit colours, once for each step from black to full."""
    names = [colour for name in PALETTES for colour in (colours["sky"], *colours[name].split())]
    names += [colour for name in SPRITE_PALETTES for colour in ("000000", *colours[name].split())]
    if not re.fullmatch("([0-9a-f]{6} ){32}", " ".join(names) + " "):
        raise PackError(f"{path}: give the sky one colour and each palette three, like 80c0ff.")
    full = np.array([list(bytes.fromhex(name)) for name in names]) >> 3
    steps = np.vstack([full * step // (FADE_STEPS - 1) for step in range(FADE_STEPS)])
    return [int(colour) for colour in steps @ [1, 1 << 5, 1 << 10]]


def _foes(path: Path, rows: list[str]) -> list[str]:
    foes = []
    for y, row in enumerate(rows):
        for found in re.finditer(f"[{''.join(FOES)}]", row):
            x = found.start() * CELL
            if found[0] == "E":  # it keeps to the middle of its stretch of sea
                before, after = row[: found.start()], row[found.end() :]
                left, right = before.rstrip(SEA), after.lstrip(SEA)
                x = (len(left) + len(row) - len(right) - 1) * CELL // 2
            foes.append((x, braces(FOES[found[0]], x, y * CELL)))
    if len(foes) > MOST_FOES:
        raise PackError(f"{path} has {len(foes)} foes, and there is room for {MOST_FOES}.")
    return [foe for _, foe in sorted(foes)]


def _pack_scene(
    assets: Assets, name: str, path: Path, cells: dict[str, int], letters: dict[str, int]
) -> str:
    """Returns the scene's entry in the table of scenes."""
    scene = tomllib.loads(path.read_text(encoding="utf-8"))
    rows: list[str] = scene["cells"].split()
    if len(rows) != ROWS or len(set(map(len, rows))) != 1 or "".join(rows).count(PLAYER) != 1:
        raise PackError(f"{path}: draw {ROWS} rows of one length, with one {PLAYER}.")
    if not FEWEST_COLUMNS <= (width := len(rows[0])) <= MOST_COLUMNS:
        raise PackError(f"{path} has {width} columns. Draw {FEWEST_COLUMNS} to {MOST_COLUMNS}.")
    behind = str.maketrans({PLAYER: SKY, "C": SKY, "G": SKY, "E": SEA})
    columns = zip(*(row.translate(behind) for row in rows), strict=True)
    assets.array("u8", f"{name}_cells", (cells[symbol] for column in columns for symbol in column))
    assets.array("u16", f"{name}_colours", _faded_colours(path, scene["colours"]))
    assets.array("Spawn", f"{name}_foes", [*_foes(path, rows), braces("NO_FOE")])
    text: list[int] = []  # for each line: its length, row, column and tiles
    for row, line in scene.get("text", {}).items():
        text += [len(line), int(row), (20 - len(line)) // 2, *(letters[letter] for letter in line)]
    assets.array("u8", f"{name}_text", [*text, 0])
    y, x = divmod("".join(rows).index(PLAYER), width)
    parts = (f"{name}_{part}" for part in ("cells", "colours", "foes", "text"))
    return braces(*parts, width, x * CELL, y * CELL)
