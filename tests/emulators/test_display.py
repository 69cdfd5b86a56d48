"""A loaded state draws the same pictures, whatever the emulator did before."""

import pytest

from gb_pixel_env.emulators import PyBoyEmulator, Rom
from helpers import ROM, cartridge

# With the screen off, it rules lines on the window layer. A switches the screen on. While B is
# down, it switches it off again at line 43.
RULED_WINDOW = cartridge(
    bytes.fromhex(
        "f044 fe90 20fa afe040 3dea0080 ea0180 3e07e04b"
        "3e10e000 f000f000 e601 20f4 3eb1e040"
        "3e10e000 f000 e602 20f6 f044 fe2b 20fa afe040 18db"
    )
)


def next_picture(emulator, state):
    emulator.load(state)
    emulator.press("a", 4, 4)
    return emulator.grey().copy()


@pytest.fixture(scope="module")
def in_the_dark():
    """A state with the screen off, and the picture that follows it."""
    emulator = PyBoyEmulator(Rom(ROM, RULED_WINDOW))
    emulator.press(None, 0, 200)
    state = emulator.save()
    next_picture(emulator, state)
    picture = next_picture(emulator, state)
    assert picture[:9, 0].tolist() == [0, *[255] * 7, 0]
    return state, picture


def test_a_new_emulator_draws_as_a_used_one_does(in_the_dark):
    state, picture = in_the_dark

    assert (next_picture(PyBoyEmulator(Rom(ROM, RULED_WINDOW)), state) == picture).all()


def test_so_does_one_whose_last_frame_was_cut_short(in_the_dark):
    state, picture = in_the_dark
    emulator = PyBoyEmulator(Rom(ROM, RULED_WINDOW))
    next_picture(emulator, state)
    emulator.press("b", 1, 0)

    assert emulator.read(0xFF40, 1) == b"\0"
    assert (next_picture(emulator, state) == picture).all()
