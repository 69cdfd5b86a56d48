"""Labels: named numbers read from memory, or worked out from earlier labels.

They label, teach and grade. Nothing on the play path may import this module.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

from gb_pixel_env.emulators.interface import Emulator
from gb_pixel_env.errors import choices
from gb_pixel_env.games.formula import parse_formula
from gb_pixel_env.games.text import TextLayout
from gb_pixel_env.selector import Selector
from gb_pixel_env.tables import REQUIRED, Table

AREA = "map"  # the label that names areas
Labels = dict[str, int]
# From an image of memory, the labels so far, the previous decision's (empty after a reset),
# and a scratch table that lasts the episode.
Reading = Callable[[bytearray, Labels, Labels, Labels], int]
MOST_LABELS, _MOST_COUNTED = 2000, 64
_WORTH_SKIPPING = 32  # bytes; a shorter gap costs less than another read


class Label(NamedTuple):
    """``spans`` are the addresses that ``read`` needs in the image."""

    read: Reading
    spans: tuple[range, ...] = ()


class LabelReader:
    """``past`` is all that labels remember of the episode."""

    def __init__(self, labels: Mapping[str, Label]) -> None:
        self._readings = [(name, label.read) for name, label in labels.items()]
        self._image = bytearray(0x10000)
        self._spans: list[list[int]] = []
        spans = (span for label in labels.values() for span in label.spans)
        for span in sorted(spans, key=lambda span: span.start):
            if self._spans and span.start <= self._spans[-1][1] + _WORTH_SKIPPING:
                self._spans[-1][1] = max(self._spans[-1][1], span.stop)
            else:
                self._spans.append([span.start, span.stop])
        self.reset()

    def reset(self) -> None:
        self.past: tuple[Labels, Labels] = {}, {}

    def read(self, emulator: Emulator) -> Labels:
        """Call once a decision."""
        image, (previous, scratch) = self._image, self.past
        for start, stop in self._spans:
            image[start:stop] = emulator.read(start, stop - start)
        now: Labels = {}
        for name, read in self._readings:
            now[name] = read(image, now, previous, scratch)
        self.past = now, scratch
        return now


def parse_labels(table: Table, text: TextLayout | None) -> dict[str, Label]:
    labels: dict[str, Label] = {}
    for name in table.content:
        if not name.isidentifier():
            raise table.error(f"{name!r} cannot name a label. Use letters, digits and _.")
        if len(labels) >= MOST_LABELS:
            raise table.error(f"there are over {MOST_LABELS:,} labels. Keep those that are used.")
        entry = table.table(name)
        kind = entry.one_of("address", "formula", "says", "before", "since", "first_run")
        if kind == "address":
            labels.update(_from_memory(name, entry))
        elif kind == "says":
            labels[name] = _says(entry, text)
        elif kind == "formula":
            labels.update(_formulas(name, entry, list(labels)))
        else:
            labels[name] = Label(_DERIVED[kind](name, entry, list(labels)))
    return labels


def _from_memory(name: str, entry: Table) -> dict[str, Label]:
    entry.only("address", "bytes", "order", "signed", "bit", "add", "count", "stride")
    size = entry.number("bytes", 1, 4, 1)
    order = entry.get("order", str, "little")
    if order not in ("little", "big"):
        raise entry.error(f"there is no byte order {order!r}. {choices(order, ['little', 'big'])}")
    byte_order: Literal["little", "big"] = "big" if order == "big" else "little"
    signed = entry.get("signed", bool, False)
    if signed and "bit" in entry:
        raise entry.error("one bit has no sign. Leave out 'signed' or 'bit'.")
    one_byte = size == 1 and not signed  # which is quicker to read
    shift, mask = entry.number("bit", 0, 8 * size - 1, 0), 1 if "bit" in entry else -1
    add = entry.number("add", -(1 << 32), 1 << 32, 0)
    count, stride = entry.number("count", 1, _MOST_COUNTED, 1), entry.number("stride", 1, 256, size)
    first = entry.number("address", 0, 0x10000 - size - stride * (count - 1))

    def at(address: int) -> Label:
        def read(image: bytearray, _: Labels, __: Labels, ___: Labels) -> int:
            if one_byte:
                value = image[address]
            else:
                value = int.from_bytes(image[address:end], byte_order, signed=signed)
            return (value >> shift & mask) + add

        end = address + size
        return Label(read, (range(address, end),))

    if "count" not in entry:
        return {name: at(first)}
    return {f"{name}_{i}": at(first + stride * i) for i in range(count)}


def _says(entry: Table, text: TextLayout | None) -> Label:
    entry.only("says")
    if text is None:
        raise entry.error("'says' needs to know where text is. Add a [text] table to the profile.")
    tiles = entry.parsed("says", text.encode)
    rows = tuple(range(start, start + 20) for start in text.row_addresses)

    def read(image: bytearray, _: Labels, __: Labels, ___: Labels) -> int:
        for row in rows:
            if image.find(tiles, row.start, row.stop) >= 0:
                return 1
        return 0

    return Label(read, rows)


def _formulas(name: str, entry: Table, earlier: list[str]) -> dict[str, Label]:
    """With a ``count``, number ``i`` takes each counted label that it names as that one's ``i``."""
    entry.only("formula", "count")

    def label(suffix: str) -> Label:
        def counted(word: re.Match[str]) -> str:
            return word[0] + suffix if word[0] + suffix in earlier else word[0]

        formula = entry.parsed(
            "formula", lambda text: parse_formula(re.sub(r"\w+", counted, text), earlier)
        )
        return Label(lambda _, now, *__: formula(now))

    count = entry.number("count", 1, _MOST_COUNTED, 0)
    return {name + suffix: label(suffix) for suffix in [f"_{i}" for i in range(count)] or [""]}


