"""Battery saves as other emulators write them, on cartridges that copy theirs into work RAM."""

import io
import struct
import zlib
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from pyboy import PyBoy

from gb_pixel_env import BadInput, api
from helpers import ROM, cartridge, gbpixel, write

MBC1, MBC2, MBC3_WITH_A_CLOCK, MBC5 = 0x03, 0x06, 0x10, 0x1B
# Enable the RAM. Copy A001 to C000, and with bank 3 switched in, A1FE to C001. Then write to it.
COPY = bytes.fromhex("3e0aea0000 fa01a0ea00c0 3e01ea0060 3e03ea0040 fafea1ea01c0 ea05a0 18fe")
SAVE = np.random.default_rng(0).bytes(0x8000)
PROFILE = """format = 1
rom = "game.gb"
start = "200"
sound = false
labels.first.address = 0xC000
links = [{ name = "loaded", done = "first=%d" }]
"""


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def files(save, kind=MBC5, ram=3, more=""):
    Path("game.gb").write_bytes(cartridge(COPY, kind=kind, ram=ram))
    Path("game.sav").write_bytes(save)
    return write(Path("game.toml"), more + PROFILE % SAVE[1])


def copied(**options):
    with gym.make("GBPixel/Cartridge-v0", game="game.toml", **options) as env:
        env.reset(seed=0)
        return list(env.unwrapped.emulator.read(0xC000, 2))


def compressed(save):
    packed = zlib.compress(save)
    return b"#RZIPv\x01#" + struct.pack("<IQI", 1 << 17, len(save), len(packed)) + packed


@pytest.mark.parametrize("emulator", ["pyboy", "gambatte"])
@pytest.mark.parametrize("kind", [MBC1, MBC3_WITH_A_CLOCK, MBC5])
@pytest.mark.parametrize(
    "save", [SAVE, SAVE + bytes(range(44)), SAVE + bytes(range(48)), compressed(SAVE)], ids=len
)
def test_the_game_reads_the_save_and_the_file_stays_as_it_was(save, kind, emulator):
    files(save, kind)

    assert copied(battery="game.sav", emulator=emulator) == [SAVE[1], SAVE[0x61FE]]
    assert Path("game.sav").read_bytes() == save and len(list(Path().iterdir())) == 3


@pytest.mark.parametrize("emulator", ["pyboy", "gambatte"])
def test_a_save_of_nibbles_is_read_packed_or_not_or_in_a_whole_bank(emulator):
    nibbles = np.frombuffer(SAVE[:512], np.uint8) | 0xF0
    packed = nibbles[::2] & 15 | nibbles[1::2] << 4

    for save in (nibbles.tobytes(), packed.tobytes(), nibbles.tobytes().ljust(0x2000, b"\0")):
        files(save, MBC2, 0)
        assert copied(battery="game.sav", emulator=emulator) == nibbles[[1, 0x1FE]].tolist()


def test_what_pyboy_itself_saves_is_read():
    files(b"")
    pyboy, written = PyBoy("game.gb", ram_file=io.BytesIO(SAVE), window="null"), io.BytesIO()
    pyboy.stop(ram_file=written)
    Path("game.gb.ram").write_bytes(written.getvalue())

    assert copied(battery="game.gb.ram") == [SAVE[1], SAVE[0x61FE]] != copied()


def test_a_profile_may_name_it_and_a_run_folder_remembers_it():
    game = files(SAVE)
    flags = "--policy", "random", "--runs", 1, "--budget", 2, "--workers", 1

    without = gbpixel("run", game, *flags)[1]
    given = gbpixel("run", game, *flags, "--battery", "game.sav", "--out", "given")[1]
    replayed = gbpixel("replay", "given")[0]
    Path("game.sav").write_bytes(SAVE[::-1])
    code, changed, _ = gbpixel("replay", "given")
    named = gbpixel("run", files(SAVE, more='battery = "game.sav"\n'), *flags)[1]

    assert (without["crossed"], given["crossed"], named["crossed"], replayed) == (0, 1, 1, 0)
    assert code == 2 and "battery_sha256" in changed["error"]


@pytest.mark.parametrize(
    ("save", "options", "words"),
    [
        (SAVE[:0x2000], {"battery": "game.sav"}, "8,192 bytes, and a battery save of .* 32,768"),
        (SAVE + b"\0", {"battery": "game.sav"}, "32,769 bytes"),
        (b"", {"battery": "game.sav"}, "has 0 bytes"),
        (compressed(SAVE)[:30] + SAVE, {"battery": "game.sav"}, "damaged"),
        (SAVE, {"battery": "other.sav"}, "no battery save at other.sav"),
        (SAVE, {"battery": 5}, "by its file's path"),
        (SAVE, {"battery": "game.sav", "rom": ROM}, "has no battery"),
        (SAVE, {"state": "game.sav"}, "is a battery save.*--battery"),
        (SAVE + bytes(48), {"state": "game.sav"}, "is a battery save"),
        (bytes(0x8000), {"state": "game.sav"}, "is a battery save"),
        (compressed(SAVE), {"state": "game.sav"}, "is a battery save"),
        (SAVE, {"battery": "1.state"}, "give it as --state"),
        (SAVE, {"battery": "game.sav", "state": "1.state"}, "a save of its own"),
    ],
    ids=lambda value: len(value) if isinstance(value, bytes) else None,
)
def test_a_file_that_is_not_this_games_save_is_refused_with_the_cause(save, options, words):
    with gym.make("GBPixel/Cartridge-v0", game=files(save)) as env:
        env.unwrapped.save_state("1.state")

    with pytest.raises(BadInput, match=words):
        copied(**options)


def test_a_demonstration_keeps_to_its_save_after_the_users_own_has_moved_on(person):
    game, person.moves = files(SAVE + bytes(48)), ["up"]
    demo = api.play(game, battery="game.sav", speed=0, out="mine").demo
    Path("game.sav").write_bytes(SAVE[::-1])

    looked = api.look(game, demo=demo)
    code, other, _ = gbpixel("look", game, "--demo", demo, "--battery", "game.sav")

    assert looked.labels[-1]["first"] == SAVE[1] and "format = 3" in Path(demo).read_text()
    assert code == 2 and "was played with the save whose SHA-256" in other["error"]
