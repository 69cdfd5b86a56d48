"""Environments that are shared out between processes."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import psutil
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.wrappers import MaxAndSkipObservation, TransformAction
from stable_baselines3.common.monitor import Monitor

from gb_pixel_env import BadInput
from gb_pixel_env.emulators import EmulatorHung
from gb_pixel_env.sb3 import make_vec_env
from gb_pixel_env.student import Student
from gb_pixel_env.vector import make_vec
from helpers import write

PLAIN, GOALS = "GBPixel/Thicket-v0", "GBPixel/ThicketGoals-v0"


def story(envs, decisions, choose):
    told = [envs.reset(seed=5)]
    for _ in range(decisions):
        told.append(envs.step(choose(told[-1][0])))
    envs.close()
    return told


def student(alone):
    """``alone`` asks it about one environment at a time."""
    policy, states = Student.load("thicket"), {}

    def ask(key, observation):
        buttons, states[key] = policy.predict(observation, states.get(key))
        return buttons

    def each(seen):
        pairs = enumerate(zip(seen["pixels"], seen["goal"].tolist(), strict=True))
        return np.array([ask(i, {"pixels": pixels, "goal": goal}) for i, (pixels, goal) in pairs])

    return each if alone else lambda seen: ask(None, seen)


def plain(told):
    """Arrays of objects, which the goals' events are, do not compare."""
    return [(*step[:-1], repr(step[-1])) for step in told]


@pytest.mark.slow
@pytest.mark.parametrize("workers", [1, 2])
def test_goals_and_the_student_play_as_they_do_one_at_a_time(workers):
    options = {"graded": True, "labels": True, "budget": 150, "sticky": 0.1}

    batched = story(make_vec(GOALS, 4, workers=workers, **options), 160, student(alone=False))
    single = story(gym.make_vec(GOALS, 4, "sync", **options), 160, student(alone=True))

    assert data_equivalence(plain(batched), plain(single), exact=True)
    assert {"talk", "duel"} <= {goal for step in batched for goal in step[-1]["goal"]}


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_wrappers_may_change_actions_and_take_several_steps(mode):
    wrappers = [
        lambda env: MaxAndSkipObservation(env, 3),
        lambda env: TransformAction(env, lambda action: 5 - action, env.action_space),
    ]
    options = {"wrappers": wrappers, "budget": 10, "sticky": 0.3}

    def played(envs):
        rng = np.random.default_rng(0)
        return plain(story(envs, 12, lambda _: rng.integers(6, size=3)))

    ours = played(make_vec(PLAIN, 3, workers=2, autoreset_mode=mode, **options))
    theirs = played(gym.make_vec(PLAIN, 3, vector_kwargs={"autoreset_mode": mode}, **options))

    assert data_equivalence(ours, theirs, exact=True)


def test_attributes_and_methods_reach_every_process():
    envs = make_vec(PLAIN, 3, workers=2, render_mode="rgb_array")
    envs.reset(seed=0)
    envs.set_attr("budget", [1, 2, 1])

    with ThreadPoolExecutor(1) as another_thread:
        truncated = another_thread.submit(envs.step, [0, 0, 0]).result()[3]

    assert truncated.tolist() == [True, False, True] and envs.get_attr("budget") == (1, 2, 1)
    assert [labels["map"] for labels in envs.call("read_labels")] == [0, 0, 0]
    assert [screen.shape for screen in envs.render()] == [(144, 160, 3)] * 3
    with pytest.raises(AttributeError):
        envs.get_attr("nothing")
    envs.close()


