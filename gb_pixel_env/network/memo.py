"""A cache of a network's outputs. Games show the same pictures again and again."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, TypeVar
from weakref import WeakValueDictionary

V = TypeVar("V")
LIMIT = 20_000
_SHARED: WeakValueDictionary[str, Memo[Any]] = WeakValueDictionary()


class Memo(dict[Hashable, V]):
    """Outputs by the 64-bit ``hash`` of a picture's bytes. When full, it starts again.

    It is never sent to another process, which would hash differently.
    """

    name: str | None = None

    def keep(self, key: Hashable, answer: V) -> V:
        if len(self) >= LIMIT:
            self.clear()
        self[key] = answer
        return answer

    def __reduce__(self) -> tuple[Any, ...]:
        return (memo_of, (self.name,)) if self.name else (Memo, ())


def memo_of(sha256: str) -> Memo[Any]:
    """The cache that all copies of those weights in this process share, as in a vector."""
    memo = _SHARED.setdefault(sha256, Memo())
    memo.name = sha256
    return memo
