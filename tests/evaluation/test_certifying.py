"""Failure classes, the oracle, compare and replay."""

import json
from math import comb

import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from gb_pixel_env import cli
from gb_pixel_env.evaluation.runs import read_records
from gb_pixel_env.evaluation.statistics import difference_interval, interval, mcnemar, summarise
from gb_pixel_env.network import Weights
from gb_pixel_env.recognisers.training.judge import upper_bound
from gb_pixel_env.student import Student
from helpers import LODGE, ROM, THICKET, gbpixel, write

ONE = ["--seed", 0, "--runs", 1, "--no-film", "--workers", 1]


def records(folder, outcomes, first=0):
    """As another program might write them."""
    lines = (json.dumps({"seed": first + i, "crossed": won}) for i, won in enumerate(outcomes))
    return write(folder / "runs.jsonl", "\n".join(lines)).parent


def stubborn(path, goal, button):
    """The shipped student, but under one goal it presses one button for ever."""
    student = Student.load("thicket")
    arrays = {name: array.copy() for name, array in student.weights.arrays.items()}
    arrays["adapters.bias"][student.index(goal) - 1, button] = 1e6
    Weights.create("student", {"goals": student.goals}, arrays).save(path)
    return path


@pytest.mark.slow
def test_each_kind_of_failure_gets_its_class(tmp_path):
    cases = {
        "wrong goal": ["--goals", "none", "--budget", 450],
        "stuck in battle": ["--policy", stubborn(tmp_path / "a.npz", "duel", 0), "--budget", 450],
        "stuck at a place": ["--policy", stubborn(tmp_path / "b.npz", "spar", 2), "--budget", 450],
        "out of budget": ["--budget", 450],
    }

    found = {
        kind: gbpixel("run", *ONE, *flags, "--out", tmp_path / kind)[1]["failures"][0]
        for kind, flags in cases.items()
    }

    assert {kind: failure["class"] for kind, failure in found.items()} == {
        kind: kind for kind in cases
    }
    assert (found["wrong goal"]["goal"], found["stuck in battle"]["goal"]) == ("default", "duel")
    assert found["wrong goal"]["expected_goal"] not in (None, "default")
    assert (found["stuck at a place"]["map"], found["stuck at a place"]["seeds"]) == (LODGE, [0])


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pair")
    pixels = gbpixel("run", *ONE, "--out", folder / "pixels")[1]
    return folder, pixels, gbpixel("run", *ONE, "--goals", "oracle", "--out", folder / "oracle")[1]


@pytest.mark.slow
def test_the_oracle_drives_the_same_student_through_the_same_goals(pair):
    folder, pixels, oracle = pair

    assert (oracle["crossed"], oracle["student_sha256"]) == (1, pixels["student_sha256"])
    assert set(oracle["goals"]) >= {"spar", "errand", "battle", "duel", "forest", "onward"}
    assert gbpixel("compare", folder / "pixels", folder / "oracle")[1]["pairs"] == 1


def test_an_oracle_needs_its_rules(tmp_path):
    game = write(tmp_path / "g.toml", "format = 1")

    assert "has no oracle" in gbpixel("run", game, "--rom", ROM, "--goals", "oracle")[2]
    write(game, 'format = 1\nextends = "thicket"\noracle = [{ goal = "a", when = ["mpa=1"] }]')
    assert "oracle 1, when 1: There is no label 'mpa'" in gbpixel("run", game)[2]


@pytest.mark.slow
def test_a_summary_tells_each_goals_events_apart_and_says_where(pair):
    folder, result, _ = pair
    forest, curves = result["goals"]["forest"], EventAccumulator(str(folder / "pixels")).Reload()
    (record,) = read_records(folder / "pixels")

    assert forest["where"]["fired"] == {"10": forest["fired"]}
    assert forest["pre-empted"] >= forest["resumed"] > 0
    assert curves.Scalars("pre-empted/forest")[0].value == forest["pre-empted"]
    assert curves.Scalars("decisions/02-village")[0].value == np.diff(record["links"])[0]
    assert record["goals"][0] == [0, "default"] and record["goals"][-1][1] == "onward"
    with Image.open(result["timeline"]) as picture:
        assert len(picture.getcolors(1 << 20)) > len(result["goals"])


