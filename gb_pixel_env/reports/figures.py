"""Matplotlib figures, with no window and no change to the user's own settings."""

from __future__ import annotations

import io
import warnings
from collections.abc import Callable, Sequence
from typing import Any

from gb_pixel_env.common import interrupts

_STYLE = {
    "text.parse_math": False,  # a goal may be called $5 or $6
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "",  # or the same figure would differ each time
}
_NO_METADATA = {"png": ["Software"], "svg": ["Creator", "Date", "Format", "Type"]}


def plot(
    draw: Callable[[Any], None],
    size: tuple[float, float],
    kind: str,
    heights: Sequence[float] = (1,),
) -> bytes:
    """Give ``draw`` the axes of a figure of that size in inches. ``kind`` is png or svg.

    With several ``heights``, it gets as many panels, one above another.
    """
    with interrupts.held():  # it is slow to import, and playing never needs it
        import matplotlib.style
        from matplotlib.figure import Figure

    buffer = io.BytesIO()
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure = Figure(size, dpi=100, layout="constrained")
        draw(figure.subplots(len(heights), sharex=True, height_ratios=heights))
        figure.savefig(buffer, format=kind, metadata=dict.fromkeys(_NO_METADATA[kind]))
    return buffer.getvalue()
