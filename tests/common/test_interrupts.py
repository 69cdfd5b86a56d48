"""Ctrl-C always arrives: in a step, while the command loads, and in a later import."""

import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from gb_pixel_env.common import interrupts
from gb_pixel_env.emulators import PyBoyEmulator, Rom
from helpers import ROM, cartridge, command, frames_of, thicket, write


def soon(seconds):
    threading.Timer(seconds, signal.raise_signal, [signal.SIGINT]).start()


def test_it_arrives_in_a_step_loop_and_a_reset_then_plays_as_ever():
    env = thicket(budget=10**6)
    expected = frames_of(env, 0, [0, 3, 4])

    for attempt in range(20):
        with pytest.raises(KeyboardInterrupt):
            soon(0.002 + attempt / 5000)
            for decision in range(3000):
                env.step(decision % 6)

    assert (frames_of(env, 0, [0, 3, 4]) == expected).all()


def test_a_programs_own_handler_is_kept_and_hears_each_one():
    heard = []
    before = signal.signal(signal.SIGINT, lambda *_: heard.append(True))
    try:
        env = thicket(budget=10**6)
        env.reset(seed=0)
        for count in range(1, 6):
            soon(0.002)
            assert any(env.step(0) and len(heard) == count for _ in range(3000))
        with interrupts.between_imports(), interrupts.held():
            signal.raise_signal(signal.SIGINT)
            assert len(heard) == 5
    finally:
        signal.signal(signal.SIGINT, before)
    assert len(heard) == 6


def test_an_environment_works_in_another_thread():
    def play(emulator):
        return frames_of(thicket(emulator=emulator), 0, [0]).shape

    with ThreadPoolExecutor(2) as pool:
        assert set(pool.map(play, ["pyboy", "gambatte"])) == {(2, 4, 36, 40)}


@pytest.mark.parametrize("title", [b"", b"POKEMON RED", b"TETRIS"])  # PyBoy has plug-ins for some
def test_pyboy_runs_no_python_in_which_it_could_be_lost(title):
    data = bytearray(cartridge(b"\x18\xfe"))
    data[0x134 : 0x134 + len(title)] = title
    emulator, files = PyBoyEmulator(Rom(ROM, bytes(data))), set()
    emulator.press("a", 8, 52)

    sys.setprofile(lambda frame, *_: files.add(frame.f_code.co_filename))
    try:
        emulator.press("a", 8, 52)
    finally:
        sys.setprofile(None)

    assert files == {__file__, PyBoyEmulator.press.__code__.co_filename}


# Stands in for a library that turns whatever stops its import into an error of its own.
MANGLES = """
import signal, time
try:
    signal.raise_signal(signal.SIGINT)
    time.sleep(0.01)
except BaseException:
    raise ImportError("initialization failed") from None
"""
SCRIPT = "import sys\nfrom gb_pixel_env.cli import main\nsys.exit(main())"


def run(line, folder):
    done = subprocess.run(line, cwd=folder, capture_output=True, text=True, timeout=120)
    return done.returncode, done.stderr


@pytest.mark.parametrize("start", [["gbpixel"], ["-m", "gb_pixel_env.cli"]])
def test_the_command_ends_with_one_line_while_it_loads(tmp_path, start):
    write(tmp_path / "gymnasium.py", MANGLES)
    write(tmp_path / "gbpixel", SCRIPT)

    assert run([sys.executable, *start, "run"], tmp_path) == (130, interrupts.MESSAGE + "\n")


def test_a_program_that_only_imports_the_package_keeps_pythons_handler(tmp_path):
    check = "assert signal.getsignal(signal.SIGINT) is signal.default_int_handler"
    write(tmp_path / "mine" / "__init__.py", f"import signal, gb_pixel_env.cli\n{check}")
    write(tmp_path / "mine" / "__main__.py", "")

    assert run([sys.executable, "-m", "mine", "gb_pixel_env.cli"], tmp_path) == (0, "")


def test_a_later_import_is_finished_first_and_the_command_then_ends(tmp_path):
    write(tmp_path / "slow.py", f"{MANGLES}\nopen('whole', 'w').close()")
    job = (
        "import time, gb_pixel_env.cli.check as it\n"
        "it.execute = lambda **_: (__import__('slow'), time.sleep(60), open('went-on', 'w'))"
    )

    assert run(command("check", before=job), tmp_path) == (130, interrupts.MESSAGE + "\n")
    assert (tmp_path / "whole").exists() and not (tmp_path / "went-on").exists()


def test_one_that_a_library_has_turned_into_another_error_is_turned_back():
    with pytest.raises(KeyboardInterrupt), interrupts.between_imports():
        exec(MANGLES)

    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
