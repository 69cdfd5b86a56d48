"""The one play loop, for runs, recordings, lessons, surveys, the explorer and the keyboard."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import gymnasium as gym

from gb_pixel_env.corpus.episode import Ending
from gb_pixel_env.corpus.recorder import Recorder, Row, describe, ending_of
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.observation import Info, pixels_of
from gb_pixel_env.rollout.drivers import Driver, ScriptedDriver


class TimeStep(NamedTuple):
    """An observation, and the action chosen on seeing it: None once the episode is over.

    ``ending`` says how the environment ended it, if it did.
    """

    observation: Any
    info: Info
    action: int | None
    ending: Ending | None


def play(
    env: gym.Env[Any, Any],
    driver: Driver,
    seed: int,
    *,
    options: dict[str, Any] | None = None,
    resume: Any = None,
    endless: bool = False,
    recorder: Recorder | None = None,
) -> Iterator[TimeStep]:
    """Play one episode. While a moment is yielded, the environment is at that moment.

    Args:
        options: For the reset.
        resume: The observation that the environment is at, to go on from there with no reset.
        endless: Go on past the environment's own ending, until the driver chooses None.
        recorder: It is given every row, with the game's labels and the driver's notes.
    """
    game: Any = env.unwrapped
    driver.meet(env)
    driver.start(seed)
    observation, info = env.reset(seed=seed, options=options) if resume is None else (resume, {})
    if recorder is not None:
        recorder.notes = describe(env)
    last, noisy, ending = None, False, None
    while True:
        action = None
        if ending is None:
            shown = {**info, "labels": game.read_labels()} if driver.reads_labels else info
            action = driver.choose(observation, shown)
        if recorder is not None:
            goal = info["goal"] if "goals" in recorder.notes else None
            row = Row(pixels_of(observation), game.read_labels() | driver.notes(), goal)
            if last is None:
                recorder.begin(
                    row, seed=seed if resume is None else None, midway=resume is not None
                )
            else:
                pressed = game.last_action if game.controls.sticky else None
                recorder.add(last, row, noise=noisy, pressed=pressed)
        yield TimeStep(observation, info, action, ending)
        if action is None:
            return
        last, noisy = action, driver.noisy
        observation, _, terminated, truncated, info = env.step(action)
        stuck = getattr(game, "last_action", None)
        driver.pressed(action if stuck is None else stuck)
        ending = None if endless else ending_of(terminated, truncated, info)


@dataclass
class Rollout:
    """An environment and its driver. ``game`` is ``env`` with no wrappers."""

    game: GBPixelEnv
    env: gym.Env[Any, Any]
    driver: Driver

    def play(self, seed: int, recorder: Recorder | None = None) -> Iterator[TimeStep]:
        return play(self.env, self.driver, seed, recorder=recorder)

    def replay(self, seed: int, actions: Sequence[int]) -> Iterator[TimeStep]:
        """Play a recorded run's actions again, in place of the driver."""
        return play(self.env, ScriptedDriver(actions), seed, endless=True)
