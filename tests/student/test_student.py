from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import pytest
import torch
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor

from gb_pixel_env import BadInput
from gb_pixel_env.controls import Controls
from gb_pixel_env.network import Crop, Weights
from gb_pixel_env.network.torch_network import TorchNetwork
from gb_pixel_env.recognisers import Recogniser
from gb_pixel_env.student import Student
from helpers import THICKET

RNG = np.random.default_rng(0)
NOISE = RNG.integers(256, size=(70, 4, 36, 40), dtype=np.uint8)


def fixed(chances, seed=0, **controls):
    """A student that gives each button the same chance, whatever it sees."""
    arrays = {name: value * 0 for name, value in TorchNetwork(Crop(), 6).to_arrays().items()}
    arrays["head.bias"] = np.log(np.array(chances, np.float32))
    header = {"goals": ["default"], **Controls(**controls).header()}
    return Student(Weights.create("student", header, arrays), seed=seed)


def presses(student, stacks, state=None):
    buttons = []
    for stack in stacks:
        button, state = student.predict(stack, state)
        buttons.append(int(button))
    return buttons


@pytest.mark.parametrize(
    ("crop", "outputs", "count"),
    [("0:36,0:40", 2, 118_290), ("0:8,0:20", 2, 28_178), ("0:2,0:12", 2, 24_082)],
)
def test_the_network_has_the_documented_size(crop, outputs, count):
    assert (
        sum(weights.numel() for weights in TorchNetwork(Crop.parse(crop), outputs).parameters())
        == count
    )


def test_the_student_is_a_base_and_a_small_adapter_for_each_goal():
    student = Student.load("thicket")

    assert len(student.goals) - 1 >= 12
    assert student.weights.parameters == 118_806 + 262 * (len(student.goals) - 1)


def test_inference_agrees_with_the_torch_twin_under_every_goal():
    student = Student.load(THICKET)
    network = TorchNetwork(Crop(), 6, adapters=len(student.goals) - 1)
    network.load_arrays(student.weights.arrays)
    goals = np.arange(len(NOISE)) % len(student.goals)

    expected = network(torch.from_numpy(NOISE), torch.from_numpy(goals)).detach().numpy()

    assert student.logits(NOISE, goals) == pytest.approx(expected, abs=1e-2, rel=1e-4)


@pytest.mark.parametrize("name", ["battle", "party-row", "low-health"])
def test_a_recogniser_scores_the_same_bits_alone_and_in_a_batch(name):
    recogniser = Recogniser.load(THICKET / f"{name}.npz")

    assert recogniser.scores(NOISE).tolist() == [recogniser(stack) for stack in NOISE]


def test_threads_that_share_a_student_each_get_their_own_answers():
    student, goals = Student.load("thicket"), np.zeros(1, int)
    alone = [student.logits(stack, goals).tolist() for stack in NOISE]

    with ThreadPoolExecutor(4) as threads:
        together = threads.map(lambda stack: student.logits(stack, goals).tolist(), [*NOISE] * 10)

    assert list(together) == alone * 10


def test_it_takes_a_sure_button_and_samples_otherwise():
    assert set(presses(fixed([0.81, 0.15, 0.01, 0.01, 0.01, 0.01]), NOISE)) == {0}
    assert set(presses(fixed([0.79, 0.17, 0.01, 0.01, 0.01, 0.01]), NOISE)) >= {0, 1}


def test_it_backs_off_a_button_that_changes_nothing():
    sure, stuck = fixed([0.995] + [0.001] * 5), np.zeros((20, 4, 36, 40), np.uint8)

    buttons = presses(sure, [*stuck, *NOISE[:5]])

    assert buttons[:3] == [0, 0, 0] and len(set(buttons[:20])) > 2
    assert buttons[20:] == [0] * 5


STICKY = {"actions": ["none", "up", "down", "left", "right", "a"], "sticky": 0.25}


def test_a_few_presses_lost_to_stickiness_lead_to_no_unlikely_button():
    chances, stuck = [0.02, 0.94, 0.01, 0.01, 0.01, 0.01], np.zeros((20, 4, 36, 40), np.uint8)

    runs = [presses(fixed(chances, seed, **STICKY), stuck) for seed in range(30)]

    assert {button for run in runs for button in run[:6]} == {0, 1}
    assert all(max(run) > 1 for run in runs)


def test_under_stickiness_it_samples_only_likely_buttons():
    torn, waiting = [0.4, 0.4, 0.11, 0.03, 0.03, 0.03], [0.75, 0.05, 0.05, 0.05, 0.05, 0.05]

    assert set(presses(fixed(torn, **STICKY), NOISE)) == {0, 1, 2}
    assert len(set(presses(fixed(torn), NOISE))) > 3
    assert len(set(presses(fixed(waiting, **STICKY), NOISE))) > 3


@pytest.mark.parametrize("controls", [{}, {"sticky": 0.25}])
@pytest.mark.parametrize("period", [5, 9, 16])
def test_it_backs_off_in_a_scene_that_only_repeats_itself(period, controls):
    """No frame is among the three before it, so the picture never stands still."""
    sure, frames = fixed([0.995] + [0.001] * 5, **controls), NOISE[:, 0]
    circling = [frames[np.arange(at, at + 4) % period] for at in range(10 * period + 24)]

    buttons = presses(sure, [*circling, *NOISE[20:25]])

    assert set(buttons[: period + 24]) == {0} and len(set(buttons)) > 1
    assert buttons[-5:] == [0] * 5


def test_sampling_follows_the_seed_and_restarts_each_episode():
    even = [1 / 6] * 6
    student = fixed(even, seed=1)
    first = presses(student, NOISE)
    _, stale = student.predict(NOISE[9])
    button, state = student.predict(NOISE[0], stale, episode_start=[True], deterministic=True)

    assert [int(button), *presses(student, NOISE[1:], state)] == first
    assert presses(fixed(even, seed=2), NOISE) != first


def test_a_batch_presses_what_each_environment_would_alone():
    student, goals = Student.load("thicket"), np.arange(8)

    together, _ = student.predict({"pixels": NOISE[:8], "goal": goals})
    alone = [student.predict({"pixels": NOISE[i], "goal": i})[0] for i in goals]

    assert together.tolist() == alone
    assert alone[0].shape == ()


def test_goals_can_be_renumbered_but_not_invented():
    student = Student.load("thicket")
    renumbered = Student.load("thicket", goals=["heal", "default"])
    heal = np.array([student.goals.index("heal")])

    assert (renumbered.logits(NOISE[:1], np.array([0])) == student.logits(NOISE[:1], heal)).all()
    with pytest.raises(BadInput, match=r"not taught the goal 'heel'\. Did you mean 'heal'"):
        Student.load("thicket", goals=["default", "heel"])


def test_weights_of_the_wrong_shape_are_refused(tmp_path):
    Weights.create("student", {}, TorchNetwork(Crop(), 5).to_arrays()).save(
        tmp_path / "student.npz"
    )

    with pytest.raises(BadInput, match=r"head.weight should be float32 of shape \(6, 128\)"):
        Student.load(tmp_path)


def test_stable_baselines_evaluates_it_to_the_last_link():
    env, successes = Monitor(gym.make("GBPixel/ThicketGoals-v0", graded=True)), []

    def note(values, _):
        if values["done"]:
            successes.append(values["info"]["is_success"])

    env.reset(seed=0)
    evaluate_policy(Student.load("thicket"), env, n_eval_episodes=1, callback=note)

    assert successes == [True]
