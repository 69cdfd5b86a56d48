"""The point of the project: nothing but the observation steers play."""

import subprocess
import sys

import gymnasium as gym
import pytest

from gb_pixel_env.corpus import Corpus, RecordCorpus
from gb_pixel_env.emulators import PyBoyEmulator
from gb_pixel_env.evaluation.runs import read_records
from gb_pixel_env.student import Student
from gb_pixel_env.wrappers import GoalMachine, load_goals
from helpers import gbpixel

SEED = 3


class Sealed(PyBoyEmulator):
    def read(self, address, count):
        raise AssertionError("memory was read")

    def rgb(self):
        raise AssertionError("the full-size screen was read")


def play(env, decisions):
    student, state = Student.load("thicket", seed=SEED), None
    observation, info = env.reset(seed=SEED)
    buttons, goals = "", [info["goal"]]
    for _ in range(decisions):
        button, state = student.predict(observation, state)
        observation, *_, info = env.step(button)
        buttons += str(button)
        goals.append(info["goal"])
    env.close()
    return buttons, goals


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    gbpixel("run", "--runs", 1, "--seed", SEED, "--no-film", "--out", folder)
    (record,) = read_records(folder)
    assert record["crossed"]
    return record


def test_a_run_presses_the_same_buttons_when_memory_raises(record):
    env = gym.make("GBPixel/ThicketGoals-v0", emulator=Sealed)

    assert play(env, record["decisions"])[0] == record["buttons"]


def test_the_seal_is_real():
    with pytest.raises(AssertionError, match="memory was read"):
        gym.make("GBPixel/Thicket-v0", emulator=Sealed, labels=True).reset()


def test_replaying_the_frames_with_no_emulator_gives_the_same_goals(record, tmp_path):
    env = RecordCorpus(gym.make("GBPixel/ThicketGoals-v0", labels=True), tmp_path)
    _, goals = play(env, record["decisions"])
    (episode,) = Corpus(tmp_path)

    assert GoalMachine(load_goals("thicket")).replay(episode.observations()) == goals
    assert len(set(goals)) >= 10


@pytest.mark.slow
def test_winning_buttons_win_on_their_own_seed_and_no_other(record):
    env = gym.make("GBPixel/Thicket-v0", graded=True)

    def wins(seed):
        env.reset(seed=seed)
        return any(env.step(int(button))[2] for button in record["buttons"])

    assert [wins(seed) for seed in range(SEED, SEED + 4)] == [True, False, False, False]


def test_the_play_path_loads_no_emulator_and_no_torch():
    program = """
import sys, numpy
from gb_pixel_env.student import Student
from gb_pixel_env.wrappers import GoalMachine, load_goals
pixels = numpy.zeros((4, 36, 40), numpy.uint8)
Student.load("thicket").predict({"pixels": pixels, "goal": 0})
GoalMachine(load_goals("thicket")).step(pixels)
print(sorted({"pyboy", "torch", "gb_pixel_env.games.labels"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
