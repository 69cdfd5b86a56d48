"""A route taught as chapters, taught further, and played on through a game over."""

import contextlib
import importlib
import json
import shutil
import subprocess
import sys
import tomllib
from dataclasses import replace
from pathlib import Path
from unittest import mock

import gymnasium as gym
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import small_games as known
from gb_pixel_env import BadInput
from gb_pixel_env.common.files import sha256_of
from gb_pixel_env.corpus import Corpus
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.games.script import parse_script
from gb_pixel_env.jobs.pool import Pool
from gb_pixel_env.sb3 import ProgressReward, policy_kwargs
from gb_pixel_env.student import Student
from gb_pixel_env.teaching.chapters import book as books
from gb_pixel_env.teaching.chapters.chapter import Chapter
from gb_pixel_env.teaching.chapters.orders import MARK, TEACH
from gb_pixel_env.teaching.efforts import Round
from gb_pixel_env.teaching.publishing import TaughtFolder
from gb_pixel_env.teaching.teachers.transition_model import STAGE
from helpers import ROOT, gbpixel, write
from rooms import SMALL, teach

pytestmark = pytest.mark.slow
ROUNDS = Round(0, 150, 0, 4e-3, muon=True), *[Round(1500, 150, 0.03, muon=True)] * 2
EFFORT = replace(SMALL, rounds=ROUNDS, screen=8, enough=1)
KNOWN = f"""format = 1
links = [{{ name = "vault", done = "room={known.VAULT}" }}]
[labels]
room.address = {known.KEY_ROOM}
hearts.address = {known.KEY_HEARTS}
"""


@pytest.fixture(scope="module")
def book(locked_door, tmp_path_factory):
    """The way into the key's room is taught first, and then the rest, with no work/ to go by."""
    folder = tmp_path_factory.mktemp("book")
    short = write(folder / "short.demo", f"120 go {known.TO_THE_KEY} down:24")
    _, first, _ = teach(locked_door, "--demo", short, "--out", folder / "taught", effort=EFFORT)
    student = Path(first["student"]).read_bytes()
    shutil.rmtree(folder / "taught" / "work")
    code, result, _ = teach(
        first["out"], "--demo", write(folder / "longer.demo", known.KEY_DEMO), effort=EFFORT
    )
    assert code == 0
    return result, student


def copy_of(book, tmp_path):
    return shutil.copytree(book[0]["out"], tmp_path / "copy", ignore=lambda *_: ["work"])


def weights_in(folder):
    return [path.read_bytes() for path in sorted(Path(folder).glob("chapter-*.npz"))]


def judged(folder, tmp_path, *flags):
    script, profile = ROOT / "scripts" / "check_verdict.py", write(tmp_path / "known.toml", KNOWN)
    words = [sys.executable, script, folder, profile, "--runs", "20", "--workers", "1", *flags]
    said = subprocess.run(words, capture_output=True, text=True, check=True).stdout
    return [int(word) for word in said.replace(".", " ").split() if word.isdigit()][:3]


def test_a_longer_demonstration_adds_a_chapter_and_keeps_the_first_to_the_byte(book, tmp_path):
    result, student = book

    runs, said, true = judged(result["out"], tmp_path)

    assert [chapter["kept"] for chapter in result["chapters"]] == [True, False]
    assert weights_in(result["out"])[0] == student
    assert "teaching chapter 1" not in result["redone"]
    assert said == true >= 0.9 * runs
    for trigger in result["triggers"].values():
        assert trigger["caught"] == trigger["occurrences"] > 0 == trigger["false_fires"]


def test_the_recurrent_baseline_gets_lessons_from_all_along_the_route(book, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "experiments")
    baseline, out = importlib.import_module("recurrent_baseline"), tmp_path / "model.zip"

    baseline.clone_without_goals(
        Path(book[0]["out"]), out, lambda: True, rounds=[Round(1500, 2, 0)], screen=0
    )

    lessons = Corpus(*tmp_path.glob("model/round-0-*/lessons"))
    stages = {int(episode.labels()[STAGE][0]) for episode in lessons}
    assert min(stages) == 0 and max(stages) >= len(book[0]["chapters"][0]["links"])


