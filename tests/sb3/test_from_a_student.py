"""A user's PPO that starts from the whole student. test_kinds.py has it in a taught folder."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from stable_baselines3 import PPO

from gb_pixel_env import BadInput, restore, snapshot
from gb_pixel_env.sb3 import ProgressReward, StudentPolicy, make_vec_env, policy_kwargs
from gb_pixel_env.student import Student
from helpers import thicket

GOALS = "GBPixel/ThicketGoals-v0"


def chances(model, observation):
    shown, _ = model.policy.obs_to_tensor(observation)
    return model.policy.get_distribution(shown).distribution.probs.detach().numpy()


@pytest.mark.parametrize("layers", [[], {"pi": [], "vf": [8]}])
def test_it_starts_with_the_students_own_chances_under_every_goal(layers, tmp_path):
    env, student = gym.make(GOALS), Student.load("thicket")
    goals = np.arange(len(student.goals))
    stacks = np.stack([env.reset(seed=0)[0]["pixels"]] * len(goals))
    options = policy_kwargs("thicket") | {"net_arch": layers}
    PPO(StudentPolicy, env, policy_kwargs=options, n_steps=64).save(tmp_path / "a")

    ours = chances(PPO.load(tmp_path / "a"), {"pixels": stacks, "goal": goals})

    theirs = torch.tensor(student.logits(stacks, goals)).softmax(1).numpy()
    assert ours == pytest.approx(theirs, abs=1e-3)


def test_bare_pixels_get_the_default_goal_when_it_is_asked_for():
    env, options = thicket(), policy_kwargs("thicket", goals=["default"])
    stacks = env.reset(seed=0)[0][None]

    ours = chances(PPO(StudentPolicy, env, policy_kwargs=options, n_steps=64), stacks)

    theirs = torch.tensor(Student.load("thicket").logits(stacks, np.array([0]))).softmax(1)
    assert ours == pytest.approx(theirs.numpy(), abs=1e-3)


@pytest.mark.parametrize(
    ("make", "student", "more", "told"),
    [
        (lambda: gym.make(GOALS), None, {}, "needs a student"),
        (lambda: gym.make(GOALS), "thicket", {"net_arch": [128]}, "net_arch cannot be"),
        (thicket, "thicket", {}, "as goals="),
        (lambda: gym.make("GBPixel/Skerry-v0"), "thicket", {}, "The student was trained with"),
        (lambda: gym.make("Pendulum-v1"), "thicket", {}, "chooses one of 6 actions"),
    ],
)
def test_a_policy_that_would_not_be_the_student_is_refused(make, student, more, told):
    with pytest.raises(BadInput, match=told):
        PPO(StudentPolicy, make(), policy_kwargs=policy_kwargs(student) | more, n_steps=64)


def test_with_no_planner_the_reward_pays_for_links_and_comes_back_with_a_snapshot():
    env, student = ProgressReward(gym.make(GOALS), "thicket"), Student.load("thicket")
    first, _ = env.reset(seed=0)
    moment = snapshot(env)

    def rewards():
        observation, state, paid = first, None, []
        for _ in range(40):
            action, state = student.predict(observation, state, deterministic=True)
            observation, reward, *_ = env.step(action)
            paid.append(reward)
        return paid

    paid = rewards()
    links = len(env.get_wrapper_attr("reached"))
    restore(env, moment)

    assert links and [reward for reward in paid if reward] == pytest.approx([1 / 3] * links)
    assert rewards() == paid


@pytest.mark.parametrize(
    ("make", "folder", "penalty", "told"),
    [
        (thicket, "skerry", 1, "as game="),
        (lambda: gym.make("CartPole-v1"), "thicket", 1, "as game="),
        (thicket, "no/such/folder", 1, "no/such/folder"),
        (thicket, "thicket", -1, "penalty is a cost"),
        (thicket, "thicket", "high", "penalty is a cost"),
        (lambda: make_vec_env(GOALS, 1), "thicket", 1, "as wrap="),
    ],
)
def test_a_reward_that_cannot_be_paid_is_refused(make, folder, penalty, told):
    with pytest.raises(BadInput, match=told):
        ProgressReward(make(), folder, penalty)
