"""What makes seeds differ: from a cold boot, from a state, and with a wide wait."""

import json

import gymnasium as gym
import pytest

from gb_pixel_env import BadInput
from gb_pixel_env.emulators import PyBoyEmulator
from helpers import ROM, Walk, cartridge, extension, gbpixel, thicket, write


@pytest.fixture(scope="module")
def in_a_dialogue(tmp_path_factory):
    path = tmp_path_factory.mktemp("states") / "race.state"
    Walk(seed=0).until(says_race=1).env.unwrapped.save_state(path)
    return path


def test_from_a_state_it_only_waits_so_the_dialogue_and_its_goal_are_kept(in_a_dialogue):
    env = gym.make("GBPixel/ThicketGoals-v0", state=in_a_dialogue, labels=True)

    for seed in range(4):
        _, info = env.reset(seed=seed)
        assert info["labels"]["says_race"] and ("errand", "fired") in info["goal_events"]


def test_runs_from_a_state_replay_with_the_jitter_that_they_had(
    in_a_dialogue, tmp_path, monkeypatch
):
    flags = "--runs", 1, "--budget", 3, "--no-film", "--state", in_a_dialogue, "--out", tmp_path
    gbpixel("run", *flags)
    pressed, press = [], PyBoyEmulator.press
    monkeypatch.setattr(PyBoyEmulator, "press", lambda *it: pressed.append(it[1:]) or press(*it))

    def short_presses_in_a_replay():
        pressed.clear()
        assert gbpixel("replay", tmp_path)[0] == 0
        return [button for button, hold, *_ in pressed if 0 < hold < 8]

    assert short_presses_in_a_replay() == [None] * 8
    settings = json.loads((tmp_path / "run.json").read_text())
    del settings["jitter"]  # as the first release wrote it
    write(tmp_path / "run.json", json.dumps(settings))
    assert short_presses_in_a_replay() == ["b"] * 8
    assert "jitter = None, not waits" in gbpixel("run", *flags)[2]


# It sleeps until each vertical blank, counts those at 0xC000, and ignores the buttons.
COUNTS_FRAMES = bytes.fromhex("3e01e0ff 110000 afe00f 76 00 13 7bea00c0 7aea01c0 18f0")


def test_a_wide_wait_gives_a_game_that_only_counts_frames_many_more_starts(tmp_path):
    (tmp_path / "a.gb").write_bytes(cartridge(COUNTS_FRAMES))
    text = 'format = 1\nrom = "a.gb"\nstart = "200"\nlabels.n = { address = 0xC000, bytes = 2 }\n'

    def starts(more):
        game = write(tmp_path / "g.toml", text + more)
        env = gym.make("GBPixel/Cartridge-v0", game=game, labels=True)
        return [env.reset(seed=seed)[1]["labels"]["n"] for seed in (*range(60), 0)]

    narrow, wide = starts(""), starts("wait = 1000")

    assert len(set(narrow)) < 45 and len(set(wide)) > 55 and wide[0] == wide[-1]
    assert all(0 <= long - short <= 1000 for short, long in zip(narrow, wide, strict=True))


def test_the_wait_has_a_limit(tmp_path):
    with pytest.raises(BadInput, match="from 0 to 36000"):
        thicket(game=extension(tmp_path / "g.toml", "wait = 36001"), rom=ROM)
