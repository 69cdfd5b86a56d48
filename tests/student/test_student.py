import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from gb_pixel_env import BadInput
from gb_pixel_env.corpus import Corpus
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.evaluation.runs import actions_of, read_records
from gb_pixel_env.network import Crop, Weights
from gb_pixel_env.network.torch_network import TorchNetwork
from gb_pixel_env.recognisers import Recogniser
from gb_pixel_env.rollout.drivers import ScriptedDriver
from gb_pixel_env.rollout.loop import play
from gb_pixel_env.student import Student
from gb_pixel_env.teaching.cloning import clone
from gb_pixel_env.teaching.efforts import Round
from helpers import THICKET, write

RNG = np.random.default_rng(0)
NOISE = RNG.integers(256, size=(70, 4, 36, 40), dtype=np.uint8)


def fixed(chances, seed=0):
    """A student that gives each button the same chance, whatever it sees."""
    arrays = {name: value * 0 for name, value in TorchNetwork(Crop(), 6).to_arrays().items()}
    arrays["head.bias"] = np.log(np.array(chances, np.float32))
    return Student(Weights.create("student", {"goals": ["default"]}, arrays), seed=seed)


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
    assert sum(it.numel() for it in TorchNetwork(Crop.parse(crop), outputs).parameters()) == count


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


def test_cloning_draws_its_curve_and_stops_once_the_student_is_good_enough(tmp_path, monkeypatch):
    monkeypatch.setattr("gb_pixel_env.teaching.learners.BATCH", 64)
    links = 'links = [{ name = "home", done = "map=1" }]'
    game = write(tmp_path / "g.toml", f'format = 1\nextends = "thicket"\nbudget = 30\n{links}')
    goals = write(tmp_path / "goals.toml", "format = 1")
    rounds = [Round(decisions=100, steps=2, stray=0.05), Round(300, 150, 0.03), Round(9, 9, 0)]
    said = []

    student = clone(
        game, goals, tmp_path / "work", rounds, screen=5, enough=1, failures=2, report=said.append
    )

    rates = EventAccumulator(str(tmp_path / "work")).Reload().Scalars("crossing/rate")
    assert [(it.step, it.value == 1) for it in rates] == [(2, False), (152, True)]
    assert student.name == "student-1.npz"
    screened = [it for it in said if "crossed" in it]
    assert screened == ["round 0: crossed 0/2", "round 1: crossed 5/5"]


def test_adding_a_goal_trains_only_its_adapter(tmp_path, monkeypatch):
    monkeypatch.setattr("gb_pixel_env.teaching.learners.BATCH", 64)
    game = write(tmp_path / "g.toml", 'format = 1\nextends = "thicket"\nbudget = 9')
    rule = 'name = "wake"\nkind = "trigger"\npriority = 1\nwhen = { not = { says = "LAMP" } }'
    goals = write(tmp_path / "goals.toml", f'format = 1\nfont = "thicket"\n[[goals]]\n{rule}')
    only_b = 'reflexes = [{ when = "map=0", press = "b" }]'  # unlike anything that it knows
    write(game, f"{game.read_text()}\n[route]\n{only_b}")
    rounds, old = (
        [Round(90, 60, 0.1, rate=0.01), Round(45, 20, 0.1, rate=0.01, muon=True)],
        Student.load("thicket"),
    )

    files = [
        clone(game, goals, tmp_path / str(n), rounds, onto="thicket", workers=n) for n in (1, 2)
    ]

    new, known = Student.load(files[0]), np.arange(len(NOISE)) % len(old.goals)
    assert new.goals == (*old.goals, "wake")
    assert new.weights.parameters == old.weights.parameters + 262
    assert new.logits(NOISE, known).tobytes() == old.logits(NOISE, known).tobytes()
    loft = gym.make("GBPixel/Thicket-v0").reset(seed=0)[0]
    assert old.predict({"pixels": loft, "goal": 0})[0] != 5
    assert new.predict({"pixels": loft, "goal": new.index("wake")})[0] == 5
    assert files[0].read_bytes() == files[1].read_bytes()
    with pytest.raises(BadInput, match="knows all these goals"):
        clone(game, "thicket", tmp_path / "none", rounds, onto="thicket")


