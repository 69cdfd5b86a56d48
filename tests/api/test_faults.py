"""Kills, full disks, hangs and dying workers, in real processes."""

import functools
import json
import os
import pickle
import signal
import subprocess
import time

import gymnasium as gym
import numpy as np
import psutil
import pytest
from gymnasium.utils.env_checker import data_equivalence

from gb_pixel_env.corpus import Corpus
from gb_pixel_env.evaluation.runs import read_records
from gb_pixel_env.factory import make_env
from helpers import (
    ROM,
    SHORT_TRIAL,
    TINY_EFFORT,
    cartridge,
    command,
    extension,
    frames_of,
    gbpixel,
    write,
)

pytestmark = pytest.mark.usefixtures("no_job_outlives_it")

COLLECT = "collect", "--driver", "random", "--budget", 60, "--workers", 2
RUN = ("run", "--policy", "random", "--goals", "none", "--budget", 60, "--workers", 2, "--no-film")
RUN += ("--seed", 0)


def finished(folder):
    """The seeds of the finished episodes or runs, all of which must open whole."""
    if (folder / "runs.jsonl").exists():
        return [record["seed"] for record in read_records(folder)]
    episodes = Corpus.so_far(folder)
    return [episode.seed for episode in episodes if len(episode.observations()) == len(episode)]


def count(folder):
    lines = (
        (folder / "runs.jsonl").read_bytes().count(b"\n") if (folder / "runs.jsonl").exists() else 0
    )
    return lines + len(list(folder.glob("episode-*")))


def wait_for(condition, process):
    while not condition():
        assert process.poll() is None
        time.sleep(0.002)


def stop(process, how):
    """Ctrl-C goes to the whole process group. Returns stderr, once no worker is left."""
    workers = psutil.Process(process.pid).children(recursive=True)
    (os.killpg if how == signal.SIGINT else os.kill)(process.pid, how)
    errors = process.communicate(timeout=60)[1]  # workers share this pipe, so it waits for them
    for _ in range(500):
        if not (workers := [worker for worker in workers if alive(worker)]):
            return errors
        time.sleep(0.01)
    raise AssertionError(f"orphans: {workers}")


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def start(*arguments, cwd, before=""):
    line = command(*arguments, before=before)
    return subprocess.Popen(
        line,
        cwd=cwd,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("job", "size", "parent"), [(COLLECT, "--decisions", "corpora"), (RUN, "--runs", "runs")]
)
def test_kills_at_random_moments_lose_no_finished_episode(tmp_path, job, size, parent):
    folder, rng, kept = tmp_path / parent / "thicket-1", np.random.default_rng(0), []
    for kill in range(12):
        process = start(*job, size, 10**6, "--workers", 1 if kill % 5 else 2, cwd=tmp_path)
        if kill % 3:  # the others come during start-up
            wait_for(lambda: count(folder) > len(kept), process)  # noqa: B023
        time.sleep(rng.uniform(0, 0.15 if kill % 3 else 0.8))
        seen = count(folder)

        assert stop(process, signal.SIGKILL) == ""

        before, kept = kept, finished(folder)
        assert kept == list(range(len(kept))) and len(kept) >= max(seen, len(before))
    total = (len(kept) + 2) * (60 if job is COLLECT else 1)
    assert start(*job, size, total, cwd=tmp_path).communicate()[1] == ""
    gbpixel(*job, size, total, "--out", tmp_path / "undisturbed")
    assert list(folder.parent.iterdir()) == [folder] and not any(folder.glob(".*"))
    for path in (*folder.glob("episode-*"), *folder.glob("runs.jsonl")):
        assert path.read_bytes() == (tmp_path / "undisturbed" / path.name).read_bytes()


@pytest.mark.slow
@pytest.mark.parametrize("job", [(*COLLECT, "--decisions", 10**6), (*RUN, "--runs", 10**6)])
def test_ctrl_c_ends_it_with_one_line_and_a_second_job_is_kept_out(tmp_path, job):
    process = start(*job, "--out", tmp_path, cwd=tmp_path)
    wait_for(lambda: count(tmp_path) > 1, process)
    code, _, refusal = gbpixel(*job, "--out", tmp_path)

    errors = stop(process, signal.SIGINT)

    assert (code, "Another gbpixel is at work" in refusal) == (2, True)
    assert (process.returncode, errors.count("\n"), "resumes" in errors) == (130, 1, True)
    assert len(finished(tmp_path)) > 1


