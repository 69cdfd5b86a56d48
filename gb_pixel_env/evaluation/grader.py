"""The grader: progress along the route, by cartridge memory."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Sequence
from pathlib import Path
from typing import Any, SupportsFloat

import gymnasium as gym

from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.errors import BadInput
from gb_pixel_env.evaluation.finish import Finish
from gb_pixel_env.games.labels import Labels
from gb_pixel_env.games.profile_file import Link
from gb_pixel_env.observation import Info
from gb_pixel_env.starts import progress_at_start

_LONGEST_PAUSE = 64  # decisions between two looks at a finish that keeps being the wrong one


class Grader(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """End the episode at the profile's last link, and set ``info["is_success"]``.

    Links count only in order. If the profile's ``lost`` holds first, the episode ends there as a
    failure. If the profile has a ``finish``, its link counts only once the game comes to rest as
    the demonstration did, and until then play goes on.
    It adds nothing else to ``info``, and needs no ``labels=True``.
    Put it inside Stable-Baselines3's ``Monitor``, or successes go uncounted.

    Attributes:
        links: The profile's links.
        reached: The decision on which each link so far was finished.
        lost: Whether the episode has ended on ``lost``.
        false_finishes: How often the finish's link held while the game was somewhere else.
    """

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        gym.utils.RecordConstructorArgs.__init__(self)
        gym.Wrapper.__init__(self, env)
        game = env.unwrapped
        if not isinstance(game, GBPixelEnv):
            raise BadInput(f"Grader needs a GBPixel environment, not {game}.")
        if not game.profile.links:
            raise BadInput(
                f"The profile of {game.profile.name} has no links, so there is nothing to grade. "
                'Add some, such as: links = [{ name = "town", done = "map=5" }]'
            )
        self._game = game
        self.links = game.profile.links
        self.reached: list[int] = []
        self.lost = False
        self._decisions = self.false_finishes = self._pause = self._next_look = 0
        path = game.profile.source.finish
        self._finish = None if path is None else Finish.load(Path(path))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Info]:
        observation, info = self.env.reset(seed=seed, options=options)
        self.reached, self._decisions, self.lost = [0] * self._passed_at_start(), 0, False
        self.false_finishes = self._pause = self._next_look = 0
        return observation, {**info, "is_success": self._grade()}

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, Info]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        self._decisions += 1
        success, lost = self._grade(), self._game.lost
        self.lost = bool(lost and not success and lost(self._game.read_labels()))
        return (
            observation,
            reward,
            terminated or success or self.lost,
            truncated,
            {**info, "is_success": success},
        )

    def get_state(self) -> Any:
        looks = self.false_finishes, self._pause, self._next_look
        return tuple(self.reached), self._decisions, self.lost, looks

    def set_state(self, state: Any) -> None:
        self.reached, self._decisions, self.lost = list(state[0]), state[1], state[2]
        self.false_finishes, self._pause, self._next_look = state[3]

    def note_start(self) -> dict[str, Any]:
        return {"links": [link.name for link in self.links[: len(self.reached)]]}

    def _passed_at_start(self) -> int:
        """How many links lie behind the start: as it noted, if on this route, or else by memory."""
        noted = progress_at_start(self, "links")
        names = [link.name for link in self.links]
        if isinstance(noted, list) and all(map(operator.eq, noted, names)):
            return min(len(noted), len(self.links))
        return already_passed(self.links, self._game.read_labels()) if self._game.start else 0

    def _grade(self) -> bool:
        labels = self._game.read_labels()
        while len(self.reached) < len(self.links):
            link = self.links[len(self.reached)]
            if not link.done(labels):
                self._pause = self._next_look = 0
                return False
            if self._finish and self._finish.link == link.name and not self._ends_as(self._finish):
                return False
            self.reached.append(self._decisions)
        return True

    def _ends_as(self, finish: Finish) -> bool:
        """Check the finish, ever less often while it fails: it costs dozens of decisions."""
        if self._decisions < self._next_look:
            return False
        if finish.is_reached(self._game):
            return True
        self.false_finishes += 1
        self._pause = min(2 * self._pause or 2, _LONGEST_PAUSE)
        self._next_look = self._decisions + self._pause
        return False


def already_passed(links: Sequence[Link], labels: Labels) -> int:
    """How many links lie behind a state that was saved part of the way along.

    That is all up to the last lasting one that holds, and then up to where the player stands.
    """
    holds = [link.done(labels) for link in links]
    passed = max((i + 1 for i, link in enumerate(links) if link.lasting and holds[i]), default=0)
    stretch = itertools.takewhile(lambda i: not links[i].lasting, range(passed, len(links)))
    return next((i for i in stretch if holds[i]), passed)
