"""The Gymnasium wrappers. They only adapt a GoalMachine to ``reset`` and ``step``."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any, SupportsFloat, TypeVar

import gymnasium as gym

from gb_pixel_env.common.files import PathLike
from gb_pixel_env.controls import controls_of
from gb_pixel_env.errors import BadInput, ordered
from gb_pixel_env.goal_index import Legend
from gb_pixel_env.observation import Info
from gb_pixel_env.recognisers import Recogniser
from gb_pixel_env.starts import progress_at_start
from gb_pixel_env.wrappers.conditions import Condition
from gb_pixel_env.wrappers.goal_file import load_goals
from gb_pixel_env.wrappers.machine import GoalMachine, Rule

Env = gym.Env[Any, Any]
W = TypeVar("W")


def find_wrapper(env: Env, kind: type[W]) -> W | None:
    """The outermost wrapper of that kind, if ``env`` has one."""
    if isinstance(env, kind):
        return env
    return find_wrapper(env.env, kind) if isinstance(env, gym.Wrapper) else None


class TransformWrapper(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Passes each observation and its info, the reset's included, through :meth:`_transform`."""

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Info]:
        return self._transform(*self.env.reset(seed=seed, options=options))

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, Info]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        observation, info = self._transform(observation, info)
        return observation, reward, terminated, truncated, info

    def _transform(self, observation: Any, info: Info) -> tuple[Any, Info]:
        raise NotImplementedError


class _GoalWrapper(TransformWrapper):
    """Sets ``info["goal"]`` and ``info["goal_events"]`` from its rules and all those inside it."""

    def __init__(self, env: Env, rules: Sequence[Rule]) -> None:
        gym.Wrapper.__init__(self, env)
        self.machine: GoalMachine = GoalMachine(rules, below=self._below(rules))
        for condition in self.machine.thresholds():
            recogniser = condition.recogniser
            if isinstance(recogniser, Recogniser) and recogniser.controls:
                recogniser.controls.require(
                    controls_of(env), recogniser.weights.path, actions=False
                )
        self._shown = find_wrapper(env, GoalObservation)
        if self._shown is not None:
            self._shown.require(self.machine.goals)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Info]:
        self.machine.reset()
        observation, info = self.env.reset(seed=seed, options=options)
        if saved := progress_at_start(self, "goals"):
            self.machine.load_progress(saved)
        return self._transform(observation, info)

    def note_start(self) -> dict[str, Any]:
        return {"goals": self.machine.save_progress()}

    def describe_state(self) -> Any:
        return [rule.outline() for rule in self.machine.rules]

    def get_state(self) -> Any:
        return self.machine.get_state()

    def set_state(self, state: Any) -> None:
        self.machine.set_state(state)

    def _below(self, rules: Sequence[Rule]) -> GoalMachine | None:
        """The machine inside, whose rules compete with these."""
        return machine_in(self.env)

    def _decide(self, observation: Any) -> str:
        return self.machine.step(observation)

    def _transform(self, observation: Any, info: Info) -> tuple[Any, Info]:
        # A goal already in the observation knows nothing of these rules.
        goal = self._decide(observation if self._shown is None else observation["pixels"])
        if self._shown is not None:
            observation = {**observation, "goal": self._shown.index(goal)}
        return observation, {**info, "goal": goal, "goal_events": self.machine.events}


def machine_in(env: Env) -> GoalMachine | None:
    return wrapper.machine if (wrapper := find_wrapper(env, _GoalWrapper)) else None


class Trigger(_GoalWrapper):
    """``goal`` is active while ``when`` holds."""

    def __init__(self, env: Env, *, goal: str, priority: int, when: Condition) -> None:
        gym.utils.RecordConstructorArgs.__init__(
            self, goal=goal, priority=priority, when=when, _disable_deepcopy=True
        )
        super().__init__(env, [Rule(goal, priority=priority, when=when, latch=False)])


class Latch(_GoalWrapper):
    """``goal`` is active from a decision on which ``when`` holds, up to a later one on which
    ``until`` does. With no ``until`` it stays active to the end of the episode."""

    def __init__(
        self, env: Env, *, goal: str, priority: int, when: Condition, until: Condition | None = None
    ) -> None:
        gym.utils.RecordConstructorArgs.__init__(
            self, goal=goal, priority=priority, when=when, until=until, _disable_deepcopy=True
        )
        super().__init__(env, [Rule(goal, priority=priority, when=when, until=until)])


class Goals(_GoalWrapper):
    """Many triggers and latches: a goal file, a folder with one, a built-in name, or rules."""

    def __init__(self, env: Env, goals: PathLike | Sequence[Rule]) -> None:
        if isinstance(goals, str | os.PathLike):
            rules, goals = load_goals(goals), os.fspath(goals)
        else:
            ordered("goals", goals)
            rules = goals = tuple(goals)
        gym.utils.RecordConstructorArgs.__init__(self, goals=goals, _disable_deepcopy=True)
        super().__init__(env, rules)


class GoalObservation(TransformWrapper):
    """Show the policy its goal: observations become ``{"pixels", "goal"}``.

    ``goal`` indexes ``goals``, so wrapping order never renumbers it. The index carries those
    names with it, so a student that numbers its goals differently still plays the right one.
    """

    def __init__(self, env: Env, *, goals: Sequence[str]) -> None:
        ordered("goals", goals)
        if isinstance(goals, str) or len(set(goals)) != len(goals):
            raise BadInput(f"goals must list each goal's name once, unlike {goals!r}.")
        gym.utils.RecordConstructorArgs.__init__(self, goals=list(goals))
        gym.Wrapper.__init__(self, env)
        self.goals = tuple(goals)
        legend = Legend(self.goals, controls_of(env))
        self._indices = {goal: legend.index_of(goal) for goal in goals}
        machine = machine_in(env) or GoalMachine(())
        self._default = machine.default
        self.require(machine.goals)
        self.observation_space = gym.spaces.Dict(pixels=env.observation_space, goal=legend.space())

    def require(self, goals: Sequence[str]) -> None:
        if missing := [goal for goal in goals if goal not in self.goals]:
            raise BadInput(
                f"GoalObservation has no index for {missing}: its goals are {list(self.goals)}. "
                "Add to the end of that list, so that the others keep their numbers."
            )

    def index(self, goal: str) -> int:
        if goal not in self._indices:
            self.require([goal])
        return self._indices[goal]

    def _transform(self, observation: Any, info: Info) -> tuple[Any, Info]:
        return {"pixels": observation, "goal": self.index(info.get("goal", self._default))}, info
