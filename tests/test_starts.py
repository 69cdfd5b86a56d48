"""Beginning in the middle of play, with the goals and the grader's progress kept."""

import hashlib
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from gb_pixel_env import BadInput, api, save_start
from gb_pixel_env.evaluation import LinkReward
from gb_pixel_env.evaluation.runs import read_records, read_settings
from gb_pixel_env.student import Student
from gb_pixel_env.wrappers import GoalObservation, Goals, load_goals
from helpers import FOREST, HOME, LOFT, VILLAGE, extension, frames_of, thicket

GOALS = "GBPixel/ThicketGoals-v0"


def play(env, seed, until=lambda info: False, **options):
    """The student's buttons, and its last observation and info."""
    student, state, buttons = Student.load("thicket", seed=seed), None, []
    (observation, info), over = env.reset(seed=seed, **options), False
    while not (over or until(info)):
        button, state = student.predict(observation, state)
        observation, _, terminated, truncated, info = env.step(button)
        buttons.append(int(button))
        over = terminated or truncated
    return buttons, observation, info


@pytest.fixture(scope="module")
def forest(tmp_path_factory):
    """Saved on the very decision that the map changes, before any trigger can have seen it."""
    env, path = gym.make(GOALS, graded=True, labels=True), tmp_path_factory.mktemp("s") / "f.start"
    _, observation, info = play(env, 0, lambda info: info["labels"]["map"] == FOREST)
    save_start(env, path)
    return path, observation, info


@pytest.fixture(scope="module")
def rooms(tmp_path_factory):
    folder, env = tmp_path_factory.mktemp("rooms"), gym.make(GOALS, labels=True)
    for area in (HOME, VILLAGE):
        play(env, 0, lambda info: info["labels"]["map"] == area)  # noqa: B023
        save_start(env, folder / f"{area}.start")
    return [folder / f"{area}.start" for area in (HOME, VILLAGE)]


def test_a_start_keeps_the_stack_the_goals_the_labels_and_the_links(forest):
    path, saved, saved_info = forest
    env = gym.make(GOALS, state=path, graded=True, labels=True, budget=3)

    observation, info = env.reset(seed=5)

    assert (observation["pixels"] == saved["pixels"]).all() and info["labels"] == saved_info[
        "labels"
    ]
    assert (info["goal"], info["goal_events"], info["labels"]["rested"]) == ("journey", (), 1)
    assert env.get_wrapper_attr("reached") == [0] * 19
    assert [env.step(0)[3] for _ in range(3)] == [False, False, True]


def test_the_student_crosses_from_it_and_each_seed_has_its_own_chance(forest):
    env = gym.make(GOALS, state=forest[0], graded=True)

    runs = [play(env, seed) for seed in (0, 1, 2, 0)]

    assert all(info["is_success"] for *_, info in runs)
    assert len({tuple(buttons) for buttons, *_ in runs}) == 3 and runs[0][0] == runs[3][0]


def test_with_no_jitter_it_goes_on_exactly_as_it_would_have(tmp_path):
    for name, buttons in (("GBPixel/Skerry-v0", [2] * 12 + [5, 5]), ("GBPixel/Thicket-v0", [0, 3])):
        env = gym.make(name)
        frames_of(env, 0, buttons)
        save_start(env, tmp_path / "a.start")
        expected = [env.step(action)[0] for action in [5, 5, 2, 1, 0] * 3]

        again = frames_of(
            gym.make(name, state=tmp_path / "a.start", jitter=False), 7, [5, 5, 2, 1, 0] * 3
        )

        assert np.array_equal(again[1:], expected)


def test_latches_are_found_by_name_under_any_wrappers(forest):
    rules = [rule for rule in load_goals("thicket") if rule.goal != "deliver"][::-1]
    env = Goals(Goals(thicket(state=forest[0]), rules[:7]), rules[7:])
    env = GoalObservation(env, goals=Student.load("thicket").goals)

    assert env.reset(seed=0)[1]["goal"] == "journey"
    assert env.get_wrapper_attr("machine").active == ("journey", "rest", "errand", "spar")
    assert play(env, 0, lambda info: info["goal"] == "forest")[2]["goal"] == "forest"


def test_each_reset_draws_from_a_pool_by_its_seed_and_an_option_overrules_it(rooms):
    env = thicket(state=rooms, labels=True)

    def area(env, seed, **options):
        return env.reset(seed=seed, options=options)[1]["labels"]["map"]

    drawn = [area(env, seed) for seed in range(12)]

    assert set(drawn) == {HOME, VILLAGE} and [area(env, seed) for seed in range(12)] == drawn
    assert {area(env, seed, state=str(rooms[1])) for seed in range(4)} == {VILLAGE}
    cold = thicket(labels=True)
    assert (area(cold, 0, state=rooms[0]), area(cold, 0)) == (HOME, LOFT)
    assert (cold.reset(seed=1)[0] == thicket().reset(seed=1)[0]).all()


