"""From counted play to advice, in worlds that are small enough to write down."""

import numpy as np
import pytest

from gb_pixel_env.evaluation.plan import Plan
from gb_pixel_env.evaluation.states import STILL, State
from gb_pixel_env.games.profile import Profile
from gb_pixel_env.games.profile_file import ProfileFile
from gb_pixel_env.teaching.teachers.policy_iteration import solve
from gb_pixel_env.teaching.teachers.transition_model import GOT, STAGE, TransitionModel

UP, DOWN, LEFT, RIGHT = range(4)
MOVES = [(0, -1), (0, 1), (-1, 0), (1, 0)]
PROFILE = Profile(
    ProfileFile.parse(
        {
            "format": 1,
            "actions": ["up", "down", "left", "right"],
            "links": [{"name": "out", "done": "map=1"}],
            "labels": {name: {"formula": "0"} for name in ("map", "x", "y")},
        },
        "a test",
    )
)


def planned(step, starts, seed, *, sticky=0.0, spots=None, episodes=300):
    """The plan from random play. ``step`` takes a place and an action to the next place."""
    rng, model = np.random.default_rng(seed), TransitionModel(PROFILE, (1, 1))
    for _ in range(episodes):
        rows = [(*starts[rng.integers(len(starts))], -1)]
        while len(rows) < 30 and not rows[-1][0]:
            rows.append((*step(rows[-1][:3], action := int(rng.integers(4))), action))
        scene, x, y, got = np.array(rows).T
        model.learn({"map": scene, STAGE: scene, "x": x, "y": y, GOT: got}, lost=False)
    blank = Plan(PROFILE.controls, (1, 1), *[np.zeros(0)] * 7)
    return solve(blank, model.problem(), spots or {}, sticky)


def way(plan, step, place):
    places, action = [place], -1
    while not places[-1][0] and len(places) < 30:
        action = plan.right(0, State((*places[-1], 0), action, STILL)).bit_length() - 1
        places.append(step(places[-1], action))
    return places


def room(doors):
    """Six cells square, with doors in its top wall."""

    def step(place, action):
        x, y = place[1] + MOVES[action][0], place[2] + MOVES[action][1]
        return (1, 0, 0) if y < 0 and x in doors else (0, min(max(x, 0), 5), min(max(y, 0), 5))

    return step


EVERYWHERE = [(0, x, y) for x in range(6) for y in range(6)]


@pytest.mark.parametrize("seed", range(3))
def test_from_every_cell_the_way_and_the_distance_are_the_shortest(seed):
    plan = planned(room({4}), EVERYWHERE, seed)

    for place in EVERYWHERE:
        shortest = abs(place[1] - 4) + place[2] + 1
        assert len(way(plan, room({4}), place)) - 1 == shortest == plan.distance(0, (*place, 0))


def test_of_two_doors_with_one_label_it_takes_the_demonstrations():
    plan = planned(room({0, 5}), EVERYWHERE, 0, spots={0: (0, 5, 0, 0)})

    assert way(plan, room({0, 5}), (0, 0, 2))[-2] == (0, 5, 0)


@pytest.mark.parametrize(("sticky", "first"), [(0.0, UP), (0.25, RIGHT)])
def test_with_sticky_actions_it_never_heads_for_a_dead_end_that_one_step_more_would_reach(
    sticky, first
):
    """The short way is up, and then right just before a pit. The long way has no pit."""
    ways = {
        ((0, 0, 2), UP): (0, 0, 1),
        ((0, 0, 1), UP): (0, 0, 0),  # the pit, from which nothing leads on
        ((0, 0, 1), RIGHT): (1, 0, 0),
        ((0, 0, 2), RIGHT): (0, 1, 2),
        ((0, 1, 2), RIGHT): (0, 2, 2),
        ((0, 2, 2), RIGHT): (0, 3, 2),
        ((0, 3, 2), RIGHT): (1, 0, 0),
    }

    def step(place, action):
        return ways.get((place, action), place)

    plan = planned(step, [(0, 0, 2)], 0, sticky=sticky)

    assert plan.right(0, State((0, 0, 2, 0), DOWN, STILL)) == 1 << first
    assert plan.distance(0, (0, 0, 0, 0)) == np.inf


def test_a_plan_is_the_same_after_it_is_stored(tmp_path):
    plan = planned(room({4}), EVERYWHERE, 0, episodes=40)
    (tmp_path / "teacher.npz").write_bytes(plan.pack())

    loaded = Plan.load(tmp_path / "teacher.npz")

    states = [State((*place, 0), LEFT, STILL) for place in EVERYWHERE]
    assert [loaded.right(0, state) for state in states] == [
        plan.right(0, state) for state in states
    ]
    assert any(loaded.right(0, state) for state in states)


def test_a_door_whose_scene_changes_before_the_position_leads_from_no_real_cell():
    """Coming in, the player is for a moment at (2, 2) of the room, and then at its far corner."""
    model = TransitionModel(PROFILE, (1, 1))
    rows = [
        (2, 2, 4, -1),
        (2, 2, 3, UP),
        (2, 2, 2, UP),
        (0, 2, 2, UP),
        (0, 9, 9, UP),
        (0, 9, 8, UP),
    ]
    scene, x, y, got = np.array(rows).T

    model.learn({"map": scene, STAGE: 0 * scene, "x": x, "y": y, GOT: got}, lost=False)

    cells = model.problem().cells.tolist()
    assert [0, 9, 9, 0] in cells and [0, 2, 2, 0] not in cells


