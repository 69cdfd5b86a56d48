"""A picture of which goal drove each decision of many runs."""

from __future__ import annotations

import colorsys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw

from gb_pixel_env.files import png, write_whole
from gb_pixel_env.lettering import typeface
from gb_pixel_env.observation import DEFAULT_GOAL

MOST_RUNS = 40
_LEFT, _WIDTH, _RIGHT, _ROW, _PAD, _KEY = 84, 900, 130, 16, 12, 110
_INK, _FAINT, _FAILED = "#1e262e", "#c5ccd3", "#b3261e"


def draw_timeline(records: Sequence[Mapping[str, Any]], goals: Sequence[str], path: Path) -> None:
    """One bar a run. Of a long batch it shows the first failures and the first crossings."""
    failed = [it for it in records if not it["crossed"]]
    crossed = [it for it in records if it["crossed"]]
    failed = failed[: max(MOST_RUNS // 2, MOST_RUNS - len(crossed))]
    shown = (failed + crossed)[:MOST_RUNS]
    colours = {goal: _colour(i) for i, goal in enumerate(goals)} | {DEFAULT_GOAL: _FAINT}
    across = _WIDTH // _KEY
    top = _PAD + _ROW * (-(-len(colours) // across) + 1)
    bottom = top + _ROW * len(shown)
    image = Image.new("RGB", (_LEFT + _WIDTH + _RIGHT, bottom + 2 * _ROW + _PAD), "white")
    pen, font = ImageDraw.Draw(image), typeface(11)
    scale = _WIDTH / max(1, *(it["decisions"] for it in shown))

    for i, (goal, colour) in enumerate(colours.items()):
        x, y = _LEFT + i % across * _KEY, _PAD + i // across * _ROW
        pen.rectangle((x, y + 2, x + 18, y + 12), colour)
        pen.text((x + 24, y), goal[:13], _INK, font)
    pen.text((_LEFT - 8, top - _ROW), "seed", _INK, font, "ra")
    for i, record in enumerate(shown):
        y, end = top + i * _ROW, _LEFT + record["decisions"] * scale
        pen.text((_LEFT - 8, y), str(record["seed"]), _INK, font, "ra")
        for decision, goal in record["goals"]:  # each paints over the rest of the bar
            pen.rectangle((_LEFT + decision * scale, y + 1, end, y + _ROW - 3), colours[goal])
        if record["failure"]:
            pen.text((end + 6, y), record["failure"]["class"], _FAILED, font)
    step = next(n * 10**k for k in range(10) for n in (1, 2, 5) if n * 10**k * scale > 70)
    for decision in range(0, round(_WIDTH / scale) + 1, step):
        x = _LEFT + round(decision * scale)
        pen.line((x, bottom, x, bottom + 4), _INK)
        pen.text((x, bottom + 5), f"{decision:,}", _INK, font, "ma")
    pen.text((_LEFT + _WIDTH / 2, bottom + _ROW + 6), "decision", _INK, font, "ma")
    write_whole(path, png(image))


def _colour(index: int) -> str:
    """Golden-ratio hues in three lightnesses, so that any number of goals stay apart."""
    parts = colorsys.hls_to_rgb(index * 0.618 % 1, (0.32, 0.5, 0.7)[index % 3], 0.7)
    return "#" + bytes(round(255 * part) for part in parts).hex()
