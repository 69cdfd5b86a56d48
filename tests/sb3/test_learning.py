"""Rewards, the autopilot and Stable-Baselines3."""

import os

import gymnasium as gym
import numpy as np
import psutil
import pytest
import torch
from stable_baselines3 import A2C, DQN, PPO
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from gb_pixel_env import BadInput, restore, snapshot
from gb_pixel_env.evaluation.runs import read_records
from gb_pixel_env.sb3 import CrossingCallback, make_vec_env, policy_kwargs
from gb_pixel_env.student import GoalRouter, Student
from gb_pixel_env.wrappers import Above, Autopilot, Below, GoalReward, Latch
from helpers import Slides, gbpixel, thicket, write

GOALS = "GBPixel/ThicketGoals-v0"
SMALL = {
    PPO: {"n_steps": 8, "batch_size": 16, "n_epochs": 1},
    A2C: {"n_steps": 8},
    DQN: {"buffer_size": 100, "learning_starts": 4},
}
NOISE = np.random.default_rng(0).integers(256, size=(15, 4, 36, 40), dtype=np.uint8)


def rewards(**options):
    """The slides pay their own number, which is taken off."""
    first = lambda seen: seen[0]  # noqa: E731
    door = {"when": Above(first, 0.5), "until": Below(first, 0.5)}
    env = GoalReward(Latch(Slides([1, 0, 1, 0, 1, 1]), goal="in", priority=1, **door), **options)
    episodes = []
    for _ in range(2):
        env.reset()
        episodes.append([(step[1] - at, step[2]) for at in range(1, 5) if (step := env.step(0))])
    assert episodes[0] == episodes[1]
    return episodes[0]


def test_a_reward_is_paid_for_each_event_once_and_never_at_reset():
    pay = {"fired": {"in": 2}, "released": {"in": -1}}

    assert [reward for reward, _ in rewards(**pay)] == [-1, 2, 0, 0]
    assert [reward for reward, _ in rewards(**pay, once=False)] == [-1, 2, -1, 2]
    assert rewards(fired={"in": 1}, end_on="in")[:2] == [(0, False), (1, True)]
    with pytest.raises(BadInput, match=r"no goal 'inn'\. Did you mean 'in'"):
        rewards(fired={"inn": 1})
    with pytest.raises(BadInput, match="needs goals inside it"):
        GoalReward(thicket(), fired={"battle": 1})


def test_under_autopilot_a_learner_sees_only_its_own_goals_and_misses_no_reward():
    game = GoalReward(gym.make(GOALS, budget=200), fired={"errand": 1.0, "duel": 5.0})
    env = Autopilot(game, goals=["duel"], student="thicket")
    learner, state = Student.load("thicket"), None
    observation, info = env.reset(seed=0)
    moment, first = snapshot(env), observation
    assert info["autopilot_decisions"] > 50 and ("spar", "fired") in info["goal_events"]
    decisions, paid, seen, truncated = info["autopilot_decisions"], 0, [], False

    while not truncated:
        seen.append(info["goal"])
        button, state = learner.predict(observation, state)
        observation, reward, _, truncated, info = env.step(button)
        decisions, paid = decisions + 1 + info["autopilot_decisions"], paid + reward

    assert (set(seen), decisions, paid) == ({"duel"}, 200, 1.0)
    restore(env, moment)
    assert (env.step(5)[0]["pixels"][:3] == first["pixels"][1:]).all()


def test_an_autopilot_that_never_hands_over_says_so():
    env = Autopilot(gym.make(GOALS, budget=5), goals="forest", student="thicket")

    with pytest.raises(BadInput, match="never came to any of"):
        env.reset(seed=0)


def test_the_extractor_sees_every_cell_which_the_stock_one_does_not():
    def seen(**options):
        policy = PPO("CnnPolicy", thicket(), n_steps=64, seed=0, **options).policy
        pixels = torch.tensor(NOISE, dtype=torch.float32, requires_grad=True)
        policy.extract_features(pixels).sum().backward()
        return (pixels.grad != 0).any(0).any(0)

    assert seen(policy_kwargs=policy_kwargs()).all()
    assert not seen()[:, 36:].any()


@pytest.mark.parametrize("algorithm", [PPO, DQN])
def test_it_can_start_from_the_student_under_every_goal(algorithm):
    student, goals = Student.load("thicket"), np.arange(15)
    options = {"policy_kwargs": policy_kwargs("thicket"), **SMALL[algorithm], "batch_size": 8}
    policy = algorithm("MultiInputPolicy", gym.make(GOALS), **options).policy
    shown, _ = policy.obs_to_tensor({"pixels": NOISE, "goal": goals})

    part = getattr(policy, "q_net", policy)
    features = part.extract_features(shown, part.features_extractor).detach().numpy()

    arrays = student.weights.arrays
    logits = features @ arrays["head.weight"].T + arrays["head.bias"]
    logits[1:] += arrays["adapters.bias"]
    assert logits == pytest.approx(student.logits(NOISE, goals), abs=2e-2, rel=1e-3)


