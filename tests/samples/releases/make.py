"""How the zips here were made. Never remake one: add the next release's beside them.

With a release first on PYTHONPATH, in an empty folder: python make.py COMMIT. The release writes
every file. Its effort is cut down, and its weights are rounded, so that they take little room.
"""

import hashlib
import json
import shutil
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import torch

import gb_pixel_env
from gb_pixel_env import cli
from gb_pixel_env.teaching import efforts
from gb_pixel_env.teaching.efforts import Effort, Round

NEAR = 'format = 1\nextends = "thicket"\nlast_link = "downstairs"\nbudget = 40\n'
BUTTONS = [1, 1, 2, 2, 4, 0, 3, 3]


def gbpixel(words):
    assert cli.main([*words.split(), "--workers", "1"]) == 0


def frames_hash(**options):
    with gym.make("GBPixel/Thicket-v0", **options) as env:
        frames = [env.reset(seed=3)[0], *(env.step(button)[0] for button in BUTTONS)]
    return hashlib.sha256(np.stack(frames).tobytes()).hexdigest()


def cut_down_teaching():
    def rounded(network):
        arrays = state_dict(network)
        for name, array in arrays.items():
            step = array.abs().max() / (3 if array.numel() > 10_000 else 15)
            arrays[name] = (array / step).round() * step + 0.0 if step else array
        return arrays

    state_dict = torch.nn.Module.state_dict
    torch.nn.Module.state_dict = lambda self, *given, **named: (
        state_dict(self, *given, **named) if given or named else rounded(self)
    )
    spec = getattr(efforts, "CorpusSpec", None) or efforts.Play
    corpus = spec("teacher", efforts.NamedDriver("teacher", stray=0.04), 300, 0)
    efforts.EFFORTS["quick"] = Effort((corpus,), (), (Round(800, 200, 0.05),), screen=0, runs=2)


def first_release():
    Path("near.toml").write_text(NEAR)
    gbpixel("collect near.toml --decisions 20 --out corpus")
    gbpixel("run near.toml --runs 2 --no-film --out run")
    with gym.make("GBPixel/Thicket-v0") as env:
        env.reset(seed=0)
        for button in (0, 0, 3):
            env.step(button)
        env.unwrapped.save_state("loft.state")
    gbpixel("teach thicket --until downstairs --out taught")
    return {"loft.state": frames_hash(state="loft.state")}


def second_release():
    with gym.make("GBPixel/ThicketGoals-v0", start_at="downstairs", graded=True) as env:
        env.reset(seed=0)
        gb_pixel_env.save_start(env, "downstairs.start")
    gbpixel("benchmark --games near.toml --policy replay --runs 2 --out benchmark")
    gbpixel("explore thicket --decisions 300 --out explored")
    shutil.copy(Path(gb_pixel_env.__file__).parent / "games/thicket/thicket.gb", "unknown.gb")
    rom = bytearray(Path("unknown.gb").read_bytes())
    rom[0x142] ^= 0x41  # as helpers.unknown_copy does
    rom[0x14D] = (-sum(rom[0x134:0x14D]) - 25) & 0xFF
    Path("unknown.gb").write_bytes(rom)
    Path("stairs.demo").write_text("200 start:120 go right:24*3 up:24*3 right:24*3 up:24 90")
    gbpixel("teach unknown.gb --demo stairs.demo --out demonstrated")
    return {"downstairs.start": frames_hash(state="downstairs.start")}


if __name__ == "__main__":
    cut_down_teaching()
    hashes = first_release() | ({} if sys.argv[1] == "6e47303" else second_release())
    Path("frames.json").write_text(json.dumps(hashes))
    for bulky in ("work", "*.gif", "timeline.png", "*.html", "events.*", "*.gb"):
        for path in list(Path().rglob(bulky)):
            shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    shutil.make_archive(str(Path(__file__).with_name(sys.argv[1])), "zip")
