"""Where each action has led from each state, and from that, the options at each stage."""

from __future__ import annotations

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from gb_pixel_env.controls import Controls
from gb_pixel_env.discovery.position import is_side_on
from gb_pixel_env.games.labels import AREA
from gb_pixel_env.games.profile_file import Link
from gb_pixel_env.observation import A
from gb_pixel_env.teaching.teachers.state_encoder import (
    ANY_WAY,
    State,
    StateEncoder,
    any_way,
    in_quarter,
    quarter_of,
)

STAGE, GOT = "teacher_stage", "teacher_got"  # a row's links so far, and the action that led to it
NOWHERE: State = (-1, 0, 0, 0)  # after the game is lost, or won
_STEPS = (0, -1), (0, 1), (-1, 0), (1, 0)
_ENOUGH = 2  # tries at one stage, beside which other stages' do not count
_OPEN = 0.3  # a step that works this often was only blocked by a passer-by


class NextState(NamedTuple):
    """Where an action led. It is ``eventful`` if the player was held up on the way."""

    state: State
    stage: int
    eventful: bool = False


class Hint(NamedTuple):
    """What a demonstration did next, with how many rows it then had ``left``."""

    left: int
    action: int
    outcome: NextState


Options = dict[tuple[State, int], dict[NextState, float]]


