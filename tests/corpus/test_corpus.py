import contextlib
import itertools
import os
import zlib

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gb_pixel_env import BadInput
from gb_pixel_env.common.files import pack_arrays
from gb_pixel_env.common.selector import Selector
from gb_pixel_env.corpus import Corpus, RecordCorpus
from gb_pixel_env.corpus.folder import add_episode
from gb_pixel_env.corpus.select import occurrences, selected_rows
from gb_pixel_env.evaluation.setup import Setup
from gb_pixel_env.network import Crop
from gb_pixel_env.rollout.collecting import record_episode
from gb_pixel_env.student import Student
from gb_pixel_env.teaching.drivers import NamedDriver
from gb_pixel_env.wrappers import Autopilot
from helpers import frames_of, gbpixel, synthetic_corpus, thicket

OUT_OF_THE_HOUSE = [0] * 3 + [3] * 6 + [0] + [1] * 12


def test_an_episode_comes_back_exactly_and_is_not_cut_at_a_door(tmp_path):
    buttons = OUT_OF_THE_HOUSE + np.random.default_rng(0).integers(6, size=1100).tolist()
    env = RecordCorpus(thicket(labels=True), tmp_path)
    stacks = frames_of(env, 7, buttons)  # long enough to need two chunks
    last = env.unwrapped.read_labels()
    env.close()

    (episode,) = Corpus(tmp_path)

    assert (episode.seed, episode.buttons.tolist()) == (7, buttons)
    assert np.array_equal(episode.observations(), stacks)
    assert {name: column[-1] for name, column in episode.labels().items()} == last
    assert {0, 1} <= set(episode.labels()["map"])
    assert episode.path.stat().st_size < 300 * len(buttons)


def test_an_episode_ends_with_the_environment_at_reset_or_at_close(tmp_path):
    env = RecordCorpus(gym.make("GBPixel/ThicketGoals-v0", labels=True, budget=5), tmp_path)
    for seed, length in enumerate([5, 3, 0, 2]):
        env.reset(seed=seed)
        for _ in range(length):
            env.step(np.array(0))
    env.close()

    assert [(episode.seed, len(episode.buttons)) for episode in Corpus(tmp_path)] == [
        (0, 5),
        (1, 3),
        (3, 2),
    ]


def test_recording_without_labels_says_how_to_get_them(tmp_path):
    with pytest.raises(BadInput, match="labels=True"):
        RecordCorpus(thicket(), tmp_path).reset()


def test_a_damaged_episode_is_named(tmp_path):
    env = RecordCorpus(thicket(labels=True, budget=3), tmp_path)
    frames_of(env, 0, [0, 0, 0])
    (path,) = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[:-40])

    with pytest.raises(BadInput, match=f"{path.name} is damaged"):
        Corpus(tmp_path)


def test_a_byte_that_rots_after_opening_never_gives_other_frames(tmp_path):
    frames_of(RecordCorpus(thicket(labels=True, budget=30), tmp_path), 0, [1, 3] * 15)
    (episode,) = Corpus(tmp_path)
    data, frames, refused = episode.path.read_bytes(), episode.frames(), 0

    for at in range(0, len(data), 7):
        episode.path.write_bytes(data[:at] + bytes([data[at] ^ 0x10]) + data[at + 1 :])
        try:
            assert np.array_equal(episode.frames(), frames)
        except BadInput:
            refused += 1

    assert refused > 10


@given(st.lists(st.integers(0, 1), min_size=1, max_size=30))
def test_a_row_is_selected_when_all_four_of_its_frames_match(values):
    selector, labels = Selector.parse("v=1", ["v"]), {"v": np.array(values)}
    frames = values[:1] * 3 + values

    rows = selected_rows(selector, labels)

    assert rows.tolist() == [all(frames[i : i + 4]) for i in range(len(values))]
    assert selected_rows(selector, labels, "newest").tolist() == values
    runs = "".join(str(int(row)) for row in rows).replace("0", " ").split()
    assert [end - start for start, end in occurrences(rows)] == list(map(len, runs))
    assert all(rows[start:end].all() for start, end in occurrences(rows))


def collect(folder, decisions, *flags):
    return gbpixel(
        "collect",
        "--driver",
        "random",
        "--budget",
        50,
        "--decisions",
        decisions,
        "--out",
        folder,
        *flags,
    )


@pytest.mark.slow
def test_collect_resumes_and_does_not_depend_on_the_workers(tmp_path):
    collect(tmp_path / "one", 100, "--workers", 1)
    code, result, _ = collect(tmp_path / "one", 230, "--workers", 1)
    collect(tmp_path / "two", 230, "--workers", 2)

    assert (code, result["decisions"], result["episodes"]) == (0, 250, 5)
    assert [episode.seed for episode in Corpus(tmp_path / "one")] == [0, 1, 2, 3, 4]
    assert Corpus(tmp_path / "one").sha256 == Corpus(tmp_path / "two").sha256


def test_a_short_collection_can_be_made_longer(tmp_path):
    flags = ["--driver", "random", "--workers", 1, "--out", tmp_path]

    assert gbpixel("collect", "--decisions", 20, *flags)[1]["decisions"] == 20
    assert gbpixel("collect", "--decisions", 50, *flags)[1]["decisions"] >= 50


def test_collect_will_not_mix_into_another_corpus(tmp_path):
    collect(tmp_path, 50, "--workers", 1)

    code, _, errors = collect(tmp_path, 100, "--seed", 9)

    assert code == 2
    assert "seed = 0, not 9" in errors
    assert len(Corpus(tmp_path)) == 1


