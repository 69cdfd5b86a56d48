import contextlib
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gb_pixel_env import BadInput
from gb_pixel_env.common.selector import Selector
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.formula import parse_formula
from gb_pixel_env.games.profile import load_profile
from gb_pixel_env.games.script import parse_script
from helpers import Walk, thicket, write

BASE = 'format = 1\nextends = "thicket"\n'


def test_a_script_waits_taps_holds_and_repeats():
    assert parse_script("500 START:150 a:100*2 up+40") == (
        (None, 0, 500),
        ("start", 8, 142),
        ("a", 8, 92),
        ("a", 8, 92),
        ("up", 40, 4),
    )


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        ("map=51,battle=0", True),
        (" map == 0x33 , battle < 1 ", True),
        ("map!=51", False),
        ("map>=51,map<=51,battle>-1", True),
        ("map>51", False),
        ("battle<0.5", True),
    ],
)
def test_a_selector_means_the_same_on_one_row_and_on_many(text, holds):
    selector = Selector.parse(text, ["map", "battle"])

    assert selector({"map": 51, "battle": 0}) is holds
    assert selector.mask({"map": np.array([51]), "battle": np.array([0])}).tolist() == [holds]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("48 * a // b", 16),
        ("a // 0 + a % 0", 0),
        ("-a + (b & 4 | 1)", -2),
        ("a < b and not a == 7", 0),
        ("0 or b", 1),
    ],
)
def test_a_formula_is_whole_number_arithmetic(text, value):
    assert parse_formula(text, ["a", "b"])({"a": 7, "b": 21}) == value


@pytest.mark.parametrize("text", ["__import__('os')", "a.real", "a ** 9", "a / 2", "1.5", "'a'"])
def test_a_formula_is_never_code(text):
    with pytest.raises(BadInput, match="Cannot read"):
        parse_formula(text, ["a"])


@given(st.text("ab01x9 ,=<>!:+*()-/.&|upnot\n\0é", max_size=24))
def test_the_small_parsers_raise_only_our_own_error(text):
    with contextlib.suppress(BadInput):
        assert all(press.hold + press.idle >= 1 for press in parse_script(text))
    with contextlib.suppress(BadInput):
        assert Selector.parse(text, "ab")({"a": 1, "b": 0}) in (True, False)
    with contextlib.suppress(BadInput):
        assert isinstance(parse_formula(text, ["a", "b"])({"a": 1, "b": 0}), int)


def test_labels_read_bytes_in_either_order_and_single_bits(tmp_path):
    # The title in the cartridge header, THICKET, starts at 0x134. C3 50 is at 0x101.
    game = write(
        tmp_path / "g.toml",
        BASE
        + """[labels]
        little = { address = 0x134, bytes = 2 }
        big = { address = 0x134, bytes = 2, order = "big" }
        set = { address = 0x134, bit = 2 }
        clear = { address = 0x134, bit = 3 }
        letter = { address = 0x134, count = 2, stride = 2, add = -65 }
        signed = { address = 0x101, signed = true }
        wide = { address = 0x101, bytes = 2, order = "big", signed = true, add = 1 }
        double = { formula = "2 * hp" }
        """,
    )

    labels = thicket(game=game, labels=True).reset(seed=0)[1]["labels"]

    expected = {
        "little": 0x4854,
        "big": 0x5448,
        "set": 1,
        "clear": 0,
        "letter_0": 19,
        "letter_1": 8,
        "signed": 0xC3 - 0x100,
        "wide": 0xC350 - 0x10000 + 1,
    }
    assert labels.items() >= {**expected, "hp": 26, "double": 52}.items()
    assert {type(value) for value in labels.values()} == {int}


def test_labels_that_remember_follow_the_game_and_forget_at_reset():
    walk = Walk(seed=0).until(met_rival=1)
    battle = [labels for labels in walk.history if labels["battle"]]
    first_menu = next(i for i, labels in enumerate(battle) if labels["menu"])

    assert list(dict.fromkeys(labels["came_from"] for labels in walk.history)) == [-1, 0, 1, 2]
    assert all(labels["opening"] == labels["text"] for labels in battle[:first_menu])
    assert not any(labels["opening"] for labels in battle[first_menu:])
    assert walk.until(says_mended=1, has_lamp=1).until(text=0).labels["rested"] == 1
    fresh = walk.env.reset(seed=0)[1]["labels"]
    assert (fresh["came_from"], fresh["rested"]) == (-1, 0)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_profile_saved_on_windows_loads(tmp_path, encoding):
    (tmp_path / "game.toml").write_bytes('format = 1\r\nname = "Café"\r\n'.encode(encoding))

    assert load_profile(tmp_path).name == "Café"


