"""Remembering a network's answers. Games show the same pictures again and again."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, TypeVar

V = TypeVar("V")
LIMIT = 20_000


class Memo(dict[Hashable, V]):
    """Answers by the 64-bit ``hash`` of a picture's bytes. When full, it starts again.

    Copies are empty, since another process hashes differently.
    """

    def keep(self, key: Hashable, answer: V) -> V:
        if len(self) >= LIMIT:
            self.clear()
        self[key] = answer
        return answer

    def __reduce__(self) -> tuple[Any, ...]:
        return Memo, ()
