"""Where each action has led from each state, and from that, the chances of each outcome."""

from __future__ import annotations

import itertools
import operator
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array

from gb_pixel_env.discovery.motion import LEAP
from gb_pixel_env.evaluation.states import MOTIONS, STILL, Cell, State, StateEncoder, motion_of
from gb_pixel_env.games.labels import FREE, POSITION
from gb_pixel_env.games.profile import Profile

STAGE, GOT = "teacher_stage", "teacher_got"  # a row's links so far, and the action that led to it
LOST = State((), -1, STILL)
_USUAL = 0.6  # of an action's moves must be alike, for it to be guessed where it is untried
# The chance that a move works: one from another point of the story, a demonstration's, or a guess.
_AS_ONCE, _SHOWN, _GUESSED = 0.9, 0.5, 0.2
_A_PRIOR = 0.3  # of one count
_DOUBT = 8.0  # decisions, for moving a piece in a way that has worked only once
Labels = Mapping[str, Any]


class Outcome(NamedTuple):
    """The next state in which the player is free, and the links that held on the way."""

    state: State
    links: frozenset[int] = frozenset()


class Problem(NamedTuple):
    """A decision problem. An *option* is a state and an action.

    Attributes:
        states: A line for each: its cell's index, its action and its motion.
        visits: How often each state was left.
        costs: By option, the fewest decisions until the player is free again, and any doubt.
        chances: By option and outcome. An option with none is unknown.
        ends: Each outcome's state.
        holds: By link and outcome, whether the link's condition held.
        moves: For each action, what it usually adds to a cell.
    """

    cells: NDArray[np.int64]
    states: NDArray[np.int64]
    visits: NDArray[Any]
    costs: NDArray[Any]
    chances: csr_array
    ends: NDArray[np.int64]
    holds: NDArray[np.bool_]
    moves: NDArray[np.int64]


