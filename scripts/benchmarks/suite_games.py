"""``env.step`` on the suite's games, beside bare PyBoy, along their demonstrations."""

from __future__ import annotations

import math
import sys
import time
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
from rows import Row, speed
from stepping import WORK_RAM, Bare

from gb_pixel_env.demos.demo_file import actions_in, read_demo
from gb_pixel_env.errors import BadInput
from gb_pixel_env.games import catalogue

DECISIONS, TURN = 1500, 25


def measure() -> list[Row]:
    rows = []
    for name, game in catalogue.suite().items():
        if game.part != catalogue.DEVELOPMENT:
            continue
        try:
            env = gym.make(f"GBPixel/{game.id}-v0", jitter=False, sticky=0)
        except BadInput as error:
            print(f"{name} is left out. {error}", file=sys.stderr)
            continue
        with env:
            rows.append(_race(name, env))
    return rows


def _race(name: str, env: gym.Env[Any, Any]) -> Row:
    game: Any = env.unwrapped
    demo = read_demo(catalogue.locate(name, catalogue.DEMO, "demonstration"), game.rom)
    actions = actions_in(demo.presses, game.controls)[:DECISIONS]

    def step_through(turn: Sequence[int]) -> None:
        for action in turn:
            env.step(action)

    spent, rounds = [0.0, 0.0], math.ceil(DECISIONS / len(actions))
    for _ in range(rounds):
        env.reset(seed=0)
        bare = Bare(name)  # a used one may lose a frame on loading a state
        bare.start(0, game.emulator.save())
        for first in range(0, len(actions), TURN):
            for side, play in enumerate((step_through, bare.play)):
                began = time.process_time()
                play(actions[first : first + TURN])
                spent[side] += time.process_time() - began
        ending = game.emulator.read(WORK_RAM.start, WORK_RAM.stop - WORK_RAM.start)
        if bytes(bare.pyboy.memory[WORK_RAM]) != ending:
            sys.exit(f"Bare PyBoy played another game of {name}, so the times do not compare.")
    ours, theirs = (1e6 * seconds / (rounds * len(actions)) for seconds in spent)
    kind = "colour" if game.rom.colour else "grey"
    work = f"`env.step` on {name}, {game.controls.frames} {kind} frames: {ours:,.0f} µs"
    return work, f"Bare PyBoy: {theirs:,.0f} µs", speed(ours, theirs)
