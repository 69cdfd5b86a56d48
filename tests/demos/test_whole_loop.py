"""From a first recording to a shared agent, in real windows with real keys."""

import json
import shlex
import shutil
import subprocess
import time
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from desk import Desk, screen_in
from gb_pixel_env import api
from gb_pixel_env.demos.dashboard import GREEN, RED
from gb_pixel_env.demos.demo_file import parse_demo
from gb_pixel_env.teaching import packing
from helpers import cartridge, command, compiled
from rooms import SMALL, UNTRAINED, teach

NO_TORCH = "import sys; sys.modules['torch'] = None"


def shows(colour):
    return lambda picture: (picture[:, 500:] == colour).all(axis=2).sum() > 100


def walk(desk, keys):
    """Tap each key once the step before it is over."""
    for key in keys.split():
        before = screen_in(desk.until(shows(RED)))
        desk.type([key])
        desk.until(lambda picture, before=before: (screen_in(picture) != before).any())
        time.sleep(0.6)


def pasted(line):
    return shlex.split(line)[1:]


@pytest.mark.slow
def test_record_continue_teach_take_over_teach_again_pack_and_run(display, tmp_path, monkeypatch):
    pytest.importorskip("torch")
    if not shutil.which("sdcc"):
        pytest.skip("needs sdcc")
    monkeypatch.chdir(tmp_path)
    code = compiled("look_alikes", tmp_path).read_bytes()[0x150:]
    Path("rooms.gb").write_bytes(cartridge(code, kind=0x03, ram=2))
    Path("rooms.sav").write_bytes(save := np.random.default_rng(0).bytes(0x2000))

    desk = Desk(display, "play", "rooms.gb", "--battery", "rooms.sav", "--out", "mine")
    time.sleep(3)  # the boot logo
    walk(desk, "Right Right Up Up Up")
    desk = Desk(display, *pasted(desk.leave()["carry_on"]))
    desk.type(["p"])
    walk(desk, "Right Right Right Right Right Up Up Up Up")
    _, weak, _ = teach(
        *pasted(desk.leave()["teach"])[1:],
        "--workers",
        1,
        effort=replace(UNTRAINED, runs=20),
        practises=False,
    )

    desk = Desk(display, "watch", weak["out"], "--seed", 1)
    desk.until(shows(GREEN))
    desk.do("keydown", "Right", "sleep", "2.5", "keyup", "Right", "keydown", "Up", "sleep", "1")
    desk.do("keyup", "Up", "key", "h")
    watched = desk.leave()
    code, better, _ = teach(
        *pasted(watched["teach"])[1:], "--workers", 1, effort=replace(SMALL, runs=20)
    )

    monkeypatch.setattr(packing, "measure", None)  # the card has the teaching's own figures
    Path("elsewhere").mkdir()
    packed = api.pack(better["out"], out="elsewhere/agent.zip")
    shutil.move("rooms.gb", "elsewhere")
    line = command("run", "agent.zip", "--runs", 5, "--workers", 1, "--json", before=NO_TORCH)
    ran = json.loads(
        subprocess.run(line, cwd="elsewhere", stdout=subprocess.PIPE, check=True).stdout
    )

    folder = Path(better["out"])
    assert weak["crossed"] < 10 < better["crossed"] == packed.crossed and code == 0
    assert [link["name"] for link in weak["links"]] == [link["name"] for link in better["links"]]
    assert parse_demo(folder / "play-2.demo") == parse_demo(Path(watched["demos"][0]))
    assert (
        (folder / "start.sav").read_bytes() == zipfile.ZipFile(packed.out).read("start.sav") == save
    )
    assert ran["crossed"] >= 4
