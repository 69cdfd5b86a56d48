"""Labels: named numbers read from memory, or worked out from earlier labels.

They label, teach and grade. Nothing on the play path may import this module.
"""

from __future__ import annotations

import zlib
from collections.abc import Callable, Collection, Mapping
from typing import Annotated, Any, ClassVar, NamedTuple, Self

from pydantic import Field, model_validator

from gb_pixel_env.common.models import (
    Between,
    LabelText,
    Model,
    SelectorText,
    blame,
    labels_used,
    one_of,
)
from gb_pixel_env.common.selector import Selector
from gb_pixel_env.emulators.interface import BANK_BYTES, BANKED, BANKS, Emulator
from gb_pixel_env.errors import BadInput, choices
from gb_pixel_env.games.formula import parse_formula
from gb_pixel_env.games.text import TextLayout

AREA = "map"  # the label that names areas
POSITION = AREA, "x", "y"
FREE, LIVES, SCORE, GAME_OVER = "free", "lives", "score", "game_over"
OFFSETS = {"x": "offset_x", "y": "offset_y"}  # the decisions to the next thing that scores
Labels = dict[str, int]
# From an image of memory, the labels so far, the previous decision's (empty after a reset),
# and a scratch table that lasts the episode.
Reading = Callable[[bytearray, Labels, Labels, Labels], int]
MOST_LABELS, _MOST_COUNTED = 2000, 64
_WORTH_SKIPPING = 32  # bytes; a shorter gap costs less than another read

_SPACE = 0x10000  # in the image, each bank of work RAM has an address space of its own


class LabelEntry(Model):
    """A whole number on every decision: read from memory, or worked out from earlier labels."""

    kinds: ClassVar = {
        "address": ("bank", "bytes", "order", "signed", "bit", "add", "count", "stride"),
        "board": ("bank", "cells", "holding"),
        "formula": ("count",),
        "says": (),
        "before": (),
        "age": (),
        "since": ("until",),
        "first_run": ("within",),
    }

    address: Annotated[int, Between(0, 0xFFFF)] | None = None
    bank: Annotated[int, Between(1, BANKS - 1)] | None = Field(
        default=None, description="For 0xD000 to 0xDFFF on a Game Boy Color, the bank to read."
    )
    bytes: Annotated[int, Between(1, 4)] = 1
    order: Annotated[str, one_of("byte order", ("little", "big"))] = "little"
    signed: bool = False
    bit: Annotated[int, Between(0, 31)] | None = None
    add: Annotated[int, Between(-(1 << 32), 1 << 32)] = 0
    count: Annotated[int, Between(1, _MOST_COUNTED)] | None = Field(
        default=None, description="Makes the labels NAME_0, NAME_1 and so on."
    )
    stride: Annotated[int, Between(1, 256)] | None = None
    board: Annotated[int, Between(0, 0xFFFF)] | None = Field(
        default=None, description="An address. The label is a checksum of the cells from there on."
    )
    cells: Annotated[int, Between(1, BANK_BYTES)] = 1
    holding: list[Annotated[int, Between(0, 255)]] = Field(
        default=[], description="The values that count on a board. If it is left out, all do."
    )
    formula: str | None = None
    says: str | None = Field(default=None, description="1 while these words are on a text row.")
    before: LabelText | None = Field(
        default=None, description="What that label was before it last changed."
    )
    age: LabelText | None = Field(
        default=None, description="The decisions since that label last changed."
    )
    since: SelectorText | None = None
    until: SelectorText | None = None
    first_run: SelectorText | None = None
    within: SelectorText | None = None

    @model_validator(mode="after")
    def _agrees(self) -> Self:
        reach = self.bytes + (self.stride or self.bytes) * ((self.count or 1) - 1)
        reach, first = max(reach, self.cells), self.address or self.board or 0
        last = _SPACE - reach
        if self.bank and not BANKED <= first <= BANKED + BANK_BYTES - reach:
            raise BadInput("only 0xD000 to 0xDFFF has banks. Leave out 'bank'.")
        for key, value, most in (
            ("address", self.address, last),
            ("board", self.board, last),
            ("bit", self.bit, 8 * self.bytes - 1),
        ):
            if value is not None and value > most:
                raise BadInput(f"{key!r} must be from 0 to {most}, not {value}.")
        if self.signed and self.bit is not None:
            raise BadInput("one bit has no sign. Leave out 'signed' or 'bit'.")
        if self.first_run and not self.within:
            raise BadInput("'within' is missing. Add it.")
        return self


