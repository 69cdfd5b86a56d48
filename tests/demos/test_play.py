"""A real window under Xvfb, with real key presses from xdotool."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import ImageGrab

from desk import Desk, amber, screen_in
from gb_pixel_env.corpus import Corpus
from gb_pixel_env.corpus.select import occurrences
from gb_pixel_env.demos.demo_file import read_demo
from gb_pixel_env.emulators import PyBoyEmulator, load_rom
from gb_pixel_env.observation import pool
from gb_pixel_env.recognisers import Recogniser
from helpers import (
    LODGE,
    ROM,
    SKERRY_ROM,
    Walk,
    command,
    frames_of,
    gbpixel,
    thicket,
    unknown_copy,
    write,
)

KEYS = "Up Down Left Right x z".split()


@pytest.mark.slow
def test_keys_play_at_the_consoles_speed_and_the_corpus_replays(display, tmp_path):
    desk = Desk(display, "play", "--step", "--out", tmp_path)
    before = desk.until(amber)

    desk.type(["Up", "m"])
    desk.until(lambda picture: amber(picture) > amber(before) + 3000)  # the mark's frame
    desk.do("keydown", "Right", "sleep", "1.3", "keyup", "Right")
    desk.type(["m", "z", "s"])
    result = desk.leave()

    (episode,) = Corpus(tmp_path)
    buttons, marks = episode.buttons.tolist(), episode.labels()["mark"].tolist()
    assert buttons[:3] == [0, 3, 3] and buttons[-1] == 5
    assert marks == [0, *[1] * (len(buttons) - 2), 0, 0]
    assert (frames_of(thicket(), 0, buttons) == episode.observations()).all()
    resumed = thicket(state=result["states"][0], jitter=False).reset(seed=0)[0]
    assert (resumed[-1] == episode.frames()[-1]).all()


@pytest.mark.slow
def test_start_gets_past_a_title_with_no_profile_and_ctrl_c_keeps_the_play(display, tmp_path):
    rom = tmp_path / "unknown.gb"
    rom.write_bytes(ROM.read_bytes()[:-1] + b"\0")
    desk = Desk(display, "play", "--step", rom, "--speed", 0, "--out", tmp_path / "c")
    before = desk.until(amber)

    desk.type([*"z" * 9, "Return", *"z" * 6, "m"])
    desk.until(lambda picture: amber(picture) > amber(before) + 3000)
    desk.process.send_signal(signal.SIGINT)
    desk.process.communicate(timeout=60)

    title, loft = Corpus(tmp_path / "c")
    assert [
        (len(episode.buttons), episode.midway, episode.label_names) for episode in (title, loft)
    ] == [
        (9, False, ("mark",)),
        (6, True, ("mark",)),
    ]
    assert (title.frames()[-1] != loft.frames()[-1]).mean() > 0.3


@pytest.mark.slow
def test_a_trigger_from_key_marks_alone_holds_in_new_live_play(display, tmp_path):
    """The keys come from a twin of each game, whose labels stand in for a player's eyes."""
    game = write(
        tmp_path / "g.toml", f'format = 1\nrom = "{ROM}"\nstart = "200 start:120"\nharmless = "b"'
    )

    def outing(seed):
        """To the lodge's question and past it, with some fumbling."""
        walk, rng = Walk(seed), np.random.default_rng(seed)
        while not walk.labels["has_tuft"] or walk.labels["busy"]:
            button = int(rng.integers(6)) if rng.random() < 0.15 else walk.advice[0]
            yield walk.observation, walk.labels["map"] == LODGE and walk.labels["menu"] == 4, button
            walk.press(button)

    desk = Desk(display, "play", "--step", game, "--speed", 0, "--out", tmp_path / "c")
    for seed in range(15):
        keys, marked = [], False
        for _, asked, button in outing(seed):
            keys += [*["m"] * (asked != marked), KEYS[button]]
            marked = asked
        desk.type([*keys, "r"])
    played = desk.leave()
    flags = "--positive-select", "mark=1", "--stack", "newest", "--margin", 1, "--steps", 400
    code, result, _ = gbpixel(
        "trainscene", "asked", "--corpus", tmp_path / "c", *flags, "--out", tmp_path
    )

    assert (code, Corpus(tmp_path / "c").label_names, played["marked"] >= 15) == (0, ["mark"], True)
    trigger, false_fires, rows, caught = Recogniser.load(result["weights"]), 0, 0, []
    for seed in range(1_000_000, 1_000_030):
        fired, asked = np.array(
            [(trigger(stack) >= trigger.threshold, ask) for stack, ask, _ in outing(seed)]
        ).T
        false_fires, rows = false_fires + (fired & ~asked).sum(), rows + (~asked).sum()
        caught += [fired[start:end].any() for start, end in occurrences(asked)]
    print(f"{played}: {false_fires}/{rows} false fires, {sum(caught)}/{len(caught)} caught")
    assert false_fires == 0 and sum(caught) == len(caught) >= 30


