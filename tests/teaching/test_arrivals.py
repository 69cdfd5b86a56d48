"""Telling a run's history from another place, by the door that it came through."""

from dataclasses import replace

import numpy as np
import pytest

from gb_pixel_env.common.selector import Selector
from gb_pixel_env.discovery.memory import COLUMNS
from gb_pixel_env.evaluation.finish import Finish, edge_correlation
from gb_pixel_env.teaching.demonstrated.arrivals import Arrival, compare_arrivals
from gb_pixel_env.teaching.demonstrated.landmarks import Landmark

MARKS, FALLING = 40, 100


def landmark(near=None, followers=0):
    """Its marks are the first columns, and one other column ever changes. All are 0."""
    columns, changes = np.arange(MARKS), np.zeros(COLUMNS, int)
    changes[FALLING] = 50
    marks = np.stack([0 * columns, 0xC000 + columns, 0 * columns], axis=1)
    finish = Finish("1-scene", np.ones((1, 144, 160), np.uint8), marks, near)
    return Landmark(finish, columns, None, np.zeros(COLUMNS, np.uint8), changes, followers)


def arrival(*differing, width=MARKS, same_door=True, near=True, alike=True, stalls=False):
    memory = np.zeros((4, width), np.uint8)
    memory[:, list(differing)] = 7
    looks = (np.array([True, *[holds] * 3]) for holds in (near, near, alike))
    return Arrival(memory, *looks, same_door, stalls)


def test_what_differs_after_the_same_door_is_dropped_and_after_another_refines():
    runs = [arrival(3)] * 5 + [arrival()] * 10 + [arrival(3, 9, same_door=False)] * 5

    study = compare_arrivals(landmark(), runs)

    assert (study.elsewhere, study.column) == (5, 9)
    assert study.landmark.columns.tolist() == [mark for mark in range(MARKS) if mark != 3]
    assert study.landmark.finish.slack == 0


def test_a_wide_door_is_one_door_and_a_separate_one_is_not():
    wide = [arrival(3, same_door=False)._replace(left=np.array([1, 19, y])) for y in (5, 4, 3) * 3]
    apart = [arrival(9, same_door=False)._replace(left=np.array([1, 19, 12]))] * 3
    shown = replace(landmark(), door=np.array([[1, 19, 1], [2, 1, 7]]))

    study = compare_arrivals(shown, wide + apart)

    assert (study.elsewhere, study.column) == (3, 9) and 3 not in study.landmark.columns


def test_a_door_from_which_one_run_has_every_mark_leads_to_the_same_place():
    far = np.array([1, 19, 9])
    runs = [arrival(*marks, same_door=False)._replace(left=far) for marks in [[3]] * 18 + [[]] * 2]
    shown = replace(landmark(), door=np.array([[1, 19, 1], [2, 1, 7]]))

    assert compare_arrivals(shown, runs)[2:4] == (0, None)


def test_one_odd_arrival_is_counted_but_refines_nothing():
    study = compare_arrivals(landmark(), [arrival()] * 19 + [arrival(9, same_door=False)])

    assert (study.elsewhere, study.column) == (1, None)


def test_a_spot_that_is_fallen_past_is_refined_by_what_tells_standing_from_falling():
    falls = [arrival(MARKS, width=MARKS + 1, near=False)] * 4

    study = compare_arrivals(
        landmark(Selector.parse("x>0")), [arrival(width=MARKS + 1)] * 16 + falls
    )

    assert (study.elsewhere, study.column) == (4, FALLING)


def test_a_level_that_is_drawn_by_chance_keeps_only_the_marks_that_always_come():
    runs = [arrival(number, 20 + number, alike=False, stalls=number < 7) for number in range(10)]

    study = compare_arrivals(landmark(followers=2), runs)

    finish = study.landmark.finish
    assert (len(finish.screens), len(finish.marks), finish.slack) == (0, 20, 4)
    assert (study.elsewhere, study.stalled) == (0, 7)


@pytest.mark.parametrize("seed", range(5))
def test_a_view_is_like_itself_scrolled_or_faded_and_unlike_another(seed):
    rng = np.random.default_rng(seed)
    world, other = (rng.integers(4, size=(30, 30)).repeat(8, 0).repeat(8, 1) * 85 for _ in "ab")
    down, across = rng.integers(25, size=2)
    view = world[:144, :160]

    assert edge_correlation(view, view // 2) == pytest.approx(1, abs=0.01)
    assert edge_correlation(view, world[down:, across:][:144, :160]) > 0.6
    assert edge_correlation(view, other[:144, :160]) < 0.25 > edge_correlation(view, 0 * view)