def full_disk(after):
    """No file may grow beyond that, which fails writes part of the way through.

    Python would keep a compiled module that was cut short, and so break the later tests.
    """
    return (
        "import os, resource, sys; sys.dont_write_bytecode = True; "
        "os.environ['PYTHONDONTWRITEBYTECODE'] = '1'; "
        f"resource.setrlimit(resource.RLIMIT_FSIZE, ({after}, {after}))"
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("job", "room"), [((*COLLECT, "--decisions", 900), 1500), ((*RUN, "--runs", 15), 6000)]
)
def test_a_full_disk_gets_one_message_and_the_same_command_resumes(tmp_path, job, room):
    process = start(*job, "--out", tmp_path, cwd=tmp_path, before=full_disk(room))
    errors = process.communicate(timeout=60)[1]

    assert (process.returncode, errors.count("\n"), "Make room" in errors) == (2, 1, True)
    assert len(finished(tmp_path)) < 15 and not any(tmp_path.glob("*.partial"))
    assert gbpixel(*job, "--out", tmp_path)[0] == 0
    assert finished(tmp_path) == list(range(15))


@pytest.mark.slow
def test_trainscene_leaves_no_weights_until_they_are_whole(tmp_path):
    game = extension(tmp_path / "g.toml", 'last_link = "lodge"')
    gbpixel("collect", game, "--decisions", 900, "--out", tmp_path / "c")
    flags = (
        "--positive-select",
        "map=1",
        "--first",
        2,
        "--steps",
        40,
        "--no-patch",
        "--allow",
        "place",
    )
    job = "trainscene", "home", "--corpus", tmp_path / "c", *flags, "--out", tmp_path / "s"

    for how in (signal.SIGINT, signal.SIGKILL):
        process = start(*job, cwd=tmp_path)
        wait_for(lambda: "libtorch" in str(psutil.Process(process.pid).memory_maps()), process)  # noqa: B023
        assert stop(process, how).count("\n") == (how == signal.SIGINT)
    errors = start(*job, cwd=tmp_path, before=full_disk(100_000)).communicate(timeout=120)[1]

    assert "Make room" in errors and not any((tmp_path / "s").iterdir())
    assert gbpixel(*job)[1]["weights"] == str(tmp_path / "s" / "home.npz")


@pytest.mark.slow
def test_teach_on_a_full_disk_leaves_no_student_and_no_finished_stage(tmp_path):
    before = f"{TINY_EFFORT}{SHORT_TRIAL}\n{full_disk(20_000)}"
    process = start("teach", "--until", "village", "--out", tmp_path, cwd=tmp_path, before=before)

    errors = process.communicate(timeout=120)[1]

    assert (process.returncode, "Make room" in errors, "Traceback" in errors) == (2, True, False)
    left = {path.name for path in tmp_path.rglob("*") if path.is_file()}
    assert left == {".unfinished", "teach.json", "game.toml"}


# It waits for Right with the joypad's port, and then meets an illegal opcode.
HANGS_ON_RIGHT = b"\x3e\x20\xe0\x00\xf0\x00\xe6\x01\x20\xf6\xd3"


