"""Skerry is built from its source, and plays as its page says, on bare PyBoy."""

import io
import os
import re
import subprocess
import sys
import tomllib
from hashlib import sha1

import numpy as np
import pytest

import platformer_bot
from gb_pixel_env.common.selector import Selector
from gb_pixel_env.emulators import load_rom, open_emulator
from gb_pixel_env.emulators.pyboy_emulator import PyBoy
from helpers import ROOT

FOLDER = ROOT / "gb_pixel_env" / "games" / "skerry"
PROFILE = tomllib.loads((FOLDER / "game.toml").read_text())
ROM = (FOLDER / PROFILE["rom"]).read_bytes()
TITLE, ARRIVING, PLAYING, HURT, LEAVING, GAME_OVER, FINISHED = range(7)
LABELS = {}
for _name, _label in PROFILE["labels"].items():
    for _i in range(_label.get("count", 1)):
        _at = _label["address"] + _i * _label.get("stride", 0)
        LABELS[f"{_name}_{_i}" if "count" in _label else _name] = _label | {"address": _at}


class Console:
    def __init__(self):
        self.pyboy = PyBoy(io.BytesIO(ROM), window="null", cgb=True, sound_emulated=False)
        self.pyboy.set_emulation_speed(0)
        self.held = set()
        self.hold("none", 300)
        self.title = self.save()
        self.hold("start", 8)
        self.hold("none", 52)
        self.start = self.save()

    def hold(self, action, frames=6, *, draw=False):
        buttons = set(action.split("&")) - {"none"}
        for button in self.held - buttons:
            self.pyboy.button_release(button)
        for button in buttons - self.held:
            self.pyboy.button_press(button)
        self.held = buttons
        self.pyboy.tick(frames, draw, False)

    def save(self):
        self.pyboy.save_state(state := io.BytesIO())
        return state.getvalue()

    def load(self, state):
        self.hold("none", 1)
        self.pyboy.load_state(io.BytesIO(state))

    def reset(self, seed):
        """The first level, after presses of B whose timing depends on the seed."""
        self.load(self.start)
        for down, up in np.random.default_rng(seed).integers(1, [5, 17], (8, 2)).tolist():
            self.hold("b", down)
            self.hold("none", up)

    def __getitem__(self, name):
        label = LABELS[name]
        at = label["address"]
        value = int.from_bytes(self.pyboy.memory[at : at + label.get("bytes", 1)], "little")
        return value >> label["bit"] & 1 if "bit" in label else value

    def __setitem__(self, name, value):
        for i, byte in enumerate(value.to_bytes(LABELS[name].get("bytes", 1), "little")):
            self.pyboy.memory[LABELS[name]["address"] + i] = byte

    def play(self, policy, *, sticky=0.0, seed=0):
        """Play until an ending or the budget. Returns the actions that the policy chose."""
        rng, chosen, action = np.random.default_rng([seed, 1]), [], "none"
        while len(chosen) < PROFILE["budget"] and self["mode"] < GAME_OVER:
            chosen.append(policy(self))
            action = action if rng.random() < sticky else chosen[-1]
            self.hold(action)
        return chosen


@pytest.fixture(scope="module")
def console():
    console = Console()
    yield console
    console.pyboy.stop(save=False)


@pytest.fixture
def game(console):
    console.reset(0)
    return console


def hold_until(game, action, label, value):
    for _ in range(300):
        game.hold(action, 1)
        if game[label] == value:
            return
    pytest.fail(f"{label} never became {value}")


@pytest.mark.slow
def test_the_committed_rom_and_its_labels_come_from_the_source(tmp_path):
    command = [sys.executable, "-m", "packer", "a.gb", "--game", "skerry", "--symbols", "a.noi"]
    subprocess.run(
        command, cwd=tmp_path, check=True, env=os.environ | {"PYTHONPATH": str(ROOT / "cartridge")}
    )
    found = dict(re.findall(r"DEF _(\w+) (\w+)", (tmp_path / "a.noi").read_text()))
    symbols = {"map": "scene", "x": "player_x", "y": "player_y", "a_down": "keys"}
    within_a_foe = {"foe_kind": 0, "foe_x": 1, "foe_y": 3, "foe_speed": 6}

    assert (tmp_path / "a.gb").read_bytes() == ROM
    assert PROFILE["sha1"] == [sha1(ROM).hexdigest()]
    for name, label in PROFILE["labels"].items():
        symbol = "foes" if name in within_a_foe else symbols.get(name, name)
        assert label["address"] == int(found[symbol], 16) + within_a_foe.get(name, 0), name


def test_the_title_waits_for_start(game):
    game.load(game.title)
    for action in ("a", "b", "select", "right&a", "none"):
        game.hold(action, 60)
    assert game["mode"] == TITLE

    game.load(game.start)
    assert (game["mode"], game["map"], game["lives"]) == (PLAYING, 0, 3)


