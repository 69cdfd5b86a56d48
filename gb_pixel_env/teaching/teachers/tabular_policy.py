"""Playing by a plan, and advising on play that is already recorded."""

from __future__ import annotations

import bisect
import itertools
from collections import Counter, deque
from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.controls import NONE, controls_of
from gb_pixel_env.corpus import Episode
from gb_pixel_env.discovery.positions import AXES
from gb_pixel_env.errors import BadInput
from gb_pixel_env.evaluation.grader import Grader
from gb_pixel_env.evaluation.plan import Plan, plan_at
from gb_pixel_env.evaluation.states import Cell, State
from gb_pixel_env.games.labels import OFFSETS
from gb_pixel_env.games.profile import Profile
from gb_pixel_env.games.profile_file import ROUTE
from gb_pixel_env.observation import STACK, Info, Pixels, pixels_of
from gb_pixel_env.teaching.teachers.drivers import Adviser
from gb_pixel_env.teaching.teachers.reflexes import READ_ON, Reflexes
from gb_pixel_env.teaching.teachers.transition_model import GOT, STAGE
from gb_pixel_env.wrappers.goals import find_wrapper

RIGHT, PLACE = "teacher_right", "teacher_place"  # the plan's advice, and a number for the place
REFLEX = "teacher_reflex"  # the action for a player who is not free, or -1
TO_NOTICE = 3  # free decisions after a link, within which its goal must come on
_STUCK = 5  # presses on one picture, after which a press is of no use
_PATIENCE = 100  # frames in one cell, of the last ten times as many. Then it tries other things
_CARRIED = 200  # frames that a step or a slide may last


