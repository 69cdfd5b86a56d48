"""The true state of boxes.c, locked_door.c and dodge.c, and demonstrations of them."""

FRAMES, SEED = 0xC000, 0xC002  # in all three, and of two bytes each

BOXES_LEVEL, BOXES_BETWEEN_LEVELS, BOXES_PLAYER, BOXES_MOVES, BOXES_LOOSE = range(0xC010, 0xC015)
BOXES_BOARD, BOXES_CELLS = 0xC020, 48
BOXES_FINISH = 2  # the third level
BOXES_FIRST_LEVEL = "120 go up:24 right:24 down:24 right:24 up:24*2 48"
BOXES_DEAD_END = "up", "right", "right", "right"  # the box is then against the wall
BOXES_DEMO = (
    f"{BOXES_FIRST_LEVEL} right:24*2 up:24 right:24 up:24 left:24 "
    "right:24 down:24*2 left:24 down:24 right:24 72"
)

KEY_ROOM, KEY_MODE, KEY_X, KEY_Y, KEY_HELD, KEY_HEARTS, KEY_ENDED = range(0xC010, 0xC017)
KEY_HEADING = 0xC017  # in heading.c
HALL, ROOM_WITH_THE_KEY, CLOSET, VAULT = range(4)
KEY_GAME_OVER = 3  # a mode
TO_THE_CLOSET = "up:24*2 right:24*4 24"
INTO_THE_PIT = "up:24 right:24 48"
TO_THE_KEY = "up:24*2 left:24*5 24 left:24*4 up:24"
KEY_TO_THE_VAULT = "down:24 right:24*5 24 right:24*4 up:24*4 48"
KEY_DEMO = f"120 go {TO_THE_KEY} {KEY_TO_THE_VAULT}"
KEY_DETOURS_DEMO = (
    f"120 go {TO_THE_CLOSET} right:24*2 left:24*3 24 left:24*2 down:24 48 "
    f"{TO_THE_KEY} {KEY_TO_THE_VAULT}"
)
WITH_THE_KEY_INTO_THE_PIT = f"{TO_THE_KEY} down:24 right:24*5 24 right:24*5 down:24 48"
KEY_HEALING_DEMO = (
    f"120 go {WITH_THE_KEY_INTO_THE_PIT} {INTO_THE_PIT} {TO_THE_CLOSET} right:24*3 up:24*2 "
    "down:24*2 left:24*4 24 left:24*3 up:24*4 48"
)

DODGE_MODE, DODGE_HEARTS, DODGE_X, DODGE_SAFE_FOR = range(0xC010, 0xC014)
DODGE_ROCK_X, DODGE_ROCK_Y, DODGE_ROCKS = 0xC020, 0xC024, 2
DODGE_PLAYING, DODGE_GAME_OVER = 1, 2  # modes
DODGE_START = "120 start:24"
# Its rocks depend on the very frame, so this holds only on PyBoy. `sidestep` can play another.
DODGE_DEMO = (
    f"{DODGE_START} go "
    "42 left=6 42 left=12 162 right=12 42 left=12 30 left=12 66 right=12 72 left=6 36 left=6 90 "
    "right=12 30 right=12 66 left=12 108"
)


def sidestep(emulator):
    """The button, or None, that a careful player of dodge.c holds for the next 6 frames."""
    (x,) = emulator.read(DODGE_X, 1)
    rocks = [emulator.read(address, DODGE_ROCKS) for address in (DODGE_ROCK_X, DODGE_ROCK_Y)]

    def danger(step):
        to = min(max(x + step, 0), 144)
        overhead = sum(y * y * max(20 - abs(at - to), 0) for at, y in zip(*rocks, strict=True))
        return overhead + 250 * abs(step) + 40_000 * (not 12 <= to <= 132)

    return {0: None, -12: "left", 12: "right"}[min((0, -12, 12), key=danger)]
