"""Strips: finding them, and matching them from a file."""

import numpy as np
import pytest

from gb_pixel_env.errors import BadInput
from gb_pixel_env.network import Weights
from gb_pixel_env.recognisers import Recogniser
from gb_pixel_env.recognisers.training.strip_search import StripSearch


def talk(rng, room, words):
    """A text box with a patterned edge and one line, over a room with a passer-by."""
    frame = room.copy()
    frame[rng.integers(22), rng.integers(40)] = 7
    frame[24:] = 255
    frame[24:26, ::2], frame[28:30, 2:38] = 0, words
    return frame


def recogniser(crop, strips):
    return Recogniser(Weights.create("recogniser", {"crop": str(crop)}, {"strips": strips}))


@pytest.mark.parametrize("seed", range(4))
def test_it_takes_the_words_and_not_the_box_that_every_talk_has(seed):
    rng = np.random.default_rng(seed)
    room = rng.integers(256, size=(36, 40), dtype=np.uint8)
    wanted, earlier, unmet = rng.integers(256, size=(3, 2, 36), dtype=np.uint8)
    episodes = [
        np.stack([talk(rng, room, earlier), room, talk(rng, room, wanted)]) for _ in "abcde"
    ]
    search = StripSearch(episodes)
    elsewhere, never, windows = np.array(search.numbers).T

    found = search.find(list(windows[:, None]), never, elsewhere)

    stacks = np.stack([[room] * 3 + [talk(rng, room, words)] for words in (wanted, unmet)])
    trigger = recogniser(found.crop, found.strips)
    assert found.share == 1 and trigger.scores(stacks).round().tolist() == [1, 0]
    assert [trigger(stack) for stack in stacks] == trigger.scores(stacks).tolist()
    assert trigger(stacks[0][::-1].copy()) < trigger.threshold  # only the newest frame counts


@pytest.mark.parametrize("steady", [True, False])
def test_one_digit_is_enough_if_the_other_digits_are_steady_and_no_passer_by(steady):
    rng = np.random.default_rng(0)
    room = rng.integers(256, size=(36, 40), dtype=np.uint8)

    def shown(digit):
        frame = room.copy()
        frame[:30], frame[34, 32:34] = rng.integers(256, size=(30, 40)), digit
        return frame

    earlier = [1] * 60 if steady else range(3, 63)
    search = StripSearch([np.stack([*map(shown, earlier)]), *([shown(2)] for _ in "abc")])

    found = search.find(search.numbers[1:], search.numbers[0], np.zeros(0, int))

    assert bool(found) == steady
    if found:
        stacks = np.stack([[shown(digit)] * 4 for digit in (2, 1)])
        assert recogniser(found.crop, found.strips).scores(stacks).round().tolist() == [1, 0]


def test_where_the_screen_shows_nothing_new_there_is_none():
    room = np.random.default_rng(0).integers(256, size=(1, 36, 40), dtype=np.uint8)
    search = StripSearch([room] * 3)

    assert search.find(search.numbers, search.numbers[0], np.zeros(0, int)) is None


def test_strips_that_do_not_fit_their_crop_are_refused():
    with pytest.raises(BadInput, match="damaged"):
        recogniser("0:2,0:12", np.zeros((1, 2, 8), np.uint8))
