"""All the memory in which a label may be found, as one row of bytes, and numbers read from it.

A *column* is a place in that row: eight banks of work RAM, and then the top of the address space,
which has the sprite table, the display's registers and high RAM. Last comes the background's map
of tiles, where some games keep their boxes.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.emulators import Emulator
from gb_pixel_env.emulators.interface import BANK_BYTES, BANKED, BANKS, WORK_RAM
from gb_pixel_env.games.labels import LabelEntry, board_checksum

Bytes = NDArray[np.uint8]
Values = NDArray[np.int64]
Mask = NDArray[np.bool_]
Columns = Sequence[int] | NDArray[Any]
_TOP, _SPRITE_BYTES, _DISPLAY, _HIGH_RAM, _END = 0xFE00, 160, 0xFF40, 0xFF80, 0xFFFF
SPRITES = BANKS * BANK_BYTES
LCD, HIGH_RAM = SPRITES + _DISPLAY - _TOP, SPRITES + _HIGH_RAM - _TOP
SCROLL_Y, SCROLL_X = LCD + 2, LCD + 3
WINDOW = LCD, LCD + 10, LCD + 11  # whether and where the window shows, in which most games talk
SPRITES_Y = np.arange(SPRITES, SPRITES + _SPRITE_BYTES, 4)
SPRITES_X = SPRITES_Y + 1
_MAP, _MAP_BYTES = 0x9800, 0x400
TILES = SPRITES + _END - _TOP
COLUMNS = TILES + _MAP_BYTES
IS_RAM = (np.arange(COLUMNS) < SPRITES) | (np.arange(COLUMNS) >= HIGH_RAM) & (
    np.arange(COLUMNS) < TILES
)
# Nearly every game has its stack at the top of work RAM or of high RAM. Overwriting it crashes.
IS_VARIABLE = IS_RAM.copy()
IS_VARIABLE[2 * BANK_BYTES - 0x200 : 2 * BANK_BYTES] = IS_VARIABLE[TILES - 0x30 :] = False
_LOOK_EVERY = 32  # reads, after which it looks again for colour banks that have come into use


class MemoryReader:
    """Reads an emulator's memory as one row."""

    def __init__(self, emulator: Emulator, *, colour: bool) -> None:
        self._emulator, self._colour = emulator, colour
        self._row, self._reads, self._used = bytearray(COLUMNS), 0, {1}

    def read(self) -> Bytes:
        row, emulator = self._row, self._emulator
        row[:BANK_BYTES] = emulator.read(WORK_RAM, BANK_BYTES)
        if self._colour:
            for bank in sorted(self._used) if self._reads % _LOOK_EVERY else range(1, BANKS):
                data = emulator.read_bank(bank)
                row[bank * BANK_BYTES : (bank + 1) * BANK_BYTES] = data
                if data.count(0) < BANK_BYTES:
                    self._used.add(bank)
        else:
            row[BANK_BYTES : 2 * BANK_BYTES] = emulator.read(BANKED, BANK_BYTES)
        row[SPRITES : SPRITES + _SPRITE_BYTES] = emulator.read(_TOP, _SPRITE_BYTES)
        display = emulator.read(_DISPLAY, WINDOW[-1] + 1 - LCD)
        for column in (SCROLL_Y, SCROLL_X, *WINDOW):
            row[column] = display[column - LCD]
        row[HIGH_RAM:TILES] = emulator.read(_HIGH_RAM, _END - _HIGH_RAM)
        row[TILES:] = emulator.read(_MAP, _MAP_BYTES)
        self._reads += 1
        return np.frombuffer(bytes(row), np.uint8)


def write(emulator: Emulator, values: Mapping[int, int]) -> None:
    """Set those columns to those values."""
    for column, value in values.items():
        emulator.write(Number(column).address, value, Number(column).bank)


def columns_of(entries: Iterable[LabelEntry]) -> list[int]:
    """The columns that those labels of a profile read."""
    places = {
        (entry.bank or 1, first + i)
        for entry in entries
        if (first := entry.address or entry.board)
        for i in range(max(entry.bytes, entry.cells))
    }
    numbers = map(Number, range(COLUMNS))
    return [number.column for number in numbers if (number.bank or 1, number.address) in places]


def wrapped(change: NDArray[Any]) -> NDArray[np.int16]:
    """A byte's change, as the shorter way round."""
    return change.astype(np.uint8).view(np.int8).astype(np.int16)


def on_screen(x: Bytes, y: Bytes) -> Mask:
    """Which of those sprite coordinates are on the screen."""
    return (x > 0) & (x < 168) & (y > 8) & (y < 160)


