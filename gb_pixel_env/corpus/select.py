"""From a selector on frames to rows of stacks, and from rows to occurrences."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.common.selector import Selector
from gb_pixel_env.corpus.episode import Episode
from gb_pixel_env.observation import SHAPE, STACK, Pixels

Mask = NDArray[np.bool_]
Stack = Literal["all", "newest"]
_MOST_KEPT = 20_000  # distinct stacks; 115 MB


def selected_rows(selector: Selector, labels: Mapping[str, Any], stack: Stack = "all") -> Mask:
    """The rows whose four frames all match, or with ``"newest"``, whose last frame does."""
    newest: Mask = selector.mask(labels)
    rows = newest.copy()
    if stack == "all":  # reset repeats the first frame, so the first rows need no padding
        for age in range(1, STACK):
            rows[age:] &= newest[:-age]
    return rows


def occurrences(rows: Mask) -> list[tuple[int, int]]:
    """The start and the end (excluded) of each unbroken run of selected rows."""
    edges = np.flatnonzero(np.diff(rows, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def rows_in_order(selectors: Iterable[Selector], labels: Mapping[str, Any]) -> list[int]:
    """The first row on which each holds after the one before it, as far as one that never does."""
    rows: list[int] = []
    for selector in selectors:
        begin = rows[-1] if rows else 0
        holds = np.flatnonzero(selector.mask(labels)[begin:])
        if not len(holds):
            break
        rows.append(begin + int(holds[0]))
    return rows


def commonest_stacks(
    episodes: Iterable[Episode], selector: Selector | None, stack: Stack
) -> tuple[int, list[tuple[int, Pixels]]]:
    """How many rows are selected, and the distinct ones with their counts, commonest first."""
    counts: Counter[bytes] = Counter()
    rows = 0
    for episode in episodes:
        stacks = episode.observations()
        if selector is not None:
            stacks = stacks[selected_rows(selector, episode.labels(), stack)]
        rows += len(stacks)
        pictures = map(np.ndarray.tobytes, stacks)
        counts.update(x for x in pictures if len(counts) < _MOST_KEPT or x in counts)
    return rows, [(n, np.frombuffer(x, np.uint8).reshape(SHAPE)) for x, n in counts.most_common()]