def test_paths_are_relative_to_the_profile_that_gives_them(tmp_path):
    write(tmp_path / "base" / "game.toml", 'format = 1\nrom = "a.gb"\nbudget = 5\nhold = 2')
    child = write(tmp_path / "mine" / "g.toml", 'format = 1\nextends = "../base"\nbudget = 9')

    profile = load_profile(child)

    assert (profile.rom, profile.budget, profile.hold) == (tmp_path / "base" / "a.gb", 9, 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "It should say: format = 1"),
        ("format = 2", "Upgrade gb-pixel-env"),
        ("format = 1\nname =", "not valid TOML"),
        ("format =\u00a01", "has a no-break space"),
        ("format = 1\nbugdet = 5", "Did you mean 'budget'?"),
        ("format = 1\nbudget = '5'", "'budget' must be a whole number"),
        ("format = 1\nsha1 = ['abc']", "not 40 hex digits"),
        ("format = 1\nstart = 'strat:50'", "start: There is no button 'strat'"),
        ("format = 1\nstart = 'a:8'", "too short"),
        ("format = 1\nextends = 'g.toml'", "extending itself"),
        ("format = 1\n[labels]\na = 5", "'a' must be a { table }"),
        ("format = 1\n[labels]\na = { adress = 5 }", "Did you mean 'address'?"),
        ("format = 1\n[labels]\na = { address = 0x10000 }", "must be from 0 to 65535"),
        ("format = 1\n[labels]\na = { address = 1, bit = 8 }", "'bit' must be from 0 to 7"),
        ("format = 1\n[labels]\na = { address = 1, bit = 0, signed = true }", "has no sign"),
        (
            BASE + "route.doors = [{ from = [0,0,0], face = 'up', press = 'up', to = [1,0,0] }]",
            "'face' goes only with",
        ),
        (BASE + "route.doors = [{ from = [0,0,0], press = 'b', to = [1,0,0] }]", "no button 'b'"),
        ("format = 1\n[labels]\na = { says = 'hi' }", "Add a [text] table"),
        (BASE + "[labels]\na = { formula = 'b' }", "No earlier label is called 'b'"),
        (BASE + "links = [{ name = 'a', done = 'mapp=1' }]", "Did you mean 'map'?"),
        (BASE + "route.legs = [{ name = 'a', when = 'x=1', to = [1, 2] }]", "'to' takes"),
        (BASE + "route.reflexes = [{ when = 'x=1', press = 'start' }]", "no button 'start'"),
    ],
)
def test_a_bad_profile_names_the_file_the_cause_and_the_fix(tmp_path, text, message):
    path = write(tmp_path / "g.toml", text)

    with pytest.raises(BadInput, match=re.escape(message)) as caught:
        load_profile(path)

    assert str(path) in str(caught.value)


# Stored runs and corpora name their profile by its hash. These are the released ones.
RELEASED = {
    "big2small": "6d94d5d658bbced3",
    "carazu": "d7b4c2b6a4eaeb58",
    "defcon32": "91bb33fd1c37312e",
    "labirinth": "a908a5ae6ef82b9f",
    "mistery": "97290090b98eada5",
    "pokemon-blue": "748709a85f06700b",
    "pokemon-red": "446f388c164c382e",
    "sange": "30cd68cc16ece274",
    "skeleton-crew": "51db040a7ab66a8d",
    "skerry": "372b2156ec7aa130",
    "squishy": "b400dd78a179602e",
    "thicket": "b4ab8512a34664c3",
}


def test_the_built_in_profiles_keep_their_hashes():
    assert {name: load_profile(name).sha256[:16] for name in RELEASED} == RELEASED


def test_each_game_has_one_profile():
    games = [game for game in catalogue.built_in().values() if game.part != "whole"]
    hashes = [sha1 for game in games for sha1 in game.sha1]
    for path in Path(__file__).with_name("free_games").glob("*.toml"):
        source = load_profile(path).source
        hashes += () if source.extends else source.sha1

    assert len(hashes) == len(set(hashes)) > len(RELEASED)