class Label(NamedTuple):
    """One label, ready to be read.

    Attributes:
        entry: The key in ``[labels]`` that made it.
        spans: The addresses that ``read`` needs in the image.
        needs: The labels that it reads.
    """

    read: Reading
    entry: str
    spans: tuple[range, ...] = ()
    needs: tuple[str, ...] = ()


class LabelReader:
    """Reads a profile's labels from memory. ``past`` is all that they remember of the episode."""

    def __init__(self, labels: Mapping[str, Label]) -> None:
        self._readings = [(name, label.read) for name, label in labels.items()]
        self._spans: list[list[int]] = []
        spans = (span for label in labels.values() for span in label.spans)
        for span in sorted(spans, key=lambda span: span.start):
            if self._spans and span.start <= self._spans[-1][1] + _WORTH_SKIPPING:
                self._spans[-1][1] = max(self._spans[-1][1], span.stop)
            else:
                self._spans.append([span.start, span.stop])
        self._image = bytearray(max([_SPACE, *(stop for _, stop in self._spans)]))
        self.reset()

    def reset(self) -> None:
        self.past: tuple[Labels, Labels] = {}, {}

    def read(self, emulator: Emulator) -> Labels:
        """Read every label. Call it once a decision, since some remember the last one."""
        image, (previous, scratch) = self._image, self.past
        for start, stop in self._spans:
            if start < _SPACE:
                image[start:stop] = emulator.read(start, stop - start)
            else:
                at = start % BANK_BYTES
                image[start:stop] = emulator.read_bank(start // _SPACE)[at : at + stop - start]
        now: Labels = {}
        for name, read in self._readings:
            now[name] = read(image, now, previous, scratch)
        self.past = now, scratch
        return now


def make_labels(
    entries: Mapping[str, LabelEntry], text: TextLayout | None, where: object
) -> dict[str, Label]:
    labels: dict[str, Label] = {}
    for name, entry in entries.items():
        with blame(where, "labels"):
            if not name.isidentifier():
                raise BadInput(f"{name!r} cannot name a label. Use letters, digits and _.")
            if len(labels) >= MOST_LABELS:
                raise BadInput(f"there are over {MOST_LABELS:,} labels. Keep those that are used.")
        with blame(where, "labels", name):
            labels.update(_labels_of(name, entry, labels, text))
    return labels


def _labels_of(
    name: str, entry: LabelEntry, earlier: Mapping[str, Label], text: TextLayout | None
) -> dict[str, Label]:
    needs = tuple(other for other, _ in labels_used(entry))
    for other in needs:
        if other not in earlier:
            raise BadInput(f"No earlier label is called {other!r}. {choices(other, earlier)}")
    suffixes = [f"_{i}" for i in range(entry.count or 0)] or [""]
    if entry.address is not None:
        addresses = range(entry.address, _SPACE, entry.stride or entry.bytes)
        return {
            name + suffix: _in_memory(name, entry, at + _SPACE * (entry.bank or 0))
            for suffix, at in zip(suffixes, addresses, strict=False)
        }
    if entry.board is not None:
        return {name: _board(name, entry, entry.board + _SPACE * (entry.bank or 0))}
    if entry.formula is not None:
        return {
            name + suffix: _formula(name, entry.formula, earlier, suffix) for suffix in suffixes
        }
    if entry.says is not None:
        return {name: _says(name, entry.says, text)}
    if entry.before is not None:
        read = _before(name, str(entry.before))
    elif entry.age is not None:
        read = _age(name, str(entry.age))
    elif entry.first_run and entry.within:
        read = _first_run(name, entry.first_run, entry.within)
    else:
        read = _since(name, entry.since or _never, entry.until or _never)
    return {name: Label(read, name, needs=needs)}


def _in_memory(name: str, entry: LabelEntry, address: int) -> Label:
    order: Any = entry.order
    end, signed, add = address + entry.bytes, entry.signed, entry.add
    one_byte = entry.bytes == 1 and not signed  # which is quicker to read
    shift, mask = entry.bit or 0, -1 if entry.bit is None else 1

    def read(image: bytearray, _: Labels, __: Labels, ___: Labels) -> int:
        if one_byte:
            value = image[address]
        else:
            value = int.from_bytes(image[address:end], order, signed=signed)
        return (value >> shift & mask) + add

    return Label(read, name, (range(address, end),))


def board_checksum(holding: Collection[int]) -> Callable[[Any], int]:
    """From a board's bytes to a number that changes whenever one of those values moves."""
    other = min({*range(256)} - {*holding}, default=0)
    table = bytes(value if value in holding or not holding else other for value in range(256))
    return lambda cells: zlib.crc32(bytes(cells).translate(table))


def _board(name: str, entry: LabelEntry, address: int) -> Label:
    checksum, end = board_checksum(entry.holding), address + entry.cells
    return Label(lambda image, *_: checksum(image[address:end]), name, (range(address, end),))


def _says(name: str, words: str, text: TextLayout | None) -> Label:
    if text is None:
        raise BadInput("'says' needs to know where text is. Add a [text] table to the profile.")
    tiles = text.encode(words)
    rows = tuple(range(start, start + 20) for start in text.row_addresses)

    def read(image: bytearray, _: Labels, __: Labels, ___: Labels) -> int:
        for row in rows:
            if image.find(tiles, row.start, row.stop) >= 0:
                return 1
        return 0

    return Label(read, name, rows)


def _formula(name: str, text: str, earlier: Mapping[str, Label], suffix: str) -> Label:
    """A label from a formula. In ``tile_1``, ``fine`` means ``fine_1``, if there is one."""
    needs: list[str] = []

    def stands_for(word: str) -> str:
        needs.append(word + suffix if word + suffix in earlier else word)
        return needs[-1]

    formula = parse_formula(text, earlier, stands_for)
    return Label(lambda _, now, *__: formula(now), name, needs=tuple(needs))


def _before(name: str, other: str) -> Reading:
    """What another label was before it last changed; -1 until it has."""

    def label(_: bytearray, now: Labels, previous: Labels, __: Labels) -> int:
        if not previous:
            return -1
        return previous[name] if now[other] == previous[other] else previous[other]

    return label


def _age(name: str, other: str) -> Reading:
    return lambda _, now, previous, __: (
        previous[name] + 1 if now[other] == previous.get(other) else 0
    )


def _never(_: Labels) -> bool:
    return False


def _since(name: str, since: Callable[[Labels], bool], until: Callable[[Labels], bool]) -> Reading:
    """1 from a decision on which ``since`` holds, up to one on which ``until`` does."""
    return lambda _, now, previous, __: int(not until(now) if previous.get(name) else since(now))


def _first_run(name: str, run: Selector, within: Selector) -> Reading:
    """1 during the first unbroken run of ``run`` in each stretch of ``within``."""

    def label(_: bytearray, now: Labels, previous: Labels, spent: Labels) -> int:
        if not within(now):
            spent[name] = 0
            return 0
        if previous.get(name) and not run(now):
            spent[name] = 1
        return int(run(now) and not spent.get(name))

    return label
