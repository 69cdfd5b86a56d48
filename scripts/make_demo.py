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

from gb_pixel_env.controls import NONE
from gb_pixel_env.demos.demo_file import Demo, write_demo
from gb_pixel_env.evaluation.setup import Setup
from gb_pixel_env.games.catalogue import ATLAS
from gb_pixel_env.games.script import Press
from gb_pixel_env.teaching import Teacher
from gb_pixel_env.teaching.drivers import NamedDriver
from gb_pixel_env.teaching.teachers.drivers import TeacherDriver
from gb_pixel_env.teaching.teachers.survey import survey

PAUSES, LONGEST_PAUSE, UNEVEN = 0.04, 90, 2  # a share of the presses; frames
TRIES, SURVEY = 20, 100_000


def make_demo(
    game: str,
    path: Path,
    *,
    seed: int = 0,
    random: float = 0,
    mapped: bool = True,
    by_labels: Callable[[dict[str, int]], str] | None = None,
) -> None:
    """``random`` is a share of its presses. ``by_labels`` plays in the teacher's place."""
    rollout = Setup(game, NamedDriver("random"), jitter=False).open()
    rng, profile = np.random.default_rng(seed), rollout.game.profile
    if not by_labels:
        known = profile.file(ATLAS)
        atlas = None if known or not mapped else survey(rollout.game, seed=seed, decisions=SURVEY)
        rollout.driver = TeacherDriver(Teacher(profile, atlas=atlas))
        rollout.driver.meet(rollout.env)
    for _ in range(TRIES):
        if presses := _play(rollout, rng, random, by_labels):
            about = f"{profile.name}, played by a program with {random:.0%} of its presses random"
            write_demo(path, Demo(None, (*profile.start, *presses), rollout.game.rom.sha1), about)
            return
    raise SystemExit(f"It did not finish the route in {TRIES} tries.")


def _play(rollout: Any, rng: np.random.Generator, random: float, by_labels: Any) -> list[Press]:
    game, driver, controls = rollout.game, rollout.driver, rollout.game.controls
    observation, _ = rollout.env.reset()
    driver.start(0)
    presses, links = list[Press](), list(game.profile.links)
    while links and len(presses) < 2 * game.profile.budget:
        labels = game.read_labels()
        if by_labels:
            action = controls.actions.index(by_labels(labels))
        else:
            action = driver.choose(observation, {"labels": labels})
        if rng.random() < random:
            action = int(rng.integers(len(controls.actions)))
        driver.pressed(action)
        hold = max(1, controls.hold - int(rng.integers(UNEVEN + 1)))
        idle = controls.release and controls.frames - hold + int(rng.integers(2 * UNEVEN + 1))
        if controls.release and rng.random() < PAUSES:
            idle += int(rng.integers(LONGEST_PAUSE))
        name = controls.actions[action]
        presses.append(Press(None, 0, hold + idle) if name == NONE else Press(name, hold, idle))
        game.perform(presses[-1:])
        while links and links[0].done(game.read_labels()):
            del links[0]
        if game.lost and game.lost(game.read_labels()):
            break
    return [] if links else [*presses, Press(None, 0, 60)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", metavar="PROFILE")
    parser.add_argument("out", type=Path, metavar="FILE")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--random", type=float, default=0, help="the share of random presses")
    parser.add_argument("--bot", metavar="FILE", help="Python whose choose(labels) names an action")
    parser.add_argument("--no-survey", action="store_true", help="find the way while playing")
    options = parser.parse_args()
    bot = options.bot and runpy.run_path(options.bot)["choose"]
    make_demo(
        options.game,
        options.out,
        seed=options.seed,
        random=options.random,
        mapped=not options.no_survey,
        by_labels=bot,
    )


if __name__ == "__main__":
    main()
