"""The suite's data. What needs a ROM skips unless ``gbpixel games`` has it."""

import re

import gymnasium as gym
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gb_pixel_env import api
from gb_pixel_env.controls import Controls
from gb_pixel_env.demos.demo_file import actions_in, presses_of, read_demo
from gb_pixel_env.games import catalogue, downloads
from gb_pixel_env.games.profile import load_profile
from gb_pixel_env.games.script import Press, parse_script, write_script

NAMES = list(catalogue.suite())


def test_there_are_eight_games_of_three_kinds_each_with_a_long_route_and_a_pinned_source():
    games = api.games().games

    assert len(games) >= 8 and {"adventure", "platform", "puzzle"} <= {
        game["kind"] for game in games
    }
    for game in games:
        profile = load_profile(game["name"])
        assert game["links"] >= 5 and game["id"] in gym.registry
        assert profile.controls.sticky == 0.25
        assert re.fullmatch("[0-9a-f]{40}", profile.source.origin.commit)
        assert {path.name for path in profile.folders[0].iterdir()} == {"game.toml", "play.demo"}


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_the_demonstration_is_in_whole_actions_and_crosses_in_a_quarter_of_the_budget(name):
    if not (game := downloads.describe(name))["rom"]:
        pytest.skip(f"No ROM of {name} is here.")
    env = gym.make(game["id"], graded=True, sticky=0, jitter=False)
    bare = env.unwrapped
    demo = read_demo(catalogue.locate(name, catalogue.DEMO, "demonstration"), bare.rom)
    actions = actions_in(demo.presses, bare.controls)
    env.reset()

    successes = [env.step(action)[4]["is_success"] for action in actions]

    assert write_script(demo.start) == write_script(bare.profile.start)
    assert successes.index(True) == len(actions) - 1
    assert bare.budget == 4 * len(actions)


@given(st.lists(st.integers(0, 3), max_size=30), st.integers(2, 12), st.sampled_from([0, 4, 16]))
def test_actions_come_back_from_a_demonstrations_words(actions, hold, release):
    controls = Controls(("none", "left", "a", "left&a"), hold, release)

    presses = parse_script(write_script(presses_of(actions, controls)))

    assert actions_in(presses, controls) == actions
    assert actions_in([*presses, Press("a", 1, 0)], controls) is None
    assert actions_in([*presses, Press("b", hold, release)], controls) is None
