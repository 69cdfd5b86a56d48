"""Confidence intervals, tests and summaries of run records."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import NormalDist, median
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.common import interrupts
from gb_pixel_env.wrappers.machine import EVENTS

CERTIFYING_RUNS, _RESAMPLES = 3000, 20_000
_Z, _UNLUCKY = NormalDist().inv_cdf(0.975), 0.01
Records = Sequence[Mapping[str, Any]]


def _scipy_stats() -> Any:
    with interrupts.held():
        import scipy.stats  # it is slow to import, so only the commands that need it do

    return scipy.stats


def interval(successes: int, trials: int) -> tuple[float, float]:
    """Wilson's 95% interval for a rate.

    The 95% is its average over the true rates. It covers less for some that are very near 0 or 1:
    with 30 runs, 84% at a rate of 0.994.
    """
    # Not from scipy.stats, whose import would slow down every gbpixel run.
    centre = (successes + _Z**2 / 2) / (trials + _Z**2)
    half = _Z * math.sqrt(successes * (trials - successes) / trials + _Z**2 / 4) / (trials + _Z**2)
    return (centre - half if successes else 0.0), (centre + half if successes < trials else 1.0)


def failures_that_settle_it(crossed: int, runs: int) -> int:
    """How many failures in a row show that a baseline does not cross half as often as that."""
    rival = max(crossed / runs, 0.5) / 2
    return min(math.ceil(math.log(_UNLUCKY, 1 - rival)), runs)


def mcnemar(gained: int, lost: int) -> float:
    """McNemar's exact two-sided p, for paired runs of which so many changed each way."""
    return float(_scipy_stats().binomtest(gained, gained + lost).pvalue) if gained + lost else 1.0


def difference_interval(gained: int, lost: int, pairs: int) -> tuple[float, float]:
    """Bonett and Price's 95% interval for a paired difference of rates. It is never empty."""
    up, down = (gained + 1) / (pairs + 2), (lost + 1) / (pairs + 2)
    half = _Z * math.sqrt((up + down - (up - down) ** 2) / (pairs + 2))
    return max(-1.0, up - down - half), min(1.0, up - down + half)


def interval_over_games(rates: Sequence[float]) -> tuple[float, float]:
    """Gaffke's 95% interval for the mean rate on all the games that these were drawn from.

    It is a Bayesian bootstrap with one more game, which fails every run for the lower end and
    crosses in every run for the upper. Without that game, a few that agree would seem certain.
    """
    weights = np.random.default_rng(0).dirichlet(np.ones(len(rates) + 1), _RESAMPLES)
    least = weights[:, 1:] @ np.sort(rates)
    most = 1 - weights[:, 1:] @ (1 - np.sort(rates))
    return float(np.quantile(least, 0.025)), float(np.quantile(most, 0.975))


def interval_over_seeds(rates: NDArray[np.float64]) -> tuple[float, float]:
    """The 95% interval for the mean of rates by game and training seed, by a stratified bootstrap.

    As in rliable, each game's seeds are drawn again by themselves. One fewer is drawn than there
    are (Rao and Wu), or the spread of three seeds would come out a fifth too narrow.
    """
    games, seeds = rates.shape
    drawn = np.random.default_rng(0).integers(seeds, size=(_RESAMPLES, games, seeds - 1))
    means = rates[np.arange(games)[:, None], drawn].mean(axis=(1, 2))
    return float(np.quantile(means, 0.025)), float(np.quantile(means, 0.975))


def score(crossed: Sequence[Sequence[int]], runs: int) -> dict[str, Any]:
    """The mean crossing rate and the figures that go with it, from counts by game and by seed.

    Each count is of ``runs``. ``runs_interval`` is Clopper and Pearson's, for all the runs
    together. Games that differ only make their total vary less than that assumes.
    """
    stats, counts = _scipy_stats(), np.array(crossed)
    rates, wins, trials = counts / runs, int(counts.sum()), runs * counts.size
    same_runs = tuple(map(float, stats.binomtest(wins, trials).proportion_ci(method="exact")))
    ends = [*same_runs, *interval_over_seeds(rates)] if counts.shape[1] > 1 else []
    return {
        "score": wins / trials,
        "interval": interval_over_games(rates.mean(axis=1).tolist()),
        "runs_interval": same_runs,
        # Seeds that all agree would otherwise seem certain.
        "seeds_interval": (min(ends), max(ends)) if ends else None,
        "iqm": float(stats.trim_mean(rates.ravel(), 0.25)),
        "performance": [
            (rate, float(np.mean(rates >= rate))) for rate in np.unique(rates).tolist()
        ],
    }


