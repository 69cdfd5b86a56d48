"""Where chapters end, and when a run has stalled."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gb_pixel_env import BadInput
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.evaluation import Grader
from gb_pixel_env.games.profile_file import Link
from gb_pixel_env.teaching.chapters.cutting import CHAPTER, cut, ending_at
from helpers import B, write

DOOR, OTHER_DOOR, TALK = (
    Link.parse({"name": "a", "done": done}, "") for done in ("map=1", "map=2", "x=1,free=0")
)


def chapters_of(lengths, links):
    return cut(range(len(lengths)), [0, *itertools.accumulate(lengths)], links)


@given(st.lists(st.tuples(st.integers(0, 2 * CHAPTER), st.sampled_from([DOOR, TALK])), min_size=1))
def test_chapters_cover_the_route_once_and_none_is_a_scrap(route):
    lengths, links = zip(*route, strict=True)

    chapters = chapters_of(lengths, links)

    assert [*itertools.chain(*chapters)] == list(range(len(route)))
    assert len(chapters) == 1 or all(
        sum(lengths[stage] for stage in chapter) > CHAPTER / 4 for chapter in chapters
    )


def test_their_number_grows_in_line_with_the_length_and_earlier_ones_stay_put():
    doors = [Link.parse({"name": "a", "done": f"map={room}"}, "") for room in range(60)]

    short, long = (chapters_of([CHAPTER // 3] * count, doors) for count in (30, 60))

    assert (len(short), len(long)) == (10, 20) and long[:10] == short


def test_a_door_is_preferred_to_a_talk_that_is_a_little_nearer():
    assert chapters_of([CHAPTER - 50, 50, CHAPTER], [DOOR, TALK, DOOR])[0] == range(1)


def test_a_new_room_is_preferred_to_one_that_the_chapter_has_already_been_in():
    links = [DOOR, OTHER_DOOR, DOOR, TALK]

    assert chapters_of([CHAPTER - 200, 100, 100, CHAPTER], links)[0] == range(2)


def test_given_ends_may_come_in_any_order_and_name_the_last_link():
    assert ending_at([5, 2, 2, 3], 5) == [range(2), range(2, 3), range(3, 5)]


def test_a_chapter_must_end_at_a_link(tmp_path):
    path = write(tmp_path / "game.toml", 'format = 1\nextends = "thicket"\nchapters = ["rivel"]')

    with pytest.raises(BadInput, match=r"chapters.*rivel.*rival"):
        GBPixelEnv(game=path)


@pytest.mark.parametrize(("budget", "decisions"), [(None, 20), (30, 20), (60, 60)])
def test_a_run_with_no_new_link_is_ended_unless_it_was_given_longer(tmp_path, budget, decisions):
    text = 'format = 1\nextends = "thicket"\nbudget = 50\npatience = 20'
    env = Grader(GBPixelEnv(game=write(tmp_path / "game.toml", text), budget=budget))
    env.reset(seed=0)

    truncated = [env.step(B)[3] for _ in range(60)]

    assert truncated.index(True) + 1 == decisions
