"""Whether different seeds meet different levels. A rate on one dungeon says nothing of another."""

from __future__ import annotations

import contextlib
import itertools
import statistics
from collections.abc import Iterator, Sequence

from gb_pixel_env.evaluation.finish import at_rest, edge_correlation
from gb_pixel_env.evaluation.runs import Record, actions_of
from gb_pixel_env.evaluation.setup import GradedRollout
from gb_pixel_env.games.labels import AREA
from gb_pixel_env.jobs.stages import Result
from gb_pixel_env.observation import Pixels

START = "the start"
_RUNS, _SAME = 4, 0.75  # a likeness: in one level, only sprites and counters differ


class LevelComparison:
    """Looks at the start and at each scene, at rest, in the furthest few of some runs."""

    def __init__(self, rollout: GradedRollout, records: Sequence[Record]) -> None:
        self._rollout, self._pictures = rollout, dict[str, list[Pixels]]()
        self._runs = sorted(records, key=lambda run: -len(run["links"]))[:_RUNS]

    def replay(self, record: Record) -> Iterator[int]:
        """Play one of those runs again, and yield each decision's number."""
        game = self._rollout.game
        links = zip(record["links"], game.profile.links, strict=False)
        doors = {0: START} | {row: link.name for row, link in links if link.done.labels == [AREA]}
        for row, _ in enumerate(self._rollout.replay(record["seed"], actions_of(record))):
            if row in doors and record in self._runs:
                with contextlib.closing(at_rest(game.emulator)) as rests:
                    next(rests)
                    self._pictures.setdefault(doors[row], []).append(game.emulator.grey().copy())
            yield row

    def result(self) -> Result:
        """The number of ``runs``, and the links to the ``same`` or to ``different`` levels."""
        likeness = {
            name: statistics.median(itertools.starmap(edge_correlation, itertools.pairwise(seen)))
            for name, seen in self._pictures.items()
            if len(seen) > 1
        }
        return {
            "runs": len(self._runs),
            "same": [name for name in likeness if likeness[name] >= _SAME],
            "different": [name for name in likeness if likeness[name] < _SAME],
        }
