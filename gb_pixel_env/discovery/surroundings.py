"""Finding a game's labels from short trips that branch off demonstrations."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gb_pixel_env.controls import NONE
from gb_pixel_env.discovery.counts import Counts, find_counts
from gb_pixel_env.discovery.failure import find_game_over, find_lives
from gb_pixel_env.discovery.findings import Findings
from gb_pixel_env.discovery.memory import Mask
from gb_pixel_env.discovery.trip_player import TripPlan, TripPlayer
from gb_pixel_env.discovery.trips import LogPosition, ReturnPath, Trip, TripLog, way_to
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.jobs.pool import Workers, in_order
from gb_pixel_env.jobs.worker import Lost

_TRIP, _LEAST_DECISIONS = 600, 50  # frames
_ROWS_A_TRIP, _LEAST, _MOST = 5, 70, 200  # trips
_MOST_ROWS_A_TRIP = 25
_LOADING = 60  # frames after the first press, in which a game may still be setting its counts
_IDLE = 7  # one trip in this many presses nothing


class Surroundings(NamedTuple):
    """The play around some demonstrations.

    Attributes:
        log: The demonstrations, and then the trips.
        exact: Its rows whose actions were exactly the game's, as a demonstration's are not.
        idle: Its rows on which nothing had been pressed for a while.
    """

    findings: Findings
    log: TripLog
    exact: Mask
    idle: Mask
    counts: Counts


def look_around(
    game: GBPixelEnv,
    findings: Findings,
    demos: Sequence[Trip],
    rows: Sequence[int],
    seed: int,
    workers: Workers,
) -> Surroundings:
    """Find the scene, when the player is free, the counts, and how the game is failed.

    Args:
        rows: How many of each demonstration's rows are its own, and not a rest after it.
    """
    controls, label_set = game.controls, findings.label_set
    saved = [
        LogPosition(i, row) for i, demo in enumerate(demos) for row in demo.starts if row < rows[i]
    ]
    total = sum(map(len, demos))
    count = max(int(np.clip(total // _ROWS_A_TRIP, _LEAST, _MOST)), total // _MOST_ROWS_A_TRIP)
    decisions, plans = max(_TRIP // controls.frames, _LEAST_DECISIONS), []
    waits = [name for name in (NONE, *game.profile.harmless) if name in controls.actions]
    nothing = bytes(map(controls.actions.index, waits[:1])) * decisions
    for i, at in enumerate(np.arange(count) * len(saved) // count):
        way = ReturnPath(node := saved[at], seed + i, demos[node.trip].starts[node.row])
        actions = nothing if i % _IDLE == _IDLE - 1 else None
        plans.append(
            TripPlan(seed + i, way, label_set, None, decisions, saves=False, actions=actions)
        )

    def play(plans: Sequence[TripPlan]) -> list[Trip | None]:
        results = in_order(TripPlayer(game), plans, workers)
        return [None if isinstance(result, Lost) else result.trip for result in results]

    trips = list(filter(None, play(plans)))
    log = TripLog([*demos, *trips])
    exact = np.arange(len(log)) >= log.offsets[len(demos)]
    idle = np.zeros(len(log), bool)
    for trip, own in log.each():
        idle[own][_LEAST_DECISIONS // _IDLE :] = bool(nothing) and trip.actions.tobytes() == nothing
    first = int(np.argmax(demos[0].actions != demos[0].actions[0])) + _LOADING // controls.frames
    counts = find_counts(demos[0], slice(first, rows[0] + 1), trips)
    findings = findings.with_places(log, controls, exact)
    return Surroundings(with_failure(findings, log, rows, counts, play), log, exact, idle, counts)


def with_failure(
    findings: Findings,
    log: TripLog,
    rows: Sequence[int],
    counts: Counts | None,
    play: Callable[[Sequence[TripPlan]], list[Trip | None]],
) -> Findings:
    """The findings with the lives and the game over.

    Args:
        rows: For each demonstration at the log's head, how many of its rows are its own.
    """
    demos = len(rows)

    def replay(trials: Sequence[tuple[Trip, Mapping[int, int]]]) -> list[Trip | None]:
        plans = []
        for trip, writes in trials:
            way = way_to(log.trips, trip.parent) if trip.parent else ReturnPath(None, trip.seed)
            actions = trip.actions.tobytes()
            plans.append(
                TripPlan(
                    way.seed, way, findings.label_set, saves=False, actions=actions, writes=writes
                )
            )
        return play(plans)

    lives, forced = find_lives(log, demos, replay)
    findings = findings.with_label("lives", lives)
    trips = [*log.trips[demos:], *forced]
    return findings.with_label(
        "lost",
        find_game_over(
            list(zip(log.trips, rows, strict=False)), trips, lives.label if lives else None, counts
        ),
    )
