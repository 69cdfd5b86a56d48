"""What a student's own attempts are worth, and learning from them, on Skerry."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

import platformer_bot
from gb_pixel_env.demos.demo_file import read_demo
from gb_pixel_env.discovery.demo_replay import DemoReplay
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.evaluation.grader import Grader
from gb_pixel_env.evaluation.plan import plans_of
from gb_pixel_env.evaluation.progress import Progress
from gb_pixel_env.evaluation.setup import Setup
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.script import Press
from gb_pixel_env.network import Crop, Weights
from gb_pixel_env.network.torch_network import TorchNetwork
from gb_pixel_env.starts import take_start
from gb_pixel_env.teaching.demonstrated.walkthrough import Walkthrough, link_pictures
from gb_pixel_env.teaching.drivers import NamedDriver
from gb_pixel_env.teaching.efforts import Reinforcement
from gb_pixel_env.teaching.ppo import reinforce, to_go_on_from, to_keep
from gb_pixel_env.teaching.rollouts import RolloutCollector, set_lives
from gb_pixel_env.teaching.teachers.policy_iteration import solve
from gb_pixel_env.teaching.teachers.transition_model import TransitionModel
from helpers import write

CELL = 16, 16


@pytest.fixture(scope="module")
def shown(tmp_path_factory):
    """A folder with the plan along Skerry's own demonstration, and its links' pictures."""
    folder = tmp_path_factory.mktemp("skerry")
    write(folder / "game.toml", 'format = 1\nextends = "skerry"\naim = "route"')
    game = GBPixelEnv(game=folder, jitter=False)
    path, profile = catalogue.locate("skerry", catalogue.DEMO, "demonstration"), game.profile
    demo = DemoReplay(game, read_demo(path, game.rom).whole[len(profile.start) :], 10)
    every_row = np.ones(len(demo.trip), bool)
    walkthrough = Walkthrough.of([(demo, every_row, every_row)], profile.links, CELL)
    model = TransitionModel(profile, CELL)
    model.follow(demo.trip.labels)
    plan = solve(walkthrough.plan, model.problem(), {}, 0)
    (folder / catalogue.TEACHER).write_bytes(plan.pack())
    return folder, link_pictures(demo, profile.links)


def untrained(controls):
    header = {"goals": ["default"], "controls": controls.content()}
    arrays = TorchNetwork(Crop(), len(controls.actions)).to_arrays()
    return Weights.create("student", header, arrays)


def steps_of(choose, folder):
    game = GBPixelEnv(game=folder)
    env, progress, steps = Grader(game), Progress(game.profile, plans_of(game.profile)), []
    env.reset(seed=3)
    while True:
        steps.append(progress.see(labels := game.read_labels(), len(env.reached)))
        if any(env.step(game.controls.actions.index(choose(labels)))[2:4]):
            return steps, labels


def test_each_link_has_a_picture_that_is_not_a_fade(shown):
    assert [np.ptp(screen.mean(axis=2)) > 100 for _, screen in shown[1]] == [True] * 7


def test_good_play_gains_on_standing_still_and_only_a_lost_life_is_a_failure(shown):
    steps, last = steps_of(platformer_bot.choose, shown[0])
    idle, _ = steps_of(lambda _: "none", shown[0])

    assert sum(step.failed for step in steps) == 3 - last["lives"]
    assert np.mean([step.gain for step in steps]) > 0.3 > np.mean([step.gain for step in idle])


def test_a_death_is_told_of_once_though_the_player_is_then_put_back(shown):
    hops = itertools.cycle(["right", "right", "right&a", "right&a", "right&a"])

    steps, last = steps_of(lambda _: next(hops), shown[0])

    assert last["lives"] == 1  # the last one is lost on the step that ends the episode
    assert sum(step.failed for step in steps) == 2


@pytest.mark.parametrize(
    ("links", "chosen"),
    [([90], 0), ([90, 10], 1), ([30, 50, 530, 400], 3), ([30, 50, 530, 31], 2),
     ([30, 530, 31, 20], 1), ([30, 530, 31, 500], 3), ([0, 2, 0], 2)],
)  # fmt: skip
def test_a_round_that_collapses_is_not_gone_on_from(links, chosen):
    assert to_go_on_from(links) == chosen


@pytest.mark.parametrize(
    ("merits", "kept"), [([0, 36, 34, 35], 3), ([0, 36, 34, 30], 1), ([39, 20], 0), ([0, 0], 1)]
)
def test_the_latest_round_is_kept_unless_an_earlier_one_is_clearly_better(merits, kept):
    assert to_keep(merits) == kept


def test_attempts_begin_in_any_health_up_to_a_new_games_and_some_where_runs_do(shown, monkeypatch):
    whole = Setup(shown[0], NamedDriver("random"))
    with whole.open().game as game:
        game.reset(seed=0)
        game.perform([Press("right", 24, 0)])
        set_lives(game, 1)
        game.step(0)
        start, there = take_start(game), game.observation
    collector = RolloutCollector(replace(whole, state=lambda: start, budget=25), whole)
    student, lives, see = untrained(game.controls), [], Progress.see
    monkeypatch.setattr(Progress, "see", lambda *row: lives.append(row[1]["lives"]) or see(*row))

    batches = [collector((student, seed)) for seed in (1, 4)]

    firsts = [batch.stacks[np.roll(batch.actions < 0, 1)] for batch in batches]
    assert [(first == there).all(axis=(1, 2, 3)).mean() for first in firsts] == [1, 0]
    second_rows = np.flatnonzero(np.roll(batches[0].actions < 0, 2))
    assert {lives[row] for row in second_rows} == {1, 2, 3}


def test_after_a_failure_most_attempts_begin_again_near_it(shown):
    """It presses nothing, so stalls where it began. By chance, half would follow one alike."""
    whole, starts = Setup(shown[0], NamedDriver("random"), jitter=False), []
    with whole.open().env as env:
        game = env.unwrapped
        env.reset(seed=0)
        for decision in range(240):
            starts += [take_start(env)] * (decision in (0, 235))
            env.step(game.controls.actions.index(platformer_bot.choose(game.read_labels())))
    idle = untrained(game.controls)
    idle.arrays["head.bias"][game.controls.actions.index("none")] = 100
    parts = replace(whole, state=[lambda start=start: start for start in starts], budget=200)
    collector = RolloutCollector(parts, whole)

    batches = [collector((idle, seed)) for seed in (1, 2, 3, 5)]

    firsts = np.concatenate([batch.stacks[np.roll(batch.actions < 0, 1)] for batch in batches])
    same = (firsts[1:] == firsts[:-1]).all(axis=(1, 2, 3))
    assert len(firsts) > 4 * 1024 / 150 and 0.7 < same.mean() < 1


def test_a_place_that_is_failed_twice_is_drilled_from_the_students_own_last_moments(shown):
    """It only walks right, so it always fails in one place, some way from its one start."""
    whole = Setup(shown[0], NamedDriver("random"), jitter=False)
    with whole.open().env as env:
        shown_first = env.reset(seed=0)[0]["pixels"]
        start, controls = take_start(env), env.unwrapped.controls
    walker = untrained(controls)
    walker.arrays["head.bias"][controls.actions.index("right")] = 100
    collector = RolloutCollector(replace(whole, state=[lambda: start], budget=200), whole)

    batch = collector((walker, 1))

    ends = np.flatnonzero(batch.actions < 0)
    lengths, firsts = np.diff(ends, prepend=-1), batch.stacks[np.r_[0, ends[:-1] + 1]]
    own = (firsts != shown_first).any(axis=(1, 2, 3))
    assert own.sum() >= 12 and lengths[own].max() <= 31
    assert lengths[own].mean() < lengths[~own].mean() / 2


@pytest.mark.slow
def test_a_student_makes_more_progress_after_a_round_with_any_number_of_workers(shown, tmp_path):
    parts = Setup(shown[0], NamedDriver("random"), budget=30)
    blank = untrained(parts.open().game.controls)
    blank.save(tmp_path / "blank.npz")

    def learnt(workers):
        folder = tmp_path / str(workers)
        plan = Reinforcement(rounds=1, decisions=4096, screen=1)
        reinforce(tmp_path / "blank.npz", parts, lambda _: parts, folder, plan, 0, workers)
        (student,) = folder.glob("round-1-*/student.npz")
        return Weights.load(student, "student")

    one, two = learnt(1), learnt(2)

    before, after = (
        RolloutCollector(parts, parts)((student, 9)).gains.mean() for student in (blank, one)
    )
    assert one.sha256 == two.sha256
    assert 2 * (after - before) > 0.05  # in strides, of which each CELL here has two


@pytest.mark.parametrize(
    ("crossed", "done"),
    [([95], True), ([90], False), ([0, 70, 86], False), ([0, 85, 87], True), ([0, 60, 61], False),
     ([0, 1, 2, 3], True)],
)  # fmt: skip
def test_rounds_end_when_the_student_is_good_or_has_levelled_off_high(crossed, done):
    assert Reinforcement(3, 1, 100, content_with=0.85).is_done(crossed) == done


@pytest.mark.parametrize(
    ("crossed", "reach", "hopeless"),
    [([0, 0, 0], [15, 15.2, 9], True), ([0, 0], [15, 15], False), ([0, 0, 0], [15, 16, 9], False),
     ([1, 0, 0], [15, 9, 9], False), ([0, 0, 0, 0], [3, 16, 9, 16], True)],
)  # fmt: skip
def test_rounds_end_when_nobody_crosses_and_they_get_no_further(crossed, reach, hopeless):
    assert Reinforcement(8, 1, 100, patience=2).is_hopeless(crossed, reach) == hopeless
    assert not Reinforcement(8, 1, 100).is_hopeless(crossed, reach)
