"""Scenes, scores and game overs, in play that is written down rather than emulated."""

import numpy as np
import pytest

from gb_pixel_env.discovery.camera import find_camera
from gb_pixel_env.discovery.counts import find_counts
from gb_pixel_env.discovery.failure import find_game_over
from gb_pixel_env.discovery.memory import COLUMNS, SCROLL_X, Number, Sum
from gb_pixel_env.discovery.motion import Motion
from gb_pixel_env.discovery.parting import _parts_look_alikes, find_scene
from gb_pixel_env.discovery.trips import LiveRow, ReturnPath, Trip, TripLog

TUNE, MODE, LOW, HIGH = 10, 20, 30, 31


def trip(columns, *, stuck=False):
    memory = np.zeros((len(next(iter(columns.values()))), COLUMNS), np.uint8)
    for column, values in columns.items():
        memory[:, column] = values
    rows = [LiveRow(row, {}, np.zeros((1, 18, 20), np.uint8)) for row in memory]
    made = Trip.of(ReturnPath(None, 0), rows, bytes(len(rows) - 1), {})
    made.stuck = stuck
    return made


def test_a_place_in_the_tune_is_no_game_over_though_the_demonstration_never_got_there():
    demo = trip({TUNE: range(90), MODE: [1] * 90})
    deaths = [trip({TUNE: [5, 6, *[126] * 8], MODE: [1] * 9 + [2]}, stuck=True)] * 5

    sign = find_game_over([(demo, 89)], deaths, None, None).label

    assert (sign.columns, sign.values) == ((MODE,), (2,))


def test_a_score_whose_low_byte_rises_by_halves_is_one_number():
    score = 50 * np.repeat(np.arange(9), [9, 2, 30, 4, 12, 1, 20, 7, 5])
    demo, idle = trip({LOW: score % 100, HIGH: score // 100}), trip({LOW: [0] * 50})

    found = find_counts(demo, slice(0, len(score)), [idle]).score.label

    assert (np.diff(found(demo)) > 0).tolist() == (np.diff(score) > 0).tolist()


def test_two_rooms_of_one_look_are_parted_by_their_number_and_not_by_the_way_in():
    rooms = np.array([0, 1, 2, 1, 0, 3, 0, 1, 2, 4, 2, 5, 2, 1])
    looks, came_from = np.where(rooms == 5, 4, rooms), np.roll(rooms, 1)
    visits = np.c_[looks, came_from, np.arange(len(rooms)), rooms]

    assert _parts_look_alikes(visits[:-1], visits[1:], [0]) == [3]
    assert _parts_look_alikes(visits[:-1, :3], visits[1:, :3], [0]) == []


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("in_tiles", [True, False])
def test_the_camera_is_the_number_that_never_runs_over_and_no_foe_on_the_screen(seed, in_tiles):
    rng = np.random.default_rng(seed)
    view = np.cumsum(np.repeat(rng.choice([-3, 0, 6], 30), 20)) + 300
    own = {HIGH: view // 8} if in_tiles else {LOW: view % 256, HIGH: view // 256}
    log = TripLog([trip({SCROLL_X: view % 256, TUNE: view % 256, MODE: (90 - view) % 168} | own)])

    found = find_camera(log, np.ones(len(view), bool), "x")

    assert found == ({HIGH: 8} if in_tiles else {LOW: 1, HIGH: 256})
    assert find_camera(log, np.ones(len(view), bool), "y") == {}


def test_a_byte_that_passes_through_other_numbers_in_a_door_is_not_the_scene():
    rng = np.random.default_rng(0)
    rooms = np.repeat(np.tile([0, 1, 2, 3, 2, 1], 4), 30)
    scratch = 10 * rooms + 5 * (rooms == 2) * (np.arange(len(rooms)) // 30 % 2)
    scratch[30::30] = rng.integers(40, 99, size=23)
    walk = trip({TUNE: scratch, MODE: rooms, LOW: np.arange(len(rooms)) % 30})
    walk.thumbnails = rng.integers(256, size=(4, 18, 20), dtype=np.uint8)[rooms]
    motion = Motion(TripLog([walk]), (Sum.of(Number(LOW)), None))

    assert find_scene(motion, np.zeros(0, int)).label.columns == [MODE]
