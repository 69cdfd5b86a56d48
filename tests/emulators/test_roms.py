import hashlib
import io
import subprocess
import sys
import zipfile

import gymnasium as gym
import numpy as np
import pytest

from gb_pixel_env import BadInput
from gb_pixel_env.emulators import load_rom, open_emulator
from helpers import ROM, cartridge, gbpixel, thicket, write

DATA = ROM.read_bytes()
SHA1 = hashlib.sha1(DATA).hexdigest()
OTHER = DATA[:-1] + b"\x00"


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in members.items():
            archive.writestr(name.replace("_", "."), data)
    return buffer.getvalue()


BAD = {
    "missing": (None, "There is no ROM at"),
    "empty": (b"", "is empty"),
    "cut in the header": (DATA[:200], "is cut short"),
    "cut at a bank": (DATA[:0x4000], "has 16,384 bytes, and its header promises 32,768"),
    "cut anywhere": (DATA[:12_345], "is cut short"),
    "cut, with no checksum": (cartridge(b"\x18\xfe")[:12_345], "is cut short"),
    "padded": (DATA + b"x" * 5, "5 stray bytes"),
    "noise": (np.random.default_rng(0).bytes(0x8000), "is not a Game Boy ROM"),
    "zeros": (bytes(0x8000), "is not a Game Boy ROM"),
    "web page": (b"\n<!DOCTYPE html><html>" + b" " * 999, "is a web page"),
    "wrong": (OTHER, f"is {hashlib.sha1(OTHER).hexdigest()}, and the profile expects {SHA1}"),
    "zip of two": (zipped(a_gb=DATA, b_gb=DATA), "holds 2 .gb or .gbc files"),
    "zip of none": (zipped(read_me=b"hello"), "holds 0 .gb or .gbc files"),
    "zip of a cut one": (zipped(a_gb=DATA[:0x4000]), "is cut short"),
    "cut zip": (zipped(a_gb=DATA)[:999], "Cannot open the zip"),
}


@pytest.mark.parametrize("command", ["run", "collect"])
@pytest.mark.parametrize("kind", BAD)
def test_a_bad_rom_gets_one_message_and_exit_code_2(tmp_path, command, kind):
    data, message = BAD[kind]
    rom = tmp_path / "game.gb"
    if data is not None:
        rom.write_bytes(data)

    code, _, errors = gbpixel(command, "--rom", rom, "--out", tmp_path / "out")

    assert code == 2
    assert message in errors and str(rom) in errors
    assert errors.count("\n") == 1
    assert not (tmp_path / "out").exists()


def test_the_real_command_prints_that_message_and_nothing_else(tmp_path):
    command = [sys.executable, "-m", "gb_pixel_env.cli", "run", "--rom", "none.gb"]

    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr == "gbpixel: There is no ROM at none.gb. Check the path.\n"


def test_unsupported_hardware_is_named(tmp_path):
    data = bytearray(DATA)
    data[0x147], data[0x14D] = 0xFC, (data[0x14D] - 0xFC) % 256
    (tmp_path / "camera.gb").write_bytes(data)

    with pytest.raises(BadInput, match="does not support the hardware"):
        gym.make("GBPixel/Cartridge-v0", rom=tmp_path / "camera.gb")


def changed(data, changes):
    return bytes(changes.get(at, byte) for at, byte in enumerate(data))


def summed(data):
    """With the checksum of the whole file filled in."""
    return data[:0x14E] + (sum(data) & 0xFFFF).to_bytes(2) + data[0x150:]


def opened(tmp_path, data, emulator=None):
    (tmp_path / "game.gb").write_bytes(data)
    return open_emulator(emulator, load_rom(tmp_path / "game.gb"))


COPIES = bytes.fromhex("fa4d01 3c ea00c0 18fe")  # its header checksum, plus one, to C000
UNTIDY = {
    "one bank": summed(cartridge(COPIES)[:0x4000]),
    "three banks of eight": summed(cartridge(COPIES, kind=1, size=2)[:0xC000]),
    "never padded": cartridge(COPIES)[: 0x150 + len(COPIES)],
    "wrong header checksum": changed(cartridge(COPIES), {0x14D: 7}),
}


