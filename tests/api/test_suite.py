"""The suite's data. What needs a ROM skips unless ``gbpixel games`` has it."""

import re
from collections import Counter

import gymnasium as gym
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gb_pixel_env import api
from gb_pixel_env.controls import Controls
from gb_pixel_env.demos.demo_file import actions_in, presses_of, read_demo
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.games import catalogue, downloads
from gb_pixel_env.games.profile import load_profile
from gb_pixel_env.games.script import Press, parse_script, windows_of, write_script
from helpers import write

NAMES = list(catalogue.suite())


def test_there_are_twenty_games_in_three_parts_and_three_of_each_kind():
    games = api.games().games
    kinds = Counter({game["sha1"]: game["kind"] for game in games}.values())

    assert kinds.total() >= 20 and kinds["adventure"] + kinds["RPG"] >= 3
    assert min(kinds["platform"], kinds["puzzle"], kinds["arcade"]) >= 3
    assert Counter(game["part"] for game in games) == {"development": 12, "whole": 3, "test": 8}
    tested = {game["sha1"] for game in games if game["part"] == "test"}
    assert all((game["sha1"] in tested) == (game["part"] == "test") for game in games)
    for game in games:
        profile = load_profile(game["name"])
        assert game["links"] and game["id"] in gym.registry
        assert profile.controls.sticky == 0.25
        assert re.fullmatch("[0-9a-f]{40}", profile.source.origin.commit)
        assert {path.name for path in profile.folders[0].iterdir()} == {"game.toml", "play.demo"}


def test_a_part_stands_for_its_games_unless_a_game_has_a_folder_of_that_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "test" / "game.toml", "format = 1")

    *whole, own, named = catalogue.with_parts(["whole", "test", "jp"])

    assert [load_profile(path).name for path in whole] == [n for n in NAMES if n.endswith("whole")]
    assert (own, named) == ("test", "jp")


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_the_demonstration_crosses_in_a_quarter_of_the_budget(name):
    if not downloads.describe(name)["rom"]:
        pytest.skip(f"No ROM of {name} is here.")
    game = GBPixelEnv(game=name, jitter=False)
    demo = read_demo(catalogue.locate(name, catalogue.DEMO, "demonstration"), game.rom)
    links, windows = list(game.profile.links), windows_of(demo.presses, game.controls.frames)
    game.reset()

    for window in windows:
        assert not (links and game.lost and game.lost(game.read_labels()))
        game.perform(window)
        while links and links[0].done(game.read_labels()):
            del links[0]

    assert write_script(demo.start) == write_script(game.profile.start)
    assert not links and game.budget == 4 * len(windows)


@given(st.lists(st.integers(0, 3), max_size=30), st.integers(2, 12), st.sampled_from([0, 4, 16]))
def test_actions_come_back_from_a_demonstrations_words(actions, hold, release):
    controls = Controls(("none", "left", "a", "left&a"), hold, release)

    presses = parse_script(write_script(presses_of(actions, controls)))

    assert actions_in(presses, controls) == actions
    assert actions_in([*presses, Press("a", 1, 0)], controls) == [*actions, 2]
    assert actions_in([*presses, Press("left&b", hold, release)], controls) == [*actions, 1]