class TransitionModel:
    """Counts of where each action has led from each state. All stages share them."""

    def __init__(self, profile: Profile, size: tuple[int, int]) -> None:
        self._profile, self._size, self._actions = profile, size, len(profile.controls.actions)
        self._counts: Counter[tuple[State, int, Outcome]] = Counter()
        self._lengths: dict[tuple[Cell, int], int] = {}
        self._shown: dict[tuple[Cell, int], Outcome] = {}
        self._holding: dict[Cell, frozenset[int]] = {}  # the links that hold all over a cell

    def learn(self, labels: Labels, *, lost: bool) -> None:
        """Count an episode's moves, but for its first, since a start may be in mid-step."""
        for state, action, outcome, rows in itertools.islice(self._moves(labels, lost), 1, None):
            self._counts[state, action, outcome] += 1
            self._lengths[state.cell, action] = min(
                rows, self._lengths.get((state.cell, action), rows)
            )

    def follow(self, labels: Labels) -> None:
        """Take a demonstration's moves as hints only, since its presses do not fit decisions.

        So a step may already be under way on the last cell before a door. That cell is then kept,
        and any action may be the one that leads through.
        """
        (doors, cells), free = (
            steps_in(labels, self._size),
            labels.get(FREE, 1 + 0 * labels[GOT]) > 0,
        )
        hurried = (
            np.flatnonzero(free[:-2] & ~doors[:-1] & (cells[:-1] == 1) & ~free[1:-1] & doors[1:])
            + 1
        )
        hurried = hurried if self._profile.controls.release else hurried[:0]
        free[hurried], encoder = True, StateEncoder(self._profile, self._size)
        unsure = {
            encoder.cell({name: int(at[row]) for name, at in labels.items()}) for row in hurried
        }
        for state, action, outcome, _ in self._moves({**labels, FREE: free}, False):
            if outcome.state.cell != state.cell or outcome.links - self._holding[state.cell]:
                leaves = state.cell in unsure and outcome.state.cell[:1] != state.cell[:1]
                for each in range(self._actions) if leaves else [action]:
                    self._shown[state.cell, each] = outcome

    def _moves(self, labels: Labels, lost: bool) -> Iterator[tuple[State, int, Outcome, int]]:
        labels = {**labels, FREE: labels.get(FREE, 1) * ~_in_a_door(labels, self._size)}
        encoder, got = StateEncoder(self._profile, self._size), labels[GOT].tolist()
        holds = np.array([link.done.mask(labels) for link in self._profile.links]).T
        kinds, index = np.unique(holds, axis=0, return_inverse=True)
        sets = [frozenset(np.flatnonzero(kind).tolist()) for kind in kinds]
        before, since, held = None, 0, frozenset[int]()
        rows = zip(
            index.ravel().tolist(), *(column.tolist() for column in labels.values()), strict=True
        )
        for row, (kind, *values) in enumerate(rows):
            now = dict(zip(labels, values, strict=True))
            state, held = encoder.see(now, got[row]), held | sets[kind]
            if state:
                self._holding[state.cell] = sets[kind] & self._holding.get(state.cell, sets[kind])
            if row == len(got) - 1 and (lost or (state is None and now[STAGE] == len(holds.T))):
                state = LOST  # or won, after which nothing counts
            if state is None:
                continue
            if before and got[since + 1] >= 0:
                yield before, got[since + 1], Outcome(state, held), row - since
            before, since, held = state, row, frozenset()

    def problem(self, *, wary: bool = False) -> Problem:
        """All that is known, with guesses where an action is untried.

        A state has its own counts, and as one more, those of all the states in its cell.

        Args:
            wary: Doubt pushes that have seldom worked. It suits lessons, but hinders practice.
        """
        pooled: dict[tuple[Cell, int], Counter[Outcome]] = defaultdict(Counter)
        for (state, action, outcome), count in self._counts.items():
            pooled[state.cell, action][outcome] += count
        moves, guesses = self._guesses(pooled)
        for (cell, action), outcome, chance in (
            *guesses,
            *self._gaps(pooled),
            *((*shown, _SHOWN) for shown in self._shown.items()),
        ):
            stays = Outcome(State(cell, action, STILL), self._holding[cell])
            pooled[cell, action].update({outcome: chance})
            pooled[cell, action].update({stays: 1 - chance})
        outcomes = _numbered(outcome for ends in pooled.values() for outcome in ends)
        states = _numbered([*(key[0] for key in self._counts), *(end.state for end in outcomes)])
        cells = _numbered(state.cell for state in states)

        def matrix(entries: list[tuple[int, int, float]], rows: int) -> csr_array:
            row, column, count = np.array(entries).reshape(-1, 3).T
            return csr_array(
                (count, (row.astype(int), column.astype(int))), (rows * width, len(outcomes))
            )

        width = self._actions
        own = matrix(
            [(states[s] * width + a, outcomes[o], n) for (s, a, o), n in self._counts.items()],
            len(states),
        )
        shared = matrix(
            [
                (cells[c] * width + a, outcomes[o], n)
                for (c, a), ends in pooled.items()
                for o, n in ends.items()
            ],
            len(cells),
        )
        table = np.array([(cells[cell], *rest) for cell, *rest in states], np.int64).reshape(-1, 3)
        prior = _normalised(shared)[_options(table[:, 0], width)]
        # Between the two come the counts of those that stand on the same pixel.
        spots = np.unique(np.c_[table[:, 0], table[:, 2] // MOTIONS], axis=0, return_inverse=True)[
            1
        ].ravel()
        members = sparse_rows(np.ones(own.shape[0]), _options(spots, width), own.shape[0])
        prior = _normalised(members @ (members.T @ own) + _A_PRIOR * prior)
        chances = _normalised(own + prior)
        links, length = range(len(self._profile.links)), moves.shape[1]
        places = np.array([cell or (-1,) * length for cell in cells], np.int64).reshape(-1, length)
        ends = np.array([states[outcome.state] for outcome in outcomes], np.int64)
        # A push may end just as another button goes down, which then seems to have made it.
        boards = np.unique(places[:, 3:-1], axis=0, return_inverse=True)[1].ravel()
        after, options = boards[table[ends, 0]], _options(table[:, 0], width)
        pushes = _moving(shared, boards, after)[options]
        doubts = _DOUBT * _moving(chances, boards[table[:, 0]], after) / np.maximum(pushes, 1)
        return Problem(
            places,
            table,
            own.sum(axis=1).reshape(-1, width).sum(axis=1),
            self._usual_lengths(cells).ravel()[options] + wary * doubts,
            chances,
            ends,
            np.array([[link in outcome.links for outcome in outcomes] for link in links], bool),
            moves,
        )

    def _gaps(
        self, pooled: Mapping[tuple[Cell, int], Counter[Outcome]]
    ) -> list[tuple[tuple[Cell, int], Outcome, float]]:
        """Guesses at each move of a demonstration that has been tried, and has never come about.

        A quick player makes two moves between two looks. So any untried action may make up the
        rest of it, from where it began or from where it really leads. But where a player glides,
        such a move is a matter of timing, and those guesses would lead practice astray.
        """
        gaps = {}
        for (cell, action), shown in self._shown.items() if self._profile.moves_in_steps else ():
            ends = dict.fromkeys(outcome.state.cell for outcome in pooled.get((cell, action), ()))
            if ends and shown.state.cell not in ends:
                for option in itertools.product(filter(None, [cell, *ends]), range(self._actions)):
                    if option not in pooled and option not in self._shown:
                        gaps[option] = shown
        return [(option, shown, _GUESSED) for option, shown in gaps.items()]

    def _usual_lengths(self, cells: Mapping[Cell, int]) -> NDArray[Any]:
        """Where an action is untried, it takes as long as it mostly does."""
        lengths = np.zeros((len(cells), self._actions))
        for (cell, action), rows in self._lengths.items():
            lengths[cells[cell], action] = rows
        usual = [np.median(rows[rows > 0]) if rows.any() else 1 for rows in lengths.T]
        return np.where(lengths, lengths, usual)

    def _guesses(
        self, pooled: Mapping[tuple[Cell, int], Counter[Outcome]]
    ) -> tuple[NDArray[np.int64], list[tuple[tuple[Cell, int], Outcome, float]]]:
        """Each action's usual move; and where it may lead if it is untried, with the chance.

        It probably does what it did there at another point of the story. A button that restarts a
        level has no usual move, but it has a usual end in each scene.
        """
        steps = [Counter[Cell]() for _ in range(self._actions)]
        ends: dict[tuple[int, int], Counter[Cell]] = defaultdict(Counter)
        once: dict[tuple[Cell, int], Cell] = {}
        for (cell, action), outcomes in pooled.items():
            end = outcomes.most_common(1)[0][0].state.cell
            if end[-1:] == cell[-1:]:
                once[cell[:-1], action] = end[:-1]
            if end and end != cell:
                steps[action][tuple(map(operator.sub, end, cell))] += 1
                ends[cell[0], action][end] += 1
        moves, fixed = list(map(_usual, steps)), {key: _usual(cells) for key, cells in ends.items()}
        guesses = []
        for cell, (action, move) in itertools.product(self._holding, enumerate(moves)):
            to = tuple(map(operator.add, cell, move)) if move else fixed.get((cell[0], action))
            to, chance = (
                ((*place, cell[-1]), _AS_ONCE)
                if (place := once.get((cell[:-1], action)))
                else (to, _GUESSED)
            )
            if to and (cell, action) not in pooled and to in self._holding:
                state = State(to, action, motion_of(to[1] - cell[1], to[2] - cell[2]))
                guesses.append(((cell, action), Outcome(state, self._holding[to]), chance))
        nowhere = (0,) * (len(self._profile.source.pieces) + 4)
        return np.array([move or nowhere for move in moves], np.int64), guesses


def steps_in(labels: Labels, size: tuple[int, int]) -> tuple[NDArray[np.bool_], Any]:
    """For each row but the last, whether the scene then changes, and the cells moved."""
    scenes, x, y = (np.abs(np.diff(labels.get(name, 0 * labels[GOT]))) for name in POSITION)
    return scenes > 0, np.maximum(x / size[0], y / size[1])


def _in_a_door(labels: Labels, size: tuple[int, int]) -> NDArray[np.bool_]:
    """The rows that have one side's scene and the other's position, which is no real place."""
    (doors, cells), inside = steps_in(labels, size), np.zeros(len(labels[GOT]), bool)
    for pair in itertools.pairwise(np.flatnonzero(doors | (cells > 0)).tolist()):
        leaps = (cells[list(pair)] > LEAP).tolist()
        if leaps in ([True, False], [False, True]) and doors[list(pair)].tolist() == leaps[::-1]:
            inside[pair[0] + 1 : pair[1] + 1] = True
    return inside


def _usual(counts: Counter[Cell]) -> Cell | None:
    return next(
        (cell for cell, n in counts.most_common(1) if n > max(_USUAL * counts.total(), 2)), None
    )


def _moving(weights: csr_array, before: NDArray[Any], after: NDArray[Any]) -> NDArray[Any]:
    """For each option, the weight of the outcomes that have another board than it began with."""
    entries, width = weights.tocoo(), weights.shape[0] // max(len(before), 1)
    moved = before[entries.row // max(width, 1)] != after[entries.col]
    return np.bincount(entries.row, entries.data * moved, weights.shape[0])


def _options(indices: NDArray[np.int64], width: int) -> NDArray[np.int64]:
    return np.asarray(indices[:, None] * width + np.arange(width)).ravel()


def sparse_rows(weights: NDArray[Any], columns: NDArray[np.int64], width: int) -> csr_array:
    """A matrix with one entry in each row."""
    return csr_array((1.0 * weights, columns, np.arange(len(columns) + 1)), (len(columns), width))


def _numbered(items: Any) -> dict[Any, int]:
    return {item: i for i, item in enumerate(dict.fromkeys(items))}


def _normalised(counts: csr_array) -> csr_array:
    return csr_array(diags_array(1 / np.maximum(counts.sum(axis=1), 1e-9)) @ counts)
