"""A puzzle, a thing to fetch and a survival game, each taught from one demonstration."""

import tomllib
from dataclasses import replace
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from stable_baselines3 import PPO

import small_games as known
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.evaluation.runs import actions_of, read_records
from gb_pixel_env.evaluation.setup import Setup
from gb_pixel_env.games.script import Press
from gb_pixel_env.rollout.loop import play
from gb_pixel_env.sb3 import ProgressReward, StudentPolicy, policy_kwargs
from gb_pixel_env.student import Student
from gb_pixel_env.teaching.drivers import NamedDriver
from gb_pixel_env.teaching.efforts import Reinforcement, Round
from helpers import compiled, gbpixel, write
from rooms import SMALL, teach, understood

pytestmark = pytest.mark.slow
EFFORT = replace(
    SMALL, rounds=(Round(0, 150, 0, 4e-3, muon=True), Round(1500, 150, 0.03, muon=True))
)
FAR_SIDE = "map=0,x>-32,x<64,y>-16,y<80"


def taught(rom, words, folder, effort=EFFORT):
    demo = write(folder / "play.demo", words)
    code, result, _ = teach(rom, "--demo", demo, "--out", folder / "taught", effort=effort)
    return code, result, tomllib.loads(Path(result["out"], "game.toml").read_text())


def true_values(result, address):
    """For each run of the evaluation: whether it is said to cross, and that byte's values."""
    runs = []
    with GBPixelEnv(game=result["out"]) as game:
        for record in read_records(Path(result["evaluation"])):
            game.reset(seed=record["seed"])
            values = []
            for action in actions_of(record):
                game.step(action)
                values += game.emulator.read(address, 1)
            runs.append((record["crossed"], values))
    return runs


@pytest.fixture(scope="module")
def puzzle(boxes, tmp_path_factory):
    return taught(boxes, known.BOXES_DEMO, tmp_path_factory.mktemp("puzzle"))


@pytest.fixture(scope="module")
def fetched(locked_door, tmp_path_factory):
    return taught(locked_door, known.KEY_DETOURS_DEMO, tmp_path_factory.mktemp("fetched"))


def test_a_puzzle_is_planned_over_its_board_and_solved(puzzle):
    code, result, found = puzzle

    runs = true_values(result, known.BOXES_LEVEL)

    player, board = (found["labels"][name] for name in found["pieces"])
    assert player["address"] == known.BOXES_PLAYER
    cells = {*range(board["board"], board["board"] + board["cells"])}
    assert len(cells) > 3 and cells <= {
        *range(known.BOXES_BOARD, known.BOXES_BOARD + known.BOXES_CELLS)
    }
    assert code == 0 and result["crossed"] >= 8 and result["random"]["crossed"] <= 2
    assert all(crossed == (levels[-1] == known.BOXES_FINISH) for crossed, levels in runs)
    assert not result["levels"]["different"]
    assert "says nothing of other levels" in Path(result["report"]).read_text()


def test_the_teacher_restarts_a_level_that_a_wrong_push_has_spoilt(puzzle):
    _, result, found = puzzle
    rollout = Setup(result["out"], NamedDriver("teacher"), controls={"sticky": 0}).open()
    observation, _ = rollout.env.reset(seed=0)
    for name in known.BOXES_DEAD_END:
        for action in (name, "none"):
            observation, *_ = rollout.env.step(found["actions"].index(action))

    moments = list(play(rollout.env, rollout.driver, 0, resume=observation))

    assert found["actions"].index("select") in [moment.action for moment in moments]
    assert moments[-1].info["is_success"]


def test_the_key_is_a_link_and_the_wrong_door_and_the_death_are_not(fetched):
    code, result, found = fetched

    rooms, keys = (true_values(result, at) for at in (known.KEY_ROOM, known.KEY_HELD))

    assert [link["done"] for link in found["links"]] == ["map=1", "story_1>=1", "map=0", "map=3"]
    assert found["labels"]["story_1"]["address"] == known.KEY_HELD
    assert found["labels"]["lives"]["address"] == known.KEY_HEARTS and "lost" not in found
    assert code == 0 and result["aim"] == "route" and result["crossed"] >= 8
    assert all(crossed == (values[-1] == known.VAULT) for crossed, values in rooms)
    assert sum(known.CLOSET in values for _, values in rooms) <= 1
    assert all(1 in values for crossed, values in keys if crossed)


def test_a_wrong_door_is_kept_when_asked_for_but_never_a_death(locked_door, tmp_path):
    found, _ = understood(locked_door, tmp_path, known.KEY_DETOURS_DEMO, keep_detours=True)

    doors = [link["done"] for link in found["links"] if link["name"].endswith("scene")]
    assert doors == ["map=2", "map=0", "map=1", "map=0", "map=3"]


@pytest.mark.parametrize(
    ("name", "doors"), [("back_door", ["map=1"]), ("partition", ["map=2", FAR_SIDE, "map=1"])]
)
def test_a_way_round_by_another_door_is_kept_only_if_no_walk_would_do(name, doors, tmp_path):
    words = f"120 go {known.TO_THE_CLOSET} right:24 left:24*2 48 down:24*3 left:24 48 left:24*4"

    found, _ = understood(compiled(name, tmp_path), tmp_path, words)

    assert [link["done"] for link in found["links"] if link["name"].endswith("scene")] == doors


def test_a_key_on_the_first_step_into_a_room_is_a_link(tmp_path):
    words = "120 go up:24*2 left:24*4 left=60 left:24*2 right:24*4 24 right:24*4 up:24*4 48"

    found, _ = understood(compiled("key_at_the_door", tmp_path), tmp_path, words)

    assert [link["done"] for link in found["links"]] == ["map=1", "story_1>=1", "map=0", "map=3"]


