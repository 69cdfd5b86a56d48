"""Corpora as Minari datasets."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import minari
import numpy as np
import pytest
from minari.namespace import list_local_namespaces

from gb_pixel_env import BadInput, api
from gb_pixel_env.common.files import pack_arrays, unpack_arrays
from gb_pixel_env.corpus import Corpus, RecordCorpus
from gb_pixel_env.corpus.folder import add_episode
from gb_pixel_env.evaluation.runs import read_records
from helpers import ROOT, SKERRY_ROM, command, extension, gbpixel, unknown_copy, write


@pytest.fixture(autouse=True)
def datasets(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "datasets"))
    return tmp_path / "datasets"


@pytest.mark.parametrize("driver", ["student", "teacher"])
@pytest.mark.slow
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


@pytest.mark.slow
def test_noise_marks_exactly_the_actions_that_were_not_the_drivers(tmp_path):
    api.collect(stray=0.1, budget=60, decisions=600, out=tmp_path / "c")
    api.run(
        policy="teacher", goals="none", budget=60, runs=10, seed=0, no_film=True, out=tmp_path / "r"
    )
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
    assert [path.name for path in datasets.iterdir()] == ["old-v0"]
    monkeypatch.setattr("importlib.util.find_spec", lambda _: None)
    assert 'pip install ".[minari]"' in gbpixel("export", sample, "--minari", "a-v0")[2]


def exported(*corpora, **options):
    name = f"mine/number{len(minari.list_local_datasets())}-v0"
    api.export(corpora, minari=name, **options)
    return minari.load_dataset(name)


def record(folder, *, seed=3, id="GBPixel/Skerry-v0", **options):
    """Random play. Returns the actions that the console got."""
    pressed = []
    with RecordCorpus(gym.make(id, labels=True, budget=40, **options), folder) as env:
        env.reset(seed=seed)
        for action in np.random.default_rng(seed).integers(env.action_space.n, size=40):
            env.step(action)
            pressed.append(env.unwrapped.last_action)
    return pressed


def without_notes(folder):
    """Rewrite a corpus as releases that noted no environment, and no pressed actions, wrote it."""
    for episode in Corpus(folder):
        header, arrays = unpack_arrays(episode.path.read_bytes(), episode.path, "episode", 1)
        del header["env"]
        arrays.pop("pressed", None)
        episode.path.unlink()
        add_episode(folder, pack_arrays("episode", 1, header, arrays, dense="frames"))
    return folder


def assert_replays(dataset, **options):
    notes = list(dataset.storage.get_episode_metadata(dataset.episode_indices))
    with dataset.recover_environment(**options) as env:
        assert env.action_space == dataset.action_space
        for episode, note in zip(dataset, notes, strict=True):
            first, _ = env.reset(seed=int(note["seed"]))
            stacks, _, terminations, truncations, _ = zip(
                *map(env.step, episode.actions), strict=True
            )
            assert np.array_equal([first, *stacks], episode.observations)
            assert list(terminations) == episode.terminations.tolist()
            assert list(truncations) == episode.truncations.tolist()
        return env.unwrapped


@pytest.fixture
def corpus(tmp_path):
    api.collect("skerry", driver="random", budget=30, decisions=150, out=tmp_path / "corpus")
    return tmp_path / "corpus"


@pytest.mark.slow
def test_a_dataset_replays_to_its_endings_once_its_profile_is_gone_and_names_no_path(tmp_path):
    game = extension(tmp_path / "g.toml", 'last_link = "companion"\nbudget = 78\nwait = 50')
    api.collect(game, stray=0.05, decisions=700, out=tmp_path / "c")
    dataset = exported(tmp_path / "c")
    game.unlink()

    assert_replays(dataset)

    assert {bool(episode.terminations[-1]) for episode in dataset} == {True, False}
    stored = b"".join(path.read_bytes() for path in Path(dataset.storage.data_path).iterdir())
    assert os.fsencode(tmp_path) not in stored and os.fsencode(ROOT) not in stored


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {"sticky": 0.25, "actions": ["right", "right&a", "left"], "hold": 3, "release": 1},
        {"jitter": False},
        {"emulator": "gambatte"},
        {"sound": True},
        {"blend": 2},
    ],
    ids=str,
)
def test_the_recovered_environment_has_the_options_that_were_recorded_with(tmp_path, options):
    record(tmp_path / "c", **options)

    recovered = assert_replays(exported(tmp_path / "c"))

    with gym.make("GBPixel/Skerry-v0", **options) as env:
        assert recovered.describe_state() == env.unwrapped.describe_state()


def test_a_rom_and_a_state_of_the_users_own_are_asked_for(tmp_path, monkeypatch):
    rom, state = unknown_copy(SKERRY_ROM, tmp_path / "mine.gb"), tmp_path / "mine.state"
    game = write(tmp_path / "mine.toml", 'format = 1\nstart = "200 start:60"')
    with gym.make("GBPixel/Cartridge-v0", rom=rom, game=game) as env:
        env.reset(seed=0)
        env.unwrapped.save_state(state)
    for folder, options in (("cold", {"game": game}), ("saved", {"state": state})):
        record(tmp_path / folder, id="GBPixel/Cartridge-v0", rom=rom, **options)
    cold, saved = exported(tmp_path / "cold"), exported(tmp_path / "saved")

    with pytest.raises(BadInput, match="rom="):
        cold.recover_environment()
    assert_replays(cold, rom=rom)
    monkeypatch.setenv("GBPIXEL_ROMS", str(tmp_path))
    with pytest.raises(BadInput, match="state="):
        saved.recover_environment()
    assert_replays(saved, state=state)


def test_episodes_of_different_environments_claim_none(tmp_path):
    for folder, options in (("a", {}), ("b", {"seed": 4}), ("c", {"sticky": 0.5})):
        record(tmp_path / folder, **options)

    assert_replays(exported(tmp_path / "a", without_notes(tmp_path / "b")))
    assert exported(tmp_path / "a", tmp_path / "c").env_spec is None


def test_a_corpus_that_notes_no_environment_gets_one_only_if_it_replays(corpus, tmp_path):
    late = write(tmp_path / "late.toml", 'format = 1\nextends = "skerry"\nstart = "5"')
    record(tmp_path / "late", game=late)

    assert_replays(exported(without_notes(corpus)))
    assert exported(without_notes(tmp_path / "late")).env_spec is None


def test_the_same_play_is_known_for_the_same_with_or_without_notes(corpus, tmp_path):
    earlier = without_notes(shutil.copytree(corpus, tmp_path / "earlier"))

    keys = [episode.play_key() for episode in Corpus(corpus, earlier)]

    assert len(keys) == 2 * len(set(keys)) == 10


def test_sticky_play_keeps_what_was_chosen_and_what_the_console_got(tmp_path):
    pressed = record(tmp_path / "c", sticky=0.25)

    (episode,) = exported(tmp_path / "c")
    (unnoted,) = exported(without_notes(tmp_path / "c"))

    assert episode.infos["pressed"].tolist() == [*pressed, -1]
    assert pressed != episode.actions.tolist() == unnoted.actions.tolist()
    assert set(unnoted.infos["pressed"]) == {-1}


def test_so_does_collect(tmp_path):
    game = write(tmp_path / "g.toml", 'format = 1\nextends = "skerry"\nsticky = 1.0')
    api.collect(game, driver="random", budget=30, decisions=30, out=tmp_path / "c")

    (episode,) = exported(tmp_path / "c")

    assert set(episode.infos["pressed"][:-1]) == {episode.actions[0]} != set(episode.actions)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="It has no SIGKILL.")
def test_a_killed_export_leaves_no_dataset_and_the_next_clears_what_it_left(corpus, datasets):
    program = """