@pytest.mark.parametrize("name", [None, "gambatte"])
@pytest.mark.parametrize("kind", UNTIDY)
def test_a_whole_rom_with_an_untidy_header_plays_and_reads_its_own_bytes(tmp_path, kind, name):
    data = UNTIDY[kind]
    emulator = opened(tmp_path, data, name)

    emulator.press(None, 0, 100)

    assert (emulator.name, emulator.read(0xC000, 1)[0]) == (name or "pyboy", data[0x14D] + 1)
    assert load_rom(tmp_path / "game.gb").sha1 == hashlib.sha1(data).hexdigest()


@pytest.mark.parametrize("name", ["pyboy", "gambatte"])
@pytest.mark.parametrize(("flag", "colour"), [(0x88, True), (0xC0, True), (0x40, False)])
def test_colour_is_bit_7(tmp_path, name, flag, colour):
    stores_a = bytes.fromhex("ea00c0 18fe")  # which a colour console starts at 0x11
    emulator = opened(tmp_path, changed(cartridge(stores_a), {0x143: flag}), name)

    emulator.press(None, 0, 200)

    assert (emulator.read(0xC000, 1) == b"\x11") == load_rom(tmp_path / "game.gb").colour == colour


def test_gambatte_opens_what_only_it_supports_and_pyboy_says_so(tmp_path, monkeypatch):
    huc1 = cartridge(COPIES, kind=0xFF)
    emulator = opened(tmp_path, huc1)
    emulator.press(None, 0, 10)

    assert (emulator.name, emulator.read(0xC000, 1)[0]) == ("gambatte", huc1[0x14D] + 1)
    with pytest.raises(BadInput, match=r"PyBoy does not .* supports it: use --emulator gambatte"):
        opened(tmp_path, huc1, "pyboy")
    with pytest.raises(BadInput, match="Nor does the other emulator"):
        opened(tmp_path, cartridge(kind=0x77), "gambatte")
    monkeypatch.setenv("GBPIXEL_GAMBATTE", str(tmp_path / "gone.so"))
    with pytest.raises(BadInput, match=r"The other emulator may\. .*gone\.so"):
        opened(tmp_path, huc1)


def test_a_zip_of_one_rom_opens(tmp_path):
    path = tmp_path / "my gäme.zip"
    path.write_bytes(zipped(GAME_GB=DATA, readme_txt=b"hello"))

    assert thicket(rom=path).unwrapped.rom.sha1 == SHA1


def test_a_zip_vouches_for_a_short_rom_with_no_checksum_of_its_own(tmp_path):
    short = cartridge(COPIES, kind=1, size=2)[:0x9000]

    assert opened(tmp_path, zipped(a_gb=short)).name == "pyboy"
    with pytest.raises(BadInput, match="is cut short"):
        opened(tmp_path, short)


def test_a_rom_is_found_by_its_hash(tmp_path, monkeypatch):
    game = write(tmp_path / "g.toml", f'format = 1\nsha1 = ["{SHA1.upper()}"]')
    (tmp_path / "a.gb").write_bytes(b"rubbish")
    (tmp_path / "b.gb").write_bytes(OTHER)
    monkeypatch.setenv("GBPIXEL_ROMS", str(tmp_path))
    monkeypatch.setenv("GBPIXEL_CACHE", str(tmp_path / "cache"))
    with pytest.raises(BadInput, match=f"No ROM in .* {SHA1}"):
        gym.make("GBPixel/Cartridge-v0", game=game)

    (tmp_path / "c.GB").write_bytes(DATA)

    assert gym.make("GBPixel/Cartridge-v0", game=game).unwrapped.rom.path.name == "c.GB"


def test_a_cartridge_needs_a_rom():
    with pytest.raises(BadInput, match="No ROM was given"):
        gym.make("GBPixel/Cartridge-v0")