@pytest.mark.slow
def test_the_teacher_can_gather_door_crossings_on_purpose(tmp_path):
    def doors(*flags):
        folder = tmp_path / str(len(flags))
        gbpixel(
            "collect", "--decisions", 700, "--stray", 0, "--workers", 1, "--out", folder, *flags
        )
        maps = Corpus(folder).episodes[0].labels()["map"]
        return [(a, b) for a, b in itertools.pairwise(maps) if a != b]

    plain, on_purpose = doors(), doors("--doors")

    def returns(crossings):
        return sum(there == back[::-1] for there, back in itertools.pairwise(crossings))

    assert len(on_purpose) > len(plain) and returns(on_purpose) > returns(plain)


def test_montage_counts_and_draws_the_selected_rows(tmp_path):
    collect(tmp_path / "corpus", 100, "--workers", 1)
    expected = sum((episode.labels()["x"] == 1).sum() for episode in Corpus(tmp_path / "corpus"))

    _, result, _ = gbpixel(
        "montage", tmp_path / "corpus", "--select", "x=1", "--stack", "newest", "--out", tmp_path
    )

    assert result["rows"] == expected > 0
    assert (tmp_path / "montage.png").read_bytes().startswith(b"\x89PNG")


class Skips(gym.Wrapper):
    def step(self, action):
        self.env.step(action)
        return self.env.step(action)


class FailsOnB(gym.Wrapper):
    def step(self, action):
        step = self.env.step(action)
        if action == 5:
            raise RuntimeError
        return step


@pytest.mark.parametrize(
    "wrap",
    [Skips, FailsOnB, lambda env: Autopilot(env, goals="default", student="thicket")],
    ids=["skipping", "an exception", "autopilot"],
)
def test_the_rows_stored_are_those_observed_even_where_stacks_do_not_overlap(tmp_path, wrap):
    game = gym.make("GBPixel/ThicketGoals-v0", labels=True, budget=90)
    env, student = RecordCorpus(wrap(game), tmp_path), Student.load("thicket")
    seen, over = [env.reset(seed=0)[0]], False
    while not over:
        with contextlib.suppress(RuntimeError):
            if wrap is FailsOnB and len(seen) % 7 == 0:
                with pytest.raises(RuntimeError):
                    env.step(5)
            observation, _, _, over, _ = env.step(student.predict(seen[-1])[0])
            seen.append(observation)
    env.close()

    stored = np.concatenate([episode.observations() for episode in Corpus(tmp_path)])

    assert np.array_equal(stored, [step["pixels"] for step in seen])
    assert [episode.midway for episode in Corpus(tmp_path)][:2] == [False, True]


def test_no_episode_is_written_too_large_to_open(tmp_path, monkeypatch):
    monkeypatch.setattr("gb_pixel_env.common.files.UNPACKED_LIMIT", 40_000)
    monkeypatch.setattr("gb_pixel_env.corpus.episode.UNPACKED_LIMIT", 40_000)
    monkeypatch.setattr("gb_pixel_env.corpus.episode._HEADROOM", 10_000)
    env = RecordCorpus(thicket(labels=True), tmp_path / "a")
    stacks = frames_of(env, 0, [0, 1] * 100)
    env.close()
    packed, decisions = record_episode(
        Setup("thicket", NamedDriver("random"), budget=200).open(), 0
    )
    add_episode(tmp_path / "b", packed)

    parts = Corpus(tmp_path / "a").episodes
    rows = [part.observations()[bool(i) :] for i, part in enumerate(parts) if part.labels()]
    assert len(parts) > 1 and np.array_equal(np.concatenate(rows), stacks)
    assert len(Corpus(tmp_path / "b").episodes[0].labels()["x"]) == decisions + 1 < 200
    with pytest.raises(BadInput, match="over 40,000 bytes"):
        pack_arrays("episode", 1, {}, {"labels": np.zeros(5001)})


def test_storing_an_episode_lists_the_folder_only_if_another_hand_has_changed_it(
    tmp_path, monkeypatch
):
    listings, listdir = [], os.listdir
    monkeypatch.setattr(os, "listdir", lambda folder: listings.append(folder) or listdir(folder))
    for number in range(20):
        add_episode(tmp_path, bytes([number]))
    (tmp_path / "episode-000040-00000000.npz").touch()
    os.utime(tmp_path, ns=(1, 1))  # the clock may not have ticked

    add_episode(tmp_path, b"last")

    assert len(listings) == 2
    assert sorted(int(path.name[8:14]) for path in tmp_path.iterdir()) == [*range(20), 40, 41]


@pytest.mark.parametrize("rows", [1, 1020, 1021, 1022, 2046])
def test_frames_that_are_cut_as_they_are_read_equal_those_cut_afterwards(tmp_path, rows):
    frames = np.random.default_rng(rows).integers(4, size=(rows, 36, 40), dtype="u1")
    (episode,) = Corpus(synthetic_corpus(tmp_path, [[(frame, {"a": 0}) for frame in frames]]))

    for crop in (Crop(), Crop(3, 7, 11, 17)):
        cut = episode.frames(crop.cut)

        assert np.array_equal(cut[3:], crop(frames)) and not cut.flags.writeable


@pytest.mark.parametrize("chunks", [[3], [5], [2, 3], [4, 1], [40_000], []])
def test_an_episode_with_too_few_or_too_many_frames_is_damaged(tmp_path, chunks):
    packed = [zlib.compress(bytes(36 * 40 * count)) for count in chunks]
    arrays = {
        "frames": np.frombuffer(b"".join(packed), "u1"),
        "chunk_sizes": np.array(list(map(len, packed)), int),
        "buttons": np.zeros(0, "u1"),
    }
    header = {"seed": 0, "labels": []}
    (tmp_path / "episode-0.npz").write_bytes(pack_arrays("episode", 1, header, arrays))

    with pytest.raises(BadInput, match="is damaged"):
        Corpus(tmp_path).episodes[0].frames()
