"""A game that crashes PyBoy raises, and the environment can be used again."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import pytest

from gb_pixel_env import snapshot
from gb_pixel_env.emulators import EmulatorHung, PyBoyEmulator, Rom
from helpers import LEFT, RIGHT, ROM, cartridge, write

# It counts at C000 while it waits for Right, and then runs on into whatever follows.
WAITS_FOR_RIGHT = bytes.fromhex("2100c0 34 3e20 e000 f000 e601 20f2")


def booted(code):
    emulator = PyBoyEmulator(Rom(ROM, cartridge(code)))
    emulator.press(None, 0, 100)
    return emulator


def test_an_illegal_opcode_raises_until_the_next_reset(tmp_path):
    data = cartridge(WAITS_FOR_RIGHT + b"\xd3")
    (tmp_path / "hang.gb").write_bytes(data)
    game = write(tmp_path / "g.toml", 'format = 1\nrom = "hang.gb"\nstart = "200"')
    env = gym.make("GBPixel/Cartridge-v0", game=game)
    env.reset(seed=0), env.step(LEFT)
    before = env.unwrapped.emulator.save()

    for call in (lambda: env.step(RIGHT), lambda: env.step(LEFT), lambda: snapshot(env)):
        with pytest.raises(EmulatorHung, match=r"hang\.gb hung .* opcode 0xd3 at 0x015e"):
            call()

    env.reset(seed=0), env.step(LEFT)
    assert env.unwrapped.emulator.save() == before
    assert env.unwrapped.emulator.read(0, 0x8000) == data


def test_each_thread_hears_of_its_own_hang_alone():
    in_ram = bytes.fromhex("3efd ea00c1 c300c1")
    endings = {b"\xdb": "0xdb at 0x015e", in_ram: "0xfd at 0xc100", b"\x18\xfe": "None"}
    emulators = [booted(WAITS_FOR_RIGHT + ending) for ending in endings]

    with ThreadPoolExecutor(3) as pool:
        presses = [pool.submit(emulator.press, "right", 8, 16) for emulator in emulators]

    for press, expected in zip(presses, endings.values(), strict=True):
        assert expected in str(press.exception())


def test_a_forked_process_has_a_watchdog_of_its_own():
    program = """
import os, signal, sys
from gb_pixel_env.emulators import EmulatorHung, PyBoyEmulator, Rom
emulator = PyBoyEmulator(Rom("a.gb", sys.stdin.buffer.read()))
emulator.press(None, 0, 100)
if os.fork() == 0:
    signal.alarm(60)
    try:
        emulator.press("right", 8, 16)
    except EmulatorHung:
        os._exit(7)
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    rom = cartridge(WAITS_FOR_RIGHT + b"\xd3")

    assert int(subprocess.check_output([sys.executable, "-c", program], input=rom)) == 7


def test_a_frame_that_never_ends_for_another_reason_raises_too(monkeypatch):
    monkeypatch.setattr("gb_pixel_env.emulators.watchdog.SECONDS", 1)
    monkeypatch.setattr("gb_pixel_env.emulators.watchdog.watchdog._last_resort", None)
    # PyBoy fetches the last two bytes of bank 0 from another bank, so the opcode is out of sight.
    data = bytearray(
        cartridge(WAITS_FOR_RIGHT + bytes.fromhex("3e02 ea0020 c3fe3f"), kind=1, size=1)
    )
    data[0x7FFE] = data[0xBFFE] = 0xD3
    emulator = PyBoyEmulator(Rom(ROM, bytes(data)))
    emulator.press(None, 0, 100)

    with pytest.raises(EmulatorHung, match="a frame never ended"):
        emulator.press("right", 8, 16)
