"""Each way into the pipeline, and each way through it, ends in a student that really crosses."""

import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

from gb_pixel_env.discovery import expedition
from gb_pixel_env.teaching.efforts import Reinforcement
from helpers import write
from rooms import (
    ATTIC,
    HALL,
    STUDY,
    TO_THE_ATTIC,
    TO_THE_STUDY,
    UNTRAINED,
    profile,
    teach,
    true_rooms,
)

TRUE_MAP = "labels.map.address = 0xC030\n"


def test_a_bare_rom_and_one_demonstration_give_a_student_that_crosses(look_alikes, tmp_path):
    demo = write(tmp_path / "play.demo", TO_THE_STUDY)

    code, result, _ = teach(look_alikes, "--demo", demo, "--out", tmp_path / "taught")

    endings = true_rooms(result["out"], result["evaluation"])
    assert code == 0 and result["crossed"] == endings.count((True, STUDY)) >= 8


@pytest.mark.slow
def test_several_demonstrations_are_taught_to_the_furthest_finish(look_alikes, tmp_path):
    part = write(tmp_path / "part.demo", "120 go up:24*6 right:24*7 up:24 60")
    whole = write(tmp_path / "whole.demo", TO_THE_ATTIC)

    code, result, _ = teach(look_alikes, "--demo", part, whole, "--out", tmp_path / "taught")

    endings = true_rooms(result["out"], result["evaluation"])
    assert code == 0 and result["crossed"] == endings.count((True, ATTIC)) >= 8
    assert Path(result["out"], "play-2.demo").read_text() == part.read_text()


@pytest.mark.slow
def test_with_no_demonstration_the_explorer_shows_the_way(look_alikes, tmp_path, monkeypatch):
    monkeypatch.setattr(expedition, "_DECISIONS", 6000)
    game = profile(look_alikes, tmp_path, f'start = "120"\n{TRUE_MAP}')

    code, result, _ = teach(game, "--out", tmp_path / "taught")

    (link, *_) = tomllib.loads(Path(result["out"], "game.toml").read_text())["links"]
    rooms = {room for crossed, room in true_rooms(result["out"], result["evaluation"]) if crossed}
    assert (code, result["redone"][0]) == (0, "exploring") and result["crossed"] >= 8
    assert link["done"].startswith("map=") and len(rooms) == 1 and HALL not in rooms


@pytest.mark.slow
def test_ppo_teaches_a_student_that_cloning_left_untrained(look_alikes, tmp_path):
    held = 'actions = ["none", "up", "down", "left", "right"]\nhold = 16\nrelease = 0\n'
    game = profile(look_alikes, tmp_path, held + TRUE_MAP)
    demo = write(tmp_path / "play.demo", TO_THE_STUDY)
    effort = replace(UNTRAINED, reinforcement=Reinforcement(rounds=3, decisions=12_288, screen=10))

    code, result, _ = teach(game, "--demo", demo, "--out", tmp_path / "taught", effort=effort)

    endings = true_rooms(result["out"], result["evaluation"])
    assert "reinforcing" in result["redone"]
    assert code == 0 and result["crossed"] == endings.count((True, STUDY)) >= 7
