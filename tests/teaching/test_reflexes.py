"""What a demonstration's teacher presses in a menu, on Thicket's battles."""

import numpy as np
import pytest

from gb_pixel_env.demos.demo_file import presses_of
from gb_pixel_env.discovery.demo_replay import DemoReplay
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.observation import BUTTONS
from gb_pixel_env.teaching import Teacher
from gb_pixel_env.teaching.teachers.reflexes import READ_ON, Reflexes, reflexes_of


def to_the_battle_menu(game, times):
    teacher, actions = Teacher(game.profile), []
    while times:
        actions.append(teacher.advise(game.read_labels())[0])
        teacher.pressed(actions[-1])
        times -= game.step(actions[-1])[4]["labels"]["menu"] == 1
    return actions


@pytest.fixture(scope="module")
def reflexes():
    with GBPixelEnv(game="thicket", jitter=False, labels=True) as game:
        game.reset()
        demo = DemoReplay(game, presses_of(to_the_battle_menu(game, 4), game.controls), 50)
        return reflexes_of([(demo, demo.trip.labels["battle"] == 0)])[0]


@pytest.mark.parametrize("strays", [(), ("down",), ("right",), ("down", "right")])
def test_a_cursor_that_has_strayed_is_led_back_to_the_choice_that_was_shown(reflexes, strays):
    with GBPixelEnv(game="thicket", labels=True) as game:
        game.reset(seed=1)
        to_the_battle_menu(game, 1)
        for button in strays:
            game.step(BUTTONS.index(button))

        for _ in strays:
            game.step(reflexes(game.observation[-1]))

        labels = game.read_labels()
        assert (labels["menu"], labels["menu_row"], labels["menu_column"]) == (1, 0, 0)
        assert reflexes(game.observation[-1]) == READ_ON


def menu(*cursors, foes=0):
    frame = np.zeros((36, 40), np.uint8)
    frame[list(cursors), :2], frame[20 : 20 + foes] = 255, 99
    return frame


@pytest.fixture
def three_choices():
    """The first was shown. Action 0 leads up from the second, and 1 wraps round from the third."""
    return Reflexes(np.stack([menu(0), menu(1), menu(2)]), np.array([READ_ON, -2, -3]))


@pytest.mark.parametrize("circle", [[1, 1], [1, 2, 1]])
def test_a_cursor_with_no_way_back_takes_the_choice_that_it_is_on(three_choices, circle):
    pressed = [three_choices(menu(cursor, foes=5)) for cursor in circle]

    assert pressed == [*(cursor - 1 for cursor in circle[:-1]), READ_ON]


@pytest.mark.parametrize(("pressed", "then"), [(0, READ_ON), (3, 0)])
def test_a_cursor_is_led_back_again_if_something_else_was_pressed(three_choices, pressed, then):
    assert three_choices(menu(1)) == 0

    three_choices.pressed(pressed)

    assert three_choices(menu(1)) == then


def test_a_picture_with_no_cursor_in_it_is_not_led_back(three_choices):
    frame = menu(foes=5)
    frame[1, 0] = 255  # so it is nearest to the second, by chance
    frame[0, 1] = 7

    assert three_choices(frame) == READ_ON
