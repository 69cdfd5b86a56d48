"""Whether different seeds meet different levels. A rate on one dungeon says nothing of another."""

from __future__ import annotations

import contextlib
import itertools
import statistics
from collections.abc import Sequence

from gb_pixel_env.evaluation.finish import at_rest, edge_correlation
from gb_pixel_env.evaluation.runs import Record, actions_of
from gb_pixel_env.evaluation.setup import GradedRollout
from gb_pixel_env.games.labels import AREA
from gb_pixel_env.jobs.stages import Result
from gb_pixel_env.observation import Pixels

START = "the start"
_RUNS, _SAME = 4, 0.75  # a likeness: in one level, only sprites and counters differ


def compare_levels(rollout: GradedRollout, records: Sequence[Record]) -> Result:
    """Look at the start and at each scene that some runs enter, once it has come to rest.

    Returns:
        The number of ``runs``, and the links that lead to the ``same`` or to ``different`` levels.
    """
    game, pictures = rollout.game, dict[str, list[Pixels]]()
    furthest = sorted(
        (run for run in records if run["buttons"]), key=lambda run: -len(run["links"])
    )
    for record in (runs := furthest[:_RUNS]):
        links = zip(record["links"], game.profile.links, strict=False)
        doors = {0: START} | {row: link.name for row, link in links if link.done.labels == [AREA]}
        for row, _ in enumerate(rollout.replay(record["seed"], actions_of(record)[: max(doors)])):
            if row in doors:
                with contextlib.closing(at_rest(game.emulator)) as rests:
                    next(rests)
                    pictures.setdefault(doors[row], []).append(game.emulator.grey().copy())
    likeness = {
        name: statistics.median(itertools.starmap(edge_correlation, itertools.pairwise(screens)))
        for name, screens in pictures.items()
        if len(screens) > 1
    }
    return {
        "runs": len(runs),
        "same": [name for name in likeness if likeness[name] >= _SAME],
        "different": [name for name in likeness if likeness[name] < _SAME],
    }
