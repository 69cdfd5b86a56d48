"""``gbpixel games``, against a server on loopback. Skerry, under another hash, is the game."""

import hashlib
import http.server
import socket
import threading
import zipfile

import gymnasium as gym
import pytest

from gb_pixel_env import BadInput
from gb_pixel_env.games import catalogue, downloads
from gb_pixel_env.games.profile import game_and_rom, load_profile
from helpers import gbpixel, unknown_copy, write

PROFILE = """format = 1
name = "tern"
sha1 = ["{}"]
[origin]
title = "Tern"
author = "This project"
licence = "MIT"
kind = "platform"
repository = "ours/tern"
commit = "abc123"
path = "build/tern.gb"
"""


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.delenv("GBPIXEL_ROMS", raising=False)
    monkeypatch.setenv("GBPIXEL_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return tmp_path / "cache"


@pytest.fixture
def rom(tmp_path, monkeypatch):
    path = unknown_copy(catalogue.built_in()["skerry"].rom, tmp_path / "tern.gb")
    sha1 = hashlib.sha1(path.read_bytes()).hexdigest()
    profile = write(tmp_path / "tern" / "game.toml", PROFILE.format(sha1))
    game = catalogue.BuiltIn("Tern", profile, False, (sha1,), None, "test")
    monkeypatch.setitem(catalogue.built_in(), "tern", game)
    return path


@pytest.fixture
def server(rom, monkeypatch):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            served.asked.append(self.path)
            if served.fault == "404" or self.path != "/ours/tern/abc123/build/tern.gb":
                return self.send_error(404)
            data = rom.read_bytes()
            self.send_response(200)
            self.send_header("Content-Length", len(data))
            self.end_headers()
            self.wfile.write({"hash": data[::-1], "cut": data[:9000]}.get(served.fault, data))

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as served:
        served.asked, served.fault = [], None
        monkeypatch.setenv("GBPIXEL_MIRROR", f"http://127.0.0.1:{served.server_port}/")
        threading.Thread(target=served.serve_forever, args=[0.01]).start()
        yield served
        served.shutdown()


def plays():
    with gym.make("GBPixel/Cartridge-v0", game="tern") as env:
        return env.reset(seed=0)[0].shape == (4, 36, 40)


def test_get_shows_the_licence_and_downloads_once_what_make_only_names(server, rom, cache):
    with pytest.raises(BadInput, match="gbpixel games get tern"):
        plays()
    assert server.asked == []

    code, result, errors = gbpixel("games", "get", "tern")
    again = gbpixel("games", "get", "tern")[1]

    assert (code, result["added"], again["added"], len(server.asked)) == (0, ["tern"], [], 1)
    assert errors.count("\n") == 1 and "This project. Licence: MIT" in errors
    assert (cache / "tern.gb").read_bytes() == rom.read_bytes() and plays()


@pytest.mark.parametrize(
    ("fault", "told"),
    [("hash", "not the ROM"), ("cut", "cut short"), ("404", "404"), ("down", "no connection")],
)
def test_a_failed_download_gets_one_message_and_leaves_nothing(
    server, cache, monkeypatch, fault, told
):
    server.fault = fault
    with socket.socket() as deaf, monkeypatch.context() as patch:
        deaf.bind(("127.0.0.1", 0))
        if fault == "down":
            patch.setenv("GBPIXEL_MIRROR", f"http://127.0.0.1:{deaf.getsockname()[1]}")

        code, result, _ = gbpixel("games", "get", "tern")

    assert code == 2 and told in result["error"] and "games import" in result["error"]
    assert list(cache.iterdir()) == []
    server.fault = None
    assert gbpixel("games", "get", "tern")[0] == 0 and plays()


def test_one_missing_game_stops_no_other_and_a_damaged_copy_is_replaced(server, rom, cache):
    cache.mkdir()
    (cache / "tern.gb").write_bytes(rom.read_bytes()[:9000])

    code, result, _ = gbpixel("games", "get")

    roms = [name for name, game in catalogue.suite().items() if game.part != "whole"]
    assert code == 2 and len(server.asked) == len(roms)
    assert all(name in result["error"] for name in roms if name != "tern")
    assert plays()


@pytest.mark.parametrize(("asked", "roms"), [("whole", 3), ("squishy squishy-whole", 1)])
def test_a_part_is_got_by_its_name_and_a_rom_only_once(server, asked, roms):
    assert gbpixel("games", "get", *asked.split())[0] == 2 and len(server.asked) == roms


def test_import_goes_by_hash_whatever_the_name_depth_or_wrapping(rom, tmp_path):
    deep = write(tmp_path / "my games" / "é" / "carazu.gb", "not a ROM").parent
    with zipfile.ZipFile(deep / "Some Game (World).ZIP", "w") as archive:
        archive.write(rom, "x.GBC")

    code, result, _ = gbpixel("games", "import", deep.parent)

    assert (code, result["added"]) == (0, ["tern"]) and plays()
    assert [game["name"] for game in result["games"] if game["rom"]] == ["tern"]


@pytest.mark.parametrize(
    ("words", "told"),
    [
        ("get carazoo", "Did you mean 'carazu'"),
        ("get thicket", "no game of the suite"),
        ("improt .", "Did you mean 'import'"),
        ("import", "games import FOLDER"),
        ("import nowhere", "no folder or file"),
        ("import few", "has the hash"),
        ("import many", "over 2 files"),
    ],
)
def test_bad_input_gets_one_message(server, tmp_path, monkeypatch, cache, words, told):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(downloads, "MOST_FILES", 2)
    for name in ("few/a.gb", "many/a", "many/b", "many/c"):
        write(tmp_path / name, "text")

    code, _, errors = gbpixel("games", *words.split())

    assert code == 2 and told in errors and errors.count("\n") == 1
    assert not cache.exists() and not server.asked


def test_a_suites_rom_stays_bare_and_its_name_gives_way_to_a_users_folder(
    rom, tmp_path, monkeypatch
):
    write(tmp_path / "carazu" / "game.toml", 'format = 1\nname = "mine"')
    theirs = load_profile("carazu").name
    monkeypatch.chdir(tmp_path)

    assert (theirs, load_profile("carazu").name) == ("carazu", "mine")
    assert game_and_rom(rom, None) == (None, rom)
