"""``play`` loses no recording, and says what became of each."""

import shlex
from pathlib import Path

import pytest

from gb_pixel_env import api, cli
from gb_pixel_env.demos import recorder
from gb_pixel_env.demos.demo_file import parse_demo
from gb_pixel_env.games.script import frames_in
from helpers import ROM, gbpixel, unknown_copy, write


def pressed(path):
    """The directions, which the jitter never presses."""
    return [
        press.button
        for press in parse_demo(Path(path)).presses
        if press.button not in (None, "a", "b")
    ]


@pytest.mark.parametrize("moves", [[], ["r"], ["space"]])
def test_a_window_in_which_no_button_is_pressed_writes_no_demonstration(moves, person):
    write(Path("mine/play.demo"), "go left=5")
    person.moves = moves

    result = api.play("skerry", step=True, speed=0, out="mine")

    assert [path.read_text() for path in Path("mine").glob("*.demo")] == ["go left=5"]
    assert result.demo is None


def test_each_reset_keeps_its_play_and_an_idle_one_leaves_the_last_in_place(person):
    person.moves = ["up", "r", "left", "r"]

    result = api.play(step=True, speed=0, out="mine")

    (earlier,) = Path("mine").glob("play.*.demo")
    assert (pressed(earlier), pressed(result.demo)) == (["up"], ["left"])
    assert str(earlier) in result.warnings[0]


def test_an_edit_that_is_saved_while_the_window_is_open_is_kept(person):
    def edit():
        write(Path("mine/play.demo"), "go down=5")
        person.sees(None)

    person.moves = ["up", edit, "left"]
    api.play(step=True, speed=0, out="mine")

    assert sorted(map(pressed, Path("mine").glob("*.demo"))) == [["down"], ["up", "left"]]


def test_a_second_window_on_one_folder_is_refused_and_the_first_loses_nothing(person):
    heard = []

    def open_another():
        heard.append(gbpixel("play", "--step", "--speed", 0, "--out", "mine"))
        person.sees(None)

    person.moves = ["up", "s", open_another, "left", "s"]
    first = api.play(step=True, speed=0, out="mine")
    person.moves = ["s"]
    later = api.play(step=True, speed=0, out="mine")

    ((code, _, errors),) = heard
    assert code == 2 and "at work in mine" in errors
    assert pressed(first.demo) == ["up", "left"]
    assert [Path(state).stem for state in first.states + later.states] == ["1", "2", "3"]


@pytest.mark.parametrize("flags", [["--step"], ["--real-time"]])
@pytest.mark.parametrize(("limit", "full"), [(500, True), (5000, False)])
def test_a_recording_that_reaches_the_limit_says_so(
    flags, limit, full, person, monkeypatch, capsys
):
    monkeypatch.setattr(recorder, "FRAME_LIMIT", limit)
    person.moves = ["up"] * (12 if "--step" in flags else 60)

    cli.main(["play", "--speed", "0", "--out", "mine", *flags])

    assert ("The recording stopped after 10 hours" in capsys.readouterr().out) == full
    assert (frames_in(parse_demo(Path("mine/play.demo")).whole) == limit) == full


def test_the_command_that_play_prints_can_be_pasted(person, capsys):
    rom = unknown_copy(ROM, Path("Tom's $game.gb"))
    person.moves = ["s"]
    (state,) = api.play(rom, step=True, speed=0, out="my states").states
    person.moves = ["up"]

    cli.main(["play", str(rom), "--state", state, "--step", "--speed", "0", "--out=-mine"])

    program, *words = shlex.split(capsys.readouterr().out.partition("To teach it: ")[2])
    flags = cli.make_parser().parse_args(words)
    assert (program, words[0], flags.game, flags.state) == ("gbpixel", "teach", str(rom), state)
    assert list(map(pressed, flags.demo)) == [["up"]]
