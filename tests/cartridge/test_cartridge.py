"""Thicket is built from its source, and carries the traps that it is meant to."""

import os
import re
import subprocess
import sys
import tomllib

import numpy as np
import pytest

from gb_pixel_env.corpus.select import occurrences
from gb_pixel_env.observation import pool
from gb_pixel_env.recognisers import Font, Phrase, Recogniser
from gb_pixel_env.student import Student
from gb_pixel_env.teaching import Atlas
from gb_pixel_env.wrappers import GoalMachine, load_goals
from helpers import CLINIC, FOREST, MEADOW, ROM, ROOT, SHOP, THICKET

PROFILE = tomllib.loads((THICKET / "game.toml").read_text())
SYMBOLS = {
    "map": "map_id", "x": "player_x", "y": "player_y", "text": "text_open", "hp": "health",
    "max_hp": "max_health", "foe_hp": "foe_health",
}  # fmt: skip


@pytest.mark.slow
def test_the_committed_rom_and_its_labels_come_from_the_source(tmp_path):
    command = [sys.executable, "-m", "packer", "a.gb", "--symbols", "a.noi"]
    subprocess.run(
        command, cwd=tmp_path, check=True, env=os.environ | {"PYTHONPATH": str(ROOT / "cartridge")}
    )
    found = dict(re.findall(r"DEF _(\w+) (\w+)", (tmp_path / "a.noi").read_text()))

    assert (tmp_path / "a.gb").read_bytes() == ROM.read_bytes()
    assert PROFILE["text"]["tiles"] == int(found["text_box"], 16)
    for name, label in PROFILE["labels"].items():
        if name == "first_letter":
            assert label["address"] == PROFILE["text"]["tiles"] + 2 * 20 + 1
        elif "address" in label:
            symbol = "story" if "bit" in label else SYMBOLS.get(name, name)
            assert label["address"] == int(found[symbol], 16), name


def test_the_world_is_large_and_has_doors_and_one_way_ledges():
    steps = Atlas.load(THICKET / "atlas.json").steps
    forest = np.array([cell[1:] for cell, _ in steps if cell[0] == FOREST])
    hops = [(a, b) for (a, _), b in steps.items() if a[0] == b[0] and b[2] - a[2] == 2]

    assert len(PROFILE["links"]) >= 20
    assert len({cell[0] for cell, _ in steps}) >= 12
    assert len({(a[0], b[0]) for (a, _), b in steps.items() if a[0] < b[0]}) >= 8
    assert (np.ptp(forest, axis=0) + 1 >= [30, 40]).all()
    assert hops and all(steps[below, 0] == below for _, below in hops)


def black(stacks):
    return stacks[:, -1].max(axis=(1, 2)) == 0


@pytest.mark.slow
def test_the_map_byte_changes_before_the_picture_and_doors_pass_through_black(games):
    stacks, labels = games[0]
    changes = np.flatnonzero(np.diff(labels["map"])[:-4]) + 1
    doors = [row for row in changes if labels["blackouts"][row] == labels["blackouts"][row - 3]]

    assert len(doors) >= 20
    assert all(not black(stacks)[row] and black(stacks)[row + 1] for row in doors)


@pytest.mark.slow
def test_the_battle_byte_leads_a_wild_battle_and_lags_a_trainers(games):
    leads, lags = [], []
    for stacks, labels in games:
        for start, _ in occurrences(labels["battle"] == 1):
            # The byte is set, and the screen still shows grass under the player.
            leads.append(np.abs(stacks[start, -1, 18, 16:20] - 130.0).mean() < 90)
            assert not labels["text"][start : start + 4].any()
        for start, _ in occurrences(labels["battle"] == 2):
            lags.append(start - np.flatnonzero(labels["text"][:start])[-1] - 1)

    assert len(leads) > 30 and all(leads)
    assert len(lags) > 15 and set(lags) <= {5, 6, 7}


@pytest.mark.slow
def test_the_party_row_shows_for_trainers_only_and_briefly(games):
    for _, labels in games:
        shown = occurrences(labels["party_row"] == 1)
        assert len(shown) == len(occurrences(labels["battle"] == 2))
        assert {end - start for start, end in shown} <= {1, 2, 3}


@pytest.mark.slow
def test_damage_is_random_bounded_and_carried_over(games):
    dealt, taken, carried = set(), set(), 0
    for _, labels in games:
        fighting = (labels["battle"][1:] > 0) & (labels["battle"][:-1] > 0)
        dealt |= set(-np.diff(labels["foe_hp"])[fighting & (labels["level"][1:] == 5)])
        taken |= set(-np.diff(labels["hp"])[fighting])
        carried += ((labels["hp"] < labels["max_hp"]) & (labels["map"] == MEADOW)).sum()

    assert {4, 5, 6, 7, 8, 10} <= dealt and max(dealt) <= 20  # 20 is a braced tumble
    assert {1, 2, 3, 4, 5} <= taken and max(taken) == 5
    assert carried


@pytest.mark.slow
def test_the_healer_shares_one_line_with_the_clerk_and_has_one_of_her_own(games):
    def places(text):
        phrase = Phrase(text, "thicket")
        return {
            at
            for stacks, labels in games
            for x, at in zip(stacks, labels["map"], strict=True)
            if phrase(x)
        }

    assert places("Safe travels") == {SHOP, CLINIC}
    assert places("mended") == {CLINIC}


def test_each_phrase_of_the_goals_is_in_one_text_only_even_after_pooling():
    pooled = {
        letter: pool(glyph).tobytes() for letter, glyph in Font.load("thicket").glyphs.items()
    }
    twin = {c: min(other for other in pooled if pooled[other] == pooled[c]) for c in pooled}
    texts = (ROOT / "cartridge" / "dialogue.txt").read_text().split("\n@ ")[1:]
    texts = [text.partition("\n")[2].translate(str.maketrans(twin)) for text in texts]

    for phrase in set(re.findall('says = "([^|]*?)"', (THICKET / "goals.toml").read_text())):
        assert sum(phrase.translate(str.maketrans(twin)) in text for text in texts) == 1, phrase


@pytest.mark.slow
def test_the_shipped_goals_track_what_memory_says(games):
    machine, seen = GoalMachine(load_goals("thicket")), set()
    for stacks, labels in games:
        machine.reset()
        for row, stack in enumerate(stacks):
            seen.add(machine.step(stack))
            now = {name: column[row] for name, column in labels.items()}
            if now["menu"] in (1, 2):
                assert "battle" in machine.active
                assert ("duel" in machine.active) == (now["battle"] == 2)
            if not now["busy"] and not labels["busy"][max(0, row - 3) : row].any():
                assert ("heal" in machine.active) == now["needs_healer"]
                assert ("deliver" in machine.active) == now["has_oil"]
                assert ("journey" in machine.active) == now["rested"]
                assert "forest" in machine.active or now["map"] != FOREST
                assert machine.goal not in ("battle", "flee", "duel", "talk")

    assert len(seen) >= 13
    assert machine.goals == Student.load("thicket").goals


@pytest.mark.slow
def test_the_health_bars_crop_is_read_only_inside_the_gate(games):
    low, gate = (Recogniser.load(THICKET / f"{name}.npz") for name in ("low-health", "battle"))
    stacks, labels = games[0]
    outdoors = stacks[(labels["battle"] == 0) & (labels["map"] == MEADOW)]

    assert (low.scores(outdoors) >= low.threshold).any()
    assert (gate.scores(outdoors) < gate.threshold).all()
