"""Selectors: comparisons on labels, joined by commas, such as ``map=51,battle=0``."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from gb_pixel_env.common.files import as_text
from gb_pixel_env.errors import BadInput, one_of

_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_COMPARISON = re.compile(
    r"\s*([^\W\d][\w.-]*?)\s*(==|!=|<=|>=|=|<|>)\s*"
    r"(?:(-?0[xX][0-9a-fA-F]{1,15})|(-?[0-9]{0,18}\.?[0-9]{1,18}))\s*"
)


@dataclass(frozen=True)
class Selector:
    """Holds where every one of its comparisons does."""

    text: str
    comparisons: tuple[tuple[str, Callable[[Any, Any], Any], float], ...]

    @classmethod
    def parse(cls, text: str, labels: Collection[str] | None = None) -> Selector:
        """``labels`` are the names that the selector may use, if they are known yet."""
        comparisons, text = [], as_text(text)
        for part in text.split(","):
            match = _COMPARISON.fullmatch(part)
            if match is None:
                raise BadInput(
                    f"Cannot read {part.strip()!r} in the selector {text!r}. Write a label, one "
                    "of = != < <= > >=, and a number, with commas between: map=51,battle=0"
                )
            name, sign, hexadecimal, decimal = match.groups()
            if labels is not None:
                one_of("label", name, labels)
            value = int(hexadecimal, 16) if hexadecimal else float(decimal)
            comparisons.append((name, _OPERATORS[sign], value))
        return cls(text, tuple(comparisons))

    @property
    def labels(self) -> list[str]:
        """The names that it compares."""
        return [name for name, _, _ in self.comparisons]

    def __str__(self) -> str:
        return self.text

    def __call__(self, labels: Mapping[str, float]) -> bool:
        for name, compare, value in self.comparisons:  # noqa: SIM110 (twice as fast as all())
            if not compare(labels[name], value):
                return False
        return True

    def mask(self, columns: Mapping[str, Any]) -> Any:
        """The same test on arrays of labels, element by element."""
        result = True
        for name, compare, value in self.comparisons:
            result = result & compare(columns[name], value)
        return result
