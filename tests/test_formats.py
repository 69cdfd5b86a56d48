"""Files in format 1 must keep opening. Never remake these samples: add new ones beside them."""

import json

import numpy as np
import pytest

from gb_pixel_env import BadInput
from gb_pixel_env.common.files import pack_arrays, read_json
from gb_pixel_env.corpus import Corpus
from gb_pixel_env.evaluation.runs import read_records
from gb_pixel_env.games.profile import load_profile
from gb_pixel_env.jobs.stages import StageCache
from gb_pixel_env.recognisers import Font, Recogniser
from gb_pixel_env.student import Student
from gb_pixel_env.teaching import Atlas
from gb_pixel_env.wrappers import GoalMachine, load_goals
from helpers import ROOT, THICKET, gbpixel, thicket, write

SAMPLES = ROOT / "tests" / "samples"
WHITE = np.full((4, 36, 40), 255, np.uint8)


def test_weights():
    recogniser, student = Recogniser.load(SAMPLES / "recogniser.npz"), Student.load(SAMPLES)

    assert (str(recogniser.crop), recogniser.threshold) == ("0:2,0:2", 0.9)
    assert recogniser.release == (0.5, 3)
    assert recogniser(WHITE) == pytest.approx(0.50627, abs=1e-5)
    assert [student.predict({"pixels": WHITE, "goal": goal})[0] for goal in (0, 1)] == [2, 4]


def test_a_corpus():
    (episode,) = Corpus(SAMPLES / "corpus")

    assert (episode.seed, episode.buttons.tolist()) == (0, [0, 0, 3])
    assert episode.labels()["y"].tolist() == [5, 4, 3, 3]
    assert episode.observations().shape == (4, 4, 36, 40)


def test_a_run_record():
    (record,) = read_records(SAMPLES)

    assert (record["seed"], record["crossed"], record["buttons"]) == (0, False, "0003")


def test_a_profile_a_goal_file_a_font_and_an_atlas():
    assert list(load_profile(SAMPLES).labels) == ["map", "hp", "got_parcel"]
    assert GoalMachine(load_goals(SAMPLES)).replay([WHITE]) == ["greet"]
    assert list(Font.load(SAMPLES).glyphs) == ["H", "i"]
    assert Atlas.load(SAMPLES / "atlas.json").distances((7,))[0, 1, 1] == 2


def test_a_state():
    env = thicket(state=SAMPLES / "state.npz", labels=True)

    assert env.reset(seed=0)[1]["labels"]["y"] == 4


@pytest.mark.parametrize(
    ("name", "kind", "key", "value"),
    [
        ("corpus/corpus", "corpus", "driver", "teacher"),
        ("reports/run", "run", "budget", 4),
        ("reports/summary", "summary", "runs", 1),
        ("reports/check", "check", "ok", True),
        ("reports/teach", "teach", "crossed", 30),
        ("reports/scene", "scene report", "verdict", "ship"),
    ],
)
def test_settings_and_reports(name, kind, key, value):
    assert read_json(SAMPLES / f"{name}.json", kind, 1)[key] == value


def test_a_finished_stage_is_not_done_again(tmp_path):
    write(tmp_path / "cloning-0" / "stage.json", (SAMPLES / "reports" / "stage.json").read_text())

    _, result = StageCache(tmp_path).stage("cloning", "0", pytest.fail)

    assert result["student"] == "student-1.npz"


@pytest.mark.slow
@pytest.mark.parametrize("policy", ["student", "teacher", "random"])
def test_a_seed_gives_the_record_that_it_always_gave(policy, tmp_path):
    """The student's draws come from the seed, so rounding matters only on a button's very edge."""
    options = "--seed 0 --runs 2 --budget 150 --no-film".split()

    gbpixel("run", "--policy", policy, *options, "--out", tmp_path)

    for old, new in zip(
        read_records(SAMPLES / "records" / policy), read_records(tmp_path), strict=True
    ):
        assert {key: new[key] for key in old} == old


def test_a_run_folder_made_from_a_state(tmp_path):
    moved = ["--state", SAMPLES / "state.npz", "--goals", THICKET / "goals.toml"]

    code, _, errors = gbpixel("replay", SAMPLES / "run-from-state", *moved, "--out", tmp_path)

    assert code == 0, errors
    assert len(list(tmp_path.glob("*.gif"))) == 1


@pytest.mark.slow
def test_a_stable_baselines3_checkpoint(tmp_path):
    """Its weights are zero, except for a bias towards button 3."""
    options = "--runs 1 --budget 5 --no-film".split()

    code, _, errors = gbpixel("run", "--policy", SAMPLES / "ppo.zip", *options, "--out", tmp_path)

    assert code == 0, errors
    assert [record["buttons"] for record in read_records(tmp_path)] == ["33333"]


def test_a_newer_format_says_to_upgrade(tmp_path):
    (tmp_path / "student.npz").write_bytes(pack_arrays("student", 3, {}, {}))
    write(tmp_path / "font.json", json.dumps({"kind": "font", "format": 2}))
    write(tmp_path / "runs.jsonl", '{"format": 2}\n')

    for load, newer in ((Student.load, 3), (Font.load, 2), (read_records, 2)):
        with pytest.raises(BadInput, match=rf"has format {newer}, .* Upgrade"):
            load(tmp_path)
