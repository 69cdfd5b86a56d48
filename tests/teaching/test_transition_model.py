"""From counted play to advice, in a room that is small enough to write down."""

import numpy as np
import pytest

from gb_pixel_env.controls import Controls
from gb_pixel_env.games.profile_file import Link
from gb_pixel_env.teaching.teachers.state_encoder import StateEncoder, any_way
from gb_pixel_env.teaching.teachers.transition_model import GOT, STAGE, TransitionModel
from gb_pixel_env.teaching.teachers.value_iteration import solve

CONTROLS = Controls(actions=("up", "down", "left", "right"), hold=8, release=0)
MOVES, CELL, DOOR = [(0, -16), (0, 16), (-16, 0), (16, 0)], (16, 16), (40, 48)


def step(x, y, action):
    """A stride is a cell, a wall stops one in mid-cell, and the door takes half of two cells."""
    x, y = x + MOVES[action][0], min(max(y + MOVES[action][1], 0), 88)
    return (x if x < 0 and y in DOOR else min(max(x, 0), 48)), y


@pytest.mark.parametrize("seed", range(3))
def test_a_gliding_player_is_led_through_a_door_from_either_half_of_a_cell(seed):
    rng = np.random.default_rng(seed)
    model = TransitionModel(
        CONTROLS, CELL, [Link.parse({"name": "out", "done": "map=1"}, "a test")]
    )
    for _ in range(150):
        rows = [(32, 8 * int(rng.integers(12)), -1)]
        while len(rows) < 30 and rows[-1][0] >= 0:
            rows.append((*step(*rows[-1][:2], action := int(rng.integers(4))), action))
        x, y, got = np.array(rows).T
        model.learn({"map": (x < 0) * 1, STAGE: (x < 0) * 1, "x": x, "y": y, GOT: got}, ended=False)

    (table,) = solve(model, final=True)

    for y in range(0, 96, 8):
        x = 48
        for _ in range(8):
            if x >= 0:
                state = StateEncoder(CONTROLS, CELL).see({"x": x, "y": y}, -1)
                x, y = step(x, y, table[any_way(state)].right.bit_length() - 1)
        assert x < 0