def test_each_chapter_has_its_rate_in_tensorboard_and_in_the_report(book):
    result, _ = book

    curves = EventAccumulator(str(Path(result["out"], "work", "chapters"))).Reload()

    rates = [curves.Scalars(f"chapter/{number:03}")[-1].value for number in (1, 2)]
    assert rates == [one["crossed"] / one["runs"] for one in result["chapters"]]
    assert "Chapter 2" in Path(result["report"]).read_text()


def test_it_plays_on_through_a_game_over(book, tmp_path):
    runs, said, true = judged(book[0]["out"], tmp_path, "--game-over", "hearts")

    assert runs >= 5 and said == true >= 0.8 * runs


def test_a_game_over_lets_go_of_the_goals_that_it_undid(book):
    folder = book[0]["out"]
    env = gym.make("GBPixel/Cartridge-v0", game=folder, goals=folder, sticky=0)
    student, state, game = Student.load(folder), None, env.unwrapped
    observation, info = env.reset(seed=0)
    while game.emulator.read(known.KEY_ROOM, 1)[0] or not game.emulator.read(known.KEY_HELD, 1)[0]:
        action, state = student.predict(observation, state)
        observation, *_, info = env.step(action)
    goals = [info["goal"]]

    for address, value in ((known.KEY_HEARTS, 1), (known.KEY_X, 80), (known.KEY_Y, 96)):
        game.emulator.write(address, value)  # beside the pit
    for _ in range(3):
        observation, *_, info = env.step(game.controls.actions.index("right"))
    while info["goal"] != "default" and len(goals) < 100:
        goals.append(info["goal"])
        action, state = student.predict(observation, state)
        observation, *_, info = env.step(action)

    assert (goals[0], goals[-1], info["goal"]) == ("after-2-story", "game-over", "default")
    assert game.emulator.read(known.KEY_HEARTS, 1)[0] == 3


def test_its_pack_its_teacher_and_its_reward_span_the_chapters(book, locked_door, tmp_path):
    folder = book[0]["out"]
    gbpixel("pack", folder, "--out", tmp_path / "agent.zip")
    flags = "--rom", locked_door, "--runs", 4, "--no-film"
    env = ProgressReward(gym.make("GBPixel/Cartridge-v0", game=folder, goals=folder), folder)
    student, state, paid = Student.load(folder), None, {}

    packed = gbpixel("run", tmp_path / "agent.zip", *flags, "--out", tmp_path / "packed")[1]
    taught = gbpixel("run", folder, "--policy", "teacher", *flags, "--out", tmp_path / "taught")[1]
    (observation, info), ended = env.reset(seed=0), False
    while not ended:
        action, state = student.predict(observation, state)
        observation, reward, ended, truncated, info = env.step(action)
        paid.setdefault(info["goal"], []).append(reward)
        assert not truncated

    assert packed["crossed"] >= 3 and taught["crossed"] >= 3
    first, *later = ([0 < reward < 0.2 for reward in rewards] for rewards in paid.values())
    assert sum(first) > 2 and sum(map(sum, later)) > 2  # steps that each chapter's plan pays for


def test_what_needs_one_network_names_a_chapters_file(book):
    with pytest.raises(BadInput, match=r"one for each chapter.*chapter-1\.npz"):
        policy_kwargs(book[0]["out"])

    assert policy_kwargs(Path(book[0]["out"], "chapter-1.npz"))["net_arch"] == []


def test_a_changed_or_missing_chapter_is_refused_by_name(book, tmp_path):
    folder = copy_of(book, tmp_path)

    shutil.copy(folder / "chapter-1.npz", folder / "chapter-2.npz")
    with pytest.raises(BadInput, match=r"chapter-2\.npz is not the file that was taught"):
        Student.load(folder)
    (folder / "chapter-2.npz").unlink()
    with pytest.raises(BadInput, match=r"chapter-2\.npz"):
        Student.load(folder)


def part_from(folder, before, words, where):
    """A demonstration of ``words``, from a state that was saved after ``before``."""
    where.mkdir()
    with GBPixelEnv(game=folder, jitter=False) as game:
        game.reset()
        game.perform(parse_script(before))
        game.save_state(state := where / "hard.state")
    return write(where / "part.demo", f"# state_sha256 = {sha256_of(state.read_bytes())}\n{words}")


