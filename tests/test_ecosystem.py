"""The habits of other libraries, each against the real one."""

import gc
import pickle
import subprocess
import sys
import warnings

import gymnasium as gym
import minari
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import data_equivalence
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecFrameStack

from gb_pixel_env.corpus import RecordCorpus
from gb_pixel_env.evaluation import LinkReward, OracleGoals
from gb_pixel_env.sb3 import make_vec_env, policy_kwargs
from gb_pixel_env.wrappers import ArrayInfo, Autopilot, GoalReward, OneHotGoal
from helpers import ROM, Walk, thicket

GOALS, SKERRY = "GBPixel/ThicketGoals-v0", "GBPixel/Skerry-v0"
BUTTONS = [0, 0, 0, 3, 3, 3, 3, 3, 0, 3, 1, 4]
ENVIRONMENTS = {
    "bare": lambda _: gym.make("GBPixel/Cartridge-v0", rom=ROM),
    "goals": lambda _: gym.make(GOALS, graded=True, labels=True),
    "gambatte": lambda _: gym.make(SKERRY, emulator="gambatte", sticky=0.25, labels=True),
    "a link": lambda _: LinkReward(gym.make(GOALS, start_at="downstairs")),
    "the oracle": lambda _: OracleGoals(thicket()),
    "learning": lambda _: Autopilot(
        GoalReward(gym.make(GOALS), fired={"talk": 1}), goals="default", student="thicket"
    ),
    "recording": lambda folder: RecordCorpus(thicket(labels=True), folder),
}


@pytest.mark.parametrize("kind", ENVIRONMENTS)
def test_plain_pickle_copies_an_environment_before_and_during_an_episode(kind, tmp_path):
    env = ENVIRONMENTS[kind](tmp_path)
    unstarted = pickle.loads(pickle.dumps(env))
    assert data_equivalence(unstarted.reset(seed=3), env.reset(seed=3), exact=True)
    env.step(2)

    copy = pickle.loads(pickle.dumps(env))

    assert all(
        data_equivalence(copy.step(button), env.step(button), exact=True) for button in BUTTONS
    )


PLAYS = """
import gymnasium as gym, pygame
from gymnasium.utils.play import play

played = []
def heard(before, after, action, *_):
    played.append(action)
    kind, key = [
        (pygame.KEYDOWN, pygame.K_RIGHT), (pygame.KEYDOWN, pygame.K_x),
        (pygame.KEYUP, pygame.K_RIGHT), (pygame.KEYDOWN, pygame.K_ESCAPE),
    ][len(played) - 1]
    pygame.event.post(pygame.event.Event(kind, key=key))

env = gym.make("gb_pixel_env:GBPixel/Skerry-v0", render_mode="rgb_array")
play(env, callback=heard, seed=0)
print(*(env.unwrapped.controls.actions[action] for action in played))
"""


@pytest.mark.slow
def test_gymnasiums_play_needs_no_key_map(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")

    printed = subprocess.check_output([sys.executable, "-c", PLAYS], text=True, timeout=120)

    assert printed.splitlines()[-1] == "none right right&a a"


@pytest.mark.slow
def test_minaris_collector_records_infos_through_array_info(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    walk, game = Walk(seed=0), ArrayInfo(gym.make(GOALS, graded=True, labels=True))
    env = minari.DataCollector(game, record_infos=True, jpeg_encoding=False)
    stacks = [env.reset(seed=0)[0]["pixels"]]
    while not walk.labels["has_tuft"]:
        stacks.append(env.step(walk.advice[0])[0]["pixels"])
        walk.press(walk.advice[0])

    with warnings.catch_warnings(action="ignore"):  # it would like an author
        (episode,) = env.create_dataset("mine-v0")
        env.close()
        del env
        gc.collect()  # it leaves its temporary folder to be collected, which warns

    talk = game.goals.index("talk")
    assert np.array_equal(episode.observations["pixels"], stacks)
    assert episode.infos["goal"].tolist() == episode.observations["goal"].tolist()
    fired = np.flatnonzero(episode.infos["goal_events"][:, talk, 0])
    assert fired[0] == episode.infos["goal"].tolist().index(talk)


@pytest.mark.parametrize("with_goals", [False, True])
def test_vec_frame_stack_works_with_our_extractor_and_starts_as_the_student(with_goals):
    def model(stacks):
        envs = (
            make_vec_env(GOALS, 1, wrap=OneHotGoal)
            if with_goals
            else make_vec_env("GBPixel/Thicket-v0", 1)
        )
        policy = "MultiInputPolicy" if with_goals else "CnnPolicy"
        settings = {"n_steps": 8, "batch_size": 8, "policy_kwargs": policy_kwargs("thicket")}
        return PPO(policy, VecFrameStack(envs, stacks), seed=0, **settings)

    def features(learner):
        learner.env.reset()
        shown = [learner.env.step(np.array([button]))[0] for button in BUTTONS][-1]
        return learner.policy.extract_features(learner.policy.obs_to_tensor(shown)[0]).detach()

    one, three = model(1), model(3)

    assert torch.allclose(features(one), features(three), atol=1e-3)
    older = three.learn(16).policy.features_extractor.weights["convolutions_0_weight"][:, :8]
    assert older.abs().sum() > 0


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_a_cleanrl_loop_learns_over_make_vec_and_hears_each_episodes_end(mode):
    wrappers = [LinkReward, gym.wrappers.RecordEpisodeStatistics]
    envs = gym.make_vec(GOALS, 2, vectorization_mode=mode, wrappers=wrappers, budget=10)
    shape, actions = envs.single_observation_space["pixels"].shape, envs.single_action_space.n
    agent = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(np.prod(shape), actions))
    optimiser, returns, before = torch.optim.Adam(agent.parameters()), [], agent[1].bias.clone()
    observation, _ = envs.reset(seed=0)

    for button in [*BUTTONS[:10], 0] * 2:
        logits = agent(torch.Tensor(observation["pixels"]) / 255)
        assert torch.as_tensor(observation["goal"]).tolist() == [0, 0]
        action = torch.tensor([button, 5])
        observation, reward, terminated, truncated, infos = envs.step(action.cpu().numpy())
        chosen = torch.distributions.Categorical(logits=logits).log_prob(action)
        optimiser.zero_grad(), (-chosen * torch.tensor(reward)).sum().backward(), optimiser.step()
        if "episode" in infos:
            assert np.logical_or(terminated, truncated).all()
            returns.append(infos["episode"]["r"].tolist())
    envs.close()

    assert returns == [[1.0, 0.0]] * 2 and not torch.equal(agent[1].bias, before)
