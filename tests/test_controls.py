"""Other actions and timings than the six buttons', on both emulators and through every file."""

import io
import json
import os
import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from PIL import Image
from pyboy import PyBoy
from stable_baselines3 import PPO

from gb_pixel_env import BadInput, Controls, api, restore, snapshot
from gb_pixel_env.corpus import Corpus, RecordCorpus
from gb_pixel_env.evaluation.runs import read_records
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.script import Press, parse_script
from gb_pixel_env.network import Weights
from gb_pixel_env.recognisers import Recogniser
from gb_pixel_env.sb3 import policy_kwargs
from gb_pixel_env.student import Student
from gb_pixel_env.teaching.cloning import clone
from gb_pixel_env.teaching.efforts import Round
from gb_pixel_env.wrappers import Above, Autopilot, Trigger
from helpers import THICKET, cartridge, extension, frames_of, gbpixel, thicket, write

SKERRY, CARTRIDGE = "GBPixel/Skerry-v0", "GBPixel/Cartridge-v0"
CHORDS = "none left right up a b left&a right&a right&a&b down&b up&a select".split()
BITS = dict(
    zip("right left up down a b select start".split(), (1 << i for i in range(8)), strict=True)
)
# On each frame it appends the buttons that are down to a log from 0xC001, and counts at 0xC000.
LOGS_BUTTONS = bytes.fromhex(
    "3e01e0ff 2101c0 afe00f 7600 3e20e000 f000f000 2fe60f47 3e10e000 f000f000 2fe60fcb37 b0 22"
    "7d3dea00c0 18d9"
)


def logging_game(tmp_path, **options):
    (tmp_path / "log.gb").write_bytes(cartridge(LOGS_BUTTONS))
    game = write(tmp_path / "log.toml", 'format = 1\nrom = "log.gb"\nstart = "100"')
    return gym.make(CARTRIDGE, game=game, jitter=False, **options)


def logged(env, actions):
    """The buttons that the console saw on each frame of those actions."""
    read = env.unwrapped.emulator.read
    first = read(0xC000, 1)[0]
    for action in actions:
        env.step(action)
    return list(read(0xC001 + first, read(0xC000, 1)[0] - first))


def bits(action):
    return sum(BITS.get(name, 0) for name in action.split("&"))


@pytest.mark.parametrize("emulator", ["pyboy", "gambatte"])
@pytest.mark.parametrize(("hold", "release"), [(3, 0), (1, 0), (2, 3)])
def test_the_console_sees_each_actions_buttons_for_exactly_its_frames(
    tmp_path, emulator, hold, release
):
    actions = [*CHORDS, "start"]
    env = logging_game(tmp_path, actions=actions, hold=hold, release=release, emulator=emulator)
    chosen = [7, 8, 2, 0, 6, 12, 11, 9]
    env.reset(seed=0)

    seen = logged(env, [*chosen, 0, 0])

    expected = [held for i in chosen for held in [bits(actions[i])] * hold + [0] * release]
    assert bytes(seen).strip(b"\0") == bytes(expected).strip(b"\0")


def bare_pyboy_agrees(rom, start, /, **options):
    """Whether work RAM and high RAM are the same after each of many random chords."""
    env = gym.make(CARTRIDGE, actions=CHORDS, hold=6, release=0, jitter=False, **options)
    data = Path(rom).read_bytes()
    bare = PyBoy(io.BytesIO(data), window="null", sound_emulated=False, cgb=bool(data[0x143] & 128))
    bare.set_emulation_speed(0)
    down, memories = set(), set()

    def hold(action, frames):
        nonlocal down
        wanted = set((action or "none").split("&")) - {"none"}
        for button in down - wanted:
            bare.button_release(button)
        for button in wanted - down:
            bare.button_press(button)
        down = wanted
        bare.tick(frames, True, False)

    for button, held, idle in parse_script(start):
        if button:
            hold(button, held)
        hold(None, idle)
    env.reset(seed=0)
    for action in np.random.default_rng(0).integers(len(CHORDS), size=300).repeat(2):
        env.step(action)
        hold(CHORDS[action], 6)
        read = env.unwrapped.emulator.read
        ours = read(0xC000, 0x2000) + read(0xFF80, 0x7F)
        assert ours == bytes(bare.memory[0xC000:0xE000] + bare.memory[0xFF80:0xFFFF])
        memories.add(ours)
    bare.stop(save=False)
    return len(memories) > 300


def test_held_chords_give_bare_pyboys_memory_on_the_platformer():
    skerry = catalogue.built_in()["skerry"]

    assert bare_pyboy_agrees(skerry.rom, "300 start:60", game="skerry")


