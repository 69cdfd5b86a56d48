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
    monkeypatch.setattr(
        PyBoyEmulator, "press", lambda *call: pressed.append(call[1:]) or press(*call)
    )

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


# It keeps 99 at 0xC000, and takes one off on each frame that begins a press of B.
FIRES_ON_B = bytes.fromhex(
    "3e01e0ff 2100c0 3663 0602 afe00f 7600 3e10e000 f000f000 e602 b8 47 30ed 35 18ea"
)


@pytest.fixture
def shooter(tmp_path):
    (tmp_path / "a.gb").write_bytes(cartridge(FIRES_ON_B))
    text = 'format = 1\nrom = "a.gb"\nstart = "200"\nlabels.ammo.address = 0xC000\n'
    return write(tmp_path / "game.toml", text)


def ammo_at_reset(game):
    return gym.make("GBPixel/Cartridge-v0", game=game, labels=True).reset(seed=0)[1]["labels"]


def test_it_presses_only_what_the_profile_calls_harmless(shooter):
    assert ammo_at_reset(shooter) == {"ammo": 99}
    assert ammo_at_reset(write(shooter, shooter.read_text() + 'harmless = "b"')) == {"ammo": 91}


def test_a_folder_that_was_taught_while_b_was_taken_for_granted_keeps_it(shooter):
    write(shooter.with_name("teach.json"), "{}")

    assert ammo_at_reset(shooter.parent) == {"ammo": 91}
    assert ammo_at_reset(write(shooter, shooter.read_text() + "sound = false")) == {"ammo": 99}


def test_runs_that_were_played_with_b_replay_with_it(shooter, monkeypatch):
    out, left = shooter.with_name("out"), []
    gbpixel("run", shooter, "--policy", "random", "--runs", 1, "--budget", 2, "--out", out)
    monkeypatch.setattr(
        "gb_pixel_env.evaluation.replaying.film_run",
        lambda rollout, *_, **__: left.append(rollout.env.reset(seed=0) and rollout.game),
    )

    gbpixel("replay", out)
    settings = json.loads((out / "run.json").read_text())
    del settings["jitter"]  # as release 0.1 wrote it
    write(out / "run.json", json.dumps(settings))
    gbpixel("replay", out)

    assert [game.read_labels()["ammo"] for game in left] == [99, 91]


# It sleeps until each vertical blank, counts those at 0xC000, and ignores the buttons.
COUNTS_FRAMES = bytes.fromhex("3e01e0ff 110000 afe00f 76 00 13 7bea00c0 7aea01c0 18f0")


@pytest.mark.slow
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


def test_a_profile_may_shorten_the_jitter_and_runs_say_so(tmp_path):
    (tmp_path / "a.gb").write_bytes(cartridge(COUNTS_FRAMES))
    text = 'format = 1\nrom = "a.gb"\nstart = "200"\nlabels.n = { address = 0xC000, bytes = 2 }\n'

    def starts(frames):
        game = write(tmp_path / "g.toml", f"{text}jitter_frames = {frames}")
        env = gym.make("GBPixel/Cartridge-v0", game=game, labels=True)
        assert env.unwrapped.describe_jitter()["jitter_frames"] == frames
        return {env.reset(seed=seed)[1]["labels"]["n"] for seed in range(20)}

    (plain,), short = starts(0), starts(45)

    assert len(short) > 8 and plain < min(short) and max(short) <= plain + 45


def test_the_wait_has_a_limit(tmp_path):
    with pytest.raises(BadInput, match="from 0 to 36000"):
        thicket(game=extension(tmp_path / "g.toml", "wait = 36001"), rom=ROM)
