"""The libretro back end, on the real core."""

import itertools
import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import gymnasium as gym
import numpy as np
import psutil
import pytest
from gymnasium.utils.env_checker import check_env

from gb_pixel_env import BadInput
from gb_pixel_env.emulators import GambatteEmulator, Rom
from helpers import DOWN, RIGHT, ROM, UP, cartridge, frames_of, gbpixel, thicket, write

BUTTONS = np.random.default_rng(0).integers(6, size=60)


def gambatte(**options):
    return thicket(emulator="gambatte", **options)


def test_gymnasiums_checker_passes():
    check_env(gambatte().unwrapped)


def test_it_shows_pyboys_pictures_shade_for_shade():
    ours, pyboy = gambatte(render_mode="rgb_array"), thicket(render_mode="rgb_array")
    down_the_stairs = [UP] * 4 + [RIGHT] * 6 + [DOWN]

    assert (frames_of(ours, 0, down_the_stairs) == frames_of(pyboy, 0, down_the_stairs)).all()
    assert (ours.render() == pyboy.render()).all()
    assert set(np.unique(ours.render())) == {0, 85, 170, 255}


def test_it_reads_the_memory_that_pyboy_does():
    ours, pyboy = gambatte().unwrapped, thicket().unwrapped
    ours.reset(seed=0), pyboy.reset(seed=0)

    for address, count in [(0x3F80, 300), (0x8800, 999), (0xC104, 20), (0xFF47, 1), (0xFFFF, 1)]:
        assert ours.emulator.read(address, count) == pyboy.emulator.read(address, count)
    assert ours.emulator.read(0xE104, 20) == ours.emulator.read(0xC104, 20)


def test_instances_in_one_process_keep_to_themselves():
    alone = [frames_of(gambatte(), seed, BUTTONS[seed:][:50]) for seed in range(3)]
    envs = [gambatte() for _ in range(3)]

    together = [[env.reset(seed=seed)[0] for seed, env in enumerate(envs)]]
    together += [[env.step(BUTTONS[i + n])[0] for n, env in enumerate(envs)] for i in range(50)]

    assert (np.array(together).swapaxes(0, 1) == alone).all()


def test_neither_earlier_play_nor_reading_labels_changes_a_seed():
    used = gambatte(labels=True)
    frames_of(used, 9, [*[UP] * 4, *[RIGHT] * 6, *BUTTONS])  # through a door, with the screen off

    assert (frames_of(used, 1, BUTTONS) == frames_of(gambatte(), 1, BUTTONS)).all()


@pytest.mark.slow
def test_the_shipped_weights_cross_and_stdout_is_one_json_object(tmp_path):
    flags = ["--emulator", "gambatte", "--runs", "1", "--no-film", "--json", "--out", tmp_path]

    output = subprocess.check_output([sys.executable, "-m", "gb_pixel_env.cli", "run", *flags])

    assert json.loads(output)["crossed"] == 1


def test_a_state_keeps_its_picture_and_refuses_the_other_emulator(tmp_path):
    env, path = gambatte(), tmp_path / "a.state"
    last = frames_of(env, 0, BUTTONS)[-1]
    env.unwrapped.save_state(path)

    assert (gambatte(state=path, jitter=False).reset()[0] == last[-1]).all()
    with pytest.raises(BadInput, match="saved with the emulator gambatte, not pyboy"):
        thicket(state=path)


def test_damage_to_a_states_lengths_is_refused_rather_than_crashing():
    emulator = gambatte().unwrapped.emulator
    state = bytearray(emulator.save())
    state[state.index(b"wram\0") + 5] = 0xFF

    for bad in (bytes(state), b"", thicket().unwrapped.emulator.save()):
        with pytest.raises(BadInput, match="not one that this Gambatte saved"):
            emulator.load(bad)


def test_ctrl_c_is_heard_in_the_middle_of_a_frame():
    emulator = gambatte().unwrapped.emulator

    for _ in range(10):
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.01, signal.raise_signal, [signal.SIGINT]).start()
            emulator.press("a", 1, 20_000)


def test_closing_unloads_the_library_and_later_use_is_an_error():
    def copies():
        return {
            region.path
            for region in psutil.Process().memory_maps()
            if "gambatte_libretro" in region.path
        }

    before, env = copies(), gambatte().unwrapped
    env.reset(seed=0)
    (ours,) = copies() - before
    env.close(), env.close()

    assert ours not in copies() and not Path(ours).exists()
    with pytest.raises(BadInput, match="is closed"):
        env.step(0)


def test_it_survives_an_illegal_opcode(tmp_path):
    data = bytearray(ROM.read_bytes())
    data[0x100] = 0xD3
    (tmp_path / "bad.gb").write_bytes(data)
    env = gym.make("GBPixel/Cartridge-v0", rom=tmp_path / "bad.gb", emulator="gambatte")

    stacks = frames_of(env, 0, BUTTONS[:5])

    assert (stacks == stacks[0]).all()


@pytest.mark.parametrize(("name", "message"), [("gone.so", "no file"), ("a.so", "not a libretro")])
def test_a_wrong_core_gets_one_message(tmp_path, monkeypatch, name, message):
    write(tmp_path / "a.so", "text")
    monkeypatch.setenv("GBPIXEL_GAMBATTE", str(tmp_path / name))

    code, _, errors = gbpixel("run", "--emulator", "gambatte", "--out", tmp_path / "out")

    assert (code, errors.count("\n")) == (2, 1) and message in errors


def test_the_game_hears_every_set_of_buttons():
    # After each vertical blank, it copies the directions to C000, and the other buttons to C001.
    code = "3e01e0ff afe00f 7600 3e20e000 f000 ea00c0 3e10e000 f000 ea01c0 18e7"
    emulator = GambatteEmulator(Rom(ROM, cartridge(bytes.fromhex(code))))
    by_bit = "right left up down a b select start".split()
    others = ([None, button] for button in by_bit[4:])

    for held in itertools.product([None, "right", "left"], [None, "up", "down"], *others):
        emulator.press("&".join(filter(None, held)) or None, 3, 0)

        heard = [not byte >> bit & 1 for byte in emulator.read(0xC000, 2) for bit in range(4)]
        assert heard == [button in held for button in by_bit]


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_no_code_runs_from_the_temporary_folder_which_may_forbid_that(tmp_path):
    program = (
        "import gymnasium as gym, gb_pixel_env\n"
        "env = gym.make('GBPixel/Thicket-v0', emulator='gambatte')\n"
        "env.reset()\n"
        "print(open('/proc/self/maps').read())"
    )

    maps = subprocess.check_output(
        [sys.executable, "-c", program], env=os.environ | {"TMPDIR": str(tmp_path)}, text=True
    )

    assert "r-x" in maps and str(tmp_path) not in maps and not list(tmp_path.iterdir())
