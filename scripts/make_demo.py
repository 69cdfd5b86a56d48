"""Have a profile's teacher, or any other policy, play a demonstration as a person might.

It plays from power-on with no state loaded, holds each button for an uneven time, and pauses.
"""

from __future__ import annotations

import argparse
import runpy
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from gb_pixel_env.controls import NONE, Controls
from gb_pixel_env.demos.demo_file import presses_of, write_demo
from gb_pixel_env.demos.replaying import demo_of
from gb_pixel_env.evaluation.setup import Setup
from gb_pixel_env.games.catalogue import ATLAS
from gb_pixel_env.games.script import Press
from gb_pixel_env.teaching import Teacher
from gb_pixel_env.teaching.drivers import NamedDriver
from gb_pixel_env.teaching.teachers.drivers import TeacherDriver
from gb_pixel_env.teaching.teachers.survey import survey

PAUSES, LONGEST_PAUSE, UNEVEN = 0.04, 90, 2  # a share of the presses; frames
TRIES, SURVEY, REST = 200, 100_000, Press(None, 0, 60)


def make_demo(
    game: str,
    path: Path,
    *,
    seed: int = 0,
    random: float = 0,
    mapped: bool = True,
    even: bool = False,
    pause: int = 0,
    by_labels: Callable[[dict[str, int]], str] | None = None,
) -> None:
    """Play the profile's route until a try finishes it, and write that try's presses.

    Args:
        random: The share of its presses that are random.
        even: Press whole actions of the game's controls.
        pause: With that, the most decisions for which it now and then presses nothing.
        by_labels: It plays in the teacher's place.
    """
    rollout = Setup(game, NamedDriver("random"), jitter=False, controls={"sticky": 0}).open()
    rng, profile = np.random.default_rng(seed), rollout.game.profile
    if not by_labels:
        known = profile.file(ATLAS)
        atlas = None if known or not mapped else survey(rollout.game, seed=seed, decisions=SURVEY)
        rollout.driver = TeacherDriver(Teacher(profile, atlas=atlas))
        rollout.driver.meet(rollout.env)
    for _ in range(TRIES):
        if presses := _play(rollout, rng, random, by_labels, even, pause):
            about = f"{profile.name}, played by a program with {random:.0%} of its presses random"
            parts = (profile.start, presses) if even else (None, [*profile.start, *presses, REST])
            write_demo(path, demo_of(rollout.game, *parts), about)
            return
    raise SystemExit(f"It did not finish the route in {TRIES} tries.")


def _play(
    rollout: Any, rng: np.random.Generator, random: float, by_labels: Any, even: bool, pause: int
) -> list[Press]:
    game, driver, controls = rollout.game, rollout.driver, rollout.game.controls
    observation, _ = rollout.env.reset()
    driver.start(0)
    presses, links, resting = list[Press](), list(game.profile.links), 0
    while links and len(presses) < 2 * game.profile.budget:
        labels = game.read_labels()
        if by_labels:
            action = controls.actions.index(by_labels(labels))
        else:
            action = driver.choose(observation, {"labels": labels})
        if rng.random() < random:
            action = int(rng.integers(len(controls.actions)))
        if pause and rng.random() < PAUSES:
            resting = int(rng.integers(pause)) + 1
        if resting:
            action, resting = controls.actions.index(NONE), resting - 1
        driver.pressed(action)
        presses += presses_of([action], controls) if even else [_uneven(action, controls, rng)]
        game.perform(presses[-1:])
        while links and links[0].done(game.read_labels()):
            del links[0]
        if game.lost and game.lost(game.read_labels()):
            break
    return [] if links else presses


def _uneven(action: int, controls: Controls, rng: np.random.Generator) -> Press:
    hold = max(1, controls.hold - int(rng.integers(UNEVEN + 1)))
    idle = controls.release and controls.frames - hold + int(rng.integers(2 * UNEVEN + 1))
    if controls.release and rng.random() < PAUSES:
        idle += int(rng.integers(LONGEST_PAUSE))
    name = controls.actions[action]
    return Press(None, 0, hold + idle) if name == NONE else Press(name, hold, idle)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", metavar="PROFILE")
    parser.add_argument("out", type=Path, metavar="FILE")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--random", type=float, default=0, help="the share of random presses")
    parser.add_argument("--bot", metavar="FILE", help="Python whose choose(labels) names an action")
    parser.add_argument("--no-survey", action="store_true", help="find the way while playing")
    parser.add_argument("--even", action="store_true", help="press only whole actions")
    parser.add_argument("--pause", type=int, default=0, help="its longest, in whole actions")
    options = parser.parse_args()
    bot = options.bot and runpy.run_path(options.bot)["choose"]
    make_demo(
        options.game,
        options.out,
        seed=options.seed,
        random=options.random,
        mapped=not options.no_survey,
        even=options.even,
        pause=options.pause,
        by_labels=bot,
    )


if __name__ == "__main__":
    main()
