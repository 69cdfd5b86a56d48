import numpy as np
import pytest

from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.games.profile import load_profile
from gb_pixel_env.teaching import Atlas, Teacher
from gb_pixel_env.teaching.teachers.survey import survey
from helpers import (
    CLINIC,
    COTTAGE,
    DOWN,
    FOREST,
    HILLTOP,
    LODGE,
    LOFT,
    RIGHT,
    SOUTH_GATE,
    THICKET,
    TOWN,
    UP,
    VILLAGE,
    A,
    Walk,
    thicket,
    write,
)


@pytest.mark.parametrize("seed", [0, 1])
def test_it_crosses_and_the_grader_ends_the_episode_there(seed):
    env = thicket(labels=True, graded=True)
    teacher = Teacher(env.unwrapped.profile)
    _, info = env.reset(seed=seed)
    terminated = truncated = False

    while not (terminated or truncated):
        assert info["is_success"] is False
        button = teacher.advise(info["labels"])[0]
        teacher.pressed(button)
        _, _, terminated, truncated, info = env.step(button)

    assert (terminated, info["is_success"], info["labels"]["map"]) == (True, True, HILLTOP)
    assert env.get_wrapper_attr("reached") == sorted(env.get_wrapper_attr("reached"))


def test_with_no_atlas_it_finds_walls_by_trying_them():
    walk = Walk(seed=0, atlas=Atlas()).until(has_oil=1, limit=1200)
    shipped = Atlas.load(THICKET / "atlas.json").steps

    walls = {step for step, end in walk.teacher.atlas.steps.items() if end == step[0]}

    assert len(walls) > 20
    assert all(shipped[step] == step[0] for step in walls)


@pytest.mark.slow
def test_a_survey_needs_no_doors_people_or_facing(tmp_path):
    route = THICKET.joinpath("game.toml").read_text().split("\ndoors = [")[0]
    route = route.replace("\nfacing = { label", "\n#").replace("\npeople =", "\n#")
    write(tmp_path / "bare.toml", route.replace('"thicket.gb"', f'"{THICKET / "thicket.gb"}"'))
    game = write(
        tmp_path / "g.toml",
        """format = 1
        extends = "bare.toml"
        links = [{ name = "companion", done = "has_tuft=1" }]
        route.maps = [0]
        route.legs = [{ name = "mentor", when = "has_tuft=0", to = [3, 5, 2], face = "up" }]
        """,
    )

    atlas = survey(GBPixelEnv(game=game), seed=0, decisions=5000)

    def loft(steps):
        return {step: end for step, end in steps.items() if step[0][0] == LOFT}

    assert loft(atlas.steps) == loft(Atlas.load(THICKET / "atlas.json").steps)
    atlas.save(tmp_path / "atlas.json")
    assert Atlas.load(tmp_path / "atlas.json").steps == atlas.steps


@pytest.mark.parametrize("seed", [2, 3])
def test_it_takes_over_from_wherever_random_play_leaves_it(seed):
    walk, rng = Walk(seed), np.random.default_rng(seed)

    for place in (
        {"map": LODGE},
        {"battle": 2},
        {"map": TOWN},
        {"map": SOUTH_GATE},
        {"map": FOREST},
    ):
        walk.until(**place).press(*rng.integers(6, size=20).repeat(3))

    walk.until(map=HILLTOP)


@pytest.mark.parametrize("upset", ["battle>0", "text=1"])
def test_a_step_that_the_story_turns_back_is_not_tried_twice(tmp_path, upset):
    game = write(
        tmp_path / "g.toml",
        f"""format = 1
        extends = "thicket"
        route.upset = "{upset}"
        route.legs = [{{ name = "leave too early", when = "has_tuft=0", to = [4] }}]
        """,
    )
    walk = Walk(seed=0)
    walk.teacher = Teacher(load_profile(game))

    walk.until(map=VILLAGE, text=1).until(text=0).until(text=1).until(text=0).until(busy=0)

    stopped_at = {(row["x"], row["y"]) for row in walk.history if row["text"]}
    assert stopped_at == {(10, 1), (11, 1)}
    assert walk.advice != (UP,)
    assert walk.teacher.atlas.steps[(VILLAGE, 10, 2), UP] == (VILLAGE, 10, 1)  # it is no wall


