"""From run records to figures."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from statistics import NormalDist, median
from typing import Any

_Z = NormalDist().inv_cdf(0.975)


def interval(successes: int, trials: int) -> tuple[float, float]:
    """Wilson's 95% interval for a rate, which stays honest at 0/30 and 30/30."""
    centre = (successes + _Z**2 / 2) / (trials + _Z**2)
    half = _Z * math.sqrt(successes * (trials - successes) / trials + _Z**2 / 4) / (trials + _Z**2)
    return (centre - half if successes else 0.0), (centre + half if successes < trials else 1.0)


def summarise(records: Sequence[Mapping[str, Any]], links: Sequence[str]) -> dict[str, Any]:
    """``median_decisions`` covers every run; a link's own covers the runs that reached it."""
    crossed = sum(record["crossed"] for record in records)
    table = []
    for i, name in enumerate(links):
        times = [record["links"][i] for record in records if len(record["links"]) > i]
        middle = median(times) if times else None
        table.append({"name": name, "reached": len(times), "median_decisions": middle})
    return {
        "runs": len(records),
        "crossed": crossed,
        "interval": interval(crossed, len(records)),
        "median_decisions": median(record["decisions"] for record in records),
        "links": table,
    }
