"""A pack serves as its folder does, holds nothing else, and is refused if it is not as written."""

import io
import json
import shutil
import zipfile
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import yaml
from PIL import Image

from gb_pixel_env import BadInput, api
from gb_pixel_env.emulators.rom import CACHE_VARIABLE
from gb_pixel_env.games import packs
from gb_pixel_env.games.profile import load_profile
from gb_pixel_env.student import Student
from gb_pixel_env.teaching.efforts import Effort
from helpers import ROM, ROOT, extension, gbpixel, unknown_copy

NAME = "Zoë's <b>game</b> | #1"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """Thicket's student on a ROM that is not built in, by a profile that is full of paths."""
    folder = tmp_path_factory.mktemp("private")
    rom, link = unknown_copy(ROM, folder / "mine.gb"), load_profile("thicket").links[1].name
    keys = f'name = "{NAME}"\nrom = "{rom}"\nsha1 = []\nbudget = 40\nlast_link = "{link}"'
    game = extension(folder / "game.toml", keys)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Effort, "runs", 3)
        return api.pack(game, workers=1, out=folder / "agent.zip"), game, rom


@pytest.fixture
def pack(made, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path / "cache"))  # the shared one may know the ROM
    (tmp_path / "downloads").mkdir()
    shutil.copy(made[2], "downloads/any name.gb")
    return Path(shutil.copy(made[0].out, "downloads/agent.zip"))


def files_in(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewrite(path, changes):
    """Change or add files, and keep the manifest's list true."""
    files = files_in(path) | changes
    listed = {"files": sorted(files.keys() - {"pack.json"})}
    files["pack.json"] = json.dumps(json.loads(files["pack.json"]) | listed)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)


def played(game, decisions=30):
    with gym.make("GBPixel/Cartridge-v0", game=game, goals=game, graded=True) as env:
        student, state, seen = Student.load(game, seed=0), None, [env.reset(seed=3)[0]]
        for _ in range(decisions):
            action, state = student.predict(seen[-1], state)
            seen.append(env.step(action)[0])
        return np.array([observation["pixels"] for observation in seen])


def test_it_plays_as_its_source_does_with_the_rom_that_is_beside_it(made, pack, person):
    flags = "--runs", 2, "--workers", 2

    ours, theirs = (gbpixel("run", game, *flags)[1] for game in (pack.resolve(), made[1]))
    person.moves = [None] * 100

    assert ours["crossed"] == 2 and ours["links"] == theirs["links"]
    assert gbpixel("replay", ours["out"])[1]["warnings"] == []
    assert "gbpixel-" not in Path(ours["out"], "run.json").read_text()
    assert gbpixel("run", made[1], "--policy", pack, *flags)[1]["links"] == ours["links"]
    assert gbpixel("watch", pack, "--speed", 0)[1]["crossed"]


def test_in_python_it_serves_zipped_or_unzipped(pack):
    shutil.unpack_archive(pack, "downloads/agent")

    assert (played(pack) == played("thicket")).all()
    assert (played("downloads/agent") == played(pack)).all()


def test_it_holds_no_rom_and_no_path_and_its_card_says_what_was_measured(made):
    result, _, rom = made
    files = files_in(result.out)
    inner = [
        part
        for name in files
        if ".npz" in name
        for part in files_in(io.BytesIO(files[name])).values()
    ]
    _, heading, text = files["README.md"].decode().split("---\n", 2)

    for data in (*files.values(), *inner):
        assert not any(
            secret in data for secret in (b"private", bytes(ROOT), rom.read_bytes()[:999])
        )
    (model,) = yaml.safe_load(heading)["model-index"]
    assert (model["name"], model["results"][0]["metrics"][0]["value"]) == (NAME, result.crossed / 3)
    assert f"This agent | {result.crossed}/3" in text and "Random play | 0/3" in text
    assert result.rom_sha1 in text and "gbpixel run agent.zip" in text and "<b>" not in text
    assert Image.open(io.BytesIO(files["film.gif"])).n_frames > 10


def test_with_no_rom_it_says_which_is_wanted(made, pack):
    Path("downloads/any name.gb").write_bytes(ROM.read_bytes())

    code, result, _ = gbpixel("run", pack)

    assert code == 2 and made[0].rom_sha1 in result["error"] and "THICKET" in result["error"]


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("game.toml", "format = 1", 'format = 1\nextends = "../other.toml"'),
        ("game.toml", "format = 1", 'format = 1\nrom = "pack.json"'),
        ("game.toml", "format = 1", 'format = 1\nstate = "~/1.state"'),
        ("game.toml", "format = 1", 'format = 1\ngoals = ["../goals.toml"]'),
        ("goals.toml", '"recogniser-1.npz"', '"../recogniser-1.npz"'),
        ("goals.toml", '"font.json"', '"..\\\\font.json"'),
    ],
)
def test_one_that_names_a_file_outside_it_is_refused(pack, name, old, new):
    rewrite(pack, {name: files_in(pack)[name].replace(old.encode(), new.encode())})

    for opener in (load_profile, Student.load):
        with pytest.raises(BadInput, match="leads outside the pack"):
            opener(pack)


@pytest.mark.parametrize("name", ["../up.toml", "sub/game.toml", "run.py", "GAME.toml"])
def test_one_with_a_file_that_no_pack_has_is_refused(pack, name):
    rewrite(pack, {name: b"format = 1"})

    with pytest.raises(BadInput, match="no part of a pack"):
        Student.load(pack)


def test_one_that_is_too_large_or_too_new_is_refused(pack):
    newer = files_in(pack)["pack.json"].replace(b'"format": 1', b'"format": 2')

    rewrite(pack, {"pack.json": newer})
    assert "Upgrade" in gbpixel("run", pack)[1]["error"]
    rewrite(pack, {"film.gif": bytes(packs.SIZE_LIMIT)})
    assert "too much for a pack" in gbpixel("run", pack)[1]["error"]


@pytest.mark.parametrize("seed", range(6))
def test_one_that_is_cut_or_has_a_wrong_byte_is_called_damaged(pack, seed):
    data = bytearray(pack.read_bytes())
    at = int(np.random.default_rng(seed).integers(1000, len(data) - 2000))
    data[at] ^= 0x55
    pack.write_bytes(data[:at] if seed % 2 else data)

    code, result, _ = gbpixel("run", pack)

    assert code == 2 and "agent.zip is damaged" in result["error"]


def test_it_replaces_no_other_file_and_needs_a_student(made, tmp_path):
    (other := tmp_path / "rom.zip").write_bytes(b"mine")

    errors = [
        gbpixel("pack", game, "--out", out)[1]["error"]
        for game, out in (
            (made[1], other),
            (made[1], tmp_path / "a.tar"),
            ("skerry", tmp_path / "a.zip"),
        )
    ]

    assert all(map(str.__contains__, errors, ("is no pack", "ends in .zip", "no student")))
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"mine"]
