"""Playing as on a console: pausing, taking back, carrying on, sound and a gamepad."""

from pathlib import Path

import numpy as np
import pytest

from gb_pixel_env import api
from gb_pixel_env.corpus import Corpus
from gb_pixel_env.demos.demo_file import parse_demo
from gb_pixel_env.demos.playing import Person
from gb_pixel_env.demos.sdl import sdl2
from gb_pixel_env.games.script import frame_by_frame
from helpers import ROM, cartridge, gbpixel, unknown_copy, write
from people import memory_after, memory_of, push_key

# It sounds a note of 512 Hz, and for ever adds the pad and the sound chip's state to two sums.
HUMMER = cartridge(
    bytes.fromhex(
        "3e80e026 3e77e024 3effe025 3e80e016 3ef0e017 afe018 3e87e019 2100c0"
        "3e20e000 f000 86 22 3e10e000 f000 86 22 f026 86 77 2e00 18e6"
    )
)


@pytest.fixture
def ending(monkeypatch):
    """Work RAM when the latest play ended."""
    seen, play = [], Person.play

    def playing(somebody, earlier):
        play(somebody, earlier)
        seen[:] = [memory_of(somebody._game.emulator)]

    monkeypatch.setattr(Person, "play", playing)
    return seen


def buttons(path):
    return frame_by_frame(parse_demo(Path(path)).presses)


@pytest.mark.parametrize("wait", ["p", "space", "u"])
def test_the_key_that_ends_a_wait_is_not_pressed_however_long_it_stays_down(wait, person):
    person.moves = ["up", *[None] * 30, wait, lambda: push_key("left", sdl2.SDL_KEYDOWN)]
    person.moves += [None, None, "down", None]

    pressed = buttons(api.play(speed=0).demo)

    assert [button for button in pressed if button] == ["up", "down"]


@pytest.mark.parametrize("emulator", ["pyboy", "gambatte"])
@pytest.mark.parametrize("seed", range(2))
def test_any_mix_of_keys_and_taking_back_replays_to_the_same_memory(emulator, seed, person, ending):
    keys = [None, None, "up", "right", "right", "left", "x", "z", "m"]
    moves = np.random.default_rng(seed).choice(np.array(keys, object), 200).tolist()
    person.moves = [*moves[:110], "u", "p", *moves[110:], "u", "u", "p", "right", None]

    result = api.play("skerry", emulator=emulator, speed=0)

    assert memory_after(result.demo, "skerry") == ending[0] and result.marked


@pytest.mark.parametrize("step", [False, True])
def test_a_recording_is_carried_on_in_its_folder_and_replays_as_one(step, person, ending):
    rom = unknown_copy(ROM, Path("bare.gb"))
    person.moves = [*[None] * 30, "return", *[None] * 20, "right", None, None]
    first = api.play(rom, speed=0, out="mine")
    before, person.moves = buttons(first.demo), ["up"] if step else ["x", "up", None, None]

    code, result, _ = gbpixel(
        "play", rom, "--continue", first.demo, "--speed", 0, *["--step"] * step
    )

    after = buttons(result["demo"])
    assert (code, result["demo"], after[: len(before)]) == (0, first.demo, before)
    assert set(after[len(before) :]) == {None, "up"}
    assert memory_after(result["demo"], rom) == ending[0]
    assert first.carry_on == "gbpixel play bare.gb --continue mine/play.demo"


def test_a_typed_demonstration_keeps_its_own_start_and_its_file(person, ending):
    typed = write(Path("typed.demo"), text := "190 start:131 go right:24*2")
    person.moves = ["p", "up", None]

    result = api.play("thicket", continue_=typed, speed=0)

    assert parse_demo(Path(result.demo)).start == parse_demo(typed).start
    assert memory_after(result.demo, "thicket") == ending[0] and typed.read_text() == text


def test_only_looking_at_a_recording_leaves_it_as_it_was(person):
    person.moves = ["up", None]
    demo = Path(api.play(speed=0, out="mine").demo)
    text = demo.read_text()

    assert api.play(continue_="mine", speed=0).demo is None
    assert [path.read_text() for path in Path("mine").glob("*.demo")] == [text]


def test_its_corpus_has_the_marks_but_is_no_dataset(person, monkeypatch, tmp_path):
    pytest.importorskip("minari")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "datasets"))
    person.moves = [None, None, None, "m", *[None] * 6, "m", *[None] * 6]

    result = api.play(speed=0, out="mine")
    code, export, _ = gbpixel("export", "mine", "--minari", "mine-v0")

    (episode,) = Corpus("mine")
    assert (episode.labels()["mark"].sum(), result.marked, episode.exact) == (2, 1, False)
    assert code == 2 and "--step" in export["error"]


@pytest.mark.parametrize("emulator", ["pyboy", "gambatte"])
def test_play_with_sound_and_a_gamepad_replays_with_no_window(
    emulator, person, ending, monkeypatch
):
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    heard, queue, pad = [], sdl2.SDL_QueueAudio, []
    monkeypatch.setattr(sdl2, "SDL_QueueAudio", lambda *call: heard.append(call[1]) or queue(*call))
    Path("hummer.gb").write_bytes(HUMMER)
    typed = write(Path("typed.demo"), f"# sound = on\n# emulator = {emulator}\n400")

    def plug_in():
        number = sdl2.SDL_JoystickAttachVirtual(sdl2.SDL_JOYSTICK_TYPE_GAMECONTROLLER, 6, 15, 0)
        pad.append(sdl2.SDL_JoystickOpen(number))

    def button(number, down):
        return lambda: sdl2.SDL_JoystickSetVirtualButton(pad[0], number, down)

    def stick(value):
        return lambda: sdl2.SDL_JoystickSetVirtualAxis(
            pad[0], sdl2.SDL_CONTROLLER_AXIS_LEFTX, value
        )

    a, up = sdl2.SDL_CONTROLLER_BUTTON_A, sdl2.SDL_CONTROLLER_BUTTON_DPAD_UP
    moves = ["p", plug_in, button(a, 1), button(up, 1), button(a, 0), button(up, 0), stick(3000)]
    moves += [stick(-30000), stick(-20000), lambda: sdl2.SDL_JoystickDetachVirtual(0)]
    person.moves = [part for move in moves for part in (move, None, None)]

    code, result, errors = gbpixel("play", "hummer.gb", "--continue", typed)

    pressed = buttons(result["demo"])[400:]
    assert list(dict.fromkeys(pressed)) == [None, "a", "up&a", "up", "left"] and not pressed[-1]
    assert (code, errors, memory_after(result["demo"], "hummer.gb")) == (0, "", ending[0])
    left = np.frombuffer(heard[-1], np.int16)[::2].astype(float)
    beats = np.abs(np.fft.rfft(left - left.mean())).argmax()
    assert np.ptp(left) > 2000 and beats in (8, 9)  # in one frame


def test_a_bare_rom_has_sound_and_with_no_device_one_line_says_so(person, monkeypatch, capfd):
    monkeypatch.setenv("SDL_AUDIODRIVER", "none-such")
    Path("hummer.gb").write_bytes(HUMMER)
    person.moves = ["up", None]

    code, result, errors = gbpixel("play", "hummer.gb")

    assert (code, errors) == (0, "Warning: There is no sound device, so the game is silent.\n")
    assert parse_demo(Path(result["demo"])).sound == "on" and not capfd.readouterr().err
