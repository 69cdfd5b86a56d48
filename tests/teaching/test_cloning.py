"""``clone``: rounds of DAgger on short stretches of Thicket."""

import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from gb_pixel_env import BadInput
from gb_pixel_env.corpus import Corpus
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.evaluation.runs import actions_of, read_records
from gb_pixel_env.rollout.drivers import ScriptedDriver
from gb_pixel_env.rollout.loop import play
from gb_pixel_env.student import Student
from gb_pixel_env.teaching.cloning import clone
from gb_pixel_env.teaching.efforts import Round
from helpers import write

pytestmark = pytest.mark.slow

RNG = np.random.default_rng(0)
NOISE = RNG.integers(256, size=(70, 4, 36, 40), dtype=np.uint8)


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
    assert [(rate.step, rate.value == 1) for rate in rates] == [(2, False), (152, True)]
    assert student.name == "student-1.npz"
    screened = [line for line in said if "crossed" in line]
    assert screened == ["round 0: crossed 0/2", "round 1: crossed 5/5"]


def test_with_a_failure_to_spare_a_screening_with_none_ends_early(tmp_path):
    links = 'links = [{ name = "home", done = "map=1" }]'
    game = write(tmp_path / "g.toml", f'format = 1\nextends = "thicket"\nbudget = 30\n{links}')
    rounds, said = [Round(30, 1, 0, rate=0)] * 2, []
    options = {"first": "thicket", "screen": 10, "enough": 1, "report": said.append}

    for spare in (0, 1):
        clone(game, "thicket", tmp_path / str(spare), rounds, spare=spare, **options)

    screened = [line for line in said if "crossed" in line]
    assert screened == ["round 0: crossed 10/10", "round 0: crossed 7/7"]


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
    found = [(episode.controls.sticky, len(episode.buttons)) for episode in lessons]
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
        seen = [moment.observation.tobytes() for moment in moments]
    *reviews, ordinary = Corpus(second / "lessons")
    begun = {episode.observations()[0].tobytes() for episode in reviews}
    assert [len(episode.buttons) for episode in (*Corpus(first / "lessons"), ordinary)] == [70, 70]
    assert [len(episode.buttons) for episode in reviews] == [60] * 5
    assert len(begun) > 1 and begun <= set(seen[failed["links"][0] :]) - {seen[0]}


def test_a_reused_folder_is_resumed_only_as_far_as_its_inputs_are_the_same(tmp_path, monkeypatch):
    monkeypatch.setattr("gb_pixel_env.teaching.learners.BATCH", 16)
    game = write(tmp_path / "g.toml", 'format = 1\nextends = "thicket"\nbudget = 9')
    goals, work = write(tmp_path / "goals.toml", "format = 1\n"), tmp_path / "work"
    theirs = write(work / "events.out.tfevents.1.somebody", "curves")
    rounds = [Round(9, 2, 0.1), Round(9, 2, 0.1)]

    def made():
        return {path: path.stat().st_mtime_ns for path in work.glob("round-*/student.npz")}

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