class TabularDriver(Adviser):
    """Plays a plan. Where that has no advice, it tries things, and accepts any action.

    A game with nowhere to get to has no states, so there it makes for the next thing that
    scores, or else copies the demonstration's reflexes.
    """

    def __init__(self, plans: Sequence[Plan], profile: Profile) -> None:
        self._plans, self._profile = plans, profile
        self._take_up(plan := plans[0])
        self._all = tuple(range(len(plan.controls.actions)))
        self._named = {name: i for i, name in enumerate(plan.controls.actions)}
        self._harmless = [i for name, i in self._named.items() if name not in ("select", "start")]

    def _take_up(self, plan: Plan) -> None:
        self._plan, self._reflexes = plan, Reflexes(plan.frames, plan.actions)

    def meet(self, env: gym.Env[Any, Any]) -> None:
        source, last, met = self._profile.source, self._plans[-1], controls_of(env)
        last.controls.require(met and met.without(source.recovery or ()), "The teacher")
        grader = find_wrapper(env, Grader)
        fits = last.pieces == len(source.pieces) or last.first is not None
        if not grader or len(grader.links) > last.stages.stop or not fits:
            raise BadInput("The teacher was made for other links or pieces. Teach the game again.")
        self._grader = grader

    @property
    def leg(self) -> str:
        return f"the way to {self._grader.links[: self._stage + 1][-1].name}"

    def start(self, seed: int) -> None:
        self._rng = np.random.default_rng([seed, 10])
        self._encoder = self._plan.encoder(self._profile)
        self._reflexes.start()
        self._state: State | None = None
        self._stage = self._got = self._reflex = -1
        self._right = self._chosen = 0
        self._patience = max(_PATIENCE // self._plan.controls.frames, _STUCK)
        self._visits = deque[tuple[int, Cell] | bytes](maxlen=10 * self._patience)
        self._cells = deque[Cell](maxlen=3)

    def pressed(self, button: int) -> None:
        self._got = button
        self._reflexes.pressed(button)

    def choose(self, observation: Any, info: Info) -> int:
        self._stage, frame = len(self._grader.reached), pixels_of(observation)[-1]
        if (plan := plan_at(self._plans, self._stage)) is not self._plan:
            self._take_up(plan)
            self._encoder = plan.encoder(self._profile)
        has_states = self._profile.source.aim in (None, ROUTE)
        self._state = state = self._encoder.see(info["labels"], self._got) if has_states else None
        self._right = (
            self._plan.right(self._stage, state) if state else self._nearer(info["labels"])
        )
        self._cells.append(self._encoder.cell(info["labels"]))
        self._reflex = -1 if state or self._right else self._read_on(frame, plain=not has_states)
        self._visits.append(key := (self._stage, state.cell) if state else frame.tobytes())
        right = [action for action in self._all if self._right >> action & 1]
        self.advice = tuple(right if self._reflex < 0 else [self._reflex]) or self._all
        self._chosen = self._any(self.advice)
        if self._visits.count(key) > self._patience and self._rng.random() < 0.5:
            # There may be a text box that no label tells of, or a wrong guess in the plan.
            self.advice = self._all
            self._chosen = self._any(
                (self._named.get("a" if state else "b", 0), self._any(self._harmless))
            )
        elif state and not right and self._got >= 0:  # keep going, to get further than dice would
            self._chosen = self._any((self._got, self._chosen))
        return self._chosen

    def lead(self, rng: np.random.Generator) -> int:
        """Its own choice, which is already a random one of the right actions."""
        return self._chosen

    def _nearer(self, labels: Mapping[str, int]) -> int:
        """A bit for each direction that leads towards the next thing that scores.

        It keeps straight on while that will do.
        """
        offsets = {axis: labels.get(name, 0) for axis, name in OFFSETS.items()}
        ways = (AXES[axis][offset > 0] for axis, offset in offsets.items() if offset)
        right = {self._named[way] for way in ways if way in self._named}
        return sum(1 << action for action in right & {self._got} or right)

    def _read_on(self, frame: Pixels, *, plain: bool) -> int:
        action = self._reflexes(frame)
        action = self._named.get("a", 0) if action == READ_ON else action
        carried = self._cells[0][0] == self._cells[-1][0] and self._cells[0] != self._cells[-1]
        # A held button must come up. And one pressed during a slide may act as that ends.
        if (action == self._got or carried) and not (plain or self._plan.controls.release):
            return self._named.get(NONE, action)
        return action

    def _any(self, actions: Sequence[int]) -> int:
        return actions[int(self._rng.integers(len(actions)))]

    def notes(self) -> dict[str, int]:
        """Labels for a corpus. The stage is read afresh, since it makes no choice on a last row."""
        place = -1 if self._state is None else hash(self._state.cell[:-1]) & 0xFFFF_FFFF_FFFF
        stage = len(self._grader.reached)
        return {
            STAGE: stage,
            GOT: self._got,
            RIGHT: self._right,
            PLACE: place,
            REFLEX: self._reflex,
        }


def advice_on(episode: Episode, plan: Plan, profile: Profile) -> dict[str, NDArray[Any]]:
    """The labels ``advice`` and ``goal`` for an episode that a ``TabularDriver`` noted.

    The plan may have learnt since then, and it is now known how each wait ended. A row with no
    advice gets 0.
    """
    labels, encoder = episode.labels(), plan.encoder(profile)
    stages, got, reflexes = (labels[name].tolist() for name in (STAGE, GOT, REFLEX))
    rows: list[Mapping[str, int]] = [
        dict(zip(labels, row, strict=True))
        for row in zip(*(at.tolist() for at in labels.values()), strict=True)
    ]
    states = [encoder.see(row, action) for row, action in zip(rows, got, strict=True)]
    advice = [
        1 << reflex
        if reflex >= 0
        else plan.right(stage, state)
        if state and stage < len(plan.advice) and len(plan.cells)
        else right
        for state, stage, reflex, right in zip(
            states, stages, reflexes, labels[RIGHT].tolist(), strict=True
        )
    ]
    frames = episode.frames()[STACK - 1 :]
    for free, same in itertools.groupby(range(len(rows)), lambda row: states[row] is not None):
        wait = list(same)
        if free or (after := wait[-1] + 1) == len(rows):
            continue
        began, ended = encoder.cell(rows[max(wait[0] - 1, 0)]), encoder.cell(rows[after])
        carried = began != ended and began[0] == ended[0] and plan.controls.release
        if carried and len(wait) * plan.controls.frames <= _CARRIED:
            advice[wait[0] : after] = [advice[after]] * len(wait)  # it is in mid-step
            continue
        # Where the reflex changed nothing, the right action is the last one that did.
        still = [row for row in wait if np.array_equal(frames[row], frames[row + 1])]
        useless = Counter(frames[row].tobytes() for row in still if got[row + 1] == reflexes[row])
        stuck = [row for row in wait if useless[frames[row].tobytes()] >= _STUCK]
        for row in stuck:
            advice[row] = 1 << got[stuck[-1] + 1]
    due = np.array([bisect.bisect(plan.cuts, stage) for stage in stages])
    goals = labels.get("goal", due)
    # Under a wrong goal, advice would undo another stage's lessons.
    free_rows = np.cumsum([state is not None for state in states])
    since = free_rows - free_rows[np.searchsorted(stages, stages)]
    wrong = bool(plan.cuts) & (goals != due) & (since >= TO_NOTICE)
    return {"advice": np.where(wrong, 0, advice), "goal": goals}
