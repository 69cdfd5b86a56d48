"""Full disks and folders that cannot be written cost nothing that was already there."""

import errno
import os
import tempfile

import numpy as np
import pytest

from gb_pixel_env.teaching.publishing import TaughtFolder
from gb_pixel_env.wrappers import load_goals
from helpers import gbpixel, synthetic_corpus, write


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    def rows(seed):
        frames = np.random.default_rng(seed).integers(60, size=(8, 36, 40), dtype=np.uint8)
        return [
            (frame + 190 * (i == 5), {"a": int(i == 5)})
            for i, frame in enumerate(frames.astype(int))
        ]

    episodes = [[(frame.astype(np.uint8), labels) for frame, labels in rows(n)] for n in range(12)]
    corpus = synthetic_corpus(tmp_path_factory.mktemp("corpus"), episodes)
    flags = "--positive-select a=1 --stack newest --crop 0:2,0:2 --steps 60 --no-patch"
    return "trainscene", "door", "--corpus", corpus, *flags.split()


def fills_after(monkeypatch, files):
    """The disk is full once that many files have been written."""
    room = iter(range(files))

    def fsync(_):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fsync)


def listing(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize("files", [0, 1, 6])
def test_retraining_onto_a_full_disk_leaves_the_shipped_trigger_alone(
    job, tmp_path, monkeypatch, files
):
    assert gbpixel(*job, "--out", tmp_path)[0] == 0
    before = listing(tmp_path)
    fills_after(monkeypatch, files)

    code, _, errors = gbpixel(*job, "--out", tmp_path, "--seed", 1)

    assert (code, "Make room" in errors) == (2, True)
    assert listing(tmp_path) == before and load_goals(tmp_path / "door.toml")


def test_teaching_again_onto_a_full_disk_leaves_the_folder_playable(tmp_path, monkeypatch):
    old = {"goals.toml": b"old goals", "student.npz": b"old student"}
    first, second = (TaughtFolder(tmp_path) for _ in range(2))
    for folder in (first, second):
        folder.begin({"rom_sha1": "0"})
    first.publish(old)
    before = listing(tmp_path)
    fills_after(monkeypatch, 4)  # three are set aside, and then one of the new ones fits

    with pytest.raises(OSError, match="No space"):
        second.publish(dict.fromkeys(old, b"new"))

    assert listing(tmp_path) == before and before.items() >= old.items()


def test_a_read_only_folder_is_found_before_any_training(job, tmp_path, monkeypatch):
    def refuse(**_):  # permissions do not bind the superuser, who may be running this
        raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    monkeypatch.setattr(tempfile, "TemporaryFile", refuse)
    monkeypatch.setattr("gb_pixel_env.recognisers.training.patching.learn", pytest.fail)

    code, _, errors = gbpixel(*job, "--out", tmp_path)

    assert (code, f"Cannot write in the folder {tmp_path}: Read-only" in errors) == (2, True)


def test_what_a_killed_trainscene_left_is_cleared_but_not_another_scenes(job, tmp_path):
    for name in (".door.npz.1-0.partial", ".doormat.npz.2-0.partial"):
        write(tmp_path / name, "half")

    gbpixel(*job, "--out", tmp_path)

    assert [path.name for path in tmp_path.glob(".*")] == [".doormat.npz.2-0.partial"]