import os, sys
from gb_pixel_env import api
api.export(sys.argv[1], minari="mine/a-v0", on_progress=lambda now: now.done < 4 or os.kill(os.getpid(), 9))
"""  # noqa: E501
    assert subprocess.run([sys.executable, "-c", program, corpus]).returncode == -signal.SIGKILL
    assert minari.list_local_datasets() == {} and not (datasets / "mine").exists()

    api.export(corpus, minari="mine/a-v0")

    assert minari.load_dataset("mine/a-v0").total_episodes == 5
    assert [path.name for path in datasets.iterdir()] == list_local_namespaces() == ["mine"]


@pytest.mark.slow
def test_exports_at_one_time_spare_each_other_and_the_first_to_finish_keeps_a_name(corpus):
    def meanwhile(name):
        return lambda now: now.done == 2 and api.export(ROOT / "tests/samples/corpus", minari=name)

    api.export(corpus, minari="a-v0", on_progress=meanwhile("b-v0"))
    with pytest.raises(BadInput, match="already holds"):
        api.export(corpus, minari="c-v0", on_progress=meanwhile("c-v0"))

    assert [minari.load_dataset(f"{name}-v0").total_steps for name in "abc"] == [150, 3, 3]


@pytest.mark.parametrize("room", [100, 3000, 400_000, 890_000])
@pytest.mark.slow
def test_a_disk_that_fills_gets_one_message_and_is_left_as_it_was(corpus, datasets, room):
    pytest.importorskip("resource")
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))"
    line = command("export", corpus, "--minari", "mine/a-v0", before=limit)

    done = subprocess.run(
        line, capture_output=True, text=True, env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    )

    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "File too large. No dataset was made." in done.stderr
    assert list(datasets.iterdir()) == []


def test_the_folder_of_datasets_may_be_relative(corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MINARI_DATASETS_PATH", "my sets")

    result = api.export(corpus, minari="ours/mine/a-v0")

    assert result.out == str(tmp_path / "my sets" / "ours" / "mine" / "a-v0")
    assert minari.load_dataset("ours/mine/a-v0").total_steps == 150
