"""``CrossingCallback`` measures the model that is being trained, and leaves it alone."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.wrappers import NormalizeObservation
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

from gb_pixel_env import BadInput
from gb_pixel_env.sb3 import CrossingCallback, make_vec_env, policy_kwargs
from gb_pixel_env.wrappers import GoalObservation, Goals
from helpers import thicket

PLAIN, GOALS = "GBPixel/Thicket-v0", "GBPixel/ThicketGoals-v0"
SHORT = {"n_steps": 8, "batch_size": 8, "n_epochs": 1}


class Heard(gym.Wrapper):
    def __init__(self, env):
        super().__init__(env)
        self.episodes = []

    def reset(self, **options):
        self.episodes.append([])
        return self.env.reset(**options)

    def step(self, action):
        self.episodes[-1].append(action)
        return self.env.step(action)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [(PPO, SHORT), (DQN, {"buffer_size": 50, "learning_starts": 4, "exploration_final_eps": 0.5})],
)
def test_a_seeded_model_learns_the_same_weights_when_it_is_measured(kind, settings):
    def learnt(measured):
        envs = make_vec_env(PLAIN, 1)
        model = kind("CnnPolicy", envs, policy_kwargs=policy_kwargs(), seed=0, **settings)
        test = thicket(graded=True, budget=6)
        model.learn(16, CrossingCallback(test, every=5, runs=1) if measured else None)
        return model.policy.parameters_to_vector()

    assert np.array_equal(learnt(measured=True), learnt(measured=False))


def test_the_same_weights_play_a_seed_the_same_way_each_time():
    model = PPO("CnnPolicy", thicket(), policy_kwargs=policy_kwargs(), learning_rate=0, **SHORT)
    test = Heard(thicket(graded=True, budget=12))

    model.learn(8, CrossingCallback(test, every=5, runs=2))

    _, first, second, *again = test.episodes
    assert first != second and again == [first, second]


@pytest.mark.parametrize("game", [PLAIN, GOALS])
def test_it_normalises_by_the_statistics_of_training_and_leaves_them_alone(game):
    keys, policy = (["pixels"], "MultiInputPolicy") if game == GOALS else (None, "CnnPolicy")
    envs = VecNormalize(make_vec_env(game, 1, disable_env_checker=True), norm_obs_keys=keys)
    model = PPO(policy, envs, policy_kwargs={"normalize_images": False}, **SHORT)
    test, seen = gym.make(game, graded=True, budget=1), []
    model.policy.features_extractor.register_forward_pre_hook(lambda _, given: seen.extend(given))

    model.learn(8, CrossingCallback(test, runs=1, seed=7))

    shown, expected, statistics = seen[-1], envs.normalize_obs(test.reset(seed=7)[0]), envs.obs_rms
    if keys:
        shown, expected, statistics = shown["pixels"], expected["pixels"], statistics["pixels"]
    assert torch.equal(shown[0], torch.tensor(expected)) and round(statistics.count) == 9


def with_goals(*names, **options):
    return GoalObservation(Goals(thicket(**options), ()), goals=["default", *names])


@pytest.mark.parametrize(
    ("training", "test", "told"),
    [
        (thicket, lambda: thicket(graded=True, hold=4), "was trained with"),
        (
            thicket,
            lambda: thicket(graded=True, actions=["down", "up", "left", "right", "a", "b"]),
            "was trained with",
        ),
        (thicket, lambda: gym.make(GOALS, graded=True), "learns on Box"),
        (lambda: with_goals("a", "b"), lambda: with_goals("b", "a", graded=True), "in that order"),
        (
            lambda: VecFrameStack(make_vec_env(PLAIN, 1), 2),
            lambda: thicket(graded=True),
            "VecFrameStack",
        ),
        (thicket, lambda: NormalizeObservation(thicket(graded=True)), "running statistics"),
        (lambda: thicket(graded=True), None, "Make another"),
    ],
)
def test_an_environment_that_does_not_match_is_refused_before_any_learning(training, test, told):
    env = training()
    policy = "CnnPolicy" if env.observation_space.shape else "MultiInputPolicy"
    model = PPO(policy, env, policy_kwargs=policy_kwargs(), **SHORT)

    with pytest.raises(BadInput, match=told):
        model.learn(8, CrossingCallback(test() if test else env, runs=1))
    assert model.num_timesteps == 0
