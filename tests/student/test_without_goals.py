"""A student that plays by goals is never left without them by accident."""

import numpy as np
import pytest

from gb_pixel_env import BadInput, api
from gb_pixel_env.evaluation.setup import Setup
from gb_pixel_env.student import GoalRouter, Student
from gb_pixel_env.teaching.drivers import NamedDriver
from helpers import thicket


@pytest.fixture(scope="module")
def pixels():
    return thicket().reset(seed=0)[0]


def test_an_observation_with_no_goal_is_refused(pixels):
    student = Student.load("thicket")
    told = Student.load("thicket", goals=["default", "battle"])

    for policy in (student, told, GoalRouter({}, goals=student.goals, otherwise=student)):
        for observation in (pixels, np.stack([pixels] * 2), {"pixels": pixels}):
            with pytest.raises(BadInput, match=r"gym\.make as goals="):
                policy.predict(observation)


def test_a_student_that_is_given_one_goal_plays_it_on_bare_pixels(pixels):
    student = Student.load("thicket")

    for number, goal in enumerate(student.goals):
        button, _ = Student.load("thicket", goals=[goal]).predict(pixels)
        assert button == student.predict({"pixels": pixels, "goal": number})[0]


def test_a_run_goes_without_goals_only_if_it_is_asked_to(tmp_path):
    result = api.run(goals="none", runs=1, budget=3, no_film=True, workers=1, out=tmp_path)
    assert result.median_decisions == 3

    with pytest.raises(BadInput, match="--goals none"):
        Setup("thicket", NamedDriver("student", needs_goals=True)).open()
