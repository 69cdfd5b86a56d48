"""Starting from the state files that users bring."""

import io
import zipfile

import gymnasium as gym
import numpy as np
import pytest
from pyboy import PyBoy

from gb_pixel_env import BadInput, restore, snapshot
from gb_pixel_env.emulators import PyBoyEmulator, Rom
from gb_pixel_env.emulators.states import write_state
from gb_pixel_env.evaluation.runs import read_records
from helpers import ROM, ROOT, TOWN, UP, Walk, cartridge, extension, frames_of, gbpixel, thicket

SPINS, SLEEPS = b"\x18\xfe", b"\x76\x18\xfd"


def pyboys_own(data, path, **options):
    """Saved with PyBoy's defaults, and a button down."""
    pyboy = PyBoy(io.BytesIO(data), window="null", log_level="CRITICAL", **options)
    pyboy.tick(300)
    pyboy.button("start", 8)
    pyboy.tick(150)
    pyboy.button_press("a")
    pyboy.tick(1)
    with path.open("wb") as file:
        pyboy.save_state(file)
    pyboy.stop(save=False)
    return path


@pytest.mark.parametrize("release", ["2.2.2", "2.4.1", "2.5.1", "2.6.0", "2.7.0"])
def test_a_state_from_an_earlier_pyboy_opens_and_plays(tmp_path, release):
    with zipfile.ZipFile(ROOT / "tests" / "samples" / "pyboy-states.zip") as archive:
        env = thicket(state=archive.extract(f"{release}.state", tmp_path), labels=True)

    ys = [env.reset(seed=0)[1]["labels"]["y"], env.step(UP)[4]["labels"]["y"]]

    assert ys == [4, 3]


def test_its_palette_and_held_buttons_are_not_carried_over(tmp_path):
    state = pyboys_own(ROM.read_bytes(), tmp_path / "mine.state")
    env = thicket(state=state, jitter=False, render_mode="rgb_array", labels=True)

    env.reset(seed=0)

    assert np.unique(env.render()).tolist() == [0, 85, 170, 255]
    assert env.step(UP)[4]["labels"]["y"] == 4


@pytest.mark.parametrize(("code", "ram"), [(SPINS, 0), (SLEEPS, 0), (SPINS, 3)])
def test_another_roms_raw_state_is_refused_and_its_own_is_not(tmp_path, code, ram):
    rom = tmp_path / "other.gb"
    rom.write_bytes(cartridge(code, kind=3 * bool(ram), ram=ram))
    theirs, ours = (
        pyboys_own(path.read_bytes(), tmp_path / f"{path.stem}.state") for path in (rom, ROM)
    )

    with pytest.raises(BadInput, match="is not a state of"):
        thicket(state=theirs)
    with pytest.raises(BadInput, match="is not a state of"):
        gym.make("GBPixel/Cartridge-v0", rom=rom, state=ours)
    assert gym.make("GBPixel/Cartridge-v0", rom=rom, state=theirs).reset(seed=0)[0].shape[0] == 4


def with_colour_flag(flag, path):
    data = bytearray(ROM.read_bytes())
    data[0x143], data[0x14D] = flag, (data[0x14D] + data[0x143] - flag) % 256
    path.write_bytes(data)
    return path


@pytest.mark.parametrize(("flag", "cgb"), [(0, True), (0x80, False)])
def test_a_state_from_the_other_console_plays_as_one_from_the_usual_grey_one(tmp_path, flag, cgb):
    rom = with_colour_flag(flag, tmp_path / "game.gb")
    state = pyboys_own(rom.read_bytes(), tmp_path / "other.state", cgb=cgb)
    env, twin = (
        gym.make("GBPixel/Cartridge-v0", rom=rom, state=source) for source in (state, None)
    )
    usual = thicket(state=pyboys_own(ROM.read_bytes(), tmp_path / "usual.state"))
    expected = frames_of(usual, 0, [UP, UP])

    for _ in range(2):
        assert (frames_of(env, 0, [UP, UP]) == expected).all()
    restore(twin, snapshot(env))
    assert (twin.step(UP)[0] == usual.step(UP)[0]).all()
    cold = gym.make("GBPixel/Cartridge-v0", rom=rom)
    assert (frames_of(twin, 0, [UP]) == frames_of(cold, 0, [UP])).all()


def test_another_roms_state_from_the_other_console_is_still_refused(tmp_path):
    with pytest.raises(BadInput, match="is another ROM's"):
        thicket(state=pyboys_own(cartridge(SLEEPS), tmp_path / "a.state", cgb=True))


def test_our_own_state_opens_though_its_rom_was_then_taken_for_grey(tmp_path):
    class TakenForGrey(Rom):
        colour = False

    path = with_colour_flag(0x88, tmp_path / "game.gb")
    rom = TakenForGrey(path, path.read_bytes())
    emulator = PyBoyEmulator(rom)
    emulator.press(None, 0, 300)
    write_state(tmp_path / "a.state", emulator, rom)
    env = gym.make("GBPixel/Cartridge-v0", rom=path, state=tmp_path / "a.state", jitter=False)

    env.reset(seed=0), env.step(UP), emulator.press("up", 8, 16)

    assert (env.unwrapped.emulator.grey() == emulator.grey()).all() and emulator.grey().std() > 0


@pytest.mark.slow
def test_links_behind_a_state_count_as_done(tmp_path):
    walk = Walk(seed=0).until(has_lamp=1).until(map=TOWN, busy=0)
    (tmp_path / "town.state").write_bytes(walk.env.unwrapped.emulator.save())
    game = extension(tmp_path / "g.toml", 'state = "town.state"\nlast_link = "lane"')

    gbpixel("run", game, "--policy", "teacher", "--runs", 1, "--no-film", "--out", tmp_path / "r")

    (record,) = read_records(tmp_path / "r")
    assert record["crossed"] and record["links"][:-1] == [0] * 16 and record["decisions"] < 150