def test_a_detour_to_heal_is_taken_by_a_student_that_is_low_and_by_no_other(locked_door, tmp_path):
    effort = replace(EFFORT, rounds=(*EFFORT.rounds, EFFORT.rounds[1]))
    code, result, found = taught(locked_door, known.KEY_HEALING_DEMO, tmp_path, effort)
    folder, steady = result["out"], {"sticky": 0}
    rollout = Setup(folder, NamedDriver("student"), goals=folder, controls=steady).open()
    game, fall = rollout.game, ["up", "right", *"bbb"]

    def rooms_after(falls, seed):
        """The student fetches the key, is led to the pit, and plays on."""
        for _ in play(rollout.env, rollout.driver, seed):
            if len(rollout.grader.reached) == 3:
                break
        game.perform([Press(None, 0, 40)])
        game.emulator.write(known.KEY_X, 80)
        game.emulator.write(known.KEY_Y, 112)
        for name in [*fall * falls, *"bbbb"]:
            observation, *_ = rollout.env.step(game.controls.actions.index(name))
        assert game.emulator.read(known.KEY_HEARTS, 1)[0] == 3 - falls
        moments = play(rollout.env, rollout.driver, seed, resume=observation)
        return {game.emulator.read(known.KEY_ROOM, 1)[0] for _ in moments}

    whole, low = ([rooms_after(falls, seed) for seed in range(10)] for falls in (0, 2))

    assert code == 0 and found["links"][-1]["done"] == "map=3,lives>1"
    assert sum(known.CLOSET not in rooms and known.VAULT in rooms for rooms in whole) >= 8
    assert sum({known.CLOSET, known.VAULT} <= rooms for rooms in low) >= 8


def test_a_closing_scene_is_read_as_far_as_the_demonstration_read_it(tmp_path):
    rom = compiled("closing_scene", tmp_path)

    code, result, found = taught(rom, f"{known.KEY_DEMO} 60 a:60*3 60", tmp_path)

    assert found["links"][-1]["done"] == "map=3,ending_1=1"
    assert code == 0 and result["crossed"] >= 8
    assert all(crossed == ended[-1] for crossed, ended in true_values(result, known.KEY_ENDED))


def test_the_reward_pays_for_the_way_and_charges_for_the_pit(fetched):
    folder = fetched[1]["out"]
    env = ProgressReward(gym.make("GBPixel/Cartridge-v0", game=folder, sticky=0), folder)

    def rewards(*names):
        env.reset(seed=0)
        return [env.step(env.unwrapped.controls.actions.index(name))[1] for name in names]

    assert rewards("up", "up", "left", "left") == pytest.approx([1 / 30] * 4)
    assert sum(rewards("left", "right", "b")) == pytest.approx(0)
    assert sorted(rewards("up", "right", "b", "b", "b", "b"))[:2] == pytest.approx([-1.5, 0])


def test_a_users_ppo_starts_as_the_student_learns_by_the_reward_and_is_saved(fetched, tmp_path):
    folder = fetched[1]["out"]
    env = ProgressReward(gym.make("GBPixel/Cartridge-v0", game=folder, goals=folder), folder)
    model = PPO(StudentPolicy, env, policy_kwargs=policy_kwargs(folder), n_steps=128, n_epochs=1)
    student, untrained = Student.load(folder), model.policy.action_net.weight.detach().clone()
    observation, _ = env.reset(seed=0)
    for _ in range(15):
        action, _ = model.predict(observation, deterministic=True)
        goal = np.array([observation["goal"]])
        assert action == student.logits(observation["pixels"], goal).argmax()
        observation, *_ = env.step(action)

    model.learn(128).save(tmp_path / "a.zip")

    learnt = PPO.load(tmp_path / "a.zip").policy.action_net.weight
    _, run, _ = gbpixel(
        "run",
        folder,
        "--policy",
        tmp_path / "a.zip",
        "--runs",
        4,
        "--no-film",
        "--out",
        tmp_path / "r",
    )
    assert torch.equal(learnt, model.policy.action_net.weight) and not torch.equal(
        learnt, untrained
    )
    assert model.rollout_buffer.rewards.sum() > 0 and run["crossed"] >= 3


def test_a_survivor_must_last_as_long_with_its_hearts_and_learns_that_by_trying(dodge, tmp_path):
    effort = replace(EFFORT, reinforcement=Reinforcement(rounds=1, decisions=30_000, screen=10))

    _, result, found = taught(dodge, known.DODGE_DEMO, tmp_path, effort)

    runs = true_values(result, known.DODGE_HEARTS)
    assert (result["aim"], found["labels"]["lives"]["address"]) == ("survive", known.DODGE_HEARTS)
    assert all(crossed == (len(hearts) == 150 and min(hearts) == 3) for crossed, hearts in runs)
    assert all(hearts[0] == 3 for _, hearts in runs)
    assert result["random"]["crossed"] == 0 and "reinforcing" in result["redone"]
    assert result["links"][1]["reached"] >= 5


def test_the_profile_corrects_the_aim(dodge, tmp_path):
    text = f'aim = "score"\nlabels.score = {{ address = {known.FRAMES}, bytes = 2 }}'

    found, _ = understood(dodge, tmp_path, known.DODGE_DEMO, text=text)

    assert all(link["done"].startswith("score>=") for link in found["links"])
    assert found["labels"]["failed"]["formula"].endswith("lives < 1")
    over = found["labels"]["game_over_part_1"]["address"], found["labels"]["game_over"]["formula"]
    assert over in [
        (known.DODGE_HEARTS, "game_over_part_1 == 0"),
        (known.DODGE_MODE, f"game_over_part_1 == {known.DODGE_GAME_OVER}"),
    ]