def test_held_chords_give_bare_pyboys_memory_on_carazu(tmp_path):
    if not (rom := Path(os.environ.get("GBPIXEL_ROMS", "."), "carazu.gb")).exists():
        pytest.skip("There is no carazu.gb in $GBPIXEL_ROMS.")
    game = write(tmp_path / "g.toml", 'format = 1\nstart = "500 a:200"')

    assert bare_pyboy_agrees(rom, "500 a:200", game=game, rom=rom)


@pytest.mark.parametrize("emulator", ["pyboy", "gambatte"])
def test_a_snapshot_keeps_held_buttons_and_stickiness(emulator):
    def make():
        return gym.make(SKERRY, sticky=0.25, emulator=emulator, labels=True)

    def future(env):
        return [env.step(action)[4]["labels"] for action in [5, 5, 2, 0, 1, 4, 3, 5, 2, 2] * 3]

    env, other = make(), make()
    frames_of(env, 0, [2] * 12 + [5] * 2), frames_of(other, 1, [4] * 9)
    moment = snapshot(env)

    first = future(env)
    restore(env, moment), restore(other, moment)

    assert future(env) == future(other) == first
    with pytest.raises(BadInput, match=r"sticky 0.25"):
        restore(gym.make(SKERRY, sticky=0.0, emulator=emulator, labels=True), moment)


@pytest.mark.slow
def test_sticky_repeats_what_the_console_last_got_at_its_rate_and_by_the_seed(tmp_path):
    env = logging_game(tmp_path, actions=CHORDS, hold=1, release=0, sticky=0.25)

    def played(seed):
        env.reset(seed=seed)
        return [(env.step(i % 12), env.unwrapped.last_action)[1] for i in range(2000)]

    got = played(0)
    stuck = [i for i, action in enumerate(got) if action != i % 12]

    assert 430 < len(stuck) < 570 and all(got[i] == got[i - 1] for i in stuck)
    assert played(0) == got != played(1) and all(played(seed)[0] == 0 for seed in range(3))
    env.reset(seed=0)
    assert logged(env, [i % 12 for i in range(40)])[2:] == [
        bits(CHORDS[action]) for action in got[2:40]
    ]


def test_start_scripts_take_chords_and_exact_holds():
    assert parse_script("Right&A=12 left=3*2 a&b:20") == (
        Press("right&a", 12, 0),
        *[Press("left", 3, 0)] * 2,
        Press("a&b", 8, 12),
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"actions": ["rigth&a"]}, "Did you mean 'right'"),
        ({"actions": "left"}, "must be a list"),
        ({"actions": []}, "from 1 to 36"),
        ({"actions": ["a&right", "Right & A"]}, "'right&a' is listed twice"),
        ({"actions": ["left&right"]}, "opposite"),
        ({"hold": 0}, "from 1 to 600"),
        ({"release": -1}, "from 0 to 600"),
        ({"sticky": 25}, "a chance from 0 to 1"),
    ],
)
def test_bad_controls_are_refused_as_options_and_in_a_profile(tmp_path, options, message):
    with pytest.raises(BadInput, match=message):
        thicket(**options)
    ((key, value),) = options.items()
    if value != "left":  # in a file, a lone value is a list of one
        with pytest.raises(BadInput, match=f"g.toml.*{message}"):
            thicket(game=extension(tmp_path / "g.toml", f"{key} = {json.dumps(value)}"))


def test_render_fps_follows_the_timing():
    rates = [
        env.metadata["render_fps"]
        for env in (thicket(), thicket(hold=2, release=0), gym.make(SKERRY))
    ]

    assert rates == [2, 30, 10]


def test_records_corpora_and_films_keep_the_controls(tmp_path):
    game = extension(tmp_path / "g.toml", f"actions = {json.dumps(CHORDS)}\nhold = 6\nrelease = 0")
    controls, flags = Controls(CHORDS, 6, 0, 0.25), {"goals": "none", "budget": 80}
    api.run(
        game,
        policy="random",
        sticky=0.25,
        runs=1,
        seed=0,
        no_film=True,
        out=tmp_path / "r",
        **flags,
    )
    (record,) = read_records(tmp_path / "r")
    actions = [int(digit, 36) for digit in record["buttons"]]

    with RecordCorpus(thicket(labels=True, **record["controls"]), tmp_path / "c") as env:
        frames_of(env, 0, actions)
    film = api.replay(tmp_path / "r").film

    (episode,) = Corpus(tmp_path / "c")
    assert max(actions) == 11 and episode.controls == Controls(**record["controls"]) == controls
    assert {name: column[-1] for name, column in episode.labels().items()} == record["last_labels"]
    with Image.open(film) as picture:
        assert (picture.n_frames, picture.info["duration"]) == (81, 20)
    assert (
        "sticky"
        in gbpixel(
            "run",
            game,
            "--policy",
            "random",
            "--goals",
            "none",
            "--budget",
            80,
            "--out",
            tmp_path / "r",
        )[2]
    )


BOTH = "up, down, left, right, a, b at hold 8 and release 16, and this game has .*"


