"""Each way into the pipeline, and each way through it, ends in a student that really crosses."""

import tomllib
from pathlib import Path

import pytest

from gb_pixel_env.discovery import expedition
from helpers import write
from rooms import (
    HALL,
    STUDY,
    TO_THE_STUDY,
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
def test_with_no_demonstration_the_explorer_shows_the_way(look_alikes, tmp_path, monkeypatch):
    monkeypatch.setattr(expedition, "_DECISIONS", 6000)
    game = profile(look_alikes, tmp_path, f'start = "120"\n{TRUE_MAP}')

    code, result, _ = teach(game, "--out", tmp_path / "taught")

    (link, *_) = tomllib.loads(Path(result["out"], "game.toml").read_text())["links"]
    rooms = {room for crossed, room in true_rooms(result["out"], result["evaluation"]) if crossed}
    assert (code, result["redone"][0]) == (0, "exploring") and result["crossed"] >= 8
    assert link["done"].startswith("map=") and len(rooms) == 1 and HALL not in rooms
