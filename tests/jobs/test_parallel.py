"""Vectors of environments, and local workers."""

import functools
import itertools
import os
import threading
import time

import gymnasium as gym
import numpy as np
import psutil
import pytest
import threadpoolctl

from gb_pixel_env import BadInput
from gb_pixel_env.corpus import Corpus
from gb_pixel_env.jobs.pool import in_order, keeping_workers, usable_cores
from gb_pixel_env.jobs.worker import Lost
from gb_pixel_env.sb3 import make_vec_env
from gb_pixel_env.student import Student
from helpers import frames_of, gbpixel, thicket

GOALS = "GBPixel/ThicketGoals-v0"


@functools.cache
def alone(seed, emulator):
    """The student's first 90 observations and goals."""
    env, student, state = gym.make(GOALS, emulator=emulator), Student.load("thicket"), None
    observation, seen = env.reset(seed=seed)[0], []
    for _ in range(90):
        button, state = student.predict(observation, state)
        observation, *_, info = env.step(button)
        seen.append((observation["pixels"].tobytes(), info["goal"]))
    return seen


@pytest.mark.parametrize(
    ("mode", "context", "emulator"),
    [
        ("sync", None, "pyboy"),
        ("sync", None, "gambatte"),
        pytest.param("async", "spawn", "pyboy", marks=pytest.mark.slow),
    ],
)
def test_a_gymnasium_vector_equals_its_environments_alone(mode, context, emulator):
    settings = {"context": context} if context else {}
    envs = gym.make_vec(GOALS, 2, mode, settings, emulator=emulator, labels=True, budget=90)
    student, state, seen = Student.load("thicket"), None, []
    observations, _ = envs.reset(seed=5)
    for _ in range(90):
        buttons, state = student.predict(observations, state)
        observations, _, _, truncated, infos = envs.step(buttons)
        seen.append(list(zip(map(bytes, observations["pixels"]), infos["goal"], strict=True)))
    after = envs.step(buttons)[4]
    envs.close()

    assert [[step[i] for step in seen] for i in (0, 1)] == [alone(5, emulator), alone(6, emulator)]
    assert truncated.all() and after["goal"].tolist() == ["default"] * 2
    assert after["labels"]["map"].tolist() == [0, 0]


@pytest.mark.slow
@pytest.mark.parametrize("processes", [False, True])
def test_a_stable_baselines_vector_does_too_and_counts_episodes(processes):
    envs = make_vec_env(GOALS, 2, seed=5, processes=processes, graded=True, budget=91)
    student, state, seen = Student.load("thicket"), None, []
    observations = envs.reset()
    for _ in range(91):
        buttons, state = student.predict(observations, state)
        observations, _, _, infos = envs.step(buttons)
        seen.append([(bytes(observations["pixels"][i]), infos[i]["goal"]) for i in (0, 1)])
    envs.close()

    assert [[step[i] for step in seen[:90]] for i in (0, 1)] == [alone(n, "pyboy") for n in (5, 6)]
    assert [(info["episode"]["l"], info["is_success"]) for info in infos] == [(91, False)] * 2


def test_a_vector_reports_bad_input_in_the_parent_and_defaults_to_every_core():
    with pytest.raises(BadInput, match="There is no ROM at"):
        make_vec_env("GBPixel/Cartridge-v0", 2, rom="gone.gb")
    with pytest.raises(BadInput, match="Did you mean 'GBPixel/Thicket-v0'"):
        make_vec_env("GBPixel/Thicket")
    assert make_vec_env(GOALS, processes=False).num_envs == usable_cores()


@pytest.mark.slow
def test_a_corpus_does_not_depend_on_the_number_of_workers(tmp_path):
    for count in (1, 3):
        flags = ["--decisions", 500, "--budget", 100, "--workers", count]
        gbpixel("collect", *flags, "--out", tmp_path / str(count))

    assert Corpus(tmp_path / "1").sha256 == Corpus(tmp_path / "3").sha256


def test_results_keep_their_order_and_each_worker_has_one_thread():
    def job(item):
        time.sleep(0.2 * (item == 0))
        return item, {pool["num_threads"] for pool in threadpoolctl.threadpool_info()}

    results = list(itertools.islice(in_order(job, itertools.count(), 2), 40))

    assert results == [(item, {1}) for item in range(40)]


@pytest.mark.slow
def test_a_killed_workers_item_is_done_again_but_not_for_ever(tmp_path, monkeypatch):
    def job(item):
        if item == "poison" or (item == 3 and not (tmp_path / "died").exists()):
            (tmp_path / "died").touch()
            os.kill(os.getpid(), 9)
        return item

    assert list(in_order(job, range(20), 2)) == list(range(20))
    assert (tmp_path / "died").exists()
    assert list(in_order(job, [1, "poison", 2], 1)) == [1, Lost("worker died"), 2]
    monkeypatch.setattr("gb_pixel_env.jobs.pool.MAX_LOST", 2)
    with pytest.raises(OSError, match="keep dying"):
        list(in_order(job, ["poison"] * 9, 2))


def test_a_result_that_cannot_be_pickled_is_refused_and_is_not_taken_for_a_crash():
    with pytest.raises(BadInput, match=r"result.* cannot be pickled"):
        list(in_order(lambda _: threading.Lock(), [1], 1))


@pytest.mark.parametrize("emulator", ["pyboy", "gambatte"])
@pytest.mark.slow
def test_memory_is_flat_over_resets(emulator):
    env, sizes = thicket(emulator=emulator, jitter=False, labels=True), []
    for seed in range(250):
        frames_of(env, seed, [seed % 6])
        sizes.append(psutil.Process().memory_info().rss)

    assert np.max(sizes[50:]) - sizes[50] < 2e6  # one leaked state a reset would be over 15 MB


@pytest.mark.slow
def test_a_corpus_takes_under_300_bytes_a_decision(played):
    corpus = Corpus(played)

    assert sum(episode.path.stat().st_size for episode in corpus) < 300 * corpus.decisions


def test_kept_workers_serve_one_job_after_another_and_end_with_the_block():
    with keeping_workers(1):
        endless = in_order(lambda number: (os.getpid(), number), itertools.count(), 1)
        first, _ = next(endless)
        endless.close()
        second = list(in_order(lambda number: (os.getpid(), -number), [1, 2], 1))

    assert second == [(first, -1), (first, -2)]
    assert not psutil.pid_exists(first)


def test_a_kept_worker_that_dies_is_started_again_with_the_job_that_it_had(tmp_path):
    def dies_once(number):
        if not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return 2 * number

    with keeping_workers(1):
        results = [list(in_order(job, [3], 1)) for job in (str, dies_once)]

    assert results == [["3"], [6]]