@pytest.mark.parametrize("name", ["play", "watch"])
def test_with_no_display_it_says_so(name, tmp_path):
    variables = {k: v for k, v in os.environ.items() if "DISPLAY" not in k and "SDL" not in k}

    done = subprocess.run(
        command(name), env=variables, cwd=tmp_path, capture_output=True, text=True, timeout=60
    )

    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "There is no display" in done.stderr and done.stderr.count("\n") == 1


@pytest.mark.slow
def test_keys_that_are_down_together_make_a_chord(display, tmp_path):
    desk = Desk(display, "play", "--step", "skerry", "--out", tmp_path)

    desk.do("key", "space", "keydown", "Right", "sleep", "0.5", "keydown", "x", "sleep", "0.5")
    desk.do("keyup", "x", "keyup", "Right")
    desk.leave()

    (episode,) = Corpus(tmp_path)
    names = [episode.controls.actions[action] for action in episode.buttons]
    assert list(dict.fromkeys(names))[:3] == ["none", "right", "right&a"]


WATCHED = """
import sys, gymnasium as gym
env = gym.make("gb_pixel_env:GBPixel/Skerry-v0", render_mode="human")
env.reset(seed=0)
for _ in range(12):
    env.step(2)
assert env.render() is None
sys.stdout.buffer.write(env.unwrapped.emulator.rgb().tobytes()), sys.stdout.flush()
sys.stdin.read(), env.close()
"""


@pytest.mark.slow
def test_the_human_render_mode_shows_the_screen_in_colour(display):
    variables = {k: v for k, v in os.environ.items() if k != "SDL_VIDEODRIVER"} | {
        "DISPLAY": display
    }
    line, pipes = (
        [sys.executable, "-W", "error", "-c", WATCHED],
        dict.fromkeys(["stdin", "stdout"], subprocess.PIPE),
    )

    with subprocess.Popen(line, env=variables, **pipes) as process:
        screen = np.frombuffer(process.stdout.read(144 * 160 * 3), np.uint8).reshape(144, 160, 3)
        for _ in range(100):
            window = np.array(ImageGrab.grab(xdisplay=display))[54:486:3, 190:670:3]
            if shown := np.array_equal(window, screen):
                break
            time.sleep(0.1)

    assert shown and process.returncode == 0 and (screen[..., 0] != screen[..., 2]).any()


def replayed(path, rom):
    """A console that has played the demonstration from power-on."""
    emulator = PyBoyEmulator(load_rom(rom))
    for press in (presses := read_demo(Path(path), load_rom(rom)).whole):
        emulator.press(*press)
    return emulator, presses


def test_the_demonstration_of_keyboard_play_ends_on_the_corpus_last_picture(display, tmp_path):
    desk = Desk(display, "play", "--step", "--out", tmp_path)

    desk.type(["Right", "Up", "Right", "Down"])
    result = desk.leave()

    (episode,) = Corpus(tmp_path)
    assert (pool(replayed(result["demo"], ROM)[0].grey()) == episode.frames()[-1]).all()


def on_tape(folder, wanted):
    for _ in range(300):
        if (path := folder / "play.demo").exists() and wanted in path.read_text():
            return
        time.sleep(0.1)
    raise AssertionError(f"{wanted} was never written")


@pytest.mark.slow
def test_real_time_play_has_chords_takes_seconds_back_and_replays_to_its_screen(display, tmp_path):
    desk = Desk(display, "play", "skerry", "--out", tmp_path)

    desk.do("keydown", "Right", "sleep", "0.3", "keydown", "x", "sleep", "0.4")
    desk.do("keyup", "x", "keyup", "Right")
    on_tape(tmp_path, "right&a")
    for key, word in (("Up", "up"), ("Down", "down"), ("Backspace", "select")):  # 4 s or more
        desk.do("key", key.replace("space", "Space"))
        on_tape(tmp_path, word)
    desk.do("keydown", "Left", "sleep", "0.3", "keyup", "Left", "key", "u", "sleep", "2")
    shown = desk.until(lambda _: True)
    emulator, presses = replayed(desk.leave()["demo"], SKERRY_ROM)

    buttons = [press.button for press in presses]
    assert "right&a" in buttons and "up" in buttons and "left" not in buttons
    assert (screen_in(shown) == emulator.rgb()).all()


@pytest.mark.slow
def test_a_crash_in_real_time_keeps_the_play_and_an_earlier_demonstration(display, tmp_path):
    write(tmp_path / "play.demo", "go left=5")
    desk = Desk(display, "play", unknown_copy(SKERRY_ROM, tmp_path / "bare.gb"), "--out", tmp_path)

    desk.type(["Return"])
    on_tape(tmp_path, "start")
    desk.process.kill()
    desk.process.communicate()

    assert "start" in [
        press.button for press in replayed(tmp_path / "play.demo", tmp_path / "bare.gb")[1]
    ]
    assert [path.read_text() for path in tmp_path.glob("play.*.demo")] == ["go left=5"]
