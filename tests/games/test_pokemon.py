"""The Red and Blue profile, as far as it can be tested with no ROM.

Public save states are used if $GBPIXEL_STATES names a folder of them: see docs/games.md.
"""

import os
import tomllib
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from gb_pixel_env import BadInput
from gb_pixel_env.emulators import PyBoyEmulator, Rom
from gb_pixel_env.evaluation.grader import already_passed
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.labels import LabelReader
from gb_pixel_env.games.profile import load_profile
from gb_pixel_env.observation import pool
from gb_pixel_env.recognisers import Phrase
from gb_pixel_env.teaching import Atlas, Teacher
from gb_pixel_env.teaching.checks.fonts import font_on_show
from gb_pixel_env.teaching.goal_plan import GoalPlan
from helpers import DOWN, RIGHT, ROM, ROOT, THICKET, cartridge, gbpixel
from red_blue import MAPS, RED


def test_both_games_load_and_have_ids():
    blue = load_profile("pokemon-blue")

    assert (RED.sha1[0][:8], blue.sha1[0][:8]) == ("ea9bcae6", "d7037c83")
    assert (vars(blue.route), len(blue.links)) == (vars(RED.route), 25)
    assert len(GoalPlan(blue).goals(GoalPlan(blue).scenes)) == 13
    for name, profile in (("PokemonRed", RED), ("PokemonBlue", blue)):
        with pytest.raises(BadInput, match=f"expects {profile.sha1[0]}"):
            gym.make(f"GBPixel/{name}-v0", rom=ROM)


@pytest.mark.parametrize("flags", [[], ["--rom", ROM]])
def test_check_and_the_readme_say_that_it_has_not_been_run(flags, monkeypatch):
    monkeypatch.delenv("GBPIXEL_ROMS", raising=False)

    code, result, errors = gbpixel("check", "pokemon-blue", *flags)

    assert (code, result["ok"]) == (2, False)
    assert "has not been run on the real game" in errors
    assert "has not been run on the real game" in " ".join((ROOT / "README.md").read_text().split())


def test_every_cell_is_on_its_map_and_leads_to_every_leg():
    route = RED.route
    atlas = Atlas(route.paths | route.doors)
    cells = {cell for cell, _ in atlas.steps}

    for area, x, y in (*cells, *atlas.steps.values(), *route.avoid):
        assert 0 <= x < MAPS[area][0] and 0 <= y < MAPS[area][1]
    assert not cells & route.avoid
    for leg in route.legs:
        assert {cell for cell in cells if cell[0] not in (37, 38)} | {(38, 3, 6)} <= set(
            atlas.distances(leg.to)
        ), leg.name


def test_the_crops_hold_their_elements_and_no_name_or_level():
    crops = {name: planned.scene.crop for name, planned in GoalPlan(RED).scenes.items()}

    def pixels(crop):
        return 4 * crop.left, 4 * crop.right - 1, 4 * crop.top, 4 * crop.bottom - 1

    assert pixels(crops["low-health"]) == (96, 143, 72, 79)
    assert pixels(crops["text-box"]) == (0, 159, 96, 143)
    assert pixels(crops["ball-row"]) == (8, 87, 16, 31)


def words_of(content, under=""):
    """The keys that a profile uses, each under its table's name."""
    if isinstance(content, list):
        return {word for part in content for word in words_of(part, under)}
    if not isinstance(content, dict):
        return set()
    if under in ("labels", "scenes"):
        return words_of(list(content.values()), f"a {under}")
    if under in ("row", "column"):
        return set()
    inner = (
        words_of(value, "goals" if under == "goals" else key) for key, value in content.items()
    )
    return {f"{under}.{key}" for key in content}.union(*inner)


def test_each_part_of_the_language_that_it_uses_is_used_by_a_game_that_we_run():
    def read(*paths):
        return words_of([tomllib.loads(path.read_text(encoding="utf-8")) for path in paths])

    free_games = ROOT.glob("tests/games/free_games/*.toml")
    ours = read(*THICKET.glob("*.toml"), *free_games, ROOT / "tests" / "hinted.toml")

    assert read(*catalogue.built_in()["pokemon-red"].profile.parent.glob("*.toml")) <= ours


@pytest.fixture(scope="module")
def load():
    """A state's memory and screen, through an empty cartridge of the same hardware."""
    if "GBPIXEL_STATES" not in os.environ:
        pytest.skip("$GBPIXEL_STATES names no folder of the public save states.")
    emulator = PyBoyEmulator(Rom(Path("empty.gb"), cartridge(kind=0x13, size=5, ram=3)))

    def load(name):
        emulator.load_any_version(Path(os.environ["GBPIXEL_STATES"], f"{name}.state").read_bytes())
        return emulator, LabelReader(RED.labels).read(emulator)

    return load


@pytest.mark.parametrize("name", ["init", "fast_text_start", "home"])
def test_a_state_in_the_bedroom(load, name):
    _, labels = load(name)

    assert RED.started(labels) and all(rule(labels) for rule in RED.sane)
    assert (labels["facing"], labels["changing"], labels["met_oak"]) == (4, 0, 0)
    assert all(labels[f"person_hidden_{i}"] for i in range(15))
    assert (Teacher(RED).advise(labels), already_passed(RED.links, labels)) == ((RIGHT,), 0)


@pytest.mark.parametrize(
    "name", ["has_pokedex", "has_pokedex_nballs", "Bulbasaur", "Charmander", "Squirtle"]
)
def test_a_state_with_the_pokedex(load, name):
    _, labels = load(name)
    people = {
        (labels[f"person_x_{i}"], labels[f"person_y_{i}"])
        for i in range(15)
        if not labels[f"person_hidden_{i}"]
    }

    assert [labels[name] for name in ("map", "x", "y", "party", "busy", "upset")] == [
        40,
        5,
        3,
        1,
        0,
        0,
    ]
    assert "pokedex" not in name or (labels["level"], labels["hp"], labels["max_hp"]) == (6, 22, 22)
    assert (5, 2) in people
    assert Teacher(RED).advise(labels) == (DOWN,)
    assert RED.links[already_passed(RED.links, labels) - 1].name == "pokedex"


def test_the_font_is_learnt_and_an_open_box_is_read_from_the_pooled_screen(load):
    emulator, labels = load("beat_lance_1")

    font, stack = font_on_show(emulator, RED.text), np.stack([pool(emulator.grey())] * 4)

    assert (labels["text"], labels["lettered"], labels["busy"]) == (1, 1, 1)
    assert all(Phrase(words, font)(stack) for words in ("POKéMON LEAGUE", "champion!", "champ"))
    assert not any(Phrase(words, font)(stack) for words in ("Champion", *GoalPlan(RED).phrases))

    emulator, labels = load("beat_champion")  # whose box is open, but still empty
    assert (labels["box"], labels["lettered"]) == (1, 0)
    assert font_on_show(emulator, RED.text) is None
    assert not Phrase("champ", font)(np.stack([pool(emulator.grey())] * 4))
    assert font_on_show(load("home")[0], RED.text) is None


def test_every_public_state_opens_and_reads_as_a_place(load):
    names = [path.stem for path in Path(os.environ["GBPIXEL_STATES"]).glob("*.state")]

    for labels in (load(name)[1] for name in names):
        assert labels["x"] < 2 * (labels["size"] & 255) and labels["y"] < 2 * (labels["size"] >> 8)
        assert labels["party"] <= 6 and (labels["battle"], labels["changing"]) == (0, 0)
        assert labels["busy"] == labels["talking"] == labels["text"] == (labels["window"] != 144)
    assert len(names) >= 4