@pytest.mark.slow
def test_stable_baselines_gets_what_its_own_vector_gives():
    def played(**how):
        envs = make_vec_env(GOALS, 3, seed=2, graded=True, budget=8, **how)
        told, choose = [(envs.reset(), None)], student(alone=False)
        for _ in range(10):
            *seen, infos = envs.step(choose(told[-1][0]))
            ends = [info.get("terminal_observation", {}).get("pixels", 0) for info in infos]
            told.append((*seen, ends, [info.get("episode", {}).get("l", 0) for info in infos]))
        envs.set_attr("note", 7, [2])
        told.append((envs.get_attr("note", [2]), envs.env_is_wrapped(Monitor), None))
        envs.close()
        return plain(told)

    assert data_equivalence(played(workers=2), played(processes=False), exact=True)


def test_an_error_reaches_the_caller_and_a_reset_mends_it():
    envs = make_vec(PLAIN, 4, workers=2, disable_env_checker=True)
    first = envs.reset(seed=0)[0]

    for actions in ([9, 0, 0, 0], [0, 0, 0, 9]):
        with pytest.raises(BadInput, match="is no button"):
            envs.step(actions)

    assert np.array_equal(envs.reset(seed=0)[0], first)
    envs.close()


def test_a_killed_process_is_told_of_and_closing_leaves_none():
    before = set(psutil.Process().children())
    envs = make_vec(PLAIN, 3, workers=3)
    envs.reset()
    started = set(psutil.Process().children()) - before
    os.kill(min(child.pid for child in started), signal.SIGKILL)

    with pytest.raises(ChildProcessError, match="Make new ones"):
        envs.step([0, 0, 0])
    envs.close()

    assert len(started) == 2 and not any(child.is_running() for child in started)


@pytest.mark.parametrize(
    ("make", "told"),
    [
        (lambda: make_vec(PLAIN, 0), "from 1 to 1024"),
        (lambda: make_vec(PLAIN, 2, workers=0), "workers must be"),
        (lambda: make_vec("GBPixel/Thicket", 2), "Did you mean"),
        (lambda: make_vec("GBPixel/Cartridge-v0", 2, rom="gone.gb"), "no ROM at"),
        (lambda: make_vec_env(PLAIN, 2, workers=1, processes=True), "Leave one out"),
    ],
)
def test_bad_input(make, told):
    with pytest.raises(BadInput, match=told):
        make()


def faulty():
    """The class is local, so that it reaches the workers without this module."""

    class Faulty(gym.Wrapper):
        def step(self, action):
            if action == 3:
                raise EmulatorHung("it hung")
            for _ in range({4: 1, 5: 2}.get(action, 0)):
                os.kill(os.getppid(), signal.SIGINT)
                time.sleep(0.2)
            time.sleep(600 * (action == 5))
            return self.env.step(action)

    return Faulty


def test_a_hang_or_a_ctrl_c_keeps_the_environments_and_a_second_ctrl_c_closes_them():
    envs = make_vec(PLAIN, 2, workers=2, wrappers=[faulty()])
    envs.set_attr("budget", 77)
    first = envs.reset(seed=0)[0]

    for action, error in [(3, EmulatorHung), (4, KeyboardInterrupt)]:
        with pytest.raises(error):
            envs.step([0, action])
        assert np.array_equal(envs.reset(seed=0)[0], first) and envs.get_attr("budget") == (77, 77)

    with pytest.raises(KeyboardInterrupt):
        envs.step([0, 5])
    with pytest.raises(gym.error.ClosedEnvironmentError):
        envs.reset()


UNGUARDED = """
from gb_pixel_env.sb3 import make_vec_env
import os, gymnasium as gym

class Mine(gym.Wrapper):
    def pid(self):
        return os.getpid()

envs = make_vec_env("GBPixel/Thicket-v0", 2, wrap=Mine)
processes = {os.getpid(), *envs.env_method("pid")}
print(len(processes), envs.env_is_wrapped(Mine), envs.has_attr("emulator"))
"""


@pytest.mark.slow
def test_a_script_needs_no_main_guard_for_a_process_each(tmp_path):
    script = write(tmp_path / "mine.py", UNGUARDED)

    assert subprocess.check_output([sys.executable, script], text=True) == "3 [True, True] True\n"
