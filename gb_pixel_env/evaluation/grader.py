"""The grader: progress along the route, by cartridge memory."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, SupportsFloat

import gymnasium as gym

from gb_pixel_env.common.selector import Selector
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.errors import BadInput
from gb_pixel_env.evaluation.finish import Finish
from gb_pixel_env.games.labels import FREE, GAME_OVER, LIVES, Labels
from gb_pixel_env.games.profile_file import Link
from gb_pixel_env.observation import Info
from gb_pixel_env.starts import progress_at_start

_LONGEST_PAUSE = 64  # decisions between two looks at a finish that keeps being the wrong one
_GIVEN_UP = 1200  # frames of a found game over, after which the player will not get out of it
_EPISODE_STATE = (
    "_decisions lost false_finishes _pause _next_look _lingered _over _grace _in_play".split()
)


class Grader(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """End the episode at the profile's last link, and set ``info["is_success"]``.

    Links count only in order. Unless the profile has a ``recovery``, the episode ends as a failure
    if its ``lost`` holds first, or after twenty seconds of a ``game_over`` that ``teach`` found.
    If it has a ``finish``, its link counts only once the game comes to rest as the demonstration
    did, and until then play goes on. After its ``patience`` with no new link, the episode is
    truncated, unless it was given a longer budget.
    It adds nothing else to ``info``, and needs no ``labels=True``.
    Put it inside Stable-Baselines3's ``Monitor``, or successes go uncounted.

    Args:
        linger: After the last link, the decisions for which the player must be free to succeed.

    Attributes:
        links: The profile's links.
        reached: The decision on which each link so far was finished.
        lost: Whether the episode has ended on ``lost``.
        false_finishes: How often the finish's link held while the game was somewhere else.
    """

    def __init__(self, env: gym.Env[Any, Any], linger: int = 0) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, linger=linger)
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
        self._linger, self._lingered, self._over, self._grace = linger, 0, False, 0
        source = game.profile.source
        self._patience = source.patience if game.budget <= source.budget else None
        self._in_play, self._was_taught = 0, source.aim is not None
        self._recovers, path = source.recovery is not None, source.finish
        self._finish = None if path is None else Finish.load(Path(path))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Info]:
        observation, info = self.env.reset(seed=seed, options=options)
        self.reached, self._decisions, self.lost = [0] * self._passed_at_start(), 0, False
        self.false_finishes = self._pause = self._next_look = self._lingered = self._grace = 0
        self._over, self._in_play = False, 0
        return observation, {**info, "is_success": self._grade()}

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, Info]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        self._decisions += 1
        success, lost = self._grade(), self._game.lost
        labels, since = self._game.read_labels(), self.reached[-1] if self.reached else 0
        if not (self._was_taught and labels.get(GAME_OVER)):
            self._in_play = self._decisions
        given_up = (self._decisions - self._in_play) * self._game.controls.frames > _GIVEN_UP
        self.lost = not (success or self._recovers) and bool(given_up or (lost and lost(labels)))
        if self._recovers:
            over, self._over = self._over, is_over(lost, labels)
            self._grace += since * (self._over and not over)  # it may have all that to play again
        ended = terminated or success or self.lost
        return (
            observation,
            reward,
            ended,
            truncated or self.stalled,
            {**info, "is_success": success},
        )

    @property
    def stalled(self) -> bool:
        """Whether the profile's ``patience`` has run out since the last link."""
        waited = self._decisions - (self.reached[-1] if self.reached else 0)
        return self._patience is not None and waited >= self._patience + self._grace

    def get_state(self) -> Any:
        return tuple(self.reached), [getattr(self, name) for name in _EPISODE_STATE]

    def set_state(self, state: Any) -> None:
        self.reached = list(state[0])
        vars(self).update(zip(_EPISODE_STATE, state[1], strict=True))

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
            self._grace = 0
        self._lingered += bool(labels.get(FREE, 1))
        return self._lingered >= self._linger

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


def is_over(lost: Selector | None, labels: Mapping[str, Any]) -> Any:
    """Whether the game is lost or the last life is gone, on one row or on each of many."""
    spent = labels.get(LIVES, 1) <= 0
    return spent | lost.mask(labels) if lost else spent


def already_passed(links: Sequence[Link], labels: Labels) -> int:
    """How many links lie behind a state that was saved part of the way along.

    That is all up to the last lasting one that holds, and then up to where the player stands.
    """
    holds = [link.done(labels) for link in links]
    passed = max((i + 1 for i, link in enumerate(links) if link.lasting and holds[i]), default=0)
    stretch = itertools.takewhile(lambda i: not links[i].lasting, range(passed, len(links)))
    return next((i for i in stretch if holds[i]), passed)