@pytest.mark.parametrize(("own", "played", "decisions"), [(0, 0.25, 12), (0.5, 0.5, 9)])
def test_a_sticky_round_has_a_longer_budget(tmp_path, own, played, decisions):
    game = write(
        tmp_path / "g.toml", f'format = 1\nextends = "thicket"\nbudget = 9\nsticky = {own}'
    )
    goals = write(tmp_path / "goals.toml", "format = 1\n")

    student = clone(game, goals, tmp_path / "work", [Round(9, 1, 0), Round(9, 1, 0, sticky=0.25)])

    lessons = Corpus(*sorted(tmp_path.glob("work/round*/lessons")))
    found = [(it.controls.sticky, len(it.buttons)) for it in lessons]
    assert found == [(own, 9), (played, decisions)]
    assert Student.load(student).controls.sticky == own


def test_a_review_begins_where_a_screened_run_failed_after_its_last_link(tmp_path):
    links = 'links = [{ name = "moved", done = "x!=1" }, { name = "far", done = "map=10" }]'
    game = write(tmp_path / "g.toml", f'format = 1\nextends = "thicket"\nbudget = 70\n{links}')
    goals = write(tmp_path / "goals.toml", "format = 1\n")
    rounds = [Round(9, 1, 0, review=300), Round(301, 1, 0, review=300)]

    clone(game, goals, tmp_path / "work", rounds, screen=1)

    first, second = sorted(tmp_path.glob("work/round*"))
    (failed,) = read_records(first / "screen")
    with GBPixelEnv(game=game) as env:
        moments = play(env, ScriptedDriver(actions_of(failed)), failed["seed"])
        seen = [it.observation.tobytes() for it in moments]
    *reviews, ordinary = Corpus(second / "lessons")
    begun = {it.observations()[0].tobytes() for it in reviews}
    assert [len(it.buttons) for it in (*Corpus(first / "lessons"), ordinary)] == [70, 70]
    assert [len(it.buttons) for it in reviews] == [60] * 5
    assert len(begun) > 1 and begun <= set(seen[failed["links"][0] :]) - {seen[0]}


def test_a_reused_folder_is_resumed_only_as_far_as_its_inputs_are_the_same(tmp_path, monkeypatch):
    monkeypatch.setattr("gb_pixel_env.teaching.learners.BATCH", 16)
    game = write(tmp_path / "g.toml", 'format = 1\nextends = "thicket"\nbudget = 9')
    goals, work = write(tmp_path / "goals.toml", "format = 1\n"), tmp_path / "work"
    theirs = write(work / "events.out.tfevents.1.somebody", "curves")
    rounds = [Round(9, 2, 0.1), Round(9, 2, 0.1)]

    def made():
        return {it: it.stat().st_mtime_ns for it in work.glob("round-*/student.npz")}

    first, before = clone(game, goals, work, rounds).read_bytes(), made()
    assert clone(game, goals, work, rounds).read_bytes() == first and made() == before

    assert clone(game, goals, work, [rounds[0], Round(9, 3, 0.1)]).read_bytes() != first
    assert len(made()) == 3 and before.items() <= made().items()

    rule = 'name = "fade"\nkind = "trigger"\npriority = 1\nwhen = { blank = 1 }'
    write(goals, f"format = 1\n[[goals]]\n{rule}")
    assert Student.load(clone(game, goals, work, rounds[:1])).goals == ("default", "fade")
    assert theirs.read_text() == "curves" and first in map(Path.read_bytes, work.glob("*.npz"))


def test_a_cloning_folder_as_the_first_release_laid_it_out_is_resumed(tmp_path, monkeypatch):
    monkeypatch.setattr("gb_pixel_env.teaching.learners.BATCH", 16)
    game = write(tmp_path / "g.toml", 'format = 1\nextends = "thicket"\nbudget = 9')
    goals, rounds = write(tmp_path / "goals.toml", "format = 1"), [Round(9, 2, 0.1)] * 2
    expected, old = clone(game, goals, tmp_path / "new", rounds), tmp_path / "old"
    shutil.copytree(next(tmp_path.glob("new/round-0-*/lessons")), old / "lessons-0")
    shutil.copy(tmp_path / "new" / "student-0.npz", old)
    said = []

    student = clone(game, goals, old, rounds, report=said.append)

    assert student.read_bytes() == expected.read_bytes()
    assert {line.split(":")[0] for line in said} == {"round 1"}
