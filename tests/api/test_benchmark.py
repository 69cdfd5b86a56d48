"""``gbpixel benchmark``, on short routes of the built-in games."""

import json
import shutil
import tomllib
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from gb_pixel_env import api
from gb_pixel_env.api.results import TeachResult
from gb_pixel_env.common.files import pack_arrays
from gb_pixel_env.evaluation.runs import read_records, read_settings
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.profile import load_profile
from gb_pixel_env.network import Crop
from gb_pixel_env.network.weights import layer_shapes
from gb_pixel_env.observation import BUTTONS
from helpers import ROM, THICKET, gbpixel, write

WALK = """format = 1
name = "{name}"
rom = '{rom}'
start = "300 start:60"
actions = ["none", "left", "right", "a"]
hold = 6
release = 0
budget = 40
links = [{links}]
labels.x = {{ address = 0xC10C, bytes = 2 }}
"""
POLICY = """
class Right:
    def __init__(self, env):
        pass

    def predict(self, observation, state=None, episode_start=None):
        return 2, None
"""


def walk(folder, name, *ends):
    """Skerry's first few steps. Nobody gets to x=9000."""
    links = ", ".join(f'{{ name = "x{x}", done = "x>={x}" }}' for x in ends)
    text = WALK.format(name=name, rom=catalogue.built_in()["skerry"].rom, links=links)
    return write(folder / "game.toml", text)


def test_a_policy_is_scored_by_its_crossing_rate_on_the_test_seeds(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "rightwards.py", POLICY)
    games = (
        walk(tmp_path / "a", "near", 50, 70),
        walk(tmp_path / "b", "a|<b>", 50, 9000, 9001, 9002),
    )
    job = "benchmark", "--policy", "rightwards:Right", "--games", *games, "--out", "out"

    near = Path("out/near/runs")
    code, result, _ = gbpixel(*job, "--runs", 3)

    assert code == 0
    assert [(game["crossed"], game["share"]) for game in result["games"]] == [(3, 1), (0, 0.25)]
    assert (result["score"], result["iqm"], result["share"]) == (0.5, 0.5, 0.625)
    assert [run["seed"] for run in read_records(near)] == [20_000_000, 20_000_001, 20_000_002]
    assert read_settings(near)["controls"]["sticky"] == 0.25
    assert json.loads(Path("out/results.json").read_text()).items() >= result.items()
    assert r"| a\|\<b\> | 25.0% | 0/3 | - |" in Path(result["table"]).read_text()
    assert "The score is 0.500" in Path(result["table"]).read_text()
    assert Path(result["plot"]).read_bytes().startswith(b"\x89PNG")
    assert len(list(Path("out").glob("*/runs/events.out.tfevents.*"))) == 2


@pytest.mark.slow
def test_a_second_call_plays_only_what_is_new(tmp_path):
    job = {"games": walk(tmp_path, "near", 50), "workers": 1, "out": tmp_path / "out"}
    near = Path(api.benchmark(**job, runs=2).games[0]["out"])
    records = [run | {"kept": True} for run in read_records(near)]
    (near / "runs.jsonl").write_text("".join(json.dumps(run) + "\n" for run in records))

    api.benchmark(**job, runs=3)

    assert ["kept" in run for run in read_records(near)] == [True, True, False]


@pytest.fixture
def taught(tmp_path, monkeypatch):
    """Scores a stand-in for teach, whose students go right, then left, and so on in turn."""
    game, made = walk(tmp_path, "near", 70), []
    write(tmp_path / "play.demo", "300 start:60 go right=120")

    def teach(profile, *, out, **_):
        assert not (out / "student.npz").exists()
        made.append(out)
        write(out / "goals.toml", "format = 1")
        controls = load_profile(profile).controls
        arrays = {key: np.zeros(shape, "f4") for key, shape in layer_shapes(Crop(), 4).items()}
        arrays["head.bias"][1 + len(made) % 2] = 100
        (out / "student.npz").write_bytes(pack_arrays("student", 1, controls.header(), arrays))
        return TeachResult.model_construct(student=str(out / "student.npz"), runs=30, crossed=29)

    def scored(seed=0):
        job = {"runs": 1, "seed": seed, "workers": 1, "out": tmp_path / "out"}
        result = api.benchmark(policy="teach", games=game, **job)
        return result.score, len(made)

    monkeypatch.setattr("gb_pixel_env.api._benchmark.teach", teach)
    assert scored() == scored() == (1, 1)
    return scored


