"""The teacher where positions go below zero, doors need A, and searches could run on and on."""

import shutil

import pytest

from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.games.profile import load_profile
from gb_pixel_env.teaching import Atlas, Teacher
from gb_pixel_env.teaching.checks import checking
from gb_pixel_env.teaching.teachers import paths
from gb_pixel_env.teaching.teachers import survey as surveying
from gb_pixel_env.teaching.teachers.survey import survey
from helpers import LEFT, UP, A, compiled, gbpixel, write

DOOR = '{ from = [0, -3, -4], face = "up", press = "a", to = [1, 2, 3] }'
FACING = 'facing = { label = "facing", up = 0, down = 1, left = 2, right = 3 }'
THROUGH = f"legs = [{{ to = [1, -2, -2] }}]\ndoors = [{DOOR}]"


@pytest.fixture(scope="module")
def rom(tmp_path_factory):
    if not shutil.which("sdcc"):
        pytest.skip("needs sdcc")
    return compiled("two_rooms", tmp_path_factory.mktemp("two_rooms"))


@pytest.fixture
def profile(rom, tmp_path):
    def make(route, *, signed=True, size=2):
        form = f"bytes = {size}, signed = {str(signed).lower()}"
        return write(
            tmp_path / "game.toml",
            f"""format = 1
            rom = "{rom}"
            start = "200"
            harmless = []
            links = [{{ name = "through", done = "map=1" }}]
            [labels]
            map = {{ address = 0xC000 }}
            busy = {{ formula = "0" }}
            facing = {{ address = 0xC001 }}
            x = {{ address = 0xC002, {form} }}
            y = {{ address = 0xC004, {form} }}
            [route]
            free = "busy=0"
            {route}
            """,
        )

    return make


def walk(path, decisions, **options):
    """The teacher, and each cell that it stood on with the button that it pressed there."""
    game = GBPixelEnv(game=path)
    teacher, steps = Teacher(game.profile, **options), []
    game.reset(seed=0)
    for _ in range(decisions):
        labels = game.read_labels()
        teacher.pressed(button := teacher.advise(labels)[0])
        steps.append(((labels["map"], labels["x"], labels["y"]), button))
        game.step(button)
    return teacher, steps


@pytest.mark.parametrize("size", [1, 2])
def test_a_lone_leg_is_followed_straight_to_a_cell_below_zero(profile, size):
    teacher, steps = walk(profile("legs = [{ to = [0, -3, -2] }]", size=size), 6)

    assert (steps[-1][0], teacher.leg.name) == ((0, -3, -2), "leg 1")


def test_a_path_may_run_below_zero(profile):
    path = "paths = [{ map = 0, by = [[0, 0], [-4, 0], [-4, -2], [-3, -2]] }]"

    _, steps = walk(profile(f"legs = [{{ to = [0, -3, -2] }}]\n{path}"), 8)

    assert (steps[4][0], steps[7][0]) == ((0, -4, 0), (0, -3, -2))


@pytest.mark.parametrize("facing", ["", FACING])
def test_it_opens_a_door_with_a_by_a_guessed_way_and_then_by_a_known_one(profile, facing):
    path = profile(f"{THROUGH}\n{facing}")

    first, guessed = walk(path, 25)
    _, known = walk(path, 25, atlas=first.atlas)

    for steps in (guessed, known):
        assert ((0, -3, -4), A) in steps and steps[-1][0] == (1, -2, -2)


def test_a_door_need_not_say_which_way_to_face(profile):
    path = "paths = [{ map = 0, by = [[0, 0], [-3, 0], [-3, -4]] }]"

    _, steps = walk(profile(THROUGH.replace('face = "up", ', "") + f"\n{path}"), 10)

    assert [button for _, button in steps[:8]] == [LEFT] * 3 + [UP] * 4 + [A]
    assert steps[-1][0] == (1, 2, 3)


