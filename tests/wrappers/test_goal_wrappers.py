import gymnasium as gym
import numpy as np
import pytest

from gb_pixel_env.recognisers import Recogniser
from gb_pixel_env.wrappers import Above, Below, Consecutive, GoalObservation, Latch, Trigger
from helpers import THICKET, Slides, thicket

LIT = Above(lambda seen: seen[0], 0.5)


def goals_of(env, steps):
    return [env.reset()[1]["goal"], *(env.step(0)[4]["goal"] for _ in range(steps))]


def test_tied_priorities_raise_even_through_other_wrappers():
    inner = gym.wrappers.TimeLimit(Latch(Slides([0, 1]), goal="a", priority=3, when=LIT), 5)

    with pytest.raises(ValueError, match="'a' and 'b' both have priority 3"):
        Trigger(inner, goal="b", priority=3, when=LIT)


def test_wrapping_an_environment_leaves_it_as_it_was():
    inner = Latch(Slides([0, 1, 0]), goal="a", priority=1, when=LIT)
    outer = Trigger(inner, goal="b", priority=2, when=LIT)

    assert goals_of(outer, 2) == ["default", "b", "a"]
    assert goals_of(inner, 2) == ["default", "a", "a"]


def test_a_reset_by_a_wrapper_in_between_clears_the_outer_latch():
    inner = Trigger(Slides([0, 1]), goal="a", priority=1, when=LIT)
    outer = Latch(gym.wrappers.Autoreset(inner), goal="b", priority=2, when=LIT)

    assert goals_of(outer, 2) == ["default", "b", "default"]


def test_each_rule_sees_the_observation_at_its_own_depth():
    inner = Trigger(Slides([1, 0]), goal="a", priority=1, when=LIT)
    flipped = gym.wrappers.TransformObservation(inner, lambda seen: 1 - seen, None)

    assert goals_of(Trigger(flipped, goal="b", priority=2, when=LIT), 1) == ["a", "b"]


def test_a_goal_wrapped_outside_goal_observation_still_shows_in_it():
    shown = GoalObservation(Slides([0, 1]), goals=["default", "a"])
    env = Trigger(shown, goal="a", priority=1, when=LIT)

    assert (env.reset()[0]["goal"], env.step(0)[0]["goal"]) == (0, 1)
    with pytest.raises(ValueError, match=r"no index for \['b'\]"):
        Trigger(env, goal="b", priority=2, when=LIT)


def test_goal_observation_needs_every_goal():
    env = Latch(Slides([0, 1]), goal="a", priority=1, when=LIT)

    with pytest.raises(ValueError, match=r"no index for \['default'\]"):
        GoalObservation(env, goals=["a"])


def test_recognisers_with_one_hash_share_a_score_in_a_remade_environment(monkeypatch):
    first, second = (Recogniser.load(THICKET / "battle.npz") for _ in range(2))
    env = Trigger(thicket(), goal="a", priority=1, when=Above(first, 0.9))
    env = Latch(env, goal="b", priority=2, when=Below(second, 0.5))
    env.reset(seed=0)
    calls, real = [], Recogniser.__call__
    monkeypatch.setattr(Recogniser, "__call__", lambda *args: calls.append(1) or real(*args))

    _, info = gym.make(env.spec).reset(seed=0)

    assert (info["goal"], len(calls)) == ("b", 1)


def test_goals_work_in_a_vector_environment():
    envs = gym.make_vec("GBPixel/ThicketGoals-v0", 2, budget=2, graded=True, labels=True)
    envs.reset(seed=0)

    for _ in range(4):
        observation, *_, info = envs.step(np.array([0, 1]))

    assert observation["pixels"].shape == (2, 4, 36, 40)
    assert info["goal"].tolist() == ["default", "default"]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_the_wrappers_run_on_an_atari_game():
    """The game is a homebrew Tetris, in which the blocks pile up until it is lost."""
    pytest.importorskip("ale_py")
    from shimmy.atari_env import AtariEnv

    plain, game = (AtariEnv(game="tetris", obs_type="grayscale") for _ in range(2))
    empty, _ = plain.reset(seed=0)

    def stacked(top):
        return Above(lambda screen: (screen != empty)[top : top + 16].any(axis=1).mean(), 0.75)

    env = Latch(game, goal="careful", priority=1, when=Consecutive(stacked(170), 20))
    env = Trigger(env, goal="panic", priority=2, when=Consecutive(stacked(124), 20))
    env = GoalObservation(env, goals=["default", "careful", "panic"])
    goals, over = [env.reset(seed=0)[1]["goal"]], False
    while not over:
        observation, *outcome, info = env.step(0)
        screen, *expected, _ = plain.step(0)
        assert (observation["pixels"] == screen).all() and outcome == expected
        goals.append(info["goal"])
        over = outcome[1]

    assert list(dict.fromkeys(goals)) == ["default", "careful", "panic"]
    assert env.reset(seed=0)[1]["goal"] == "default"