def _before(name: str, entry: Table, earlier: list[str]) -> Reading:
    """What another label was before it last changed; -1 until it has."""
    entry.only("before")
    other = entry.get("before", str)
    if other not in earlier:
        raise entry.error(f"no earlier label is called {other!r}. {choices(other, earlier)}")

    def label(_: bytearray, now: Labels, previous: Labels, __: Labels) -> int:
        if not previous:
            return -1
        return previous[name] if now[other] == previous[other] else previous[other]

    return label


def _since(name: str, entry: Table, earlier: list[str]) -> Reading:
    """1 from a decision on which ``since`` holds, up to one on which ``until`` does."""
    entry.only("since", "until")
    since = selector(entry, "since", earlier)
    until = selector(entry, "until", earlier) if "until" in entry else lambda _: False
    return lambda _, now, previous, __: int(not until(now) if previous.get(name) else since(now))


def _first_run(name: str, entry: Table, earlier: list[str]) -> Reading:
    """1 during the first unbroken run of ``first_run`` in each stretch of ``within``."""
    entry.only("first_run", "within")
    run, within = selector(entry, "first_run", earlier), selector(entry, "within", earlier)

    def label(_: bytearray, now: Labels, previous: Labels, spent: Labels) -> int:
        if not within(now):
            spent[name] = 0
            return 0
        if previous.get(name) and not run(now):
            spent[name] = 1
        return int(run(now) and not spent.get(name))

    return label


def selector(table: Table, key: str, labels: list[str]) -> Selector:
    return table.parsed(key, lambda text: Selector.parse(text, labels))


def selectors(
    table: Table, key: str, labels: list[str], default: object = REQUIRED
) -> tuple[Selector, ...]:
    texts = table.items(key, str, default)
    return tuple(selector(Table({key: text}, table.where), key, labels) for text in texts)


def label_name(table: Table, name: str, labels: list[str]) -> str:
    if name not in labels:
        raise table.error(f"there is no label {name!r}. {choices(name, labels)}")
    return name


_DERIVED = {"before": _before, "since": _since, "first_run": _first_run}