@pytest.mark.parametrize(
    "route", [THROUGH, 'legs = [{ when = "map=0", to = [0, -3, -4], face = "up" }, { to = [1] }]']
)
def test_the_move_after_an_a_is_not_taken_for_a_step(profile, route):
    teacher, steps = walk(profile(route), 15)

    assert [button for cell, button in steps if cell[0] == 0][-2:] == [A, UP]
    assert steps[-1][0][0] == 1
    assert teacher.atlas.steps.get(((0, -3, -4), UP), (0,))[0] == 0


def test_an_a_pressed_during_a_bump_does_not_make_the_bump_a_door(profile):
    teacher = Teacher(load_profile(profile(THROUGH)))

    for area, x, y, busy, button in ((0, -3, -4, 0, UP), (0, -3, -4, 1, A), (1, 2, 3, 0, A)):
        teacher.advise({"map": area, "x": x, "y": y, "busy": busy})
        teacher.pressed(button)

    assert ((0, -3, -4), UP) not in teacher.atlas.steps


def test_a_door_that_stays_shut_is_left_and_a_wrong_end_is_corrected(profile):
    doors = f"{DOOR.replace('-3, -4', '0, -4')}, {DOOR.replace('2, 3', '0, 0')}"

    teacher, steps = walk(profile(f"legs = [{{ to = [1] }}]\ndoors = [{doors}]\n{FACING}"), 45)

    assert steps.count(((0, 0, -4), A)) == 24
    assert steps[-1][0] == (1, 2, 3) and (1, 0, 0) not in teacher.atlas.steps.values()


def test_a_survey_goes_through_the_door_and_its_atlas_is_stored(profile, tmp_path):
    path = profile(THROUGH)

    survey(GBPixelEnv(game=path), seed=0, decisions=3000).save(tmp_path / "atlas.json")

    span = range(-4, 4)
    every = {((m, x, y), way) for m in (0, 1) for x in span for y in span for way in range(4)}
    assert set(Atlas.load(tmp_path / "atlas.json").steps) == every
    assert walk(path, 22)[1][-1][0] == (1, -2, -2)


@pytest.mark.parametrize(("size", "top"), [(1, 255), (2, 65535)])
def test_check_suggests_a_sign_for_a_position_that_wraps(profile, tmp_path, monkeypatch, size, top):
    monkeypatch.setattr(checking, "_TRIAL", 200)
    route = "legs = [{ to = [1] }]"

    unsigned, signed = (
        gbpixel("check", profile(route, signed=sign, size=size), "--out", tmp_path / str(sign))[1]
        for sign in (False, True)
    )

    details = {line["name"]: line["detail"] for line in unsigned["checks"]}
    assert f"x read from 0 to {top}" in details["sign of x"]
    assert "signed = true" in details["sign of y"]
    assert signed["ok"] and not any("sign" in line["name"] for line in signed["checks"])


@pytest.mark.parametrize(("size", "top"), [(1, 255), (2, 65535)])
def test_a_guess_does_not_search_the_gap_that_a_wrap_leaves(profile, size, top):
    path = profile("legs = [{ to = [0, 9, 9] }]", signed=False, size=size)  # beyond the walls

    teacher, steps = walk(path, 400)

    assert (0, top, top) in dict(steps)
    assert teacher.searches.cells < 400 * 300


def test_a_guess_that_grows_too_large_is_given_up_for_a_while(profile):
    teacher, steps = walk(profile("legs = [{ to = [0, 250, 250] }]"), 50)

    assert paths.MOST_CELLS < teacher.searches.cells < 2 * paths.MOST_CELLS
    assert len(dict(steps)) > 10  # it explores instead


@pytest.mark.parametrize("limit", ["_MOST_STEPS", "_MOST_SEARCHED"])
def test_a_survey_of_too_large_a_world_is_cut_short(profile, monkeypatch, limit):
    monkeypatch.setattr(surveying, limit, 40)

    atlas = survey(GBPixelEnv(game=profile(THROUGH)), seed=0, decisions=3000)

    assert 20 < len(atlas.steps) < 100  # of 512
