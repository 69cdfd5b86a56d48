"""Blind replay beside every rate, deaths that are called deaths, and a jitter that does harm."""

import itertools

import gymnasium as gym
import pytest

from gb_pixel_env import BadInput, api, cli
from gb_pixel_env.evaluation import runs
from gb_pixel_env.evaluation.blind_replay import blind_replay
from gb_pixel_env.evaluation.runs import read_records
from gb_pixel_env.evaluation.setup import Setup
from gb_pixel_env.jobs.worker import Lost
from gb_pixel_env.teaching.drivers import NamedDriver
from helpers import cartridge, extension, write
from small_games import DODGE_GAME_OVER, DODGE_MODE, DODGE_START


@pytest.fixture
def to_the_stairs(tmp_path):
    """Nothing on the way there moves by chance."""
    return extension(tmp_path / "g.toml", 'last_link = "downstairs"\nbudget = 40')


def test_a_rate_that_blind_replay_matches_is_said_to_show_nothing(to_the_stairs, tmp_path, capsys):
    flags = "--policy teacher --runs 6 --no-film --out".split()

    cli.main(["run", str(to_the_stairs), *flags, str(tmp_path / "r")])

    printed = capsys.readouterr().out
    assert "1 different string of" in printed and "other seeds, crossed 5/5" in printed
    assert "shows nothing about seeing. Try --sticky 0.25." in printed


@pytest.mark.slow
def test_under_sticky_the_student_still_crosses_and_blind_replay_does_not(tmp_path):
    game = extension(tmp_path / "g.toml", 'last_link = "lodge"\nbudget = 150')

    result = api.run(game, sticky=0.25, runs=8, no_film=True, out=tmp_path)

    assert (result.crossed, result.distinct_runs, result.caveat) == (8, 8, None)
    assert result.blind["runs"] == 7 and result.blind["crossed"] <= 1
    best = min(read_records(tmp_path), key=lambda run: run["decisions"])
    replays = read_records(tmp_path / f"blind-{best['seed']}")
    assert best["seed"] not in [run["seed"] for run in replays]
    assert all(best["buttons"].startswith(run["buttons"]) for run in replays)


@pytest.mark.parametrize(("wins", "brief", "tries"), [(0, True, 7), (0, False, 11), (11, True, 11)])
def test_a_brief_blind_replay_stops_only_if_it_never_crosses(
    to_the_stairs, tmp_path, wins, brief, tries
):
    api.run(to_the_stairs, policy="teacher", runs=1, no_film=True, out=tmp_path / "r")
    (win,) = read_records(tmp_path / "r")
    buttons = win["buttons"] if wins else "4"
    records = [win | {"seed": seed, "buttons": buttons} for seed in range(12)]
    setup = Setup(to_the_stairs, NamedDriver("random"))

    blind = blind_replay(setup, records, tmp_path, 1, lambda *_: None, brief=brief)

    assert blind == {"runs": tries, "crossed": wins}


def test_with_no_win_there_is_no_blind_replay(tmp_path):
    result = api.run(runs=2, budget=3, no_film=True, out=tmp_path / "r")

    assert (result.blind, result.caveat, result.distinct_runs) == (None, None, 1)
    with pytest.raises(BadInput, match="nothing to replay"):
        api.run(policy=tmp_path / "r", out=tmp_path / "again")


@pytest.mark.slow
def test_replay_is_a_policy_too(to_the_stairs, tmp_path):
    def run(name, **flags):
        return api.run(to_the_stairs, runs=8, no_film=True, out=tmp_path / name, **flags)

    plain, sticky = run("a", policy="replay"), run("b", policy=tmp_path / "a", sticky=0.5)

    assert (plain.crossed, plain.distinct_runs) == (8, 1) and sticky.crossed <= 3
    with pytest.raises(BadInput, match=r"sticky is 0.0 in"):
        api.compare(tmp_path / "a", tmp_path / "b")