@pytest.mark.parametrize(
    "change", [{"release": 4}, {"actions": ["a", "b", "up", "down", "left", "right"]}]
)
def test_a_student_refuses_other_controls_and_names_both(tmp_path, change):
    env, theirs = gym.make("GBPixel/ThicketGoals-v0", **change), str(Controls(**change))
    vector = gym.make_vec("GBPixel/ThicketGoals-v0", 1, vectorization_mode="sync", **change)
    ((key, value),) = change.items()

    for meet in (
        lambda: Student.load("thicket").predict(env.reset(seed=0)[0]),
        lambda: Student.load("thicket").predict(vector.reset(seed=0)[0]),
        lambda: Autopilot(env, goals="duel", student="thicket"),
        lambda: api.run(
            extension(tmp_path / "g.toml", f"{key} = {json.dumps(value)}"), out=tmp_path / "r"
        ),
    ):
        with pytest.raises(BadInput, match=BOTH + theirs):
            meet()
    assert not (tmp_path / "r").exists()


def test_a_first_release_folder_with_its_own_timing_still_plays(tmp_path):
    folder = shutil.copytree(THICKET, tmp_path / "taught")
    write(folder / "game.toml", "release = 20\n" + (THICKET / "game.toml").read_text())
    write(folder / "teach.json", '{"kind": "teach", "format": 1}')

    assert api.run(folder, runs=1, budget=12, no_film=True, out=tmp_path / "r").links[0]["reached"]


@pytest.mark.slow
@pytest.mark.parametrize(("own", "other"), [(9, 8), (8, 9)])
def test_a_recogniser_keeps_its_corpus_timing_and_refuses_another(tmp_path, own, other):
    game = extension(tmp_path / "g.toml", f"hold = {own}")
    api.collect(game, driver="random", budget=12, decisions=360, out=tmp_path / "c")
    flags = {"positive_select": "x=2", "stack": "newest", "steps": 2, "no_patch": True}
    flags |= {"tolerate_misses": 999, "tolerate_false_fires": 999, "out": tmp_path}
    allow = "blank twins previous-room timing clusters place".split()
    trigger = Recogniser.load(
        api.trainscene("a", corpus=tmp_path / "c", allow=allow, **flags).weights
    )

    assert Trigger(thicket(hold=own, actions=CHORDS), goal="a", priority=1, when=Above(trigger))
    with pytest.raises(BadInput, match=f"hold {own} and release 16, and this .* hold {other}"):
        Trigger(thicket(hold=other), goal="a", priority=1, when=Above(trigger))
    game = extension(tmp_path / "other.toml", f"hold = {other}")
    api.collect(game, driver="random", decisions=5, out=tmp_path / "d")
    with pytest.raises(BadInput, match="Use episodes of one kind"):
        api.trainscene("a", corpus=[tmp_path / "c", tmp_path / "d"], **flags)


@pytest.mark.slow
def test_a_student_is_cloned_with_other_actions_under_sticky(tmp_path, monkeypatch):
    monkeypatch.setattr("gb_pixel_env.teaching.learners.BATCH", 64)
    actions = ["none", "start", "a", "right&a", "right", "left", "down", "up"]
    text = f'actions = {json.dumps(actions)}\nsticky = 0.1\nbudget = 30\nlast_link = "downstairs"'
    game, goals = extension(tmp_path / "g.toml", text), write(tmp_path / "goals.toml", "format = 1")

    student = clone(game, goals, tmp_path / "work", [Round(500, 200, 0.05)])

    weights = Weights.load(student, "student")
    assert (weights.header["controls"]["actions"], len(weights.arrays["head.bias"])) == (actions, 8)
    assert (
        api.run(
            game, policy=student, goals="none", runs=6, no_film=True, out=tmp_path / "r"
        ).crossed
        >= 5
    )
    with pytest.raises(BadInput, match="none, start, a, right&a"):
        api.run(policy=student, goals="none", out=tmp_path / "other")


def test_the_teacher_says_which_buttons_it_lacks(tmp_path):
    game = extension(tmp_path / "g.toml", 'actions = ["left", "right", "a", "b"]')

    with pytest.raises(BadInput, match="actions lack up, down"):
        api.collect(game, out=tmp_path / "c")


@pytest.mark.slow
def test_a_model_keeps_its_controls(tmp_path):
    PPO("CnnPolicy", gym.make(SKERRY), n_steps=64, policy_kwargs=policy_kwargs()).save(
        tmp_path / "m.zip"
    )
    flags = {"policy": tmp_path / "m.zip", "goals": "none", "runs": 1, "budget": 9, "no_film": True}

    assert api.run("skerry", out=tmp_path / "r", **flags).runs == 1
    with pytest.raises(BadInput, match=r"hold 6 and release 0, and this game has .* hold 8"):
        api.run("thicket", out=tmp_path / "other", **flags)
