"""The Red and Blue profile, as far as it can be tested with no ROM.

Public save states are used if $GBPIXEL_STATES names a folder of them: see docs/pokemon.md.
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
from gb_pixel_env.teaching.fonts import font_on_show
from gb_pixel_env.teaching.plan import Plan
from helpers import DOWN, LEFT, RIGHT, ROM, ROOT, THICKET, UP, A, B, cartridge, gbpixel

RED = load_profile("pokemon-red")
# Width and height in steps.
SIZES = {38: (8, 8), 37: (8, 8), 0: (20, 18), 40: (10, 12), 12: (20, 36), 1: (40, 36), 42: (8, 8)}
SIZES |= {41: (14, 8), 13: (20, 72), 50: (10, 8), 51: (34, 48), 47: (10, 8)}
FLAGS = {"met_oak": 39, "followed_oak": 0, "starter": 34, "rival": 35, "parcel": 57, "pokedex": 37}
FLAGS |= {"bug_catcher": 1380}
POKEDEX = "met_oak", "followed_oak", "starter", "rival", "parcel", "pokedex"


class Memory:
    """An image of the game's memory, with a teacher who watches it."""

    def __init__(self, cell, *flags):
        self.bytes, self.reader, self.teacher = (
            bytearray(0x10000),
            LabelReader(RED.labels),
            Teacher(RED),
        )
        self.bytes[0xC112:0xC200:16] = b"\xff" * 15
        self.stand(cell).set(*flags)

    def read(self, address, count):
        return bytes(self.bytes[address : address + count])

    def stand(self, cell, facing=0):
        self.cell = area, x, y = cell
        for at, value in {0xD35E: area, 0xD362: x, 0xD361: y, 0xC109: facing}.items():
            self.bytes[at] = value
        self.bytes[0xD369], self.bytes[0xD368] = (steps // 2 for steps in SIZES[area])
        return self

    def set(self, *flags):
        for flag in flags:
            self.bytes[0xD747 + FLAGS[flag] // 8] |= 1 << FLAGS[flag] % 8
            if flag == "starter":
                self.bytes[0xD163], self.bytes[0xD16D], self.bytes[0xD18E] = 1, 20, 20
        return self

    def tiles(self, column, row, codes):
        at = 0xC3A0 + 20 * row + column
        self.bytes[at : at + len(codes)] = codes
        return self

    def clear(self):
        self.bytes[0xCFC4] = self.bytes[0xD057] = 0
        return self.tiles(0, 0, bytes(360))

    def say(self, words, row=14):
        self.bytes[0xCFC4] = not self.bytes[0xD057]
        return self.tiles(0, 12, b"\x79").tiles(1, row, RED.text.encode(words))

    def fight(self, kind, bar, cursor=None, pp=35):
        self.clear().bytes[0xD057], self.bytes[0xD02D] = kind, pp
        self.tiles(12, 9, bytes(0x63 + min(max(bar - 8 * i, 0), 8) for i in range(6)))
        return self.tiles(*cursor, b"\xed") if cursor else self

    def advice(self):
        self.labels = self.reader.read(self)
        return self.teacher.advise(self.labels)


def test_both_games_load_and_have_ids():
    blue = load_profile("pokemon-blue")

    assert (RED.sha1[0][:8], blue.sha1[0][:8]) == ("ea9bcae6", "d7037c83")
    assert (blue.route, len(blue.links)) == (RED.route, 25)
    assert len(Plan(blue).goals(Plan(blue).scenes)) == 12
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
        assert 0 <= x < SIZES[area][0] and 0 <= y < SIZES[area][1]
    assert not cells & route.avoid
    for leg in route.legs:
        assert {cell for cell in cells if cell[0] not in (37, 38)} | {(38, 3, 6)} <= set(
            atlas.distances(leg.to)
        ), leg.name


def test_the_crops_hold_their_elements_and_no_name_or_level():
    crops = {name: it.scene.crop for name, it in Plan(RED).scenes.items()}

    def pixels(crop):
        return 4 * crop.left, 4 * crop.right - 1, 4 * crop.top, 4 * crop.bottom - 1

    assert pixels(crops["low-health"]) == (96, 143, 72, 79)
    assert pixels(crops["text-box"]) == (0, 159, 96, 143)
    assert pixels(crops["ball-row"]) == (8, 87, 16, 31)


def test_the_teacher_finishes_every_link_in_a_world_made_of_the_published_facts():
    game, steps = Memory((38, 3, 6)), RED.route.paths | RED.route.doors
    reached, facing = 0, 4
    for _ in range(1500):
        button, cell = game.advice()[0], game.cell
        while reached < 25 and RED.links[reached].done(game.labels):
            reached += 1
        if reached == 25:
            break
        game.teacher.pressed(button)
        if game.labels["text"]:
            game.clear()
        elif button < A:
            facing = (4, 0, 8, 12)[button]
            game.stand(steps.get((cell, button), cell), facing)
            if game.cell == (0, 10, 1) and not game.labels["met_oak"]:
                game.set("met_oak").say("Hey").advice()
                game.set("followed_oak").stand((40, 5, 3))
            elif game.cell == (40, 5, 6) and game.labels["party"]:
                game.set("rival")
            elif game.cell in ((42, 3, 7), (51, 1, 18)):
                game.set("parcel" if game.cell[0] == 42 else "bug_catcher")
        elif (button, facing) == (A, 4):
            if cell == (40, 8, 4):
                game.set("starter")
            elif cell == (40, 5, 3) and game.labels["got_parcel"]:
                game.set("pokedex")
            elif cell == (41, 3, 3):
                game.say("fighting fit!", row=16)

    assert reached == 25, (RED.links[reached].name, game.cell)


@pytest.mark.parametrize(
    ("kind", "bar", "cursor", "pp", "buttons"),
    [
        (1, 48, (9, 14), 35, (A,)),
        (1, 48, (15, 16), 35, (UP, LEFT)),
        (1, 17, (9, 14), 35, (A,)),
        (1, 16, (9, 14), 35, (DOWN, RIGHT)),
        (1, 16, (15, 16), 35, (A,)),
        (1, 16, (5, 13), 35, (B,)),
        (2, 5, (9, 14), 35, (A,)),
        (2, 5, (5, 14), 35, (UP,)),
        (2, 48, (5, 13), 35, (A,)),
        (2, 48, (5, 13), 0, (DOWN,)),
        (1, 48, None, 35, (B,)),
    ],
)
def test_it_fights_but_runs_from_a_wild_battle_at_low_health(kind, bar, cursor, pp, buttons):
    game = Memory((51, 25, 30), *POKEDEX).fight(kind, bar, cursor, pp)

    assert game.advice() == buttons
    assert game.labels["bar"] == bar


def test_low_health_sends_it_to_the_nurse_until_her_own_word():
    game = Memory((13, 4, 55), *POKEDEX)
    game.say("fighting fit!", row=16).advice()
    assert game.clear().advice() == (UP,)

    game.fight(1, 9).advice()

    assert game.clear().advice() == (DOWN,)
    assert game.stand((41, 3, 3), facing=8).advice() == (UP,)
    assert game.stand((41, 3, 3), facing=4).advice() == (A,)
    assert game.say("Thank you!").advice() == (A,)
    assert game.say("fighting fit!", row=16).advice() == (B,)
    assert game.clear().advice() == (DOWN,)


def test_it_takes_the_starter_declines_a_nickname_and_waits_out_a_warp():
    game = Memory((40, 8, 4), "met_oak", "followed_oak").say("So! You want")
    assert game.advice() == (A,)

    game.bytes[0xD163] = 1
    assert game.advice() == (B,)

    game.clear().stand((0, 12, 11)).bytes[0xD35E] = 40
    assert (game.advice(), game.labels["changing"]) == ((B,), 1)


def test_the_announcement_is_the_first_text_and_not_the_battle_byte():
    game, seen = Memory((12, 10, 30), *POKEDEX), []
    for words in (None, None, "Wild", "Wild PIDGEY", None, "Go!"):
        game.fight(1, 48)
        (game.say(words) if words else game).advice()
        seen.append(game.labels["announcement"])

    assert seen == [0, 0, 1, 1, 0, 0]


def test_people_are_read_with_their_offset_and_only_while_shown():
    game = Memory((0, 7, 6))
    game.bytes[0xC224], game.bytes[0xC225] = 6 + 4, 8 + 4
    game.advice()
    assert game.labels["person_hidden_1"] == 1

    game.bytes[0xC122] = 0x10
    game.advice()

    assert [game.labels[f"person_{it}_1"] for it in ("x", "y", "hidden")] == [8, 6, 0]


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

    ours = read(
        *THICKET.glob("*.toml"), *ROOT.glob("profiles/*.toml"), ROOT / "tests" / "hinted.toml"
    )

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

    assert [labels[it] for it in ("map", "x", "y", "party", "busy", "upset")] == [40, 5, 3, 1, 0, 0]
    assert "pokedex" not in name or (labels["level"], labels["hp"], labels["max_hp"]) == (6, 22, 22)
    assert (5, 2) in people
    assert Teacher(RED).advise(labels) == (DOWN,)
    assert RED.links[already_passed(RED.links, labels) - 1].name == "pokedex"


def test_the_font_is_learnt_and_an_open_box_is_read_from_the_pooled_screen(load):
    emulator, labels = load("beat_lance_1")

    font, stack = font_on_show(emulator, RED.text), np.stack([pool(emulator.grey())] * 4)

    assert (labels["text"], labels["lettered"], labels["busy"]) == (1, 1, 1)
    assert all(Phrase(words, font)(stack) for words in ("POKéMON LEAGUE", "champion!", "champ"))
    assert not any(Phrase(words, font)(stack) for words in ("Champion", *Plan(RED).phrases))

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
    assert len(names) >= 4
