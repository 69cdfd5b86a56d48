"""Forcing a game over, and getting back into play from it. It reads and writes memory, to teach."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.controls import FRAMES_A_SECOND, NONE, Controls
from gb_pixel_env.corpus import Episode
from gb_pixel_env.discovery.input_prober import DIRECTIONS
from gb_pixel_env.discovery.trials import HOLD
from gb_pixel_env.evaluation.grader import is_over
from gb_pixel_env.games.labels import FREE, POSITION, LabelReader
from gb_pixel_env.games.profile import Profile
from gb_pixel_env.network import Crop, Weights
from gb_pixel_env.network.weights import layer_shapes
from gb_pixel_env.observation import DEFAULT_GOAL, Info, pixels_of
from gb_pixel_env.rollout.drivers import Driver, NoisyDriver, RandomDriver
from gb_pixel_env.student import Student
from gb_pixel_env.teaching.rollouts import set_lives
from gb_pixel_env.teaching.teachers.tabular_policy import TO_NOTICE
from gb_pixel_env.teaching.teachers.transition_model import STAGE

PLAYING, OVER, BACK = range(3)  # the stages of such an episode
_PRESSED = "teacher_pressed"
_TO_FALL, _TO_RISE, _TO_SHOW = 40, 60, 5  # seconds


def presser(controls: Controls, buttons: Sequence[str], wait: float) -> Weights:
    """A student that presses those buttons at random, whatever it sees.

    Args:
        wait: How much it prefers to press nothing. A student backs off from an action that
            changes nothing, so it then presses only once the picture has stood still a while.
    """
    own = controls.replace(actions=[NONE, *buttons])
    shapes = layer_shapes(Crop(), len(own.actions))
    arrays = {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}
    arrays["head.bias"][0] = wait
    return Weights.create("student", {"goals": [DEFAULT_GOAL], "controls": own.content()}, arrays)


@dataclass(frozen=True)
class MakeFaller:
    """Makes a driver that blunders into a game over, and then plays ``presser`` until in play.

    It notes each row's stage. The game needs ``recovery``, or its grader would end the episode.
    """

    presser: Weights

    def __call__(self, profile: Profile, goals: Sequence[str]) -> Driver:
        return _Faller(Student(self.presser), profile)


class _Faller(Driver):
    name, reads_labels = "faller", True

    def __init__(self, student: Student, profile: Profile) -> None:
        self._student, self._profile = student, profile
        self._plain = len(profile.controls.without(profile.source.recovery or ()).actions)
        self._actions = list(map(profile.controls.actions.index, student.controls.actions))
        self._blunderer = NoisyDriver(RandomDriver(), 1)  # whose bursts keep going one way

    def meet(self, env: gym.Env[Any, Any]) -> None:
        self._game: Any = env.unwrapped
        self._blunderer.meet(env)

    def start(self, seed: int) -> None:
        self._blunderer.start(seed)
        self._student.seed, self._stage, self._rows, self._pressed = seed, PLAYING, 0, False
        self._state: Any = None

    def choose(self, observation: Any, info: Info) -> int | None:
        over = is_over(self._profile.lost, info["labels"])
        if self._stage == PLAYING and not self._rows:
            set_lives(self._game, 1)
        rises = self._stage == OVER and not over and self._is_in_play(info)
        if rises or (self._stage == PLAYING and over):
            self._stage, self._rows = self._stage + 1, 0
        self._rows, self._pressed = self._rows + 1, False
        seconds = self._rows * self._profile.controls.frames / FRAMES_A_SECOND
        if self._stage == BACK:
            return self._actions[0] if self._rows <= TO_NOTICE else None
        if seconds > (_TO_RISE if self._stage == OVER else _TO_FALL):
            return None
        if self._stage == PLAYING:
            return (self._blunderer.choose(observation, info) or 0) % self._plain
        if seconds < _TO_SHOW:  # so that all that comes with no press is seen
            return self._actions[0]
        action, self._state = self._student.predict(pixels_of(observation), self._state)
        self._pressed = bool(action)
        return self._actions[int(action)]

    def _is_in_play(self, info: Info) -> bool:
        """Whether the directions move the player."""
        emulator, places = self._game.emulator, set()
        state, names = emulator.save(), (*POSITION, *self._profile.source.pieces)
        for way in DIRECTIONS if info["labels"].get(FREE, 1) else ():
            emulator.press(way, HOLD, 0)
            labels = LabelReader(self._profile.labels).read(emulator)
            places.add(tuple(labels.get(name) for name in names))
            emulator.load(state)
        return len(places) > 1

    def notes(self) -> dict[str, int]:
        return {STAGE: self._stage, _PRESSED: int(self._pressed)}


def marks_of(episode: Episode, profile: Profile, moment: int) -> dict[str, NDArray[Any]]:
    """The labels by which to find the trigger of a ``moment``, ``OVER`` or ``BACK``.

    A game over must be seen before the first press, since an agent that has not seen it makes none.
    The game is on its way back from the last.
    """
    labels = episode.labels()
    over, rows = (
        is_over(profile.lost, labels) | np.zeros(len(episode), bool),
        np.arange(len(episode)),
    )
    if _PRESSED not in labels:  # other play, of which all after a game over is passed over
        return {STAGE: 1 * np.maximum.accumulate(over), FREE: 1 * ~np.maximum.accumulate(over)}
    fell, rose = np.searchsorted(labels[STAGE], (OVER, BACK))
    held = (labels[STAGE] == OVER) & (over | (labels[_PRESSED] > 0))
    back = min(rows[held].max(initial=len(rows) * (fell == len(rows))) + 1, rose)
    first = rows[labels[_PRESSED] > 0].min(initial=back)
    free = rows >= (rose if moment == BACK else first - TO_NOTICE)
    return {STAGE: 1 * (rows >= fell) + (rows >= back), FREE: 1 * (free | (rows < fell))}
