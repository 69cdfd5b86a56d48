"""The teacher in a game that hides whoever is off screen."""

from unittest.mock import Mock

import pytest

from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.games.profile import load_profile
from gb_pixel_env.teaching import Atlas, Teacher
from gb_pixel_env.teaching.teachers.survey import survey
from helpers import RIGHT, THICKET, TOWN, UP, VILLAGE, extension, thicket

# People show only from a step away, so that even one room is larger than the view.
VANISHING = """
labels.person_hidden.count = 6
labels.person_hidden.formula = "person_x<x-1 or person_x>x+1 or person_y<y-1 or person_y>y+1"
route.people = { x = "person_x", y = "person_y", hidden = "person_hidden" }
"""


@pytest.fixture
def shown(tmp_path):
    """Makes a teacher who is bound for a cell, and gives its advice for one person and place."""

    def make(to):
        path = extension(tmp_path / "g.toml", f"{VANISHING}route.legs = [{{ to = {list(to)} }}]")
        teacher = Teacher(load_profile(path))
        quiet = thicket(game=path, labels=True).reset(seed=0)[1]["labels"]

        def advise(cell, person=None, decisions=1):
            labels = quiet | dict(zip(("map", "x", "y"), cell, strict=True))
            labels |= {f"person_hidden_{i}": 1 for i in range(6)}
            if person:
                labels |= {"person_x_0": person[0], "person_y_0": person[1], "person_hidden_0": 0}
            return [teacher.advise(labels) for _ in range(decisions)][-1]

        return advise

    return make


def test_a_survey_finds_as_much_as_if_nobody_were_hidden(tmp_path):
    path = extension(tmp_path / "g.toml", f'last_link = "companion"\n{VANISHING}route.maps = [3]')

    game = GBPixelEnv(game=path)
    game.reset = Mock(wraps=game.reset)

    found = survey(game, seed=0, decisions=1500).steps

    shipped = [step for step in Atlas.load(THICKET / "atlas.json").steps if step[0][0] == 3]
    assert sum(step in found for step in shipped) > 0.97 * len(shipped)
    assert game.reset.call_count == 1  # a walk that stalls is started again


def test_it_does_not_turn_back_once_someone_who_blocks_a_gap_is_out_of_sight(shown):
    advise = shown((TOWN, 1, 8))
    assert UP not in advise((TOWN, 1, 10), (1, 9), decisions=30)

    assert advise((TOWN, 3, 10)) == (RIGHT,)


def test_it_forgets_someone_who_is_not_there_when_it_stands_beside_them(shown):
    advise = shown((TOWN, 1, 8))
    advise((TOWN, 1, 10), (1, 9), decisions=30)

    assert advise((TOWN, 1, 10)) == (UP,)


def test_it_does_not_swerve_early_for_someone_whom_it_only_remembers(shown):
    advise = shown((VILLAGE, 10, 2))
    assert len(advise((VILLAGE, 10, 7), (10, 5), decisions=30)) > 1

    assert advise((VILLAGE, 10, 7)) == (UP,)
