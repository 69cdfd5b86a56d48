"""What a demonstration's teacher presses in a menu, on Thicket's battles."""

import pytest

from gb_pixel_env.demos.demo_file import presses_of
from gb_pixel_env.discovery.demo_replay import DemoReplay
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.observation import BUTTONS
from gb_pixel_env.teaching import Teacher
from gb_pixel_env.teaching.teachers.reflexes import READ_ON, reflexes_of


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
