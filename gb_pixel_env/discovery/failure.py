"""Finding how a game is failed: the player's lives or health, and the sign of a game over.

A trip has failed if no button leads on from its end, if its lives ran out, or if the
demonstration's score fell or its clock stopped. The demonstration itself says what is no failure.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from gb_pixel_env.discovery import memory, pictures
from gb_pixel_env.discovery.counts import Counts
from gb_pixel_env.discovery.memory import Equals, Number, Reading, Sum
from gb_pixel_env.discovery.parting import Found
from gb_pixel_env.discovery.trips import Trip, TripLog

_MOST_TRIED, _TRIALS = 8, 3  # bytes that may be lives; and the trips played again for each
_LEAST_FAILURES, _MOST_OF_THEM = 3, 0.6
_MOST_MODES = 16  # values, of a byte that says what the game is doing
_LAST_ROWS = 4  # before a count falls, or after the last life, within which the game is over
Replay = Callable[[Sequence[tuple[Trip, Mapping[int, int]]]], list[Trip | None]]


def find_lives(log: TripLog, demos: int, replay: Replay) -> tuple[Found | None, list[Trip]]:
    """A number that now and then falls. With one fall left in it, the next ends the game.

    Args:
        demos: How many of the log's first trips are demonstrations.
        replay: Plays trips again, with some bytes overwritten where they begin.

    Returns:
        The label, and the trips in which it was made to run out.
    """
    falls, rises, whole = np.zeros((3, memory.COLUMNS))
    for demo in log.trips[:demos]:
        whole[demo.changing] = np.maximum(whole[demo.changing], demo.values.max(axis=0))
    trials: dict[int, list[tuple[Trip, int, int]]] = {}
    for number, trip in enumerate(log.trips):
        changes = np.diff(trip.values.astype(int), axis=0)
        falls[trip.changing] += (changes < 0).any(axis=0)
        # A rise is a refill, after the last life or to the brim, or else this is no health.
        drops = -changes.min(axis=0, initial=0)
        refills = trip.values[:-1] <= np.minimum(drops, trip.values[0] // 2)
        refills |= (trip.values[1:] == whole[trip.changing]) & (changes > np.maximum(drops, 1))
        rises[trip.changing] += ((changes > 0) & ~refills).any(axis=0)
        rises[trip.changing] += (changes != 0).mean(axis=0) * _MOST_TRIED
        first = (changes != 0).argmax(axis=0) if len(changes) else ()
        for at, row in enumerate(first if number >= demos and not trip.stuck else ()):
            drop, left = -int(changes[row, at]), int(trip.values[row + 1, at])
            if 0 < drop <= left and 2 * row < len(trip):
                trials.setdefault(int(trip.changing[at]), []).append((trip, row, drop))
    # One that a demonstration takes to nothing, such as the foes left, is no life.
    spent = [trip.take(list(trials)).min(axis=0) == 0 for trip in log.trips[:demos]]
    tried = [at for i, at in enumerate(trials) if not any(zero[i] for zero in spent)]
    tried = [at for at in tried if memory.IS_VARIABLE[at] and falls[at] > 2 * rises[at]]
    tried = sorted(tried, key=lambda at: -len(trials[at]))[:_MOST_TRIED]
    plans = [(at, *trial) for at in tried for trial in trials[at][:_TRIALS]]
    replays = replay([(trip, {at: drop}) for at, trip, _, drop in plans])
    ended: dict[int, list[Trip]] = {at: [] for at in tried}
    # With no demonstration to tell a new wave from a new game, a game that can stop must do so.
    must_stop = not demos and sum(trip.stuck for trip in log.trips) >= _LEAST_FAILURES
    for (at, trip, row, drop), again in zip(plans, replays, strict=True):
        pair = again.take([at])[row : row + 2, 0].tolist() if again else []
        ran_out = pair[1:] == [0] or (
            pair[:1] == [drop] == [1] and pair[-1] > 1
        )  # and was refilled
        if again and ran_out and _ends(trip, again, at, row, must_stop=must_stop):
            ended[at].append(again)
    best = max(ended, key=lambda at: len(ended[at]), default=None)
    if best is None or 2 * len(ended[best]) <= (count := len(trials[best][:_TRIALS])):
        return None, []
    evidence = (
        f"When it was made to run out, that ended play in {len(ended[best])} of {count} tries."
    )
    return Found(Sum.of(Number(best)), evidence), ended[best]


def _ends(plain: Trip, forced: Trip, column: int, row: int, *, must_stop: bool) -> bool:
    """Whether play stopped, or was filled up and shown afresh, only where the byte ran out."""
    rows = np.s_[row : min(len(plain), len(forced))]
    apart = pictures.unlikeness(plain.thumbnails[rows], forced.thumbnails[rows])
    refilled = forced.take([column])[row + 1 :].any()
    if must_stop:
        return forced.stuck and not refilled
    return forced.stuck or bool(refilled and apart.max() > pictures.UNLIKE)


def find_game_over(
    demos: Sequence[tuple[Trip, int]],
    trips: Sequence[Trip],
    lives: Reading | None,
    counts: Counts | None,
) -> Found | None:
    """A byte and a value that come with most failures, and never with play that goes on.

    Args:
        demos: Each with the number of its last row.
    """
    safe, failed = np.zeros((memory.COLUMNS, 256), bool), []

    def note(seen: np.ndarray, trip: Trip, rows: slice) -> None:
        fixed = np.setdiff1d(np.arange(memory.COLUMNS), trip.changing, assume_unique=True)
        seen[fixed, trip.first[fixed]] = seen[trip.changing, trip.values[rows]] = True

    for demo, last in demos:
        note(safe, demo, np.s_[: last + 1])
    for trip in trips:
        ends = [len(trip) - 1] * trip.stuck + (counts.stops(trip) if counts else [])
        spent = np.flatnonzero(np.diff(1 * (lives(trip) == 0)) > 0)[:1] if lives else np.empty(0)
        if len(spent):  # up to then, the player still had a life
            failed.append((trip, int(spent[0]) + 1 + _LAST_ROWS))
        elif ends:
            failed.append((trip, min(ends)))
        else:  # a failure may be under way at its end
            note(safe, trip, np.s_[: max(len(trip) // 2, 1)])
    votes, earliness = np.zeros((2, *safe.shape))
    for trip, end in failed:
        seen = np.zeros_like(safe)
        note(seen, trip, np.s_[max(end - _LAST_ROWS, 0) : end + 1])
        votes += seen
        np.add.at(earliness, (trip.changing, trip.values[: end + 1]), 1)
    # A byte with many values, such as the place in a tune, will take others as play goes on.
    votes *= ~safe & (memory.IS_VARIABLE & (safe.sum(axis=1) <= _MOST_MODES))[:, None]
    if votes.max() < max(_LEAST_FAILURES, _MOST_OF_THEM * len(failed)):
        return None
    merit = (votes == votes.max()) * (1 + earliness)
    column, value = map(int, np.unravel_index(merit.argmax(), merit.shape))
    return Found(
        Equals((column,), (value,)),
        f"It held at {votes.max():.0f} of {len(failed)} failures, and never in play that went on.",
    )
