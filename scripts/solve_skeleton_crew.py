"""Write a demonstration of Skeleton Crew, by a search of the map and then of the battles.

It walks the shortest way to the demon, and taps A through each battle. The menu's cursor stays
put, so the only choice is the battle at which it moves from Fight to Skill. Each is tried.
"""

from __future__ import annotations

import argparse
import itertools
from collections import deque
from pathlib import Path

from gb_pixel_env.demos.demo_file import write_demo
from gb_pixel_env.demos.replaying import demo_of
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.games.script import Press

WALKING, BATTLE, ENDING, TRANSITION, RESULT = 4, 5, 6, 8, 9
TAP, WAIT, MOST_TAPS, MOST_BATTLES = Press("a", 8, 32), Press(None, 0, 20), 400, 18


def step(way: str) -> Press:
    return Press(way, 8, 16)


def way_to_the_demon(game: GBPixelEnv) -> list[str]:
    """Try one step from every place. No other battle begins so soon after the start."""
    state, labels = game.emulator.save(), game.read_labels()
    ways = {(labels["x"], labels["y"]): list[str]()}
    queue = deque(ways)
    while True:
        place = queue.popleft()
        for way in ("up", "down", "left", "right"):
            game.emulator.load(state)
            for name, value in zip("xy", place, strict=True):
                game.emulator.write(game.profile.source.labels[name].address or 0, value)
            game.perform([step(way)])
            labels = game.read_labels()
            if labels["mode"] == TRANSITION:
                return [*ways[place], way]
            if (after := (labels["x"], labels["y"])) not in ways:
                ways[after] = [*ways[place], way]
                queue.append(after)


def play(game: GBPixelEnv, route: list[str], skills_from: int) -> list[Press] | None:
    """The presses, if they reach the ending."""
    presses, battles = list[Press](), itertools.count()

    def press(one: Press) -> int:
        presses.append(one)
        game.perform([one])
        return game.read_labels()["mode"]

    for way in route:
        if (mode := press(step(way))) == WALKING:
            continue
        while mode != BATTLE:
            mode = press(WAIT)
        press(WAIT)
        if next(battles) == skills_from:
            press(step("down"))
        won = (mode for _ in range(MOST_TAPS) if (mode := press(TAP)) not in (BATTLE, RESULT))
        if (mode := next(won, BATTLE)) not in (WALKING, TRANSITION, ENDING):
            return None
    while mode == TRANSITION:
        mode = press(WAIT)
    return [*presses, Press(None, 0, 240)] if mode == ENDING else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, metavar="FILE")
    out = parser.parse_args().out
    with GBPixelEnv(game="skeleton-crew", jitter=False) as game:
        game.reset()
        route = way_to_the_demon(game)
        for skills_from in reversed(range(MOST_BATTLES)):
            game.reset()
            if presses := play(game, route, skills_from):
                demo = demo_of(game, game.profile.start, presses)
                write_demo(out, demo, "Skeleton Crew, played by a search")
                return
    raise SystemExit("No try reached the ending.")


if __name__ == "__main__":
    main()
