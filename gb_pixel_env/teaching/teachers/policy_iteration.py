"""Policy iteration: the right actions are those that need the fewest decisions to the finish."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array, eye_array
from scipy.sparse.csgraph import dijkstra
from scipy.sparse.linalg import spsolve

from gb_pixel_env.evaluation.plan import ANY, Plan
from gb_pixel_env.evaluation.states import Cell
from gb_pixel_env.teaching.teachers.transition_model import Problem, sparse_rows

_AS_GOOD = 0.6  # decisions. A wasted one costs at least 1
_ASTRAY = 40.0  # decisions, for a state with no known way on, or a link met in another place
_MOST_LEFT = (
    2000.0  # decisions after a link. A later stage with no good way must not swamp this one
)
_NEAR = 3  # cells, from where the demonstration met a link
_MOST_ROUNDS, _SWEEPS = 20, 10  # of policy iteration; and of value iteration, within each
_NEVER = 1e9
_KEPT = 1 - 1e-4  # a discount, so that a policy which goes in circles has a value too
_HOPELESS = 1e-3  # a chance of ever getting there
Floats = NDArray[Any]


def solve(plan: Plan, problem: Problem, spots: Mapping[int, Cell], sticky: float) -> Plan:
    """The plan, with the advice and the distances for that problem.

    Args:
        spots: For some links, the cell from which the demonstration met them. Two doors may lead
            to rooms that the labels take for one, and only the demonstration's is sure.
    """
    states, stages = problem.states, len(problem.holds)
    solver = _Solver(problem, sticky)
    advice, distances = (
        np.zeros((stages, len(states)), np.int64),
        np.full((stages, len(problem.cells)), np.inf, np.float32),
    )
    values = lengths = np.zeros(len(problem.ends))  # on arriving at each outcome, a stage later
    for stage in reversed(range(stages)):
        holds, elsewhere = problem.holds[stage], np.zeros(len(states))
        if stage in spots:
            apart = np.abs(problem.cells[states[:, 0], :3] - spots[stage][:3])
            elsewhere = _ASTRAY * ((apart[:, 0] > 0) | (apart[:, 1:].max(axis=1) > _NEAR))
        shortest = solver.shortest(holds, _finite(lengths, holds), elsewhere)
        values, advice[stage] = solver.expected(holds, _finite(values, holds), elsewhere)
        lengths = np.where(holds, lengths, shortest[problem.ends])
        np.minimum.at(distances[stage], states[:, 0], shortest)
    # A state that is new takes the advice of its cell's commonest.
    order = np.lexsort((-problem.visits, states[:, 0]))
    commonest = order[np.unique(states[order, 0], return_index=True)[1]]
    others = np.c_[states[commonest, 0], np.full((len(commonest), 2), ANY)]
    return replace(
        plan,
        cells=problem.cells,
        states=np.vstack([states, others]),
        advice=np.hstack([advice, advice[:, commonest]]),
        distances=distances,
        moves=problem.moves,
    )


def _finite(later: Floats, holds: NDArray[np.bool_]) -> Floats:
    """What is left after meeting a link. With no known way on, that is more than from any other."""
    known = later[holds & np.isfinite(later)]
    return np.where(np.isfinite(later), later, known.max(initial=0) + _ASTRAY * bool(len(known)))


class _Solver:
    """Solves one stage, given which outcomes end it and what is left after them."""

    def __init__(self, problem: Problem, sticky: float) -> None:
        self._problem, self._sticky, self._count = problem, sticky, len(problem.states)
        self._width = problem.chances.shape[0] // max(self._count, 1)
        self._unknown = np.where(np.diff(problem.chances.indptr), 0, np.inf).reshape(
            self._count, -1
        )
        self._own = np.repeat(np.arange(self._count), self._width)  # each option's state
        owners = sparse_rows(np.ones(len(self._own)), self._own, self._count)
        self._sources, self._outcomes = (owners.T @ problem.chances).nonzero()

    def shortest(self, holds: NDArray[np.bool_], later: Floats, elsewhere: Floats) -> Floats:
        """Each state's decisions to the finish, if every action had its best outcome."""
        count, ending = self._count, holds[self._outcomes]
        last = np.full(count, np.inf)
        np.minimum.at(last, self._sources[ending], later[self._outcomes[ending]])
        final = np.flatnonzero(np.isfinite(last))
        ends = np.r_[self._problem.ends[self._outcomes[~ending]], np.full(len(final), count)]
        back = csr_array(
            (np.ones(len(ends)), (ends, np.r_[self._sources[~ending], final])), (count + 1,) * 2
        )
        back.data[:] = 1  # however many outcomes join two states
        back.data[back.indptr[count] :] += (last + elsewhere)[final]
        return np.asarray(dijkstra(back, indices=count))[:-1]

    def expected(
        self, holds: NDArray[np.bool_], later: Floats, elsewhere: Floats
    ) -> tuple[Floats, NDArray[np.int64]]:
        """The decisions to expect after each outcome, and each state's right actions.

        An action may stick, so a state is worth less if its last action again would do harm. A
        dead end counts as a long way round to where it was entered from.
        """
        problem, rows, own = self._problem, np.arange(self._count), self._own
        values = self.shortest(holds, later, elsewhere)
        has_a_way = np.isfinite(values)
        goes_on = ~holds & has_a_way[problem.ends]
        least = min(later[holds], default=0)  # it is taken off, to spare it the discount
        after_link = holds * np.minimum(later, least + _MOST_LEFT)
        meets, strays, left = (
            problem.chances @ outcomes for outcomes in (holds, ~holds & ~goes_on, after_link)
        )
        costs = problem.costs + self._unknown.ravel()
        costs += meets * (elsewhere[own] - least) + left + strays * _ASTRAY
        leads = problem.chances @ sparse_rows(goes_on, problem.ends, self._count)
        leads = _KEPT * (leads + sparse_rows(strays, own, self._count))
        last = rows * self._width + np.maximum(problem.states[:, 1], 0)
        sticky = self._sticky * (has_a_way & (problem.states[:, 1] >= 0) & np.isfinite(costs[last]))
        costs, values = np.minimum(costs, _NEVER), np.where(has_a_way, values - least, 0)
        for _ in range(_MOST_ROUNDS):
            before = values
            for _ in range(_SWEEPS):
                worth = (costs + leads @ values).reshape(self._count, -1)
                best = worth.min(axis=1)
                values = has_a_way * (best + sticky * (worth.ravel()[last] - best))
            if np.abs(values - before).max(initial=0) < _AS_GOOD:
                break
            chosen = rows * self._width + worth.argmin(axis=1)
            policy = sparse_rows(has_a_way - sticky, chosen, len(costs))
            policy += sparse_rows(sticky, last, len(costs))
            values = spsolve(csc_array(eye_array(self._count) - policy @ leads), policy @ costs)
        after = np.where(holds, later, least + values[problem.ends])
        # Where the way may well be lost for good, the discount makes a wasted decision cheaper.
        wasted = 1 - (1 - _KEPT) * best
        right = worth <= (best + _AS_GOOD * wasted)[:, None]
        right &= (has_a_way & (wasted > _HOPELESS))[:, None]
        arrivals = np.where(holds | has_a_way[problem.ends], after, np.inf)
        return arrivals, right @ (1 << np.arange(self._width))
