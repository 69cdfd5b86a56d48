"""The maps and doors that a corpus met, which is what writing a route takes."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import Any

import numpy as np

from gb_pixel_env.corpus import Corpus
from gb_pixel_env.games.labels import AREA


def geography(corpus: Corpus) -> dict[str, Any]:
    """A corpus's ``maps``, each with its rows, and ``doors``, the usual way between each two.

    A door is the last cell seen on one map, and the map that came next.
    """
    rows: Counter[int] = Counter()
    ways: dict[tuple[int, int], Counter[Any]] = defaultdict(Counter)
    for episode in corpus if AREA in corpus.label_names else ():
        labels = episode.labels()
        rows.update(labels[AREA].tolist())
        cells = np.stack([labels[name] for name in (AREA, "x", "y") if name in labels], axis=1)
        for row in np.flatnonzero(np.diff(labels[AREA])):
            left, entered = map(tuple, cells[row : row + 2].tolist())
            ways[left[0], entered[0]][left] += 1
    return {
        "maps": {str(area): count for area, count in rows.items()},
        "doors": [
            {"from": list(max(exits, key=exits.__getitem__)), "to": to}
            for (_, to), exits in ways.items()
        ],
    }
