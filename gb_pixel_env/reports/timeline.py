"""A picture of which goal drove each decision of many runs."""

from __future__ import annotations

import colorsys
import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from gb_pixel_env.common.files import write_whole
from gb_pixel_env.observation import DEFAULT_GOAL
from gb_pixel_env.reports.figures import plot

MOST_RUNS = 40
_FAINT, _FAILED = "#c5ccd3", "#b3261e"
_KEYS_A_LINE, _LONGEST_NAME = 8, 16


def draw_timeline(records: Sequence[Mapping[str, Any]], goals: Sequence[str], path: Path) -> None:
    """One bar a run. Of a long batch it shows the first failures and the first crossings."""
    failed = [record for record in records if not record["crossed"]]
    crossed = [record for record in records if record["crossed"]]
    failed = failed[: max(MOST_RUNS // 2, MOST_RUNS - len(crossed))]
    shown = (failed + crossed)[:MOST_RUNS]
    colours = {goal: _colour(i) for i, goal in enumerate(goals)} | {DEFAULT_GOAL: _FAINT}
    longest = max(1, *(record["decisions"] for record in shown))

    def draw(axes: Any) -> None:
        for row, record in enumerate(shown):
            edges = [*(decision for decision, _ in record["goals"]), record["decisions"]]
            spans = [(start, end - start) for start, end in itertools.pairwise(edges)]
            fills = [colours[goal] for _, goal in record["goals"]]
            axes.broken_barh(spans, (row - 0.4, 0.8), facecolors=fills)
            if record["failure"]:
                words = f" {record['failure']['class']}"
                axes.text(record["decisions"], row, words, color=_FAILED, va="center")
        axes.set(xlim=(0, longest), ylim=(len(shown) - 0.5, -0.5), xlabel="decision", ylabel="seed")
        axes.set_yticks(range(len(shown)), [str(record["seed"]) for record in shown])
        keys = [axes.fill([], [], colour)[0] for colour in colours.values()]
        names = [f" {goal[:_LONGEST_NAME]}" for goal in colours]  # it hides one that begins with _
        axes.figure.legend(keys, names, loc="outside upper left", ncols=_KEYS_A_LINE)

    lines = len(shown) + -(-len(colours) // _KEYS_A_LINE)
    write_whole(path, plot(draw, (11, 0.9 + 0.19 * lines), "png"))


def _colour(index: int) -> str:
    """Golden-ratio hues in three lightnesses, so that any number of goals stay apart."""
    parts = colorsys.hls_to_rgb(index * 0.618 % 1, (0.32, 0.5, 0.7)[index % 3], 0.7)
    return "#" + bytes(round(255 * part) for part in parts).hex()
