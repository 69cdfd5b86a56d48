"""Value iteration: the right actions are those that need the fewest decisions to the finish."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from gb_pixel_env.teaching.teachers.progress_reward import Cell, Distances, leapt
from gb_pixel_env.teaching.teachers.state_encoder import Advice, State
from gb_pixel_env.teaching.teachers.transition_model import NOWHERE, NextState, TransitionModel

_AS_GOOD = 0.6  # decisions. A wasted one costs at least 1
_HINTED, _A_TRY, _LAST_RESORT = 3.0, 1.0, 60.0  # decisions that a demonstration's step costs
_ASTRAY = 50.0  # more than the furthest known state, for one with no known way on
_UNKNOWN_ARRIVAL = 10.0
_MOST_SWEEPS, _SETTLED = 2000, 0.01


def solve(model: TransitionModel, *, final: bool = False) -> list[dict[State, Advice]]:
    """For each stage, the advice in every state from which a way is known.

    A demonstration's own steps join up what play has not. They cost more each time that they are
    tried, so play takes over wherever it finds a way. ``final`` makes them a last resort.
    """
    tables: list[dict[State, Advice]] = []
    values: dict[int, dict[State, float]] = {len(model.links): {NOWHERE: 0.0}}
    for stage in reversed(range(len(model.links))):
        table, values[stage] = _Stage(model, stage, values, final).solve()
        tables.append(table)
    return tables[::-1]


def distances(model: TransitionModel) -> Distances:
    """How far each cell is from each link. One from which play only ever died has no distance."""
    stages: list[dict[Cell, float]] = []
    pace = 1 if model.walks else 2  # seen from the side, a cell is two strides wide
    for stage in range(len(model.links)):
        later = {number: {NOWHERE: 0.0} for number in range(stage + 1, len(model.links) + 1)}
        nearest: dict[Cell, float] = {}
        for state, far in _Stage(model, stage, later, final=False, deaths=False).distances():
            nearest[state[:3]] = min(pace * far, nearest.get(state[:3], np.inf))
        stages.append(nearest)
    return Distances(model.size, stages)


class _Stage:
    """One stage's decision problem.

    An option is a state and an action. An extra action means: copy the demonstration.
    """

    def __init__(
        self,
        model: TransitionModel,
        stage: int,
        later: dict[int, dict[State, float]],
        final: bool,
        *,
        deaths: bool = True,
    ) -> None:
        self._width = width = len(model.controls.actions) + 1
        self._sticky = model.controls.sticky
        self._numbers: dict[State, int] = {}
        self._hints: dict[int, int] = {}
        edges = []

        def number(state: State) -> int:
            return self._numbers.setdefault(state, len(self._numbers))

        def add(state: State, action: int, outcomes: dict[NextState, float], cost: float) -> None:
            option, total = number(state) * width + action, sum(outcomes.values())
            for outcome, weight in outcomes.items():
                end = outcome.state if outcome.state == NOWHERE else model.plain(outcome.state)
                if outcome.stage > stage:
                    beyond = later[outcome.stage].get(end, -1)
                    edges.append((option, -1, weight / total, cost, beyond))
                else:
                    edges.append((option, number(end), weight / total, cost, 0))

        for (state, action), outcomes in model.options(stage).items():
            lived = (end for end in outcomes if end.stage > stage or not leapt(state, end.state))
            add(state, action, outcomes if deaths else {end: outcomes[end] for end in lived}, 1)
        for state, hint in sorted(model.hints[stage].items(), key=lambda item: item[1].left):
            cost = _HINTED + _A_TRY * model.tries(stage, state, hint.action) + _LAST_RESORT * final
            for source in model.sources(state, hint.action):
                if number(source) not in self._hints:
                    self._hints[number(source)] = hint.action
                    add(source, width - 1, {hint.outcome: 1}, cost)
        options, ends, self._chances, self._costs, beyond = np.array(edges).reshape(-1, 5).T
        self._options, self._ends = options.astype(int), ends.astype(int)
        known = (self._ends < 0) & (beyond >= 0)
        least = beyond[known].min() if known.any() else 0
        self._beyond = np.where(beyond < 0, _UNKNOWN_ARRIVAL, beyond - least)

    def distances(self) -> list[tuple[State, float]]:
        """The distance of each state that has a way on."""
        pairs = zip(self._numbers, self._distances().tolist(), strict=False)
        return [pair for pair in pairs if pair[1] < np.inf]

    def _distances(self) -> NDArray[Any]:
        """Each state's distance if every action had its best outcome, and last, the end's."""
        count = len(self._numbers)
        lengths = self._costs + np.where(self._ends < 0, self._beyond, 0)
        pairs = np.stack([self._ends % (count + 1), self._options // self._width])
        order = np.argsort(lengths, kind="stable")
        first = order[np.unique(pairs[:, order], axis=1, return_index=True)[1]]
        graph = csr_array((lengths[first], tuple(pairs[:, first])), shape=(count + 1, count + 1))
        return np.asarray(dijkstra(graph, indices=count))

    def solve(self) -> tuple[dict[State, Advice], dict[State, float]]:
        """Each state's advice and value, allowing for sticky actions."""
        count, width, ends = len(self._numbers), self._width, self._ends
        if not count:
            return {}, {}
        distances = self._distances()
        has_a_way = np.isfinite(distances)
        astray = 2 * distances[has_a_way].max() + _ASTRAY
        fixed = (ends < 0) | ~has_a_way[ends]
        fixed_values = np.where(ends < 0, self._beyond, astray)
        missing = np.where(np.bincount(self._options, minlength=count * width) > 0, 0, np.inf)
        actions = self._options % width
        again = np.maximum(ends, 0) * width + actions
        sticks = np.where(actions < width - 1, self._sticky, 0)
        best, worth = np.where(has_a_way, distances, astray)[:count], missing + np.inf
        for _ in range(_MOST_SWEEPS):
            there, repeated = best[ends], worth[again]
            lost = np.where(np.isfinite(repeated), repeated - there, 1)
            after = np.where(fixed, fixed_values, there + sticks * lost)
            weights = self._chances * (self._costs + after)
            worth = missing + np.bincount(self._options, weights, count * width)
            best, before = np.minimum(worth.reshape(count, width).min(axis=1), 10 * astray), best
            if np.abs(best - before).max() < _SETTLED:
                break
        right = worth.reshape(count, width)[:, :-1] <= best[:, None] + _AS_GOOD
        masks = (right @ (1 << np.arange(width - 1))).tolist()
        table, values = {}, {}
        for state, i in self._numbers.items():
            if has_a_way[i] and (masks[i] or i in self._hints):
                table[state] = Advice(masks[i] or 1 << self._hints[i], not masks[i])
                values[state] = float(best[i])
        return table, values
