import hashlib

import pytest
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from gb_pixel_env import cli
from gb_pixel_env.evaluation.runs import read_records
from gb_pixel_env.evaluation.statistics import interval
from gb_pixel_env.teaching.efforts import EFFORTS, EVALUATION_SEED
from helpers import ROM, THICKET, gbpixel, write

SHORT = ["--budget", 150, "--no-film"]


def test_nothing_trains_on_the_seeds_that_it_starts_with(tmp_path):
    flags = "--runs", 1, "--budget", 1, "--no-film", "--out", tmp_path
    probes = [probe.seed for effort in EFFORTS.values() for probe in effort.probes]

    gbpixel("run", *flags)

    (record,) = read_records(tmp_path)
    assert EVALUATION_SEED + 100_000 < record["seed"] < min(probes) - 100_000


@pytest.mark.slow
def test_a_folder_that_has_runs_keeps_its_own_seeds(tmp_path):
    flags = "--budget", 1, "--no-film", "--out", tmp_path
    gbpixel("run", *flags, "--runs", 1, "--seed", 0)

    gbpixel("run", *flags, "--runs", 2)

    assert [run["seed"] for run in read_records(tmp_path)] == [0, 1]


@pytest.mark.slow
def test_the_student_crosses_and_every_record_names_its_weights(tmp_path):
    code, result, errors = gbpixel("run", "--runs", 3, "--seed", 20, "--no-film", "--out", tmp_path)
    records = read_records(tmp_path)

    assert (code, errors, result["runs"]) == (0, "", 3)
    assert result["crossed"] == sum(record["crossed"] for record in records) == 3
    assert result["links"][-1]["reached"] == result["crossed"]
    assert 800 <= result["median_decisions"] <= 1700
    assert [record["seed"] for record in records] == list(range(20, 23))
    sha256 = hashlib.sha256((THICKET / "student.npz").read_bytes()).hexdigest()
    for record in records:
        assert record["student_sha256"] == sha256
        assert len(record["buttons"]) == record["decisions"]
        assert set(record["buttons"]) <= set("012345")
    curves = EventAccumulator(str(tmp_path)).Reload()
    rate = curves.Scalars("crossing/rate")[-1]
    assert (rate.step, rate.value) == (3, 1)


@pytest.mark.slow
@pytest.mark.parametrize("flags", [["--policy", "random"], ["--goals", "none"]])
def test_without_the_student_or_its_goals_a_run_does_not_cross(tmp_path, flags):
    _, result, _ = gbpixel("run", "--runs", 1, "--no-film", "--out", tmp_path, *flags)

    assert (result["crossed"], result["median_decisions"]) == (0, 3400)


def test_the_film_and_the_table(tmp_path, capsys):
    flags = ["--runs", "1", "--budget", "60", "--policy", "teacher", "--out", str(tmp_path)]

    assert cli.main(["run", *flags]) == 0

    with Image.open(tmp_path / "film.gif") as film:
        assert film.n_frames == 61
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["lodge", "1/1"] in [line[:2] for line in lines]
    assert ["hilltop", "0/1", "-"] in lines
    assert "Crossed 0/1 (95% interval 0.0% to 79.3%).".split() in [line[:7] for line in lines]


@pytest.mark.slow
def test_records_do_not_depend_on_workers_or_on_being_interrupted(tmp_path):
    gbpixel("run", "--runs", 3, "--workers", 2, "--out", tmp_path / "two", *SHORT)
    gbpixel("run", "--runs", 2, "--workers", 1, "--out", tmp_path / "one", *SHORT)
    path = tmp_path / "one" / "runs.jsonl"
    path.write_bytes(path.read_bytes()[:-30])

    gbpixel("run", "--runs", 3, "--workers", 1, "--out", tmp_path / "one", *SHORT)

    assert path.read_text() == (tmp_path / "two" / "runs.jsonl").read_text()


def test_a_folder_with_other_results_is_left_alone(tmp_path):
    gbpixel("run", "--runs", 1, "--out", tmp_path / "a", *SHORT)
    before = (tmp_path / "a" / "runs.jsonl").read_bytes()
    write(tmp_path / "b" / "film.gif", "mine")

    assert gbpixel("run", "--goals", "none", "--out", tmp_path / "a", *SHORT)[0] == 2
    assert gbpixel("run", "--out", tmp_path / "b", *SHORT)[0] == 2
    assert (tmp_path / "a" / "runs.jsonl").read_bytes() == before


def test_a_game_with_no_route_can_still_be_played_at_random(tmp_path):
    flags = [write(tmp_path / "g.toml", "format = 1"), "--rom", ROM, "--runs", 1, "--budget", 9]

    assert "There is no student.npz" in gbpixel("run", *flags)[2]
    assert "has no [route]" in gbpixel("run", *flags, "--policy", "teacher")[2]
    code, result, _ = gbpixel("run", *flags, "--policy", "random", "--out", tmp_path / "out")
    assert (code, result["links"], result["median_decisions"]) == (0, [], 9)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--runs", "0"], "runs must be a whole number, 1 or more"),
        (["--runs", "many"], "--runs: needs a whole number"),
        (["--policy", "teecher"], "There is no student at teecher"),
        ([ROM, "--rom", ROM], "is itself a ROM"),
        (["--out", ROM], "Cannot write in the folder"),
    ],
)
def test_bad_flags_get_one_message(flags, message):
    code, _, errors = gbpixel("run", *flags)

    assert (code, errors.count("\n")) == (2, 1)
    assert message in errors


@pytest.mark.parametrize(
    ("crossed", "runs", "expected"),
    [(0, 30, (0, 0.1135)), (30, 30, (0.8865, 1)), (25, 30, (0.6644, 0.9266))],
)
def test_the_interval_is_wilsons(crossed, runs, expected):
    assert interval(crossed, runs) == pytest.approx(expected, abs=1e-4)
