"""Wrappers for learning one goal's behaviour by reinforcement, still from pixels alone."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any, SupportsFloat

import gymnasium as gym

from gb_pixel_env.common.files import PathLike
from gb_pixel_env.controls import controls_of
from gb_pixel_env.errors import BadInput, choices
from gb_pixel_env.observation import Info
from gb_pixel_env.student import Student
from gb_pixel_env.wrappers.goals import Env, GoalObservation, find_wrapper, machine_in

StepResult = tuple[Any, SupportsFloat, bool, bool, Info]
_RESETS = 5


def _checked_goals(env: Env, goals: str | Collection[str], user: str) -> list[str]:
    if (machine := machine_in(env)) is None:
        raise BadInput(f"{user} needs goals inside it. Pass goals= to gym.make, or add a Latch.")
    names = [goals] if isinstance(goals, str) else list(goals)
    for goal in names:
        if goal not in machine.goals:
            raise BadInput(f"{user} finds no goal {goal!r}. {choices(goal, machine.goals)}")
    return names


class GoalReward(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Add a reward when a goal fires or releases. What happens at reset pays nothing.

    Args:
        fired: Each goal's reward for firing.
        released: Each goal's reward for releasing.
        once: Pay each only the first time in an episode, or a learner may farm a door.
        end_on: Terminate the episode when one of these goals has an event that pays.
    """

    def __init__(
        self,
        env: Env,
        *,
        fired: Mapping[str, float] | None = None,
        released: Mapping[str, float] | None = None,
        once: bool = True,
        end_on: str | Collection[str] = (),
    ) -> None:
        gym.utils.RecordConstructorArgs.__init__(
            self, fired=fired, released=released, once=once, end_on=end_on
        )
        gym.Wrapper.__init__(self, env)
        self._rewards: dict[tuple[str, str], float] = {}
        for event, rewards in (("fired", fired or {}), ("released", released or {})):
            if not isinstance(rewards, Mapping):
                raise BadInput(
                    f'{event} maps goals to rewards, as in {{"battle": 1.0}}, unlike {rewards!r}.'
                )
            for goal in _checked_goals(env, rewards, "GoalReward"):
                self._rewards[goal, event] = float(rewards[goal])
        self._once, self._end_on = once, _checked_goals(env, end_on, "GoalReward")
        paying = {goal for goal, _ in self._rewards}
        if not paying or not paying.issuperset(self._end_on):
            raise BadInput(
                "Give GoalReward rewards in fired= or released=, covering all of end_on."
            )
        self._paid: set[tuple[str, str]] = set()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Info]:
        self._paid = set()
        return self.env.reset(seed=seed, options=options)

    def step(self, action: Any) -> StepResult:
        observation, reward, terminated, truncated, info = self.env.step(action)
        for event in info["goal_events"]:
            if event in self._rewards and not (self._once and event in self._paid):
                self._paid.add(event)
                reward = float(reward) + self._rewards[event]
                terminated = terminated or event[0] in self._end_on
        return observation, reward, terminated, truncated, info


class Autopilot(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """The student drives every goal but ``goals``, so a learner sees only its own decisions.

    A step returns once one of ``goals`` drives again or the episode ends, with the rewards and
    ``goal_events`` of all the decisions in between. ``info["autopilot_decisions"]`` counts the
    student's share of them. Rewards earned before the learner's first decision are dropped.
    """

    def __init__(
        self, env: Env, *, goals: str | Collection[str], student: PathLike | Student
    ) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, goals=goals, student=student)
        gym.Wrapper.__init__(self, env)
        self._chosen = _checked_goals(env, goals, "Autopilot")
        if not self._chosen:
            raise BadInput("Autopilot needs at least one goal for the learner to drive.")
        loaded = student if isinstance(student, Student) else Student.load(student)
        loaded.require(controls_of(env))
        self._student = Student(loaded.weights)
        others = (goal for goal in machine_in(env).goals if goal not in self._chosen)  # type: ignore[union-attr]
        self._indices = {goal: self._student.index(goal) for goal in others}
        self._bare = find_wrapper(env, GoalObservation) is None
        self._state: Any = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Info]:
        for _ in range(_RESETS):
            observation, info = self.env.reset(seed=seed, options=options)
            self._student.seed = int(self.np_random.integers(1 << 31)) if seed is None else seed
            self._state = seed = None
            observation, _, terminated, truncated, info = self._let_student_drive(
                (observation, 0.0, False, False, info)
            )
            if not (terminated or truncated):
                return observation, info
        raise BadInput(
            f"In {_RESETS} episodes the student never came to any of {self._chosen}, so the "
            "learner had no decision. Raise the budget, or choose other goals."
        )

    def step(self, action: Any) -> StepResult:
        return self._let_student_drive(self.env.step(action))

    def get_state(self) -> Any:
        return self._student.seed, self._state

    def set_state(self, state: Any) -> None:
        self._student.seed, self._state = state

    def _let_student_drive(self, step: StepResult) -> StepResult:
        observation, reward, terminated, truncated, info = step
        total, events, decisions = float(reward), info["goal_events"], 0
        while not (terminated or truncated or info["goal"] in self._chosen):
            pixels = observation if self._bare else observation["pixels"]
            shown = {"pixels": pixels, "goal": self._indices[info["goal"]]}
            button, self._state = self._student.predict(shown, self._state)
            observation, reward, terminated, truncated, info = self.env.step(button)
            total += float(reward)
            events += info["goal_events"]
            decisions += 1
        info = {**info, "goal_events": events, "autopilot_decisions": decisions}
        return observation, total, terminated, truncated, info
