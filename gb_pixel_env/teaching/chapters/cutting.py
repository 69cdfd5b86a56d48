"""Choosing the links at which chapters end."""

from __future__ import annotations

from collections.abc import Sequence

from gb_pixel_env.games.labels import AREA
from gb_pixel_env.games.profile_file import Link

CHAPTER, LONG = 450, 1200  # decisions: of a chapter, and of the longest route that is only one


def cut(stages: range, rows: Sequence[int], links: Sequence[Link]) -> list[range]:
    """Those stages as chapters. Each ends at the door of a new room if one is near.

    Args:
        rows: The demonstration's row on which each stage of the route begins, and then its end.
    """
    chapters, begin = [], stages.start
    while rows[stages.stop] - rows[begin] > 1.5 * CHAPTER:
        aim = rows[begin] + CHAPTER
        ends = {
            end: abs(rows[end] - aim) + CHAPTER / 2 * _doubt(links[max(begin - 1, 0) : end])
            for end in range(begin + 1, stages.stop)
            if min(rows[end] - rows[begin], rows[stages.stop] - rows[end]) > CHAPTER / 4
        }
        if not ends:
            break
        chapters.append(range(begin, begin := min(ends, key=ends.__getitem__)))
    return [*chapters, range(begin, stages.stop)]


def _doubt(links: Sequence[Link]) -> int:
    """How unlikely a picture is to mark the last of those. A room seen before looks as it did."""
    *earlier, last = (link.done for link in links)
    if last.labels != [AREA]:
        return 1
    return 2 * any(done.text == last.text for done in earlier)


def ending_at(ends: Sequence[int], count: int) -> list[range]:
    """The chapters of a route of ``count`` links, if some end before those stages."""
    edges = sorted({0, *(end for end in ends if end < count), count})
    return list(map(range, edges, edges[1:]))