def test_a_long_and_chancy_way_is_advised_all_along():
    """Each step works one time in eight, and a step back always does."""
    rng = np.random.default_rng(0)

    def step(place, action):
        x = place[1] + (action == RIGHT and rng.random() < 1 / 8) - (action == LEFT)
        return (1, 0, 0) if x == 40 else (0, max(x, 0), 0)

    plan = planned(step, [(0, x, 0) for x in range(40)], 0, sticky=0.25, episodes=1500)

    advice = [plan.right(0, State((0, x, 0, 0), RIGHT, STILL)) for x in range(1, 40)]
    assert all(bits >> RIGHT & 1 and not bits >> LEFT & 1 for bits in advice)


def test_a_push_that_once_ended_under_another_button_is_not_taken_for_its_work():
    """The box gives after three presses of right. Once, left was already down as it did."""
    keys = PROFILE.source.content()
    keys |= {"pieces": ["box"], "labels": keys["labels"] | {"box": {"formula": "0"}}}
    profile = Profile(ProfileFile.parse(keys, "a test"))
    model = TransitionModel(profile, (1, 1))
    for last in [RIGHT] * 20 + [LEFT]:
        got, box = np.array([-1, RIGHT, RIGHT, RIGHT, RIGHT, last, UP]), np.arange(7) >= 5
        scene = 1 * (got == UP)
        labels = {"map": scene, STAGE: scene, "x": 0 * got, "y": 0 * got, "box": 1 * box, GOT: got}
        model.learn(labels, lost=False)

    plan = solve(
        Plan(profile.controls, (1, 1), *[np.zeros(0)] * 7), model.problem(wary=True), {}, 0
    )

    assert plan.right(0, State((0, 0, 0, 0, 0), RIGHT, STILL)) == 1 << RIGHT


def test_the_demonstrations_way_is_kept_however_often_practice_has_failed_at_it():
    def labels(scenes):
        scene, zeros = np.array(scenes), np.zeros(len(scenes), int)
        return {"map": scene, STAGE: scene, "x": zeros, "y": zeros, GOT: zeros + UP}

    model = TransitionModel(PROFILE, (1, 1))
    model.follow(labels([0, 1]))
    model.learn(labels([0] * 60), lost=False)

    plan = solve(Plan(PROFILE.controls, (1, 1), *[np.zeros(0)] * 7), model.problem(), {}, 0)

    assert plan.distance(0, (0, 0, 0, 0)) == 1


def test_a_cell_that_a_demonstration_hurries_over_to_a_door_is_on_the_way():
    scene, x, y, free = np.array([(0, 5, 2, 1), (0, 4, 2, 0), (1, 4, 1, 0), (1, 4, 6, 1)]).T
    model = TransitionModel(PROFILE, (1, 1))
    model.follow({"map": scene, STAGE: scene, "x": x, "y": y, "free": free, GOT: 0 * x + LEFT})

    plan = solve(Plan(PROFILE.controls, (1, 1), *[np.zeros(0)] * 7), model.problem(), {}, 0)

    assert [plan.distance(0, (0, across, 2, 0)) for across in (5, 4)] == [2, 1]
    assert plan.right(0, State((0, 4, 2, 0), LEFT, STILL)) >> UP & 1


def walked(places, actions):
    scene, x, y = np.array(places).T
    return {"map": scene, STAGE: scene, "x": x, "y": y, GOT: np.array([-1, *actions])}


def test_two_moves_that_a_demonstration_made_between_two_looks_are_sought_apart():
    """Right and then up lead to the door. Practice has only ever gone right and back."""
    model = TransitionModel(PROFILE, (1, 1))
    model.follow(walked([(0, 0, 9), (0, 5, 2), (1, 0, 0)], [RIGHT, UP]))
    model.learn(walked([(0, 0, 9), (0, 5, 9)] * 30, [RIGHT, LEFT] * 29 + [RIGHT]), lost=False)

    plan = solve(Plan(PROFILE.controls, (1, 1), *[np.zeros(0)] * 7), model.problem(), {}, 0)

    advice = plan.right(0, State((0, 5, 9, 0), RIGHT, STILL))
    assert advice >> UP & 1 and not advice >> LEFT & 1


def test_a_later_link_with_no_good_way_leaves_the_way_to_an_earlier_one_clear():
    keys = PROFILE.source.content()
    keys["links"].append({"name": "further", "done": "map=2"})
    model = TransitionModel(Profile(ProfileFile.parse(keys, "a test")), (1, 1))
    way = [(0, 0, 0), (0, 0, 0), (0, 1, 0), (0, 1, 0), (0, 2, 0), (1, 0, 0)]
    for _ in range(3):
        model.learn(walked([way[0], *way], [UP, UP, RIGHT, UP, RIGHT, RIGHT]), lost=False)
    model.follow(walked([(1, 0, 0), (1, 1, 0), (2, 0, 0)], [DOWN, DOWN]))
    model.learn(walked([(1, 0, 0)] * 40_001, [UP, DOWN, LEFT, RIGHT] * 10_000), lost=False)

    plan = solve(Plan(PROFILE.controls, (1, 1), *[np.zeros(0)] * 7), model.problem(), {}, 0)

    assert [plan.right(0, State((0, x, 0, 0), UP, STILL)) for x in (0, 1)] == [1 << RIGHT] * 2