def test_it_leaves_a_house_that_the_route_never_mentions():
    walk = Walk(seed=0).until(map=VILLAGE, busy=0)
    walk.press(*[RIGHT] * 12, UP, A, A, A)
    assert walk.labels["map"] == COTTAGE

    walk.until(map=LODGE, limit=60)


def at(cell, **changes):
    """Labels of a quiet moment on the errand, with the player at ``cell``."""
    labels = thicket(labels=True).reset(seed=0)[1]["labels"]
    place = dict(zip(("map", "x", "y"), cell, strict=True))
    return labels | place | {"has_tuft": 1, "met_rival": 1} | changes


def test_it_names_every_equally_short_way():
    teacher = Teacher(load_profile("thicket"))

    assert teacher.advise(at((VILLAGE, 8, 7))) == (UP, RIGHT)


def test_it_walks_round_a_person_where_there_is_room():
    teacher = Teacher(load_profile("thicket"))

    assert teacher.advise(at((VILLAGE, 10, 7))) == (UP,)
    assert RIGHT in teacher.advise(at((VILLAGE, 10, 7), person_x_0=10, person_y_0=6))


def test_it_waits_for_a_person_in_a_gap_and_goes_round_if_they_stay(tmp_path):
    leg = 'route.legs = [{ name = "past the fence", when = "map=5", to = [5, 1, 8] }]'
    game = write(tmp_path / "g.toml", f'format = 1\nextends = "thicket"\n{leg}')
    teacher = Teacher(load_profile(game))
    labels = at((TOWN, 1, 10), person_x_0=1, person_y_0=9)  # the fence's other end is ten steps off

    advice = [teacher.advise(labels) for _ in range(30)]

    assert (advice[0], advice[20], advice[-1]) == ((UP,), (UP,), (RIGHT,))


def test_it_flees_when_low_goes_back_to_heal_and_carries_on():
    walk = Walk(seed=0).until(has_lamp=1).until(map=FOREST).until(battle=1, menu=1)
    while not walk.labels["needs_healer"]:  # brace until worn down
        walk.press(DOWN, A)
        walk.until(menu=1)

    walk.until(battle=0)
    assert walk.labels["foe_hp"] > 0
    walk.until(map=CLINIC, says_mended=1).until(map=HILLTOP)


def test_it_recovers_from_a_blackout_in_the_forest():
    walk = Walk(seed=0).until(map=FOREST).until(battle=1, menu=1)
    while not walk.labels["blackouts"]:
        walk.press(*((DOWN, A) if walk.labels["menu"] == 1 else (A,)))

    assert walk.until(busy=0).cell == (CLINIC, 3, 4)
    assert walk.labels["hp"] == walk.labels["max_hp"]
    walk.until(map=HILLTOP)
    assert walk.teacher.atlas.steps.items() >= Atlas.load(THICKET / "atlas.json").steps.items()


def test_told_not_to_heal_it_never_meets_the_healer():
    walk = Walk(seed=0, heal=False).until(map=HILLTOP)

    assert not any(labels["map"] == CLINIC for labels in walk.history)


def test_a_battle_that_starts_on_a_turn_is_not_taken_for_a_wall():
    teacher, here = Teacher(load_profile("thicket"), atlas=Atlas()), (VILLAGE, 10, 7)

    for labels in (at(here), at(here, battle=1, busy=1), at(here)):
        teacher.advise(labels)
        teacher.pressed(A if labels["busy"] else UP)

    assert (here, UP) not in teacher.atlas.steps