@pytest.mark.slow
def test_under_3000_runs_is_a_screen(pair):
    record = read_records(pair[0] / "pixels")

    assert [summarise(record * n, [])["standing"] for n in (2999, 3000)] == [
        "screen",
        "certification",
    ]


def test_replay_films_a_run_from_anywhere(tmp_path, monkeypatch):
    write(tmp_path / "g.toml", 'format = 1\nextends = "thicket"\nbudget = 30')
    monkeypatch.chdir(tmp_path)
    film = gbpixel("run", "g.toml", "--runs", 1, "--seed", 4, "--out", "a")[1]["film"]
    expected = (tmp_path / film).read_bytes()
    monkeypatch.chdir(THICKET)

    code, result, _ = gbpixel("replay", tmp_path / "a")

    assert (code, result["seed"], result["warnings"]) == (0, 4, [])
    assert (tmp_path / "a" / "film-4.gif").read_bytes() == expected
    with Image.open(gbpixel("replay", tmp_path / "a", "--decisions", "5:9")[1]["film"]) as part:
        assert part.n_frames == 5
    assert "seeds run from 4 to 4" in gbpixel("replay", tmp_path / "a", "--seed", 9)[2]
    assert "within 0:30" in gbpixel("replay", tmp_path / "a", "--decisions", "50:60")[2]


def test_8_gained_and_4_lost_prove_nothing(tmp_path, capsys):
    a = records(tmp_path / "a", [False] * 8 + [True] * 4 + [True] * 10 + [False] * 8)
    b = records(tmp_path / "b", [True] * 8 + [False] * 4 + [True] * 10 + [False] * 9)

    _, result, _ = gbpixel("compare", a, b)

    assert (result["gained"], result["lost"], round(result["p"], 4)) == (8, 4, 0.3877)
    assert (result["pairs"], result["unpaired"], result["proven"]) == (30, 1, False)
    assert cli.main(["compare", str(a), str(b)]) == 0
    assert "No difference is proven" in capsys.readouterr().out


def test_a_clear_difference_is_proven_and_names_the_better(tmp_path):
    a, b = records(tmp_path / "a", [True] * 6), records(tmp_path / "b", [False] * 6)

    assert f"proven: {a} crosses more often" in gbpixel("compare", a, b)[1]["sentence"]


@given(st.integers(0, 60), st.integers(0, 60))
def test_p_is_the_chance_of_a_split_at_least_as_uneven(gained, lost):
    n = gained + lost
    ways = sum(comb(n, k) for k in range(n + 1) if abs(2 * k - n) >= abs(gained - lost))
    low, high = difference_interval(gained, lost, 200)

    assert mcnemar(gained, lost) == pytest.approx(ways / 2**n)
    assert low < (gained - lost) / 200 < high


def test_runs_that_cannot_be_paired_are_refused(tmp_path):
    for budget in (5, 6):
        gbpixel("run", *ONE, "--budget", budget, "--out", tmp_path / str(budget))
    twice = write(tmp_path / "twice" / "runs.jsonl", '{"seed": 0, "crossed": true}\n' * 2).parent
    others = {
        tmp_path / "6": "budget is 5",
        records(tmp_path / "later", [True], first=7): "none in common",
        twice: "seed 0 twice",
        records(tmp_path / "empty", []): "no finished run",
        records(tmp_path / "words", ["yes"]): "not a record",
        tmp_path / "gone": "There is no file of run records",
    }

    for other, message in others.items():
        code, _, errors = gbpixel("compare", tmp_path / "5", other)
        assert (code, errors.count("\n")) == (2, 1) and message in errors


@given(st.integers(0, 400), st.integers(0, 400))
def test_the_statistics_agree_with_scipy(some, others):
    trials = some + others + 1
    test = scipy.stats.binomtest(some, trials)
    exact = scipy.stats.binomtest(some, trials, alternative="less").proportion_ci(method="exact")

    assert interval(some, trials) == pytest.approx(test.proportion_ci(method="wilson"), abs=1e-9)
    assert upper_bound(some, trials) == pytest.approx(exact.high, rel=1e-6)