def summarise(records: Records, links: Sequence[str]) -> dict[str, Any]:
    """The figures of a batch of runs.

    ``median_decisions`` covers every run; a link's own covers the runs that reached it.
    """
    crossed = sum(record["crossed"] for record in records)
    table = []
    for i, name in enumerate(links):
        times = [record["links"][i] for record in records if len(record["links"]) > i]
        middle = median(times) if times else None
        table.append({"name": name, "reached": len(times), "median_decisions": middle})
    return {
        "runs": len(records),
        "crossed": crossed,
        "distinct_runs": len({record["buttons"] for record in records}),
        "interval": interval(crossed, len(records)),
        "standing": "certification" if len(records) >= CERTIFYING_RUNS else "screen",
        "median_decisions": median(record["decisions"] for record in records),
        "links": table,
        "goals": _goal_events(records),
        "failures": _failures(records),
    }


def _goal_events(records: Records) -> dict[str, Any]:
    """For each goal, the count of each event, and under ``where``, those counts by map."""
    places: dict[str, dict[str, Counter[Any]]] = defaultdict(
        lambda: {event: Counter() for event in EVENTS}
    )
    for record in records:
        for _, goal, event, area in record["goal_events"]:
            places[goal][event][area] += 1
    return {
        goal: {event: areas.total() for event, areas in events.items()}
        | {
            "where": {
                event: {str(area): n for area, n in areas.most_common() if area is not None}
                for event, areas in events.items()
            }
        }
        for goal, events in places.items()
    }


def _failures(records: Records) -> list[dict[str, Any]]:
    """Failures of one class, under one goal, on one map, form a group. The largest is first."""
    groups: dict[tuple[Any, ...], list[int]] = defaultdict(list)
    for record in records:
        if failure := record["failure"]:
            area = next(iter(failure["place"].values()), None)
            key = failure["class"], area, failure["goal"], failure["expected_goal"]
            groups[key].append(record["seed"])
    return [
        dict(zip(("class", "map", "goal", "expected_goal"), key, strict=True)) | {"seeds": seeds}
        for key, seeds in sorted(groups.items(), key=lambda item: -len(item[1]))
    ]


def crossing_scalars(crossed: int, runs: int) -> dict[str, float]:
    """The crossing rate and its interval, by their TensorBoard tags."""
    low, high = interval(crossed, runs)
    rates = {"rate": crossed / runs, "interval_low": low, "interval_high": high}
    return {f"crossing/{name}": rate for name, rate in rates.items()}


class RunScalars:
    """TensorBoard scalars of the runs so far. Counts of events and decisions are means per run."""

    def __init__(self, links: Sequence[str]) -> None:
        self._links = [f"{i:02d}-{name}" for i, name in enumerate(links, 1)]
        self.runs = self.crossed = 0
        self._reached: Counter[str] = Counter()
        self._spent: Counter[str] = Counter()
        self._counts: Counter[str] = Counter()

    def add(self, record: Mapping[str, Any]) -> dict[str, float]:
        """Count one more run, and return the scalars as they now stand."""
        self.runs += 1
        self.crossed += record["crossed"]
        times = record["links"]
        for link, began, ended in zip(self._links, [0, *times], times, strict=False):
            self._reached[link] += 1
            self._spent[link] += ended - began
        self._counts.update(f"{event}/{goal}" for _, goal, event, _ in record["goal_events"])
        if record["failure"]:
            self._counts[f"failures/{record['failure']['class'].replace(' ', '-')}"] += 1
        return {
            **crossing_scalars(self.crossed, self.runs),
            "run/decisions": record["decisions"],
            "run/links_reached": len(times),
            **{f"reach/{link}": self._reached[link] / self.runs for link in self._links},
            **{f"decisions/{link}": self._spent[link] / n for link, n in self._reached.items()},
            **{tag: count / self.runs for tag, count in self._counts.items()},
        }
