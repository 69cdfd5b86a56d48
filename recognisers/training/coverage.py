"""Which maps and doors a probe covers, since its verdict says nothing of the others."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from gb_pixel_env.recognisers.training.scene import EpisodeRows


def areas(episodes: Sequence[EpisodeRows]) -> Counter[int]:
    """Rows by the label ``map``."""
    counts: Counter[int] = Counter()
    for rows in episodes:
        if rows.areas is not None:
            names, sizes = np.unique(rows.areas, return_counts=True)
            counts.update(dict(zip(names.tolist(), sizes.tolist(), strict=True)))
    return counts


def coverage(
    probe: Sequence[EpisodeRows], elsewhere: Sequence[EpisodeRows]
) -> tuple[dict[str, Any], list[str]]:
    """The probe's rows by area and its transitions between areas, and any warnings."""
    transitions: Counter[tuple[int, int]] = Counter()
    for rows in probe:
        if rows.areas is not None:
            doors = np.flatnonzero(np.diff(rows.areas))
            transitions.update(zip(*(rows.areas[doors + i].tolist() for i in (0, 1)), strict=True))
    visited, warnings = areas(probe), []
    if visited and not transitions:
        warnings.append(
            "The probe holds no transition between maps, which is where triggers often fire "
            "falsely. Record whole episodes, or add some from collect --doors."
        )
    if missing := sorted(set(areas(elsewhere)) - set(visited)):
        warnings.append(
            f"The probe lacks areas seen elsewhere, so says nothing of them: "
            f"{', '.join(f'map={area}' for area in missing)}. Add play from there to --probe."
        )
    doors_seen = [{"from": a, "to": b, "count": n} for (a, b), n in sorted(transitions.items())]
    return {"areas": dict(sorted(visited.items())), "transitions": doors_seen}, warnings
