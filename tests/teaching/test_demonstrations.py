"""``teach --demo``, on Thicket under another hash, so that no profile applies."""

import json
import subprocess
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from gb_pixel_env.demos.demo_file import Demo, read_demo, write_demo
from gb_pixel_env.emulators import PyBoyEmulator, load_rom
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.evaluation.runs import actions_of, read_records
from gb_pixel_env.evaluation.setup import Setup
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.labels import LabelReader
from gb_pixel_env.games.profile import load_profile
from gb_pixel_env.games.script import Press, frames_in
from gb_pixel_env.observation import BUTTONS
from gb_pixel_env.student import Student
from gb_pixel_env.teaching import Teacher
from gb_pixel_env.teaching.drivers import NamedDriver
from helpers import (
    HOME,
    LODGE,
    LOFT,
    ROM,
    TINY_EFFORT,
    VILLAGE,
    command,
    gbpixel,
    unknown_copy,
    write,
)


def played():
    """With uneven holds, pauses, random presses, and a trip back through the house's door."""
    game, rng = GBPixelEnv(game="thicket", jitter=False), np.random.default_rng(4)
    teacher, presses = Teacher(game.profile), []
    game.reset()

    def until(wanted):
        while not wanted(labels := game.read_labels()):
            button = teacher.advise(labels)[0] if rng.random() > 0.1 else int(rng.integers(6))
            teacher.pressed(button)
            pause = 70 * (rng.random() < 0.05)
            presses.append(Press(BUTTONS[button], int(rng.integers(6, 9)), 19 + pause))
            game.perform(presses[-1:])

    until(lambda labels: labels["map"] == VILLAGE and not labels["busy"])
    teacher.detour(HOME)
    until(lambda labels: labels["map"] == HOME and not labels["busy"])
    teacher.detour(HOME)
    until(lambda labels: labels["met_rival"] and labels["map"] == VILLAGE)
    return Demo(None, (*game.profile.start, *presses, Press(None, 0, 50)))