def test_the_longer_a_is_held_the_higher_the_jump(game):
    def height(frames):
        ground = top = game["y"]
        for frame in range(70):
            game.hold("a" if frame < frames else "none", 1)
            top = min(top, game["y"])
        return ground - top

    assert [height(frames) for frames in (1, 6, 12, 18, 24)] == [5, 18, 30, 36, 39]


def test_the_first_gap_needs_a_direction_and_a_together(game):
    """At a run, from each of the last frames on the ground, with A down for any time."""
    edge, far_side = 236, 276  # the last x with ground under it, and the first

    def crosses(start, rising, frames):
        game["x"], game["y"], game["speed_y"] = start, 96, 0
        game.hold("right", 8)
        for action, length in ((rising, frames), ("right", 70)):
            for _ in range(0, length, 2):
                game.hold(action, 2)
                if game["y"] > 104:  # it is put back before it reaches the sea
                    return False
                if game["x"] >= far_side and game["grounded"]:
                    return True
        return False

    starts = range(edge - 12, edge)

    assert not any(crosses(x, "a", frames) for x in starts for frames in range(2, 34, 4))
    assert crosses(edge - 30, "right&a", 70) and crosses(edge - 8, "right&a", 70)
    assert game["lives"] == 3


def test_the_sea_costs_a_life_and_the_level_starts_again(game):
    start, game["x"] = game["x"], 200
    hold_until(game, "right", "lives", 2)
    assert game["y"] >= 128

    hold_until(game, "none", "mode", PLAYING)
    assert (game["x"], game["lives"]) == (start, 2)


def test_walking_into_a_crab_costs_a_life(game):
    game["x"] = 290
    hold_until(game, "right", "lives", 2)

    assert game["grounded"] and abs(game["x"] - game["foe_x_0"]) <= 9


def test_landing_on_a_crab_removes_it(game):
    game["x"], game["y"] = game["foe_x_0"], game["foe_y_0"] - 20
    game.hold("none", 60)

    assert (game["foe_kind_0"], game["lives"]) == (0, 3)


def test_the_last_life_ends_the_game_and_start_begins_another(game):
    for lives in (2, 1, 0):
        hold_until(game, "none", "mode", PLAYING)
        game["x"] = 200
        hold_until(game, "right", "lives", lives)
    game.hold("right&a", 300)
    assert (game["mode"], game["lives"]) == (GAME_OVER, 0)

    for mode in (TITLE, PLAYING):
        game.hold("start")
        game.hold("none", 60)
        assert game["mode"] == mode
    assert game["lives"] == 3


def test_foes_depend_on_the_timing_of_a_button_that_does_nothing_else(game):
    def watch(seed):
        game.reset(seed)
        assert (game["x"], game["y"], game["lives"]) == (32, 96, 3)
        game["x"] = 290
        return tuple(game.hold("none", 20) or game["foe_x_0"] for _ in range(12))

    walks = [watch(seed) for seed in range(5)]

    assert len(set(walks)) == 5 and watch(0) == walks[0]


def test_the_bot_finishes_by_every_link_and_its_buttons_fail_on_another_seed(game):
    links = [Selector.parse(link["done"], LABELS) for link in PROFILE["links"]]

    def policy(labels):
        if links and links[0](labels):
            links.pop(0)
        return platformer_bot.choose(labels)

    actions = game.play(policy)
    policy(game)  # the last link comes with the ending
    assert (game["mode"], links) == (FINISHED, [])

    game.reset(1)
    for action in actions:
        game.hold(action)
    assert game["mode"] != FINISHED and game["lives"] < 3


def test_the_bot_finishes_with_sticky_actions(game):
    game.play(platformer_bot.choose, sticky=0.25)

    assert game["mode"] == FINISHED


def test_no_frame_is_lost_at_a_run(game):
    steps = set()
    for _ in range(250):
        action, x, speed = platformer_bot.choose(game), game["x"], game["speed_x"]
        game.hold(action)
        if "right" in action and speed == game["speed_x"] == 320 and game["mode"] == PLAYING:
            steps.add(game["x"] - x)

    assert steps == {7, 8}  # six frames at 1.25 pixels


def test_gambatte_shows_the_same_game():
    """Through the title, a level's scrolling and a fall into the sea."""
    script = [(None, 0, 300), ("start", 8, 52), ("right", 70, 1), ("a", 24, 1), ("right", 300, 60)]
    rom, seen = load_rom(FOLDER / PROFILE["rom"], (), "skerry"), []
    for name in ("pyboy", "gambatte"):
        emulator = open_emulator(name, rom)
        for press in script:
            emulator.press(*press)
        seen.append((emulator.read(LABELS["generator"]["address"], 116), emulator.rgb().tobytes()))
        lives = emulator.read(LABELS["lives"]["address"], 1)[0]
        emulator.close()

    assert seen[0] == seen[1] and lives == 2
