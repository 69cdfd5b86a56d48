"""Environments that are stepped in batches."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import psutil
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.wrappers import MaxAndSkipObservation, TransformAction
from hypothesis import given
from hypothesis import strategies as st
from stable_baselines3.common.monitor import Monitor

from gb_pixel_env import BadInput
from gb_pixel_env.lockstep import Turn, in_a_batch, side_by_side, together
from gb_pixel_env.network import Inference
from gb_pixel_env.network.memo import forget_all
from gb_pixel_env.sb3 import make_vec_env
from gb_pixel_env.student import Student
from gb_pixel_env.vector import make_vec

PLAIN, GOALS = "GBPixel/Thicket-v0", "GBPixel/ThicketGoals-v0"


def story(envs, decisions, choose):
    forget_all()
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
    return [(*it[:-1], repr(it[-1])) for it in told]


@pytest.mark.parametrize("workers", [1, 2])
def test_goals_and_the_student_play_as_they_do_one_at_a_time(workers):
    options = {"graded": True, "labels": True, "budget": 150, "sticky": 0.1}

    batched = story(make_vec(GOALS, 4, workers=workers, **options), 160, student(alone=False))
    single = story(gym.make_vec(GOALS, 4, "sync", **options), 160, student(alone=True))

    assert data_equivalence(plain(batched), plain(single), exact=True)
    assert {"talk", "duel"} <= {goal for it in batched for goal in it[-1]["goal"]}


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_wrappers_may_change_actions_and_take_several_steps(mode):
    wrappers = [
        lambda env: MaxAndSkipObservation(env, 3),
        lambda env: TransformAction(env, lambda it: 5 - it, env.action_space),
    ]
    options = {"wrappers": wrappers, "budget": 10, "sticky": 0.3}

    def played(envs):
        rng = np.random.default_rng(0)
        return plain(story(envs, 12, lambda _: rng.integers(6, size=3)))

    ours = played(make_vec(PLAIN, 3, workers=2, autoreset_mode=mode, **options))
    theirs = played(gym.make_vec(PLAIN, 3, vector_kwargs={"autoreset_mode": mode}, **options))

    assert data_equivalence(ours, theirs, exact=True)


def test_each_network_runs_once_a_batch(monkeypatch):
    envs, choose, calls = make_vec(GOALS, 4, workers=1), student(alone=False), []
    many, seen = Inference.many, envs.reset(seed=1)[0]
    monkeypatch.setattr(Inference, "__call__", None)
    monkeypatch.setattr(
        Inference, "many", lambda it, *given: calls[-1].append(it._arrays) or many(it, *given)
    )
    forget_all()
    for _ in range(60):
        calls.append([])
        seen = envs.step(choose(seen))[0]

    assert all(len(it) == len({its["head.weight"].tobytes() for its in it}) for it in calls)
    assert max(map(len, calls)) >= 3


def test_the_student_gives_the_same_bits_in_a_batch():
    policy, rng = Student.load("thicket"), np.random.default_rng(0)
    stacks = rng.integers(256, size=(45, 4, 36, 40), dtype=np.uint8)
    goals = np.arange(45) % len(policy.goals)

    answers = policy._logits.many(list(zip(stacks, goals, strict=True)), list(map(bytes, stacks)))

    assert answers == policy.logits(stacks, goals).tolist()


def test_attributes_and_methods_reach_every_process():
    envs = make_vec(PLAIN, 3, workers=2, render_mode="rgb_array")
    envs.reset(seed=0)
    envs.set_attr("budget", [1, 2, 1])

    with ThreadPoolExecutor(1) as another_thread:
        truncated = another_thread.submit(envs.step, [0, 0, 0]).result()[3]

    assert truncated.tolist() == [True, False, True] and envs.get_attr("budget") == (1, 2, 1)
    assert [it["map"] for it in envs.call("read_labels")] == [0, 0, 0]
    assert [it.shape for it in envs.render()] == [(144, 160, 3)] * 3
    with pytest.raises(AttributeError):
        envs.get_attr("nothing")
    envs.close()


def test_stable_baselines_gets_what_its_own_vector_gives():
    def played(**how):
        envs = make_vec_env(GOALS, 3, seed=2, graded=True, budget=8, **how)
        told, choose = [(envs.reset(), None)], student(alone=False)
        for _ in range(10):
            *seen, infos = envs.step(choose(told[-1][0]))
            ends = [it.get("terminal_observation", {}).get("pixels", 0) for it in infos]
            told.append((*seen, ends, [it.get("episode", {}).get("l", 0) for it in infos]))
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
    os.kill(min(it.pid for it in started), signal.SIGKILL)

    with pytest.raises(ChildProcessError, match="Make new ones"):
        envs.step([0, 0, 0])
    envs.close()

    assert len(started) == 2 and not any(it.is_running() for it in started)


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


@given(st.lists(st.lists(st.tuples(st.sampled_from(Turn), st.integers(0, 2)), max_size=6)))
def test_each_play_gets_its_own_answers_however_their_questions_fall(plays):
    def ask(turn, name, item):
        def work(items):
            return [(turn, name, it) for it in items]

        return together(turn, name, work, item) if in_a_batch() else work([item])[0]

    calls = [lambda i=i, it=it: [ask(*its, i) for its in it] for i, it in enumerate(plays)]

    assert side_by_side(calls) == [call() for call in calls]
