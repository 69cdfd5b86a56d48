"""A policy and an environment meet by goal name, or refuse."""

import pickle
import re
import shutil

import gymnasium as gym
import numpy as np
import pytest
import torch
from stable_baselines3 import PPO

from gb_pixel_env import BadInput
from gb_pixel_env.evaluation import OracleGoals
from gb_pixel_env.sb3 import Checkpoint, PixelExtractor, make_vec_env, policy_kwargs
from gb_pixel_env.student import GoalRouter, Student
from gb_pixel_env.wrappers import Blank, GoalObservation, Latch, Not
from helpers import THICKET, Walk, thicket

CARTRIDGE = "GBPixel/Cartridge-v0"
NOISE = np.random.default_rng(0).integers(256, size=(40, 4, 36, 40), dtype=np.uint8)


@pytest.fixture(scope="module")
def edited(tmp_path_factory):
    """Thicket's folder, less one goal, so that every later one has another number."""
    folder = shutil.copytree(THICKET, tmp_path_factory.mktemp("edited") / "game")
    text = (folder / "goals.toml").read_text()
    (folder / "goals.toml").write_text(
        re.sub(r'(?s)\[\[goals]]\nname = "decline".*?\n\n', "", text)
    )
    return folder


def always_in(goal, goals):
    """A wrap under which ``goal`` always drives."""
    return lambda env: GoalObservation(
        Latch(env, goal=goal, priority=1, when=Not(Blank())), goals=goals
    )


def buttons(policy, goal):
    return [int(policy.predict({"pixels": stack, "goal": goal})[0]) for stack in NOISE]


@pytest.mark.parametrize("source", ["the folder", "thicket"])
def test_a_student_plays_the_same_with_a_goal_taken_out_of_the_file(edited, source):
    def play(env, student):
        (observation, info), state, pressed = env.reset(seed=0), None, []
        for _ in range(170):
            button, state = student.predict(observation, state)
            pressed.append((info["goal"], int(button)))
            observation, *_, info = env.step(button)
        return pressed

    student = Student.load(edited if source == "the folder" else source)

    played = play(gym.make(CARTRIDGE, game=edited, goals=edited), student)

    assert played == play(gym.make("GBPixel/ThicketGoals-v0"), Student.load("thicket"))
    assert {"duel", "errand"} <= {goal for goal, _ in played}


@pytest.mark.parametrize(
    "vector",
    ["sync", "async", "dummy", pytest.param("processes", marks=pytest.mark.slow), "pickle"],
)
def test_the_names_reach_a_student_through_every_kind_of_vector(vector):
    student, wrap = Student.load("thicket"), always_in("flee", ["default", "flee"])
    if vector == "pickle":
        shown = pickle.loads(pickle.dumps(wrap(thicket()).reset(seed=0)[0]["goal"]))
    else:
        if vector in ("sync", "async"):
            envs = gym.make_vec("GBPixel/Thicket-v0", 1, vectorization_mode=vector, wrappers=[wrap])
            shown = envs.reset(seed=0)[0]["goal"]
        else:
            envs = make_vec_env("GBPixel/Thicket-v0", 1, wrap=wrap, processes=vector == "processes")
            envs.reset()
            shown = envs.step(np.array([5]))[0]["goal"]
        envs.close()

    assert shown == 1
    assert buttons(student, shown) == buttons(student, student.index("flee")) != buttons(student, 1)


def test_a_goal_that_it_was_not_taught_is_refused_by_name():
    observation, _ = always_in("flea", ["default", "flea"])(thicket()).reset(seed=0)

    with pytest.raises(BadInput, match=r"not taught the goal 'flea'\. Did you mean 'flee'"):
        Student.load("thicket").predict(observation)


def test_a_bare_number_is_refused_where_the_folder_gives_it_two_meanings(edited):
    with pytest.raises(BadInput, match="number their goals differently"):
        buttons(Student.load(edited), 11)

    told = Student.load(edited, goals=["default", "flee"])
    assert buttons(told, 1) == buttons(Student.load(THICKET), told.index("flee"))


def test_a_router_passes_the_names_on():
    student, goals = Student.load("thicket"), ["default", "flee"]
    shown = always_in("flee", goals)(thicket()).reset(seed=0)[0]["goal"]
    expected = buttons(student, student.index("flee"))

    assert buttons(GoalRouter({}, goals=goals, otherwise=student), 1) == expected
    assert buttons(GoalRouter({}, goals=student.goals, otherwise=student), shown) == expected


def test_an_extractor_and_a_checkpoint_go_by_name_too(tmp_path):
    goals = ["default", "flee", "heal"]
    env = GoalObservation(thicket(), goals=goals)
    model = PPO("MultiInputPolicy", env, n_steps=64, policy_kwargs=policy_kwargs("thicket"))
    model.policy.action_net.weight.data.normal_(generator=torch.Generator().manual_seed(0))
    model.save(tmp_path / "m.zip")

    by_hand = policy_kwargs("thicket", goals=goals)["features_extractor_kwargs"]["weights"]
    assert (
        model.policy.features_extractor.weights["gain"].detach().numpy() == by_hand["gain"]
    ).all()
    own, turned = (
        Checkpoint(tmp_path / "m.zip", names) for names in (goals, ["default", "heal", "flee"])
    )
    assert buttons(own, 1) == buttons(turned, 2) != buttons(own, 2)
    with pytest.raises(BadInput, match="trained on the goals default, flee, heal"):
        Checkpoint(tmp_path / "m.zip", ["default", "flee", "duel"])


@pytest.mark.parametrize("inside", ["no goals", "a pixel goal that would outrank it", "them all"])
def test_the_oracle_outside_a_goal_observation_shows_its_own_goal(inside):
    goals, walk = Student.load("thicket").goals, Walk(seed=0)
    inner = {
        "no goals": lambda: GoalObservation(thicket(), goals=goals),
        "a pixel goal that would outrank it": lambda: GoalObservation(
            Latch(thicket(), goal="heal", priority=99, when=Not(Blank())), goals=goals
        ),
        "them all": lambda: gym.make("GBPixel/ThicketGoals-v0"),
    }
    env, seen = OracleGoals(inner[inside]()), set()
    env.reset(seed=0)

    while not walk.labels["met_rival"]:
        observation, *_, info = env.step(walk.advice[0])
        walk.press(walk.advice[0])
        seen.add((goals[observation["goal"]], info["goal"]))

    assert {("talk", "talk"), ("duel", "duel")} <= seen and all(a == b for a, b in seen)


def test_the_extractors_features_do_not_depend_on_normalize_images():
    def features(**options):
        settings = policy_kwargs("thicket") | options
        policy = PPO("CnnPolicy", thicket(), n_steps=64, policy_kwargs=settings).policy
        stacks = np.concatenate([NOISE, np.full_like(NOISE[:1], 255), NOISE[:1] * 0])
        return policy.extract_features(policy.obs_to_tensor(stacks)[0]).detach().numpy()

    assert features(normalize_images=False) == pytest.approx(features(), abs=1e-3)
    with pytest.raises(BadInput, match="take away the wrapper"):
        PixelExtractor(gym.spaces.Box(-5, 5, (4, 36, 40)))
