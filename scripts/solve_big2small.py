"""Write a demonstration of Big2Small, by a breadth-first search of each puzzle.

The emulator is too slow for searches of a million positions, so this reads each board from memory
and slides the animals itself. Every move is then checked on the real game.
"""

from __future__ import annotations

import argparse
import itertools
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gb_pixel_env.demos.demo_file import write_demo
from gb_pixel_env.demos.replaying import demo_of
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.games.script import Press, frames_in

BOARD, ROWS, COLUMNS, STRIDE = 0xC100, 9, 10, 16
ELEPHANT, GOAT, MOUSE = ANIMALS = range(3)
FOODS, BUSH, TRAP, WEST_PIPE, EAST_PIPE = (11, 12, 13), 14, 15, 16, 17
STEPS = {"up": -STRIDE, "down": STRIDE, "right": 1, "left": -1}
ARROWS = dict(zip(range(18, 22), STEPS.values(), strict=True))
# For a tile and an animal, the column in which its row keeps where that animal is sent.
TELEPORTS = {(22, ELEPHANT): 15, (23, GOAT): 14, (24, MOUSE): 14, (25, MOUSE): 15}
WATER, HOLES, WALLS = range(26, 53), range(53, 56), range(56, 256)
TAP, WAIT, MOST_TAPS, LONGEST_SLIDE = Press("a", 8, 24), Press(None, 0, 12), 400, 90


class Position(NamedTuple):
    animals: tuple[int, ...]
    tiles: bytes


def is_on_the_board(cell: int) -> bool:
    return 0 <= cell < ROWS * STRIDE and cell % STRIDE < COLUMNS


def can_enter(now: Position, animal: int, cell: int, step: int) -> bool:
    if not is_on_the_board(cell) or cell in now.animals or (tile := now.tiles[cell]) in WALLS:
        return False
    if tile in (WEST_PIPE, EAST_PIPE):
        pushes = animal == ELEPHANT and step == (1 if tile == WEST_PIPE else -1)
        return pushes and can_enter(now, animal, cell + 2 * step, step)
    if tile in WATER:
        leaps = animal == GOAT and can_enter(now, animal, cell + step, step)
        return leaps and now.tiles[cell + step] not in WATER
    return {BUSH: GOAT, **dict.fromkeys(HOLES, MOUSE)}.get(tile, animal) == animal


def slide(now: Position, animal: int, step: int) -> Position | None:
    """Where that move ends. None if it ends in a trap, or never."""
    for _ in range(LONGEST_SLIDE):
        if not can_enter(now, animal, cell := now.animals[animal] + step, step):
            return now
        tile, tiles = now.tiles[cell], now.tiles
        if (tile, animal) == (TRAP, MOUSE):
            break
        if tile in (BUSH, WEST_PIPE, EAST_PIPE):
            cleared = bytearray(tiles)
            cleared[cell] = 0
            if tile != BUSH:
                cleared[cell + 2 * step] = WEST_PIPE + EAST_PIPE - tile
            tiles = bytes(cleared)
        if column := TELEPORTS.get((tile, animal)):
            sent = tiles[cell - cell % STRIDE + column]
            cell = cell if sent in now.animals else sent
        now = Position((*now.animals[:animal], cell, *now.animals[animal + 1 :]), tiles)
        step = ARROWS.get(tile, step)
    return None


def is_solved(now: Position) -> bool:
    pairs = zip(now.animals, FOODS, strict=True)
    return all(not is_on_the_board(cell) or now.tiles[cell] == food for cell, food in pairs)


def solve(first: Position) -> Iterator[tuple[int, str, Position]]:
    """The fewest moves: each an animal, a direction and where it leads."""
    came: dict[Position, tuple[Position, int, str]] = {first: (first, 0, "")}
    queue = deque([first])
    present = [animal for animal in ANIMALS if is_on_the_board(first.animals[animal])]
    while not is_solved(now := queue.popleft()):
        # Of equal solutions, it prefers those that keep to one animal, as a person does.
        order = sorted(present, key=lambda animal: animal != came[now][1])
        for animal, (way, step) in itertools.product(order, STEPS.items()):
            if (after := slide(now, animal, step)) and after not in came:
                came[after] = now, animal, way
                queue.append(after)
    moves = []
    while now != first:
        before, animal, way = came[now]
        moves.append((animal, way, now))
        now = before
    return reversed(moves)


class Player:
    """Plays the real game, and keeps what it pressed."""

    def __init__(self, game: GBPixelEnv) -> None:
        self._game, self.presses = game, list[Press]()

    def look(self) -> Position:
        tiles = bytes(self._game.emulator.read(BOARD, ROWS * STRIDE))
        return Position(tuple(tiles[COLUMNS::STRIDE][: len(ANIMALS)]), tiles)

    def press(self, press: Press) -> None:
        self._game.perform([press])
        self.presses.append(press)

    def move(self, animal: int, way: str, after: Position) -> None:
        """Tap A until that move works, which also gets through talks and maps."""
        for _ in range(MOST_TAPS):
            state, count, before = self._game.emulator.save(), len(self.presses), self.look()
            self.press(Press(way, TAP.hold, TAP.idle // 2))
            if self.look().animals[animal] != before.animals[animal]:
                break
            self._game.emulator.load(state)
            del self.presses[count:]
            self.press(TAP)
        for _ in range(LONGEST_SLIDE):
            if self.look().animals == after.animals:
                return self.press(Press(None, 0, 2 * WAIT.idle))
            self.press(WAIT)
        raise SystemExit(f"The game does not move animal {animal} {way} as the search expects.")

    def reach_a_puzzle(self) -> bool:
        """Tap A until the board in memory is an unsolved one. False if the game has ended."""
        for _ in range(MOST_TAPS):
            if not is_solved(self.look()):
                return True
            if self._game.profile.links[-1].done(self._game.read_labels()):
                break
            self.press(TAP)
        return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", metavar="PROFILE", help="its last link is where to stop")
    parser.add_argument("out", type=Path, metavar="FILE")
    options = parser.parse_args()
    with GBPixelEnv(game=options.game, jitter=False) as game:
        game.reset()
        player = Player(game)
        while player.reach_a_puzzle() and not game.profile.links[-1].done(game.read_labels()):
            number = game.read_labels()["map"]
            for move in solve(player.look()):
                player.move(*move)
            print(f"Puzzle {number}: {frames_in(player.presses):,} frames", flush=True)
            demo = demo_of(game, game.profile.start, player.presses)
            write_demo(options.out, demo, "Big2Small, played by a search")
        player.press(Press(None, 0, 120))
        demo = demo_of(game, game.profile.start, player.presses)
        write_demo(options.out, demo, "Big2Small, played by a search")


if __name__ == "__main__":
    main()