def test_a_part_from_a_saved_state_redoes_only_its_chapter_and_on_any_pool(book, tmp_path):
    folder = copy_of(book, tmp_path)
    part = part_from(folder, known.TO_THE_KEY, known.KEY_TO_THE_VAULT, tmp_path / "part")
    before = weights_in(folder)

    with (
        contextlib.closing(Pool(1)) as pool,
        mock.patch("gb_pixel_env.api._teach.Cluster", lambda _: pool),
        mock.patch.object(books, "with_recovery", lambda draft, *_: (draft, [])),
    ):
        _, result, _ = teach(folder, "--demo", part, "--ray", "auto", effort=EFFORT)

    worse = (folder / "attempt").exists()  # and so was set beside the better
    after = weights_in(folder / "attempt" if worse else folder)
    assert {"teaching chapter 1", "teaching chapter 2"} & {*result["redone"]} == {
        "teaching chapter 2"
    }
    assert after[0] == before[0] and after[1] != before[1]
    assert not list(folder.glob("work/chapter-*"))
    assert (folder / "play-2.state").read_bytes() == part.with_name("hard.state").read_bytes()


def test_a_part_whose_state_is_not_beside_it_is_refused(book, tmp_path):
    folder = copy_of(book, tmp_path)
    part = part_from(folder, "24", "up:24", tmp_path / "part")
    part.with_name("hard.state").unlink()

    code, result, _ = teach(folder, "--demo", part)

    assert code == 2 and "Put that file beside it" in result["error"]


def test_an_interrupted_teaching_plays_as_far_as_it_got_and_is_taken_up(book, tmp_path):
    """A corrected last link touches only the last chapter. The teaching is stopped in that."""
    folder, out = copy_of(book, tmp_path), tmp_path / "out"
    text = f'chapters = ["1-scene"]\n{(folder / "game.toml").read_text()}'
    write(
        folder / "game.toml", text.replace('"4-scene", done = "map=3"', '"vault", done = "map>=3"')
    )
    record = json.loads((folder / "chapters.json").read_text())
    record["chapters"][0]["handover"] = None  # so that the first chapter has work to finish too
    write(folder / "chapters.json", json.dumps(record))
    fill, orders = books.fill, []

    def stopping(job, wanted):
        orders.extend(order.title for order in wanted)
        if wanted[0].kind == TEACH:
            raise OSError("The disk is full.")
        yield from fill(job, wanted)

    with mock.patch.object(books, "fill", stopping):
        teach(folder, "--out", out, effort=EFFORT)
    run = gbpixel("run", out, "--runs", 4, "--no-film", "--out", tmp_path / "run")[1]

    assert orders == ["finding the end of chapter 1", "teaching chapter 2"]
    assert weights_in(out) == weights_in(folder)[:1]
    assert run["links"][0]["reached"] == 4
    assert json.loads((out / "teach.json").read_text())["unfinished"]
    assert tomllib.loads((out / "game.toml").read_text())["links"][-1]["name"] == "vault"


def test_a_chapter_whose_end_no_picture_marks_ends_a_link_sooner(book, tmp_path):
    """No order is really carried out: the trigger of the third link alone is refused."""
    folder, asked = copy_of(book, tmp_path), []
    write(folder / "game.toml", f'chapters = ["3-scene"]\n{(folder / "game.toml").read_text()}')
    (folder / "chapters.json").unlink()

    def fill(_, orders):
        asked.append([(order.kind, order.stages) for order in orders])
        if len(asked) > 2:
            raise OSError("That is enough.")
        for order in orders:
            handover = {"name": "after-2-story"} if order.kind == MARK else None
            yield order, Chapter(order.stages, {}, [], handover, ()), {}

    with (
        mock.patch.multiple(books, fill=fill, bind=mock.DEFAULT),
        mock.patch.object(books.Syllabus, "pack"),
        mock.patch.object(TaughtFolder, "announce"),
    ):
        _, _, said = teach(folder, effort=EFFORT)

    assert asked[0] == [(TEACH, range(3)), (TEACH, range(3, 4))]
    assert asked[1:] == [[(MARK, range(2))], [(TEACH, range(2, 4))]]
    assert "No picture marks the link '3-scene'" in said
