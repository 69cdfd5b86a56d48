"""Scores as people read them."""

from __future__ import annotations

import math


def show_score(score: float) -> str:
    """A score in a few digits, and never as 0 or 1 unless it is exactly that."""
    if 1 - 1e-9 < score < 1:
        return f"1 - {1 - score:.0e}"
    if 0.5 < score < 1:
        return f"{score:.{2 + math.ceil(-math.log10(1 - score))}f}".rstrip("0")
    return f"{score:.3g}"
