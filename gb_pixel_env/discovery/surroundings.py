"""Finding a game's labels from short trips that branch off demonstrations."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gb_pixel_env.discovery.findings import FoundLabels
from gb_pixel_env.discovery.label_set import LabelSet
from gb_pixel_env.discovery.random_walks import can_step
from gb_pixel_env.discovery.trip_player import TripPlan, TripPlayer
from gb_pixel_env.discovery.trips import LogPosition, ReturnPath, Trip, TripLog
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.jobs.pool import Workers, in_order
from gb_pixel_env.jobs.worker import Lost

_TRIP, _FIRST, _FRESH = 60, 36, 16  # decisions, and trips
_ROWS_A_TRIP, _LEAST, _MOST = 10, 36, 120  # for each later round
_LATER_ROUNDS = 2


def find_labels(
    game: GBPixelEnv,
    demos: Sequence[Trip],
    seed: int,
    workers: Workers,
    *,
    without: Collection[str] = (),
) -> tuple[FoundLabels, TripLog]:
    """Find the labels. With them comes the play that they were found in, ``demos`` first.

    Args:
        without: The fields of the label set that are to stay empty.
    """
    blank: dict[str, Any] = {field: getattr(LabelSet(), field) for field in without}
    controls, given = game.controls, LabelSet.given(game.profile)
    given, rng = replace(given, cell=()), np.random.default_rng([seed, 9])
    saved = [LogPosition(i, row) for i, demo in enumerate(demos) for row in demo.starts]
    label_set, trips = given, list[Trip]()

    def branch(count: int) -> list[Trip]:
        plans = []
        for i, at in enumerate((np.arange(count) + rng.random()) * len(saved) / count):
            node, trip_seed = saved[int(at)], seed + len(trips) + i
            way = ReturnPath(node, trip_seed, demos[node.trip].starts[node.row])
            beliefs: Any = {} if label_set.placed and can_step(controls) and i % 2 else None
            plans.append(TripPlan(trip_seed, way, label_set, beliefs, _TRIP, saves=False))
        results = in_order(TripPlayer(game), plans, workers)
        return [result.trip for result in results if not isinstance(result, Lost)]

    later = int(np.clip(sum(map(len, demos)) // _ROWS_A_TRIP, _LEAST, _MOST))
    for count in (_FIRST, *[later] * _LATER_ROUNDS):
        trips += branch(count)
        # A demonstration's presses do not fit the decisions, so they would blur the position.
        label_set = label_set.with_position(TripLog(_unrooted(trips)), controls, given)
        label_set = replace(
            label_set.with_the_rest(log := TripLog([*demos, *trips]), controls, given), **blank
        )
    return FoundLabels(
        label_set, TripLog(_unrooted(branch(_FRESH))), controls, game.profile.labels
    ), log


def _unrooted(trips: Sequence[Trip]) -> list[Trip]:
    return [replace(trip, parent=None) for trip in trips]