def test_more_training_seeds_add_to_the_first_and_stand_beside_the_claim(taught, tmp_path):
    assert taught([0, 1000, 2000]) == (2 / 3, 3)

    result = json.loads((tmp_path / "out" / "results.json").read_text())
    (game,) = result["games"]
    assert [(each["seed"], each["crossed"]) for each in game["seeds"]] == [
        (0, 1),
        (1000, 0),
        (2000, 1),
    ]
    assert (game["runs"], game["crossed"], game["claimed"]) == (3, 2, {"runs": 90, "crossed": 87})
    assert result["seeds_interval"] == [0, 1] and result["performance"] == [[0, 1], [1, 2 / 3]]
    assert "| 2/3 | 1, 0, 1 | 0/0 | 87/90 |" in Path(result["table"]).read_text()


@pytest.mark.slow
@pytest.mark.parametrize("deleted", ["taught", "taught/student.npz", "taught/goals.toml"])
def test_a_teaching_that_was_deleted_is_done_again(taught, tmp_path, deleted):
    (near := tmp_path / "out" / "near").joinpath(deleted).rename(tmp_path / "bin")

    assert taught() == taught() == (0, 2)
    assert read_records(near / "earlier-1" / "runs")[0]["crossed"]


@pytest.mark.slow
@pytest.mark.parametrize("change", ["another version", "demonstration"])
def test_another_teaching_is_kept_and_not_scored(taught, tmp_path, monkeypatch, change):
    near = tmp_path / "out" / "near"
    student = (near / "taught" / "student.npz").read_bytes()
    if change == "demonstration":
        write(tmp_path / "play.demo", "300 start:60 go right=126")
    else:
        monkeypatch.setattr("gb_pixel_env.jobs.stages._version", lambda: "0.0.9")

    assert taught() == (0, 2)
    assert (near / "earlier-1" / "taught" / "student.npz").read_bytes() == student


@pytest.mark.slow
def test_a_teaching_that_an_earlier_release_left_is_kept_and_not_scored(taught, tmp_path):
    """It has a teaching.json, and no stage."""
    near = tmp_path / "out" / "near"
    shutil.rmtree(*near.glob("teaching-*"))
    write(near / "teaching.json", '{"kind": "teaching", "format": 1, "student": true}')

    assert taught() == (0, 2)
    assert read_records(near / "earlier-1" / "runs")[0]["crossed"]


@pytest.mark.slow
def test_going_back_to_a_demonstration_does_not_score_the_student_of_the_other(taught, tmp_path):
    for frames, expected in ((126, (0, 2)), (120, (1, 3))):
        write(tmp_path / "play.demo", f"300 start:60 go right={frames}")

        assert taught() == expected


def test_an_interrupted_teaching_resumes_and_its_time_still_counts(tmp_path, monkeypatch):
    job = {"policy": "teach", "games": walk(tmp_path, "near", 70), "out": tmp_path / "out"}
    write(tmp_path / "play.demo", "20")
    now = [0.0]

    def teach(profile, *, out, on_progress, **_):
        now[0] += 60
        on_progress(api.Progress("cloning"))
        if not (out / "half done").exists():
            write(out / "half done", "")
            raise KeyboardInterrupt
        return TeachResult.model_construct(student=None)

    monkeypatch.setattr("gb_pixel_env.api._benchmark.teach", teach)
    monkeypatch.setattr(
        "gb_pixel_env.api._benchmark.time", SimpleNamespace(monotonic=lambda: now[0])
    )
    with pytest.raises(KeyboardInterrupt):
        api.benchmark(**job)
    now[0] += 1000

    assert api.benchmark(**job).games[0]["seconds"] == 120


