"""What a profile asks to be taught, and the effort that is planned for it."""

import json
import shutil

from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.games.goals import GoalFile
from gb_pixel_env.games.profile import load_profile
from gb_pixel_env.recognisers import Recogniser
from gb_pixel_env.teaching import efforts
from gb_pixel_env.teaching.goal_plan import GoalPlan
from gb_pixel_env.wrappers import load_goals
from helpers import THICKET, write


def test_with_every_scene_the_goal_file_is_the_shipped_one(tmp_path):
    plan = GoalPlan(load_profile("thicket"))
    shutil.copytree(THICKET, tmp_path, dirs_exist_ok=True)

    file = GoalFile(format=1, font="font.json", goals=plan.goals(plan.scenes))
    write(tmp_path / "goals.toml", file.dumps())

    ours, shipped = (
        [rule.outline() for rule in load_goals(source)] for source in (tmp_path, "thicket")
    )
    assert ours == shipped


def test_a_goal_that_has_lost_its_trigger_takes_those_that_need_it_along():
    plan = GoalPlan(load_profile("thicket"))

    goals = {goal.name: goal.content() for goal in plan.goals(["text-box", "forest-entry"])}

    assert list(goals)[5:] == ["forest", "talk", "decline", "back"]
    assert plan.goals(["battle", "forest-entry"], font=False) == []
    assert goals["forest"]["until"] == {"any": [{"says": "Everything"}, {"says": "mended"}]}
    assert goals["forest"]["when"]["all"][1]["gate"] == {"blank": 4}


def test_the_full_effort_builds_the_scenes_as_the_shipped_ones_were():
    for name, planned in GoalPlan(GBPixelEnv(game="thicket").profile).scenes.items():
        recipe = Recogniser.load(THICKET / f"{name}.npz").weights.header["recipe"]
        flags = json.loads(json.dumps(planned.scene.flags()))
        gate = planned.gate and Recogniser.load(THICKET / f"{planned.gate}.npz").sha256
        # A recipe with no steps is from when every scene trained for 1,200.
        assert flags | {"gate": gate} == {"steps": 1200} | {
            key: value
            for key, value in recipe.items()
            if key not in ("seed", "corpus", "probe", "extra")
        }


def test_quick_grows_more_slowly_than_the_route_and_full_does_not_grow():
    quick, full = efforts.EFFORTS["quick"], efforts.EFFORTS["full"]

    short, long, endless, longer = (
        quick.for_route(decisions).rounds[0].steps for decisions in (100, 1000, 10**5, 10**6)
    )

    assert short < long < 10 * short and endless == longer
    assert full.for_route(20) == full