@pytest.fixture(scope="module")
def spawned():
    envs = make_vec_env(GOALS, 2, graded=True, budget=6)
    yield envs
    envs.close()


@pytest.mark.parametrize("algorithm", SMALL)
@pytest.mark.slow
def test_a_model_trains_saves_loads_resumes_and_runs(algorithm, spawned, tmp_path):
    def weights(model):
        return torch.nn.utils.parameters_to_vector(model.policy.parameters())

    options = {"policy_kwargs": policy_kwargs("thicket"), **SMALL[algorithm]}
    model = algorithm("MultiInputPolicy", spawned, seed=0, **options).learn(16)
    model.save(tmp_path / "model.zip")

    loaded = algorithm.load(tmp_path / "model.zip", spawned)
    assert torch.equal(weights(loaded), weights(model))
    loaded.learn(16, reset_num_timesteps=False)
    assert loaded.num_timesteps == 32 and not torch.equal(weights(loaded), weights(model))

    flags = ["--policy", tmp_path / "model.zip", "--budget", 30, "--no-film"]
    gbpixel(
        "run", *flags, "--runs", 2, "--workers", 1 + (algorithm is PPO), "--out", tmp_path / "a"
    )
    gbpixel("run", *flags, "--runs", 1, "--seed", 2_000_001, "--out", tmp_path / "b")
    assert read_records(tmp_path / "a")[1:] == read_records(tmp_path / "b")
    assert (
        "Give the --goals that it was trained with" in gbpixel("run", *flags, "--goals", "none")[2]
    )


def always(button):
    model = PPO("CnnPolicy", thicket(), n_steps=64, policy_kwargs=policy_kwargs())
    model.policy.action_net.bias.data[button] = 100
    return model


def test_a_router_sends_each_goal_to_its_own_policy():
    student = Student.load("thicket")
    router = GoalRouter(
        {"spar": always(2), "errand": always(3)}, goals=student.goals, otherwise=student
    )
    shown = {"pixels": NOISE[:4], "goal": np.arange(4)}

    buttons, state = router.predict(shown)

    own = student.predict(shown)[0]
    assert buttons.tolist() == [own[0], 2, 3, own[3]]
    assert router.predict({"pixels": NOISE[0], "goal": 1}, state[:1])[0].shape == ()
    with pytest.raises(BadInput, match="No policy drives 'default'"):
        GoalRouter({"spar": student}, goals=student.goals)


def test_a_checkpoint_drives_its_goal_within_a_run(tmp_path):
    always(5).save(tmp_path / "b.zip")
    flags = ["--runs", 1, "--budget", 120, "--no-film"]
    gbpixel("run", *flags, "--out", tmp_path / "alone")

    gbpixel("run", *flags, "--drive", f"duel={tmp_path / 'b.zip'}", "--out", tmp_path / "shared")

    (alone,), (shared,) = read_records(tmp_path / "alone"), read_records(tmp_path / "shared")
    duel = next(at for at, goal in alone["goals"] if goal == "duel")
    assert shared["buttons"] == alone["buttons"][:duel] + "5" * (120 - duel) != alone["buttons"]
    assert "no goal 'dual'" in gbpixel("run", "--drive", f"dual={tmp_path / 'b.zip'}")[2]
    assert (
        "not a Stable-Baselines3" in gbpixel("run", "--policy", write(tmp_path / "a.zip", "x"))[2]
    )


def test_the_callback_logs_the_crossing_rate_against_training(tmp_path):
    links = 'links = [{ name = "up", done = "y=3" }]'
    game = write(tmp_path / "g.toml", f'format = 1\nextends = "thicket"\nbudget = 5\n{links}')
    model, callback = always(0), CrossingCallback(thicket(game=game, graded=True), every=50, runs=3)
    model.tensorboard_log, model.n_epochs = str(tmp_path), 1

    model.learn(64, callback)

    rates = EventAccumulator(str(tmp_path / "PPO_1")).Reload().Scalars("crossing/rate")
    assert [(rate.step, rate.value) for rate in rates] == [(50, 1.0), (64, 1.0)]
    with pytest.raises(BadInput, match="graded=True"):
        CrossingCallback(thicket())


class Breaks(gym.Wrapper):
    def step(self, action):
        if action == 4:
            os._exit(1)
        if action == 5:
            raise LookupError("my wrapper broke")
        return self.env.step(action)


@pytest.mark.parametrize(
    ("button", "kind", "words"),
    [(5, LookupError, "my wrapper broke"), (4, ChildProcessError, "environment 1 ended")],
)
@pytest.mark.slow
def test_a_workers_error_reaches_the_caller_and_close_returns(button, kind, words):
    before = set(psutil.Process().children())
    envs = make_vec_env("GBPixel/Thicket-v0", 2, wrap=Breaks)
    started = set(psutil.Process().children()) - before
    envs.reset()

    with pytest.raises(kind, match=words) as caught:
        envs.step(np.array([1, button]))
    envs.close()

    assert len(started) == 2 and not any(process.is_running() for process in started)
    assert button == 4 or "raise LookupError" in caught.value.__notes__[0]
