"""The maps and doors that a corpus met, which is what writing a route takes."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import Any

import numpy as np

from gb_pixel_env.corpus import Corpus
from gb_pixel_env.games.labels import AREA
from gb_pixel_env.observation import BUTTONS, A

_SETTLING = 3  # decisions within which a door's step is over


def geography(corpus: Corpus) -> dict[str, Any]:
    """``maps`` has each map's rows. ``doors`` has the usual way from each map to each other."""
    rows: Counter[int] = Counter()
    ways: dict[tuple[int, int], Counter[Any]] = defaultdict(Counter)
    for episode in corpus if AREA in corpus.label_names else ():
        labels = episode.labels()
        rows.update(labels[AREA].tolist())
        cells = np.stack([labels[it] for it in (AREA, "x", "y") if it in labels], axis=1).tolist()
        for row in np.flatnonzero(np.diff(labels[AREA])).tolist():
            # The step that did it is the last that moved the player, which may be before a fade.
            before = (
                i for i in range(row - 1, max(row - _SETTLING, -1), -1) if cells[i] != cells[row]
            )
            step = next(before, row)
            if episode.buttons[step] < A and cells[step][0] == cells[row][0]:
                way = tuple(cells[step]), BUTTONS[episode.buttons[step]]
                ways[cells[row][0], cells[row + 1][0]][way] += 1
    doors = [
        {"from": list(cell), "press": button, "map": area}
        for (_, area), counts in ways.items()
        for (cell, button), _ in counts.most_common(1)
    ]
    return {"maps": {str(area): count for area, count in rows.items()}, "doors": doors}