class TransitionModel:
    """Counts of where each action has led from each state, at each stage.

    Attributes:
        hints: For each stage, what the demonstrations did from each of their states.
    """

    def __init__(self, controls: Controls, size: tuple[int, int], links: Sequence[Link]) -> None:
        self.controls, self.size, self.links = controls, size, links
        self.walks = not is_side_on(controls)
        self._ways = {
            action: way
            for action in range(len(controls.actions))
            if self.walks and (way := controls.as_button(action)) < A
        }
        self._seen: dict[tuple[State, int], dict[int, Counter[NextState]]] = defaultdict(
            lambda: defaultdict(Counter)
        )
        self._ground: set[tuple[int, ...]] = set()
        self._quarters: set[int] = set()
        self._faced: set[tuple[int, ...]] = set()  # the cells in which the facing matters
        self.hints: list[dict[State, Hint]] = [{} for _ in links]

    def learn(self, labels: Mapping[str, Any], *, ended: bool) -> None:
        """Count an episode's moves. ``ended`` if the game was won or lost on its last row."""
        for row, stage, state, action, outcome in self._moves(labels, ended):
            if row:  # a start may be in mid-step
                self._note(stage, state, action, outcome)
                self._seen[self._source(state, action), action][stage][outcome] += 1

    def follow(self, labels: Mapping[str, Any]) -> None:
        """Take a demonstration's moves as hints only, since its presses do not fit decisions."""
        rows = len(labels[STAGE])
        for row, stage, state, action, outcome in self._moves(labels, False):
            self._note(stage, state, action, outcome)
            hint, known = Hint(rows - row, action, outcome), self.hints[stage].get(state)
            if outcome[:2] != (state, stage) and (known is None or hint.left < known.left):
                self.hints[stage][state] = hint

    def _moves(
        self, labels: Mapping[str, Any], ended: bool
    ) -> Iterator[tuple[int, int, State, int, NextState]]:
        encoder, last = StateEncoder(self.controls, self.size), len(labels[STAGE]) - 1
        names, got = list(labels), labels[GOT].tolist()
        before: tuple[int, int, State] | None = None
        columns = [column.tolist() for column in labels.values()]
        for row, values in enumerate(zip(*columns, strict=True)):
            now = dict(zip(names, values, strict=True))
            state, stage = encoder.see(now, got[row]), now[STAGE]
            if stage == len(self.links) or (ended and row == last):
                state = NOWHERE
            if state is None:
                continue
            if before and got[before[0] + 1] >= 0:
                yield *before, got[before[0] + 1], NextState(state, stage, row > before[0] + 1)
            if state == NOWHERE:
                return
            before = row, stage, state

    def _note(self, stage: int, state: State, action: int, outcome: NextState) -> None:
        self._ground.add(state[:3])
        self._quarters.add(quarter_of(state) * self.walks)
        if action not in self._ways and (outcome.state[:3], outcome.stage) != (state[:3], stage):
            self._faced.add(state[:3])

    def _source(self, state: State, action: int) -> State:
        return any_way(state) if action in self._ways else state

    def plain(self, state: State) -> State:
        """The state without its facing, where that has never mattered."""
        return state if not self.walks or state[:3] in self._faced else any_way(state)

    def sources(self, state: State, action: int) -> list[State]:
        """The states from which that action does what it did from this one."""
        if action in self._ways and state[:3] in self._faced:
            return [(*state[:3], quarter_of(state) + facing) for facing in range(ANY_WAY + 1)]
        return [self.plain(state)]

    def options(self, stage: int) -> Options:
        """Each state and action's outcomes, by weight. Other stages fill in for this one."""
        options: Options = {}
        done = self.links[stage].done
        by_scene = set(done.labels) == {AREA}

        def borrowed(outcome: NextState) -> NextState:
            return outcome._replace(stage=stage + bool(by_scene and done({AREA: outcome.state[0]})))

        for (state, action), stages in self._seen.items():
            if self.walks and action not in self._ways and state[:3] not in self._faced:
                continue
            outcomes = Counter(stages.get(stage, ()))
            if outcomes.total() < _ENOUGH and all(outcome.stage == stage for outcome in outcomes):
                for elsewhere in (counts for other, counts in stages.items() if other != stage):
                    for end, count in elsewhere.items():
                        outcomes[borrowed(end)] += count * (end.state != NOWHERE or not self.walks)
            if kept := self._usual(state, stage, +outcomes):
                options |= {(source, action): kept for source in self.sources(state, action)}
        tried = {(state[:3], action) for state, action in self._seen}
        for cell, (action, way) in itertools.product(self._ground, self._ways.items()):
            other = cell[0], cell[1] + _STEPS[way][0], cell[2] + _STEPS[way][1]
            if other in self._ground and (cell, action) not in tried:  # until it is tried
                here: Any = (*cell, min(self._quarters) + ANY_WAY)
                step = {NextState((*other, min(self._quarters) + way), stage): 1.0}
                options |= {(source, action): step for source in self.sources(here, action)}
        return self._in_every_quarter(options) if len(self._quarters) > 1 else options

    def _in_every_quarter(self, options: Options) -> Options:
        """Give an action that is untried in a quarter its best outcomes from the cell's others."""
        borrowed: Options = {}
        stays = {
            key: all(outcome.state[:3] == key[0][:3] for outcome in ends)
            for key, ends in options.items()
        }
        for (state, action), quarter in itertools.product(
            sorted(options, key=stays.__getitem__), sorted(self._quarters)
        ):
            if (key := (in_quarter(state, quarter), action)) not in options and key not in borrowed:
                borrowed[key] = outcomes = defaultdict[NextState, float](float)
                for known, weight in options[state, action].items():
                    end = known.state
                    if end[0] == state[0] and quarter_of(end) == quarter_of(state):
                        end = in_quarter(end, quarter)
                    outcomes[known._replace(state=end)] += weight
        return options | borrowed

    def _usual(
        self, state: State, stage: int, outcomes: Counter[NextState]
    ) -> dict[NextState, float]:
        """The outcomes less chance battles and passers-by, which would make each step differ."""
        kept = dict[NextState, float](outcomes)
        if not self.walks:
            return kept
        here = state[:3], stage
        moved = {end: n for end, n in kept.items() if (end.state[:3], end.stage) != here}
        if any(not end.eventful for end in moved):
            calm = {end: n for end, n in moved.items() if not end.eventful or end.stage > stage}
            return calm if sum(moved.values()) >= _OPEN * outcomes.total() else kept
        return kept

    def tries(self, stage: int, state: State, action: int) -> int:
        stages = self._seen.get((self._source(state, action), action), {})
        return stages[stage].total() if stage in stages else 0
