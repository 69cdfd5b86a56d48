"""The cartridges of boxes.c, locked_door.c and dodge.c play as their comments say."""

import random

import pytest

import small_games as games
from gb_pixel_env.emulators import load_rom, open_emulator
from gb_pixel_env.games.script import parse_script


class Console:
    def __init__(self, rom):
        self.emulator = open_emulator("pyboy", load_rom(rom))

    def play(self, words):
        for press in parse_script(words.replace(" go ", " ")):
            self.emulator.press(*press)
        return self

    def read(self, *addresses):
        return [self.emulator.read(address, 1)[0] for address in addresses]


@pytest.fixture
def switch_on():
    consoles = []

    def switch_on(rom, words):
        consoles.append(Console(rom))
        return consoles[-1].play(words)

    yield switch_on
    for console in consoles:
        console.emulator.close()


def test_the_boxes_demonstration_reaches_the_third_level(boxes, switch_on):
    game = switch_on(boxes, games.BOXES_DEMO)
    assert game.read(games.BOXES_LEVEL, games.BOXES_BETWEEN_LEVELS) == [games.BOXES_FINISH, 0]


def test_select_restarts_the_level_after_a_wrong_push(boxes, switch_on):
    game = switch_on(boxes, games.BOXES_FIRST_LEVEL)
    board = range(games.BOXES_BOARD, games.BOXES_BOARD + games.BOXES_CELLS)
    state = games.BOXES_LEVEL, games.BOXES_PLAYER, games.BOXES_MOVES, *board
    fresh = game.read(*state)
    assert game.play("right:24*5").read(games.BOXES_MOVES) == [4]  # the box is against the wall
    assert game.play("select:48").read(*state) == fresh


def test_only_a_long_hold_repeats_a_step(boxes, switch_on):
    game = switch_on(boxes, "120 right+30")
    assert game.read(games.BOXES_MOVES) == [1]
    assert game.play("right+45").read(games.BOXES_MOVES) == [3]


@pytest.mark.parametrize(
    ("demo", "hearts"), [(games.KEY_DEMO, 3), (games.KEY_DETOURS_DEMO, 2)], ids=["straight", "not"]
)
def test_the_key_demonstrations_reach_the_vault(locked_door, switch_on, demo, hearts):
    game, rooms = switch_on(locked_door, "1"), set()
    for word in demo.replace(" go ", " ").split():
        rooms.update(game.play(word).read(games.KEY_ROOM))
    assert game.read(games.KEY_ROOM, games.KEY_HELD, games.KEY_HEARTS) == [games.VAULT, 1, hearts]
    assert (games.CLOSET in rooms) == (demo == games.KEY_DETOURS_DEMO)


def test_the_vault_is_locked_without_the_key(locked_door, switch_on):
    game = switch_on(locked_door, "120 up:24*9 a:24 up:24 48")
    assert game.read(games.KEY_ROOM, games.KEY_X, games.KEY_Y) == [games.HALL, 80, 32]


def test_three_falls_end_the_game_and_a_begins_it_again(locked_door, switch_on):
    game = switch_on(locked_door, f"120 {games.TO_THE_KEY} down:24 right:24*5 24 right:24*5")
    state = games.KEY_X, games.KEY_Y, games.KEY_HEARTS, games.KEY_HELD
    assert game.play("down:24 48").read(*state) == [80, 112, 2, 1]
    game.play(f"{games.INTO_THE_PIT} {games.INTO_THE_PIT} 120")
    assert game.read(games.KEY_MODE, games.KEY_HEARTS) == [games.KEY_GAME_OVER, 0]
    assert game.play("a:48").read(*state) == [80, 112, 3, 0]


def test_the_dodge_demonstration_loses_no_heart(dodge, switch_on):
    game = switch_on(dodge, games.DODGE_DEMO)
    assert game.read(games.DODGE_MODE, games.DODGE_HEARTS) == [games.DODGE_PLAYING, 3]


def test_standing_still_loses_and_start_restarts(dodge, switch_on):
    game = switch_on(dodge, f"{games.DODGE_START} 900")
    assert game.read(games.DODGE_MODE, games.DODGE_HEARTS) == [games.DODGE_GAME_OVER, 0]
    game.play("start:24")
    assert game.read(games.DODGE_MODE, games.DODGE_HEARTS) == [games.DODGE_PLAYING, 3]


def test_waits_change_the_rocks(dodge, switch_on):
    started = (switch_on(dodge, f"{wait} {games.DODGE_START} 120") for wait in range(1, 7))
    assert (
        len({tuple(game.read(games.DODGE_ROCK_X, games.DODGE_ROCK_X + 1)) for game in started}) > 3
    )


def test_looking_avoids_the_rocks_and_random_play_does_not(dodge, switch_on):
    chance = random.Random(0)

    def unhurt(choose, wait):
        game, button = switch_on(dodge, f"{wait} {games.DODGE_START}"), None
        for _ in range(150):
            button = button if chance.random() < 0.25 else choose(game.emulator)
            game.play(f"{button or 'none'}=6")
        return game.read(games.DODGE_HEARTS) == [3]

    def blindly(_):
        return chance.choice([None, "left", "right"])

    assert sum(unhurt(games.sidestep, wait) for wait in range(1, 9)) >= 7
    assert sum(unhurt(blindly, wait) for wait in range(1, 9)) <= 1