def test_each_game_gets_its_own_files(tmp_path):
    game = write(tmp_path / "g.toml", 'format = 1\nextends = "thicket"\nlast_link = "downstairs"')
    folder = THICKET.with_name("{game}")

    _, result, _ = gbpixel(
        "benchmark",
        "--games",
        game,
        "--policy",
        folder / "student.npz",
        "--goals",
        folder,
        "--runs",
        2,
        "--out",
        tmp_path / "out",
    )

    assert result["score"] == 1


def test_replay_plays_the_demonstration_of_a_game_that_has_no_player(tmp_path):
    game = walk(tmp_path, "near", 50)
    write(tmp_path / "play.demo", "300 start:60 go left=6 6 right=120")

    gbpixel(
        "benchmark", "--games", game, "--policy", "replay", "--runs", 1, "--out", tmp_path / "o"
    )

    (record,) = read_records(tmp_path / "o" / "near" / "runs")
    assert record["crossed"] and record["buttons"].rstrip("2") == "10"


def test_teach_is_given_no_address_and_a_game_beyond_it_scores_nothing(tmp_path):
    game = walk(tmp_path, "near", 50)
    write(tmp_path / "play.demo", "20")

    code, result, _ = gbpixel(
        "benchmark", "--games", game, "--policy", "teach", "--out", tmp_path / "out"
    )

    (row,) = result["games"]
    assert (code, result["score"], row["runs"]) == (0, 0, 100)
    assert "never leave the title" in row["note"]
    given = (tmp_path / "out" / "near" / "given.toml").read_text()
    assert "budget = 40" in given and "labels" not in given and "links" not in given


@pytest.mark.parametrize(
    ("flags", "told"),
    [
        ("", "gbpixel games get abducted"),
        ("--games skerry carazu", "gbpixel games get carazu"),
        ("--games skerry skerry", "Two of the games"),
        ("--games skery", "Did you mean 'skerry'"),
        ("--games bare.toml", "no links"),
        ("--games game.toml --policy teach", "no play.demo"),
        ("--games thicket --policy teacher", "read memory"),
        ("--games thicket --goals oracle", "read memory"),
        ("--games thicket --policy teach --seed 19000000", "to 10000000"),
        ("--games thicket --policy teach --seed 1 2 1", "given twice"),
        ("--games thicket --seed 1 2", "put {seed} in its name"),
        ("--games test", "gbpixel games get crystal-lake"),
    ],
)
def test_bad_input_is_refused_before_any_play(tmp_path, monkeypatch, flags, told):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GBPIXEL_ROMS", raising=False)
    monkeypatch.setenv("GBPIXEL_CACHE", "none")
    walk(tmp_path, "near", 50)
    write(tmp_path / "bare.toml", 'format = 1\nextends = "skerry"\nlinks = []')

    code, _, errors = gbpixel("benchmark", *flags.split())

    assert code == 2 and told in errors and errors.count("\n") == 1
    assert not (tmp_path / "benchmarks").exists()


def test_teach_is_held_to_a_games_controls_even_where_they_are_the_defaults(tmp_path):
    text = f"format = 1\nname = 'plain'\nrom = '{ROM}'\nlabels.x.address = 0xC100\n"
    game = write(tmp_path / "game.toml", text + "links = [{ name = 'a', done = 'x=99' }]")
    write(tmp_path / "play.demo", "20")

    gbpixel("benchmark", "--games", game, "--policy", "teach", "--out", tmp_path / "out")

    given = tomllib.loads((tmp_path / "out" / "plain" / "given.toml").read_text())
    assert (given["actions"], given["hold"], given["release"]) == (list(BUTTONS), 8, 16)
