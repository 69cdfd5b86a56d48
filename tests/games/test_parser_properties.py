"""Whatever users type, the parsers give a result or one of our own errors."""

import contextlib
import copy
import shutil
import tomllib

import pytest
import tomlkit
from hypothesis import given, settings
from hypothesis import strategies as st

from gb_pixel_env import BadInput
from gb_pixel_env.common.selector import Selector
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.formula import parse_formula
from gb_pixel_env.games.labels import LabelReader
from gb_pixel_env.games.profile import load_profile
from gb_pixel_env.games.script import parse_script
from gb_pixel_env.teaching.goal_plan import GoalPlan
from gb_pixel_env.wrappers import load_goals
from helpers import THICKET

LABELS = {"map": 3, "x": -1}


def near(*pieces):
    """Any text, or more often, text made of the language's own pieces."""
    return st.text() | st.lists(st.sampled_from(pieces) | st.integers().map(str)).map("".join)


@pytest.mark.slow
@settings(max_examples=400)
@given(near("map", "x", "y", "=", "==", "!=", "<", ">=", ",", " ", "0x", "F", ".", "-", "٣", "e"))
def test_selectors(text):
    with contextlib.suppress(BadInput):
        assert Selector.parse(text, LABELS)(LABELS) in (True, False)


@settings(max_examples=400)
@given(near("a", "UP", "start", ":", "+", "=", "&", "none", "*", " ", "\n", "9", "²", "İ"))
def test_start_scripts(text):
    with contextlib.suppress(BadInput):
        assert all(press.hold + press.idle >= 1 for press in parse_script(text))


@settings(max_examples=400)
@given(
    near("map", "x", "(", ")", "+", "-", "*", "//", "%", "<", " and ", " not ", "'\\d'", ".", "\0")
)
def test_formulas(text):
    with contextlib.suppress(BadInput):
        assert abs(parse_formula(text, LABELS)(LABELS)) <= 1 << 62


WORDS = [
    "",
    "map",
    "map=1",
    "a",
    "battle",
    "battle.npz",
    "any",
    "not",
    "up",
    "~x",
    "\0",
    "x" * 300,
    ".",
]
VALUES = st.recursive(
    st.integers()
    | st.booleans()
    | st.floats()
    | st.dates()
    | st.sampled_from(WORDS)
    | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(WORDS), inner, max_size=2)
    ),
    max_leaves=4,
)


@st.composite
def mistyped(draw, content):
    """The file with one value, at any depth, changed, removed or renamed."""
    content = holder = copy.deepcopy(content)
    while True:
        key = draw(
            st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder)))
        )
        if not (isinstance(holder[key], dict | list) and holder[key] and draw(st.integers(0, 7))):
            break
        holder = holder[key]
    change = draw(st.sampled_from(["value", "value", "remove", "rename"]))
    if change == "value":
        holder[key] = draw(VALUES)
    elif (value := holder.pop(key)) is not None and change == "rename" and isinstance(holder, dict):
        holder[draw(st.sampled_from(WORDS))] = value
    return tomlkit.dumps(content)


def content_of(path):
    return tomllib.loads(path.read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return shutil.copytree(THICKET, tmp_path_factory.mktemp("typed") / "game")


class Zeros:
    def read(self, address, count):
        return bytes(count)


@pytest.mark.slow
@settings(max_examples=400)
@given(st.one_of(*(mistyped(content_of(game.profile)) for game in catalogue.built_in().values())))
def test_profiles(folder, text):
    (folder / "typed.toml").write_text(text, encoding="utf-8")

    with contextlib.suppress(BadInput):
        profile = load_profile(folder / "typed.toml")
        assert list(LabelReader(profile.labels).read(Zeros())) == list(profile.labels)
        assert len(GoalPlan(profile).goals([])) <= 14


@pytest.mark.slow
@settings(max_examples=300)
@given(mistyped(content_of(THICKET / "goals.toml")))
def test_goal_files(folder, text):
    (folder / "typed.toml").write_text(text, encoding="utf-8")

    with contextlib.suppress(BadInput):
        assert len(load_goals(folder / "typed.toml")) <= 14
