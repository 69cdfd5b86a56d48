"""Corpora as Minari datasets."""

import minari
import numpy as np
import pytest

from gb_pixel_env import BadInput, api
from gb_pixel_env.corpus import Corpus
from gb_pixel_env.evaluation.runs import read_records
from helpers import ROOT, extension, gbpixel


@pytest.fixture(autouse=True)
def datasets(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "datasets"))
    return tmp_path / "datasets"


@pytest.mark.parametrize("driver", ["student", "teacher"])
def test_a_dataset_has_the_corpus_to_the_byte_with_goals_endings_and_noise(tmp_path, driver):
    game = extension(tmp_path / "g.toml", 'last_link = "companion"\nbudget = 78')
    api.collect(game, driver=driver, stray=0.05, decisions=700, out=tmp_path / "c")
    corpus = Corpus(tmp_path / "c")

    code, result, errors = gbpixel("export", tmp_path / "c", "--minari", "mine/lodge-v0")

    dataset = minari.load_dataset("mine/lodge-v0")
    assert (code, errors, result["episodes"], result["steps"]) == (
        0,
        "",
        len(corpus),
        corpus.decisions,
    )
    assert (dataset.total_episodes, dataset.total_steps) == (len(corpus), corpus.decisions)
    goals, endings = dataset.storage.metadata["goals"], set()
    for ours, theirs in zip(corpus, dataset, strict=True):
        labels, won = ours.labels(), bool(ours.labels()["has_tuft"][-1])
        assert theirs.observations.dtype == np.uint8
        assert theirs.observations.tobytes() == ours.observations().tobytes()
        assert theirs.actions.tolist() == ours.buttons.tolist()
        assert theirs.infos["labels"]["x"].tolist() == labels["x"].tolist()
        assert (
            theirs.terminations.sum()
            == theirs.terminations[-1]
            == theirs.infos["is_success"][-1]
            == won
        )
        assert theirs.truncations.sum() == theirs.truncations[-1] == (len(ours.buttons) == 78)
        assert theirs.infos["noise"][:-1].tolist() == ours.noise.tolist()
        talking = np.array(goals)[theirs.infos["goal"]] == "talk"
        assert (talking == (labels["text"] == 1)).mean() > 0.9 and (talking.any() or not won)
        endings.add(won)
    assert endings == {True, False}


def test_noise_marks_exactly_the_actions_that_were_not_the_drivers(tmp_path):
    api.collect(stray=0.1, budget=60, decisions=600, out=tmp_path / "c")
    api.run(policy="teacher", goals="none", budget=60, runs=10, no_film=True, out=tmp_path / "r")
    marked = 0

    for episode, record in zip(Corpus(tmp_path / "c"), read_records(tmp_path / "r"), strict=True):
        clean = int(np.append(episode.noise, True).argmax())
        assert "".join(map(str, episode.buttons[:clean])) == record["buttons"][:clean]
        marked += episode.noise.sum()

    assert 30 < marked < 300


def test_a_first_release_corpus_exports_and_nothing_is_overwritten_or_left_half(
    datasets, monkeypatch
):
    sample = ROOT / "tests" / "samples" / "corpus"

    result = api.export(sample, minari="old-v0")

    (episode,) = minari.load_dataset("old-v0")
    assert (result.steps, episode.truncations.tolist()) == (3, [False, False, True])
    assert episode.infos["goal"].tolist() == [0] * 4
    for name, message in (
        ("old-v0", "already holds"),
        ("old", "no Minari id"),
        ("../a-v0", "no Minari id"),
    ):
        with pytest.raises(BadInput, match=message):
            api.export(sample, minari=name)
    with pytest.raises(ZeroDivisionError):
        api.export(sample, minari="new-v0", on_progress=lambda _: 1 / 0)
    assert [it.name for it in datasets.iterdir()] == ["old-v0"]
    monkeypatch.setattr("importlib.util.find_spec", lambda _: None)
    assert 'pip install ".[minari]"' in gbpixel("export", sample, "--minari", "a-v0")[2]
