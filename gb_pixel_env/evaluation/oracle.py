"""Goals switched by reading memory, to measure what switching them from pixels costs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium as gym

from gb_pixel_env.common.selector import Selector
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.errors import BadInput
from gb_pixel_env.games.profile import Profile
from gb_pixel_env.wrappers import Above, GoalMachine, Goals, Rule

ORACLE = "oracle"


class _AnyHolds:
    def __init__(self, selectors: Sequence[Selector]) -> None:
        self._selectors = selectors
        self.name = " or ".join(selector.text for selector in selectors)

    def __call__(self, labels: Mapping[str, int]) -> float:
        return float(any(selector(labels) for selector in self._selectors))


def oracle_rules(profile: Profile) -> list[Rule]:
    """Rules for a ``GoalMachine`` that is shown labels rather than pixels."""
    if not profile.oracle:
        raise BadInput(
            f"The profile of {profile.name} has no oracle. List its goals, lowest priority first: "
            'oracle = [{ goal = "battle", when = "battle>0" }]'
        )
    return [
        Rule(
            entry.goal,
            priority=priority,
            when=Above(_AnyHolds(entry.when), 1),
            until=Above(_AnyHolds(entry.until), 1) if entry.until else None,
            latch=bool(entry.until),
        )
        for priority, entry in enumerate(profile.oracle)
    ]


class OracleGoals(Goals):
    """Sets ``info["goal"]`` and ``info["goal_events"]`` by the profile's ``oracle``.

    If wrappers inside it switch any of the same goals from pixels, it takes their place.
    """

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        if not isinstance(game := env.unwrapped, GBPixelEnv):
            raise BadInput(f"OracleGoals needs a GBPixel environment, not {game}.")
        gym.utils.RecordConstructorArgs.__init__(self)
        super().__init__(env, oracle_rules(game.profile))
        self._game = game

    def _below(self, rules: Sequence[Rule]) -> GoalMachine | None:
        inner = super()._below(rules)
        return None if inner and any(rule.goal in inner.goals for rule in rules) else inner

    def _decide(self, observation: Any) -> str:
        return self.machine.step(self._game.read_labels())