def test_bad_starts_get_one_message(rooms, tmp_path):
    (tmp_path / "cut.start").write_bytes(rooms[0].read_bytes()[:-99])

    for call, message in [
        (lambda: thicket().reset(options={"stat": rooms[0]}), "Did you mean 'state'"),
        (lambda: thicket(state=[]), "from 1 to 10,000"),
        (lambda: thicket(state=[rooms[0], 3]), "not by 3"),
        (lambda: thicket(state=[rooms[0], tmp_path / "cut.start"]), "cut.start is damaged"),
        (lambda: gym.make("GBPixel/Skerry-v0", state=rooms[0]), "was saved with the ROM"),
        (lambda: thicket(start_at="forrest"), "Did you mean 'forest'"),
        (lambda: gym.make("GBPixel/Skerry-v0", start_at="grotto"), "nobody can play it"),
        (lambda: save_start(gym.make_vec(GOALS, 1), tmp_path / "a"), "rather than a vector"),
        (
            lambda: thicket(
                game=extension(tmp_path / "g.toml", "budget = 3"), start_at="lodge"
            ).reset(),
            "did not reach the link 'lodge'",
        ),
    ]:
        with pytest.raises(BadInput, match=message):
            call()


def test_start_at_begins_just_after_the_link_with_its_goals_and_pays_only_for_later_ones():
    env = LinkReward(gym.make(GOALS, start_at="out-of-lodge", labels=True, budget=40), 2.0)

    _, info = env.reset(seed=0)
    assert (info["goal"], info["labels"]["map"]) == ("errand", VILLAGE)
    assert env.get_wrapper_attr("reached") == [0] * 6

    student, state, rewards = Student.load("thicket"), None, []
    observation, _ = env.reset(seed=1)
    for _ in range(40):
        button, state = student.predict(observation, state)
        observation, reward, *_ = env.step(button)
        rewards.append(reward)
    assert [reward for reward in rewards if reward] == [2.0] and len(
        env.get_wrapper_attr("reached")
    ) == 7


@pytest.mark.slow
def test_runs_from_a_link_differ_do_not_depend_on_workers_and_replay(tmp_path):
    game = extension(tmp_path / "g.toml", 'last_link = "lodge"')
    flags = {"start_at": "downstairs", "runs": 5, "no_film": True}

    result = api.run(game, out=tmp_path / "a", **flags)
    api.run(game, workers=2, out=tmp_path / "b", **flags)

    records = read_records(tmp_path / "a")
    assert result.crossed == 5 and records == read_records(tmp_path / "b")
    assert len({record["last_labels"]["generator"] for record in records}) == 5
    assert {record["links"][0] for record in records} == {0} and api.replay(
        tmp_path / "a"
    ).warnings == []
    with pytest.raises(BadInput, match="start_at = downstairs"):
        api.run(game, runs=5, out=tmp_path / "a")


@pytest.mark.slow
def test_a_run_records_its_whole_pool_to_resume_compare_and_replay(rooms, tmp_path, monkeypatch):
    def run(name, state, runs=6):
        api.run(state=state, runs=runs, seed=0, budget=3, no_film=True, out=tmp_path / name)
        return read_settings(tmp_path / name)

    monkeypatch.chdir(rooms[0].parent)
    run("pool", [room.name for room in rooms], runs=2)
    monkeypatch.chdir(tmp_path)
    pool, alone, listed = run("pool", rooms), run("alone", rooms[0]), run("listed", rooms[:1])

    assert pool["paths"]["state"] == [str(room.resolve()) for room in rooms]
    assert alone["paths"]["state"] == str(rooms[0].resolve())
    assert alone["state_sha256"] == hashlib.sha256(rooms[0].read_bytes()).hexdigest()
    assert listed["state_sha256"] == alone["state_sha256"]
    assert api.compare("alone", "listed").pairs == 6
    with pytest.raises(BadInput, match="cannot be paired: state_sha256"):
        api.compare("pool", "alone")
    for other in (rooms[0], rooms[::-1], [rooms[0]] * 2):
        with pytest.raises(BadInput, match="made with state_sha256"):
            run("pool", other)
        with pytest.raises(BadInput, match="The run had state_sha256"):
            api.replay("pool", state=other)
    seeds = {
        record["last_labels"]["map"]: record["seed"] for record in read_records(tmp_path / "pool")
    }
    films = {area: Path(api.replay("pool", seed=seed).film) for area, seed in seeds.items()}
    as_alone = Path(api.replay("alone", seed=seeds[HOME]).film)
    assert films.keys() == {HOME, VILLAGE} and films[HOME].read_bytes() == as_alone.read_bytes()


def test_a_corpus_resumes_only_from_its_own_pool(rooms, tmp_path):
    def collect(state, decisions):
        return api.collect(
            state=state, driver="random", budget=3, decisions=decisions, out=tmp_path
        ).decisions

    assert (collect(rooms, 3), collect(rooms, 9)) == (3, 9)
    with pytest.raises(BadInput, match="made with state_sha256"):
        collect([rooms[0]] * 2, 12)
