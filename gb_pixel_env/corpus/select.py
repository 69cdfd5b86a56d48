"""From a selector on frames to rows of stacks, and from rows to occurrences."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.observation import STACK
from gb_pixel_env.selector import Selector

Mask = NDArray[np.bool_]
Stack = Literal["all", "newest"]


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
