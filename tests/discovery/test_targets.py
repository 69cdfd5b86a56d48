"""Boards and targets, in play that is written down rather than emulated."""

import numpy as np
import pytest

from gb_pixel_env.discovery.memory import COLUMNS, Board
from gb_pixel_env.discovery.targets import find_targets
from gb_pixel_env.discovery.trips import LiveRow, ReturnPath, Trip, TripLog
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.errors import BadInput
from gb_pixel_env.games.profile_file import ProfileFile
from helpers import write

ACTIONS = ["up", "down", "left", "right"]
HEAD, TAIL, EGG, SCORE = [16, 17], [20, 21], [40, 41], 50


def chase(seed):
    """A head that steps every other decision towards eight eggs, with a tail that follows it."""
    rng, memory, rows, actions = np.random.default_rng(seed), np.zeros(COLUMNS, np.uint8), [], []
    trail = [np.array([10, 10])] * 3
    for _ in range(8):
        memory[EGG] = egg = (trail[-1] + rng.integers(4, 16, 2)) % 20
        while (apart := egg - trail[-1]).any():
            axis = int(apart[0] == 0)
            for _ in range(2):
                memory[HEAD], memory[TAIL] = trail[-1], trail[-3]
                rows.append(memory.copy())
                actions.append(2 * (1 - axis) + int(apart[axis] > 0))
            trail.append(trail[-1] + np.sign(apart) * np.eye(2, dtype=int)[axis])
        memory[SCORE] += 1
    rows = [LiveRow(row, {}, np.zeros((1, 18, 20), np.uint8)) for row in rows]
    return TripLog([Trip.of(ReturnPath(None, 0), rows, bytes(actions[:-1]), {})])


@pytest.mark.parametrize("seed", range(4))
def test_the_offsets_are_the_decisions_from_the_head_to_the_egg(seed):
    log = chase(seed)

    found = find_targets(log, log.take([SCORE])[:, 0].astype(int), ACTIONS)

    true = 2 * (log.take(EGG).astype(int) - log.take(HEAD))
    assert np.array_equal(np.c_[found["x"].label(log), found["y"].label(log)], true)


def test_a_score_that_no_meeting_brings_has_no_target():
    log = chase(0)

    assert not find_targets(log, np.arange(len(log)) // 25, ACTIONS)


def test_a_found_board_reads_the_same_from_a_profile_and_heeds_only_its_values(tmp_path):
    board, memory = Board(range(0xE00, 0xE10), (3, 9)), np.zeros(COLUMNS, np.uint8)
    entry = ", ".join(f"{key} = {value}" for key, value in board.entry(banks_switch=False).items())
    text = f'format = 1\nextends = "thicket"\nlabels.boxes = {{ {entry} }}'
    cases, seen = ([3, 0, 9], [3, 7, 9], [0, 3, 9], [9, 0, 3]), []

    with GBPixelEnv(game=write(tmp_path / "game.toml", text)) as game:
        game.reset(seed=0)
        for cells in cases:
            memory[0xE00:0xE03] = cells
            for column in board.columns:
                game.emulator.write(0xC000 + column, int(memory[column]))
            game.step(5)
            seen.append(game.read_labels()["boxes"])
            assert board(LiveRow(memory, {}, None)) == seen[-1]

    assert seen[0] == seen[1] and len(set(seen)) == 3


@pytest.mark.parametrize(
    "entry",
    [
        {"board": 0xFFF0, "cells": 17},
        {"board": 0xC000, "cells": 4097},
        {"board": 0xC000, "holding": [256]},
        {"board": 0xC000, "bank": 2},
        {"address": 0xC000, "cells": 4},
    ],
)
def test_a_board_that_cannot_be_read_is_refused(entry):
    with pytest.raises(BadInput, match="boxes"):
        ProfileFile.parse({"format": 1, "labels": {"boxes": entry}}, "a test")
