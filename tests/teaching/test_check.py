import json

import numpy as np
import pytest
from PIL import Image

from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.recognisers import Font
from gb_pixel_env.teaching import Atlas, Teacher
from gb_pixel_env.teaching.checks import checking
from gb_pixel_env.teaching.goal_plan import GoalPlan
from helpers import ROM, ROOT, cartridge, extension, gbpixel, write


@pytest.fixture(autouse=True)
def short_trial(monkeypatch):
    monkeypatch.setattr(checking, "_TRIAL", 200)


def test_thicket_fits_and_its_font_is_learnt_from_play(tmp_path):
    code, result, _ = gbpixel("check", "--out", tmp_path)

    assert (code, result["ok"]) == (0, True)
    assert {line["result"] for line in result["checks"]} == {"ok"}
    assert result["labels"]["map"] == {"first": 0, "least": 0, "most": 5, "values": 6}
    assert json.loads((tmp_path / "check.json").read_text())["versions"]["pyboy"].startswith("2.8")
    learnt, shipped = Font.load(tmp_path), Font.load("thicket")
    assert np.array_equal([*learnt.glyphs.values()], [*shipped.glyphs.values()])
    with Image.open(result["picture"]) as picture:
        assert (np.array(picture) == (255, 80, 60)).all(axis=2).sum() > 5000


@pytest.mark.parametrize(
    ("text", "name", "detail"),
    [
        ('started = "map=3"', "start script", "should end at map=3, but ends at map=0"),
        ("labels.battle = { address = 0xC110 }", "labels", "battle<=2 should always hold"),
        (
            "labels.x = { address = 0xC106 }\nlabels.y = { address = 0xC105 }",
            "position",
            "one step",
        ),
        ('route.free = "busy=7"', "position", "never free"),
        ("text.tiles = 0xC126", "font", "never matched the screen"),
    ],
)
@pytest.mark.slow
def test_a_profile_that_does_not_fit_is_told_why(tmp_path, text, name, detail):
    code, result, _ = gbpixel(
        "check", extension(tmp_path / "g.toml", text), "--out", tmp_path / "c"
    )

    failed = {line["name"]: line["detail"] for line in result["checks"] if line["result"] == "fail"}
    assert (code, result["ok"]) == (3, False)
    assert detail in failed[name]


@pytest.mark.slow
def test_a_bare_rom_is_known_by_its_hash_or_gets_no_profile(tmp_path):
    other = tmp_path / "other.gb"
    other.write_bytes(cartridge(b"\x18\xfe"))

    known, unknown = (
        gbpixel("check", rom, "--out", tmp_path / rom.stem)[1] for rom in (ROM, other)
    )

    assert (known["game"], known["ok"]) == ("thicket", True)
    assert (unknown["game"], unknown["ok"]) == ("this cartridge", False)
    assert "None of the actions does anything" in unknown["checks"][1]["detail"]
    assert unknown["rom_sha1"] in unknown["checks"][0]["detail"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('scenes.a = { selct = "map=1" }', "Did you mean 'select'"),
        ('scenes.a = { select = "map=1", gate = "batle" }', "Did you mean 'battle'"),
        ('scenes.a = { select = "map=1", crop = "0:40,0:40" }', "off the screen"),
        ('scenes."../a" = { select = "map=1" }', "cannot name a scene"),
        ('goals = [{ name = "a", kind = "latch", priority = 1, when.above = "gate" }]', "no scene"),
        ('goals = [{ name = "a", kind = "latch", priority = 1, when.says = "é" }]', "font lacks"),
        ('goals = [{ name = "a", kind = "latch", priority = 10, when.says = "A" }]', "priority 10"),
        ('last_link = "vilage"', "Did you mean 'village'"),
        ("route.paths = [{ map = 0, by = [[1, 1], [2, 2]] }]", "is not straight"),
    ],
)
def test_a_fault_in_the_scenes_or_goals_is_found_before_any_play(tmp_path, text, message):
    game = extension(tmp_path / "g.toml", text)

    for command in ("check", "teach"):
        code, _, errors = gbpixel(command, game, "--out", tmp_path / "out")

        assert (code, errors.count("\n")) == (2, 1) and message in errors
        assert not (tmp_path / "out").exists()


def test_the_rest_of_the_profile_language_works_on_a_real_game(tmp_path):
    hinted = ROOT / "tests" / "hinted.toml"
    game = GBPixelEnv(game=hinted)
    teacher, cells = Teacher(game.profile, atlas=Atlas()), []
    game.reset(seed=0)

    while not (labels := game.read_labels())["has_tuft"] and len(cells) < 400:
        cells.append((labels["map"], labels["x"], labels["y"]))
        assert labels["place"] == 256 * labels["map"] + labels["x"]
        assert (labels["map_and_y_1"], labels["other_x_1"]) == (labels["y"], labels["person_x_1"])
        teacher.pressed(button := teacher.advise(labels)[0])
        game.step(button)

    assert labels["has_tuft"] and (labels["absent_0"], cells[0]) == (0, (0, 1, 5))
    assert cells[3:10] == [
        (0, 1, 2),
        (0, 2, 2),
        (0, 3, 2),
        (0, 4, 2),
        (0, 4, 1),
        (0, 5, 1),
        (0, 6, 1),
    ]
    assert gbpixel("check", hinted, "--out", tmp_path)[1]["caveat"] == "Only for tests."


def test_the_teacher_keeps_off_cells_to_avoid(tmp_path):
    wall = [[0, 3, y] for y in range(2, 6)]
    game = GBPixelEnv(game=extension(tmp_path / "g.toml", f"route.avoid = {wall}"))
    teacher, cells = Teacher(game.profile), []
    game.reset(seed=0)

    while (labels := game.read_labels())["map"] == 0 and len(cells) < 40:
        cells.append([0, labels["x"], labels["y"]])
        teacher.pressed(button := teacher.advise(labels)[0])
        game.step(button)

    assert [0, 3, 6] in cells and not any(cell in wall for cell in cells) and labels["map"] == 1


def test_an_extension_adds_goals_and_replaces_those_of_the_same_name(tmp_path):
    goal = '[[goals]]\nname = "{}"\nkind = "trigger"\npriority = {}\nwhen.says = "A"\n'
    write(tmp_path / "more.toml", "format = 1\n" + goal.format("talk", 1) + goal.format("new", 2))

    profile = GBPixelEnv(game=extension(tmp_path / "g.toml", 'goals = "more.toml"')).profile

    goals = {goal.name: goal.priority for goal in GoalPlan(profile).all_goals}
    assert (len(goals), goals["talk"], list(goals)[-1]) == (15, 1, "new")
