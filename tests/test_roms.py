import hashlib
import io
import subprocess
import sys
import zipfile

import gymnasium as gym
import numpy as np
import pytest

from gb_pixel_env import BadInput
from helpers import ROM, gbpixel, thicket, write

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
    "padded": (DATA + b"x" * 5, "5 stray bytes"),
    "noise": (np.random.default_rng(0).bytes(0x8000), "is not a Game Boy ROM"),
    "zeros": (bytes(0x8000), "is not a Game Boy ROM"),
    "web page": (b"\n<!DOCTYPE html><html>" + b" " * 999, "is a web page"),
    "wrong": (OTHER, f"is {hashlib.sha1(OTHER).hexdigest()}, and the profile expects {SHA1}"),
    "zip of two": (zipped(a_gb=DATA, b_gb=DATA), "holds 2 .gb or .gbc files"),
    "zip of none": (zipped(read_me=b"hello"), "holds 0 .gb or .gbc files"),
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


def test_a_zip_of_one_rom_opens(tmp_path):
    path = tmp_path / "my gäme.zip"
    path.write_bytes(zipped(GAME_GB=DATA, readme_txt=b"hello"))

    assert thicket(rom=path).unwrapped.rom.sha1 == SHA1


def test_a_rom_is_found_by_its_hash(tmp_path, monkeypatch):
    game = write(tmp_path / "g.toml", f'format = 1\nsha1 = ["{SHA1.upper()}"]')
    (tmp_path / "a.gb").write_bytes(b"rubbish")
    (tmp_path / "b.gb").write_bytes(OTHER)
    monkeypatch.setenv("GBPIXEL_ROMS", str(tmp_path))
    with pytest.raises(BadInput, match=f"No ROM in .* {SHA1}"):
        gym.make("GBPixel/Cartridge-v0", game=game)

    (tmp_path / "c.GB").write_bytes(DATA)

    assert gym.make("GBPixel/Cartridge-v0", game=game).unwrapped.rom.path.name == "c.GB"


def test_a_cartridge_needs_a_rom():
    with pytest.raises(BadInput, match="No ROM was given"):
        gym.make("GBPixel/Cartridge-v0")