@pytest.mark.slow
@pytest.mark.parametrize("job", ["run", "collect"])
def test_a_hang_costs_one_recorded_episode_and_not_the_job(tmp_path, job):
    (tmp_path / "hang.gb").write_bytes(cartridge(HANGS_ON_RIGHT))
    game = write(tmp_path / "g.toml", 'format = 1\nrom = "hang.gb"\nstart = "200"\nbudget = 1')
    presses = [np.random.default_rng([seed, 1]).integers(6) for seed in range(99)]
    hangs = next(
        i for i in range(1, 90) if [press == 3 for press in presses[i - 1 : i + 3]] == [0, 1, 0, 0]
    )
    flags = (
        ("--policy", "random", "--runs", 3)
        if job == "run"
        else ("--driver", "random", "--decisions", 2)
    )

    code, result, _ = gbpixel(
        job, game, *flags, "--seed", hangs - 1, "--workers", 1, "--out", tmp_path / "out"
    )

    if job == "run":
        failures = [
            run["failure"] and run["failure"]["class"] for run in read_records(tmp_path / "out")
        ]
        assert (code, failures) == (0, [None, "emulator hung", None])
    else:
        assert (code, result["lost"], finished(tmp_path / "out")) == (
            0,
            [hangs],
            [hangs - 1, hangs + 1],
        )


NO_RESCUE = """
import gb_pixel_env.emulators.watchdog as it; it.SECONDS = 1
import gb_pixel_env.emulators as it; it.PyBoyEmulator.rescue = lambda *_, **__: None
"""


@pytest.mark.slow
@pytest.mark.parametrize("before", ["", NO_RESCUE], ids=["rescued", "beyond rescue"])
def test_a_hang_outside_a_worker_ends_the_command_with_one_message(tmp_path, before):
    (tmp_path / "hang.gb").write_bytes(cartridge(b"\xd3"))
    process = start("check", "hang.gb", cwd=tmp_path, before=before)

    errors = process.communicate(timeout=60)[1]

    assert (process.returncode, errors.count("\n"), "hung the emulator" in errors) == (2, 1, True)


@pytest.mark.slow
def test_a_killed_worker_costs_nothing(tmp_path):
    process = start(*RUN, "--runs", 40, "--out", tmp_path, cwd=tmp_path)
    wait_for(lambda: count(tmp_path) > 1, process)

    psutil.Process(process.pid).children()[0].kill()

    assert (process.communicate(timeout=60)[1], process.returncode) == ("", 0)
    assert [(run["seed"], run["decisions"]) for run in read_records(tmp_path)] == [
        (i, 60) for i in range(40)
    ]


@pytest.mark.slow
def test_a_normal_run_prints_no_warnings(tmp_path):
    done = subprocess.run(
        command("run", "--runs", 2, "--budget", 50, "--json"),
        cwd=tmp_path,
        capture_output=True,
        text=True,
        env=os.environ | {"PYTHONWARNINGS": "default"},
    )

    assert (done.returncode, done.stderr, json.loads(done.stdout)["runs"]) == (0, "", 2)


BUTTONS = [0, 0, 0, 3, 3, 3, 3, 3, 0, 3, 1, 4]


@pytest.mark.parametrize("emulator", ["pyboy", "gambatte"])
def test_two_environments_interleaved_equal_two_alone(emulator):
    def trace(env, seed):
        yield env.reset(seed=seed)
        yield from (env.step(button) for button in np.roll(BUTTONS * 5, seed))

    def both():
        envs = (gym.make("GBPixel/ThicketGoals-v0", emulator=emulator, labels=True) for _ in "ab")
        return [trace(env, seed) for seed, env in enumerate(envs)]

    alone, interleaved = (
        list(map(tuple, both())),
        list(zip(*zip(*both(), strict=True), strict=True)),
    )

    assert data_equivalence(alone, interleaved, exact=True)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["spawn", "forkserver"])
def test_factories_and_specs_pickle_into_a_new_process(method):
    env = gym.make("GBPixel/ThicketGoals-v0", graded=True)
    factory = functools.partial(make_env, game="thicket", goals="thicket", rom=ROM)
    envs = gym.vector.AsyncVectorEnv(
        [
            pickle.loads(pickle.dumps(make))
            for make in (factory, functools.partial(gym.make, env.spec))
        ],
        context=method,
    )

    theirs = [envs.reset(seed=[4, 4])[0], *(envs.step([button, button])[0] for button in BUTTONS)]
    envs.close()

    expected = [seen["pixels"] for seen in frames_of(env, 4, BUTTONS)]
    assert all((seen["pixels"] == own).all() for seen, own in zip(theirs, expected, strict=True))
