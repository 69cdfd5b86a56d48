"""Policies that are not ours: a user's own callable, and sb3-contrib's models."""

import sys

import gymnasium as gym
import numpy as np
import pytest
from sb3_contrib import QRDQN, RecurrentPPO
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecFrameStack

from gb_pixel_env import BadInput, api
from gb_pixel_env.evaluation.runs import read_records
from gb_pixel_env.sb3 import Checkpoint, make_vec_env, policy_kwargs
from helpers import thicket, write

MINE = """
import random, threading

class Counts:
    def __init__(self, env):
        self.lock, self.actions = threading.Lock(), env.action_space.n  # which does not pickle
        self.space = env.observation_space

    def predict(self, observation, state=None, episode_start=None, deterministic=False):
        assert observation in self.space and bool(episode_start[0]) == (state is None)
        return (state or 0) % self.actions, (state or 0) + 1

class Rolls(Counts):
    def predict(self, observation, state=None, episode_start=None, deterministic=False):
        return random.randrange(6), None

class Forgets(Counts):
    def predict(self, observation, state=None, episode_start=None, deterministic=False):
        return 3

def nothing(env):
    return 3
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    write(tmp_path / "my_agent.py", MINE)

    def run(policy, **flags):
        out = api.run(
            policy=policy, **{"seed": 0, "runs": 2, "budget": 14, "no_film": True} | flags
        ).out
        return [record["buttons"] for record in read_records(tmp_path / out)]

    yield run
    sys.modules.pop("my_agent", None)


@pytest.mark.parametrize("goals", [None, "none"])
def test_a_callable_gets_the_environment_and_its_state_lasts_one_episode(run, goals):
    assert run("my_agent:Counts", goals=goals) == ["01234501234501"] * 2


def test_a_policy_that_rolls_dice_repeats_by_seed(run):
    first, second = run("my_agent:Rolls")

    assert first != second and run("my_agent.py:Rolls", seed=1, runs=1) == [second]


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ("my_agnet:Counts", "needs the module my_agnet"),
        ("my_agent:Count", "Did you mean 'Counts'"),
        ("my_agent:nothing", "returned a int, which has no predict"),
        ("my_agent:Forgets", "returned 3. Return one action's number and the policy's state"),
    ],
)
def test_a_callable_that_does_not_fit_gets_the_reason(run, policy, message):
    with pytest.raises(BadInput, match=message):
        run(policy)


@pytest.mark.slow
def test_a_recurrent_model_plays_with_its_memory_passed_on(run, tmp_path):
    settings = policy_kwargs() | {"lstm_hidden_size": 16}
    model = RecurrentPPO("CnnLstmPolicy", thicket(), policy_kwargs=settings, seed=0)
    for weights in (model.policy.action_net.weight, model.policy.lstm_actor.weight_hh_l0):
        weights.data *= 30
    model.policy.lstm_actor.weight_ih_l0.data *= 0.1
    model.save(tmp_path / "m.zip")
    stacks = np.random.default_rng(0).integers(256, size=(30, 4, 36, 40), dtype=np.uint8)

    def chosen(policy, show, remember=True):
        state, actions = None, []
        for stack in stacks:
            action, state = policy.predict(
                show(stack), state if remember else None, deterministic=True
            )
            actions.append(int(action))
        return actions

    ours = chosen(
        Checkpoint(tmp_path / "m.zip", ["default"]), lambda stack: {"pixels": stack, "goal": 0}
    )

    assert ours == chosen(model, np.array) != chosen(model, np.array, remember=False)
    first, second = run(tmp_path / "m.zip")
    assert first != second and run(tmp_path / "m.zip", seed=1, runs=1) == [second]


def test_a_quantile_model_with_goals_plays(run, tmp_path):
    env = gym.make("GBPixel/ThicketGoals-v0")
    model = QRDQN("MultiInputPolicy", env, buffer_size=9, policy_kwargs=policy_kwargs(), seed=0)
    model.policy.quantile_net.quantile_net[0].bias.data.view(-1, 6)[:, 3] = 100
    model.save(tmp_path / "q.zip")

    assert run(tmp_path / "q.zip", runs=1) == ["3" * 14]


def test_a_model_that_does_not_fit_gets_the_true_reason(tmp_path, monkeypatch):
    stacked = VecFrameStack(make_vec_env("GBPixel/Thicket-v0", 1), 2)
    PPO("CnnPolicy", stacked, n_steps=64, policy_kwargs=policy_kwargs()).save(tmp_path / "s.zip")
    RecurrentPPO("CnnLstmPolicy", thicket(), policy_kwargs=policy_kwargs()).save(tmp_path / "r.zip")
    for name in [module for module in sys.modules if module.startswith("sb3_contrib")]:
        monkeypatch.setitem(sys.modules, name, None)

    with pytest.raises(BadInput, match=r"\(8, 36, 40\).*MODULE:CALLABLE"):
        Checkpoint(tmp_path / "s.zip", ["default"])
    with pytest.raises(BadInput, match="pip install sb3-contrib"):
        Checkpoint(tmp_path / "r.zip", ["default"])