def teach(rom, demo, folder):
    words = "teach", rom, "--demo", demo, "--out", folder, "--workers", 2, "--json"
    done = subprocess.run(command(*words, before=TINY_EFFORT), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr + done.stdout
    return json.loads(done.stdout), done.stderr


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demonstrated")
    rom, demo = unknown_copy(ROM, folder / "<b>mine.gb"), folder / "play.demo"
    write_demo(demo, played(), "A test")
    return rom, demo, *teach(rom, demo, folder / "taught")


def known_labels(setup, seed):
    """Each row of a run, by Thicket's own addresses."""
    rollout, reader = setup.open(), LabelReader(load_profile("thicket").labels)
    return [(reader.read(rollout.game.emulator), moment.info) for moment in rollout.play(seed)]


@pytest.mark.slow
def test_the_links_are_the_doors_and_the_story_without_the_wrong_turn(taught):
    folder = Path(taught[2]["out"])
    rollout = Setup(folder, NamedDriver("teacher")).open()
    reader, at = LabelReader(load_profile("thicket").labels), {}

    for _ in rollout.play(5):
        at.setdefault(len(rollout.grader.reached), reader.read(rollout.game.emulator))

    seen = [(labels["map"], labels["has_tuft"]) for labels in at.values()]
    assert list(dict.fromkeys(seen)) == [
        (LOFT, 0), (HOME, 0), (VILLAGE, 0), (LODGE, 0), (LODGE, 1), (VILLAGE, 1)
    ]  # fmt: skip
    assert seen.count((HOME, 0)) == 1 and len(at) == len(rollout.grader.links) + 1


@pytest.mark.slow
def test_the_teacher_finishes_under_sticky_actions_and_noise_within_the_budget(taught):
    rom, demo, result, _ = taught
    profile = load_profile(result["out"])
    frames = frames_in(read_demo(demo, load_rom(rom)).whole) - frames_in(profile.start)

    ends = [
        known_labels(Setup(result["out"], NamedDriver("teacher", 0.02)), seed) for seed in range(4)
    ]

    assert all(rows[-1][0]["met_rival"] and rows[-1][1]["is_success"] for rows in ends)
    assert profile.controls.sticky == 0.25
    assert 0 <= profile.budget * profile.controls.frames - 4 * frames < profile.controls.frames


@pytest.mark.slow
def test_a_goal_comes_on_from_the_screen_once_the_mentor_has_spoken_and_not_before(taught):
    result = taught[2]

    rows = known_labels(Setup(result["out"], NamedDriver("teacher"), goals=result["out"]), 77)

    assert 1 <= len(result["goals"]) <= 2
    assert all(
        trigger["verdict"] == "ship" and trigger["probed"]
        for trigger in result["triggers"].values()
    )
    first = next(row for row, (_, info) in enumerate(rows) if info["goal"] != "default")
    free_again = next(labels for labels, _ in rows[first:] if not labels["busy"])
    assert free_again["has_tuft"] and free_again["map"] == LODGE


class Sealed(PyBoyEmulator):
    def read(self, address, count):
        raise AssertionError("memory was read")


@pytest.mark.slow
def test_the_student_presses_the_same_buttons_when_memory_raises(taught):
    folder, record = taught[2]["out"], read_records(Path(taught[2]["evaluation"]))[0]
    env = gym.make("GBPixel/Cartridge-v0", game=folder, goals=folder, emulator=Sealed)
    student, state = Student.load(folder, seed=record["seed"]), None
    observation, _ = env.reset(seed=record["seed"])

    for recorded in actions_of(record):
        action, state = student.predict(observation, state)
        assert action == recorded
        observation = env.step(action)[0]

    assert len(record["links"]) >= 2


@pytest.mark.slow
def test_the_links_are_shown_first_and_the_report_keeps_a_name_as_text(taught):
    *_, result, log = taught
    page = Path(result["report"]).read_text()

    assert 0 < log.index("links.png") < log.index("practice")
    assert page.count("<figure") == len(result["links"]) + len(result["goals"]) + 1 + 6  # endings
    assert "&lt;b&gt;mine" in page and "<b>mine" not in page and "data:image/gif" in page


@pytest.mark.slow
def test_the_same_demonstration_as_another_editor_saves_it_redoes_no_teaching(taught, tmp_path):
    rom, demo, first, _ = taught
    saved = tmp_path / "saved.demo"
    saved.write_bytes(demo.read_text().upper().replace("\n", "\r\n").encode("utf-8-sig"))
    student = Path(first["student"]).read_bytes()

    again, _ = teach(rom, saved, first["out"])

    assert set(again["redone"]) <= {"evaluating"} and again["crossed"] == first["crossed"]
    assert Path(again["student"]).read_bytes() == student


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("# rom_sha1 = " + "ab" * 20 + "\n200 start:120 up:24", "was played on the ROM"),
        ("200 up:24 down:24 b:60", "never leave the title"),
        ("# nothing yet\n", "has no presses"),
        ("200 start:120\nup:24 rihgt:24", "line 2"),
    ],
)
def test_a_bad_demonstration_gets_one_message_and_leaves_no_folder(tmp_path, text, told):
    rom, demo = unknown_copy(ROM, tmp_path / "a.gb"), write(tmp_path / "a.demo", text)

    code, _, errors = gbpixel("teach", rom, "--demo", demo, "--out", tmp_path / "out")

    assert code == 2 and told in errors and len(errors.strip().splitlines()) == 1
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", ["thicket", "skerry"])
def test_a_built_in_games_demonstration_finishes_its_links(name):
    game = GBPixelEnv(game=name, jitter=False)
    demo = read_demo(catalogue.locate(name, catalogue.DEMO, "demonstration"), game.rom)
    links = list(game.profile.links)
    game.reset()

    for press in demo.whole[len(game.profile.start) :]:
        game.perform([press])
        while links and links[0].done(game.read_labels()):
            del links[0]

    assert not links