@pytest.mark.slow
def test_a_run_whose_worker_died_keeps_its_controls(tmp_path, monkeypatch):
    def run(name, sticky):
        api.run(runs=1, budget=3, sticky=sticky, no_film=True, out=tmp_path / name)

    run("whole", 0.25), run("plain", 0)
    monkeypatch.setattr(runs, "in_order", lambda _, seeds, __: (Lost("crashed") for _ in seeds))
    run("died", 0.25)

    (record,) = read_records(tmp_path / "died")
    assert (record["failure"]["class"], record["controls"]["sticky"]) == ("crashed", 0.25)
    assert api.compare(tmp_path / "died", tmp_path / "whole").pairs == 1
    with pytest.raises(BadInput, match=r"sticky is 0.25 in"):
        api.compare(tmp_path / "died", tmp_path / "plain")


@pytest.mark.slow
def test_the_last_life_ends_the_episode_as_lost(tmp_path):
    env = gym.make("GBPixel/Skerry-v0", graded=True, labels=True)
    env.reset(seed=0)
    terminated = truncated = False
    hops = itertools.cycle([5, 2])  # to the right: over the first step, and short of the far shore
    while not (terminated or truncated):
        _, _, terminated, truncated, info = env.step(next(hops))
    assert (truncated, info["is_success"], info["labels"]["lives"]) == (False, False, 0)

    result = api.run("skerry", policy="random", runs=3, seed=0, no_film=True, out=tmp_path)

    assert "lost" in [failure["class"] for failure in result.failures]
    for record in read_records(tmp_path):
        assert (record["failure"]["class"] == "lost") == (record["last_labels"]["lives"] == 0)


@pytest.mark.parametrize(
    ("keys", "frames"), [('aim = "route"', 1206), ('aim = "route"\nrecovery = []', 0), ("", 0)]
)
def test_a_taught_game_is_lost_after_twenty_seconds_at_its_game_over(dodge, tmp_path, keys, frames):
    text = (
        f"format = 1\nrom = '{dodge}'\nstart = '{DODGE_START}'\nactions = ['none']\nhold = 6\n"
        f"release = 0\nbudget = 800\nlinks = [{{ name = 'never', done = 'mode=9' }}]\n{keys}\n"
        f"labels.mode.address = {DODGE_MODE}\n"
        f"labels.game_over.formula = 'mode == {DODGE_GAME_OVER}'"
    )
    game = write(tmp_path / "game.toml", text)
    env = gym.make("GBPixel/Cartridge-v0", game=game, graded=True, labels=True)
    env.reset(seed=0)
    sat, terminated, truncated = 0, False, False
    while not (terminated or truncated):
        _, _, terminated, truncated, info = env.step(0)
        sat += 6 * info["labels"]["game_over"]

    assert sat > 1200 and sat * terminated == frames


# It keeps 99 at 0xC000, and takes one off on each frame that begins a press of B.
SPENDS_ON_B = bytes.fromhex(
    "3e01e0ff 2100c0 3663 0602 afe00f 7600 3e10e000 f000f000 e602 b8 47 30ed 35 18ea"
)


@pytest.mark.parametrize(("harmless", "warns"), [("b", True), ("a", False)])
def test_check_warns_when_the_jitters_button_spends_something(
    tmp_path, monkeypatch, harmless, warns
):
    monkeypatch.setattr("gb_pixel_env.teaching.checks.checking._TRIAL", 20)
    (tmp_path / "a.gb").write_bytes(cartridge(SPENDS_ON_B))
    text = f'format = 1\nrom = "a.gb"\nstart = "200"\nharmless = "{harmless}"\n'
    text += "labels.ammo.address = 0xC000"

    checks = api.check(write(tmp_path / "g.toml", text), out=tmp_path / "out").checks

    said = [check["detail"] for check in checks if check["name"] == "jitter"]
    assert ["changes ammo from 99 to 91" in detail for detail in said] == [True] * warns


@pytest.mark.parametrize("game", ["thicket", "skerry"])
def test_a_press_that_only_stirs_the_chance_gets_no_warning(tmp_path, monkeypatch, game):
    monkeypatch.setattr("gb_pixel_env.teaching.checks.checking._TRIAL", 100)

    result = api.check(game, out=tmp_path)

    assert result.ok and "jitter" not in [check["name"] for check in result.checks]
