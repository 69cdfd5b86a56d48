"""What arrivals by the demonstration's own door show of its finish."""

import numpy as np
import pytest

from gb_pixel_env.evaluation.finish import Finish, edge_correlation
from gb_pixel_env.teaching.demonstrated.arrivals import Arrival, fitted

MARKS = np.arange(40)
FINISH = Finish(
    "1-scene", np.ones((1, 144, 160), np.uint8), np.stack([0 * MARKS, 0xC000 + MARKS, 0 * MARKS], 1)
)


def arrival(*differing, alike=True):
    return Arrival(np.isin(MARKS, differing), alike)


def test_what_differs_after_the_same_door_is_no_mark():
    finish = fitted(FINISH, [arrival(3)] * 5 + [arrival()] * 10)

    assert (finish.marks[:, 1] - 0xC000).tolist() == [mark for mark in MARKS if mark != 3]
    assert (len(finish.screens), finish.slack) == (1, 0)


def test_with_no_arrivals_it_is_as_strict_as_it_was():
    finish = fitted(FINISH, [])

    assert (len(finish.screens), len(finish.marks), finish.slack) == (1, 40, 0)


def test_a_level_that_is_drawn_by_chance_keeps_only_the_marks_that_always_come():
    finish = fitted(FINISH, [arrival(number, 20 + number, alike=False) for number in range(10)])

    assert (len(finish.screens), len(finish.marks), finish.slack) == (0, 20, 4)


@pytest.mark.parametrize("seed", range(5))
def test_a_view_is_like_itself_scrolled_or_faded_and_unlike_another(seed):
    rng = np.random.default_rng(seed)
    world, other = (rng.integers(4, size=(30, 30)).repeat(8, 0).repeat(8, 1) * 85 for _ in "ab")
    down, across = rng.integers(25, size=2)
    view = world[:144, :160]

    assert edge_correlation(view, view // 2) == pytest.approx(1, abs=0.01)
    assert edge_correlation(view, world[down:, across:][:144, :160]) > 0.6
    assert edge_correlation(view, other[:144, :160]) < 0.25 > edge_correlation(view, 0 * view)
