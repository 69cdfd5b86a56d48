"""Folders and files that the releases really wrote open, play and resume.

samples/releases/make.py says how each zip was made.
"""

import hashlib
import json
import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from PIL import Image

from gb_pixel_env import api
from gb_pixel_env.corpus import Corpus
from gb_pixel_env.evaluation.runs import read_records
from gb_pixel_env.student import Student
from helpers import ROM, ROOT, frames_of, thicket, unknown_copy, write
from rooms import UNTRAINED, teach

FIRST, SECOND = "6e47303", "1c18fb0"
both = pytest.mark.parametrize("release", [FIRST, SECOND])


@pytest.fixture
def release():
    return SECOND


@pytest.fixture(autouse=True)
def unpacked(release, tmp_path, monkeypatch):
    """As after an upgrade in place: the paths that it stored lead to this package and folder."""
    shutil.unpack_archive(ROOT / "tests" / "samples" / "releases" / f"{release}.zip", tmp_path)
    for path in (*tmp_path.rglob("*.toml"), *tmp_path.rglob("*.json")):
        data = path.read_bytes().replace(b"/tmp/samples", tmp_path.as_posix().encode())
        path.write_bytes(
            data.replace(f"/tmp/releases/{release}".encode(), ROOT.as_posix().encode())
        )
    monkeypatch.chdir(tmp_path)


def crosses(folder, **options):
    student = Student.load(folder)
    with gym.make("GBPixel/Cartridge-v0", game=folder, goals=folder, graded=True, **options) as env:
        (observation, info), state, over = env.reset(seed=0), None, False
        while not over:
            action, state = student.predict(observation, state, deterministic=True)
            observation, _, terminated, truncated, info = env.step(action)
            over = terminated or truncated
    return info["is_success"]


@both
def test_a_corpus_replays_to_its_own_frames_and_resumes():
    stored = list(Corpus("corpus"))

    result = api.collect("near.toml", decisions=40, out="corpus")

    for episode in stored:
        replayed = frames_of(thicket(), episode.seed, episode.buttons)
        assert np.array_equal(replayed, episode.observations())
    assert result.episodes > len(stored) == 2
    assert [episode.sha256 for episode in Corpus("corpus")][:2] == [old.sha256 for old in stored]


@pytest.mark.slow
@both
def test_a_run_folder_is_filmed_and_resumes():
    stored = read_records(Path("run"))

    film = api.replay("run")
    result = api.run("near.toml", runs=3, no_film=True, out="run")

    assert film.warnings == [] and Path(film.film).exists()
    assert result.crossed == 3 and read_records(Path("run"))[:2] == stored


@pytest.mark.parametrize(
    ("release", "name"),
    [(FIRST, "loft.state"), (SECOND, "loft.state"), (SECOND, "downstairs.start")],
)
def test_a_state_or_a_start_gives_the_frames_that_it_gave(name):
    frames = frames_of(thicket(state=name), 3, [1, 1, 2, 2, 4, 0, 3, 3])

    hashes = json.loads(Path("frames.json").read_text())
    assert hashlib.sha256(frames.tobytes()).hexdigest() == hashes[name]


@both
def test_a_folder_that_was_taught_by_a_route_crosses():
    assert crosses("taught")
    assert api.run("taught", policy="teacher", runs=1, no_film=True).crossed == 1


def test_a_folder_that_was_taught_from_a_demonstration_crosses():
    rom = unknown_copy(ROM, Path("unknown.gb"))

    assert crosses("demonstrated", rom=rom, sticky=0)
    assert api.run("demonstrated", policy="teacher", sticky=0, runs=1, no_film=True).crossed == 1


@pytest.mark.slow
def test_a_folder_that_was_taught_from_a_demonstration_is_taught_again_and_loses_nothing():
    rom, student = unknown_copy(ROM, Path("unknown.gb")), Path("demonstrated/student.npz")
    before = student.read_bytes()

    code, result, errors = teach("demonstrated", "--rom", rom, effort=UNTRAINED)

    assert code in (0, 3) and "understanding" in result["redone"], errors
    assert student.read_bytes() == before and crosses("demonstrated", rom=rom, sticky=0)


def test_a_demonstration_leads_to_the_picture_that_it_led_to():
    seen = api.look("explored/game.toml", demo="explored/scenes/scene-002.demo")

    assert np.array_equal(
        Image.open(seen.pictures[-1]), Image.open("explored/scenes/scene-002.png")
    )


@pytest.mark.slow
def test_an_explored_folder_carries_on():
    trips = {path: path.read_bytes() for path in Path("explored/archive").glob("trip-*")}

    result = api.explore("thicket", decisions=500, out="explored")

    assert result.decisions >= 500 and len(result.scenes) >= 2
    assert len(trips) == 3 and all(path.read_bytes() == data for path, data in trips.items())


def test_a_benchmark_plays_only_the_runs_that_it_lacks():
    runs = Path("benchmark/thicket/runs")
    marked = [record | {"kept": True} for record in read_records(runs)]
    write(runs / "runs.jsonl", "".join(json.dumps(record) + "\n" for record in marked))

    result = api.benchmark(games="near.toml", policy="replay", runs=3, out="benchmark")

    assert result.games[0]["runs"] == 3
    assert ["kept" in record for record in read_records(runs)] == [True, True, False]
