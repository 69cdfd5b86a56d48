import numpy as np

from gb_pixel_env.discovery.crossings import crossings


def test_going_in_and_straight_out_again_during_a_fade_is_two_crossings():
    cells = [(1, 7, 14), (1, 7, 13), (2, 7, 13), (2, 11, 6), (2, 11, 7), (1, 11, 7), (1, 7, 13)]
    fading = np.random.default_rng(0).integers(256, size=(len(cells), 18, 20), dtype=np.uint8)
    fading[0] = fading[1]

    assert crossings(np.array(cells), fading) == [(1, 4), (4, 6)]


def test_a_walk_has_none_and_a_blank_screen_is_one():
    cells = np.array([(0, x, 3) for x in (1, 2, 3, 3, 3, 3, 4, 5)])
    screens = np.tile(np.eye(18, 20, dtype=np.uint8) * 255, (len(cells), 1, 1))

    assert crossings(cells, screens) == []
    screens[3:5] = 0
    assert crossings(cells, screens) == [(2, 5)]