def copy_of_the_sprites(rows: Bytes) -> Mask:
    """The columns in which the game builds its sprite table, as far as those rows show."""
    table = rows[:, None, SPRITES : SPRITES + _SPRITE_BYTES]
    pages = rows[:, :SPRITES].reshape(len(rows), -1, 256)[:, :, :_SPRITE_BYTES]
    same = 2 * ((pages == table) & (table != 0)).sum(axis=(0, 2)) > np.count_nonzero(table)
    copy = np.zeros(COLUMNS, bool)
    copy[:SPRITES] = (same[:, None] & (np.arange(256) < _SPRITE_BYTES)).ravel()
    return copy


class RawRows(Protocol):
    """Moments of play: one, a trip's, or all."""

    def take(self, columns: Columns) -> Bytes:
        """A row for each moment, with those columns."""


class MemoryRows(RawRows, Protocol):
    """Moments that also have the user's labels."""

    def label(self, name: str) -> Values: ...


class Number(NamedTuple):
    """Neighbouring bytes, read as a profile's ``address`` label would read them."""

    column: int
    bytes: int = 1
    order: str = "little"
    signed: bool = False

    @property
    def columns(self) -> range:
        return range(self.column, self.column + self.bytes)

    @property
    def exists(self) -> bool:
        """Whether its bytes are all RAM, and all in one bank."""
        first, last = self.column, self.columns[-1]
        inside = first >= 0 and last < COLUMNS and first // BANK_BYTES == last // BANK_BYTES
        return inside and bool(IS_RAM[first] and IS_RAM[last])

    @property
    def bank(self) -> int:
        """0 for memory that has no banks."""
        return self.column // BANK_BYTES % BANKS

    @property
    def address(self) -> int:
        if self.column >= TILES:
            return _MAP + self.column - TILES
        if self.column >= SPRITES:
            return _TOP + self.column - SPRITES
        return (BANKED if self.bank else WORK_RAM) + self.column % BANK_BYTES

    def entry(self, *, banks_switch: bool = True) -> dict[str, Any]:
        """Its entry for a profile's ``[labels]``. Bank 1 is named only if the game has others."""
        entry: dict[str, Any] = {"address": self.address}
        if self.bank > 1 or (self.bank and banks_switch):
            entry["bank"] = self.bank
        plain = Number(self.column)._asdict()
        return entry | {key: value for key, value in self._asdict().items() if value != plain[key]}

    def __call__(self, rows: RawRows) -> Values:
        highest, *rest = rows.take(self.columns).T[:: -1 if self.order == "little" else 1]
        values: Values = highest.astype(np.int64)
        for byte in rest:
            values = values << 8 | byte
        half = 1 << 8 * self.bytes - 1
        return (values ^ half) - half if self.signed else values


class Sum(NamedTuple):
    """Numbers, each times its weight, added up and then divided: a label that was found."""

    parts: tuple[tuple[int, Number], ...]
    divisor: int = 1

    @classmethod
    def of(cls, number: Number) -> Sum:
        return cls(((1, number),))

    @classmethod
    def joined(cls, parts: Iterable[tuple[int, int]], divisor: int = 1) -> Sum:
        """From weights and columns. Neighbours that make one longer number are read as one."""
        numbers: list[tuple[int, Number]] = []
        for weight, column in sorted(parts, key=lambda part: part[1]):
            if numbers and weight == numbers[-1][0] << 8 * (last := numbers[-1][1]).bytes:
                longer = last._replace(bytes=last.bytes + 1)
                if longer.exists and longer.columns[-1] == column:
                    numbers[-1] = numbers[-1][0], longer
                    continue
            numbers.append((weight, Number(column)))
        return cls(tuple(numbers), divisor)

    @property
    def columns(self) -> list[int]:
        return [column for _, number in self.parts for column in number.columns]

    def __call__(self, rows: RawRows) -> Values:
        total: Any = sum(weight * number(rows) for weight, number in self.parts)
        return np.asarray(total // self.divisor)


class Board(NamedTuple):
    """A label that changes whenever one of some values moves among those columns, or any does."""

    columns: range
    holding: tuple[int, ...]

    def entry(self, *, banks_switch: bool) -> dict[str, Any]:
        place = Number(self.columns.start).entry(banks_switch=banks_switch)
        rest = {"cells": len(self.columns)} | ({"holding": [*self.holding]} if self.holding else {})
        return {"board": place.pop("address")} | place | rest

    def __call__(self, rows: RawRows) -> Values:
        return np.array(list(map(board_checksum(self.holding), rows.take(self.columns))), int)


class Equals(NamedTuple):
    """A label that holds while each of those columns has its value."""

    columns: tuple[int, ...]
    values: tuple[int, ...]

    def __call__(self, rows: RawRows) -> Mask:
        return np.asarray((rows.take(self.columns) == self.values).all(axis=1))


class GivenLabel(NamedTuple):
    """A label that the user's profile has."""

    name: str

    def __call__(self, rows: MemoryRows) -> Values:
        return rows.label(self.name)


Reading = Sum | Board | GivenLabel
