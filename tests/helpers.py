"""What several test files share."""

import contextlib
import io
import json
import subprocess
import sys
from pathlib import Path
from unittest import mock

import gymnasium as gym
import numpy as np

from gb_pixel_env import cli
from gb_pixel_env.corpus.episode import EpisodeWriter
from gb_pixel_env.corpus.folder import add_episode
from gb_pixel_env.discovery import explorer, takeover
from gb_pixel_env.games import catalogue
from gb_pixel_env.teaching import Teacher

ROOT = Path(__file__).parent.parent
THICKET = catalogue.built_in()["thicket"].profile.parent
ROM = THICKET / "thicket.gb"
SKERRY_ROM = THICKET.with_name("skerry") / "skerry.gb"
UP, DOWN, LEFT, RIGHT, A, B = range(6)
LOFT, HOME, VILLAGE, LODGE, MEADOW, TOWN, SHOP, CLINIC, LANE = range(9)
SOUTH_GATE, FOREST, NORTH_GATE, HILLTOP, COTTAGE, INN = range(9, 15)


def thicket(**options):
    return gym.make("GBPixel/Thicket-v0", **options)


def gbpixel(*arguments):
    """Run a command in this process with --json. Returns its exit code, JSON and stderr."""
    words, out, err = list(map(str, arguments)), io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        code = cli.main([*words, "--json"])
    if code in (cli.DONE, cli.REFUSED):  # every result must also print without --json
        with contextlib.redirect_stdout(io.StringIO()):
            cli.make_parser().parse_args(words).command.show(json.loads(out.getvalue()))
    return code, json.loads(out.getvalue()), err.getvalue()


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def frames_of(env, seed, buttons):
    first, _ = env.reset(seed=seed)
    return np.stack([first, *(env.step(button)[0] for button in buttons)])


def synthetic_corpus(folder, episodes, *, seed=0):
    """Record episodes given as lists of (frame, labels), with no emulator."""
    for number, rows in enumerate(episodes):
        (first, labels), *rest = rows
        writer = EpisodeWriter(np.stack([first] * 4), labels, seed=seed + number)
        for frame, labels in rest:
            writer.add(0, frame[None], labels)
        add_episode(folder, writer.pack())
    return folder


class Walk:
    """A game of Thicket that a test can hand to the teacher and take back."""

    def __init__(self, seed, **teacher_options):
        self.env = thicket(labels=True, budget=10**6)
        self.teacher = Teacher(self.env.unwrapped.profile, **teacher_options)
        self.observation, info = self.env.reset(seed=seed)
        self.history = [info["labels"]]
        self.advice = self.teacher.advise(self.labels)

    @property
    def labels(self):
        return self.history[-1]

    @property
    def cell(self):
        return self.labels["map"], self.labels["x"], self.labels["y"]

    def press(self, *buttons):
        for button in buttons:
            self.teacher.pressed(button)
            self.observation, *_, info = self.env.step(button)
            self.history.append(info["labels"])
            self.advice = self.teacher.advise(self.labels)

    def until(self, limit=3400, **wanted):
        for _ in range(limit):
            if all(self.labels[name] == value for name, value in wanted.items()):
                return self
            self.press(self.advice[0])
        raise AssertionError(f"never reached {wanted}; stopped at {self.labels}")


class Slides(gym.Env):
    """Shows a list of observations in turn. It stands for any environment, not for an emulator."""

    def __init__(self, slides):
        self.slides = np.array(slides, np.float32).reshape(len(slides), -1)
        self.observation_space = gym.spaces.Box(0, 1, self.slides.shape[1:])
        self.action_space = gym.spaces.Discrete(1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.at = 0
        return self.slides[0].copy(), {}

    def step(self, action):
        self.at += 1
        over = self.at == len(self.slides) - 1
        return self.slides[self.at].copy(), float(self.at), over, False, {"at": self.at}


def cartridge(code=b"", *, kind=0, size=0, ram=0):
    """A ROM that is empty but for a header, and that code at its entry."""
    data = bytearray(0x8000 << size)
    data[0x100:0x103], data[0x150 : 0x150 + len(code)] = b"\xc3\x50\x01", code
    data[0x147:0x14A] = kind, size, ram
    data[0x14D] = (-sum(data[0x134:0x14D]) - 25) & 0xFF
    return bytes(data)


def compiled(name, folder):
    """The cartridge whose C is in this folder of tests, built in ``folder``."""
    for command in (
        ["sdcc", "-msm83", "--no-std-crt0", "--code-loc", "0x150", ROOT / "tests" / f"{name}.c"],
        ["makebin", f"{name}.ihx", "code"],
    ):
        subprocess.run(command, cwd=folder, check=True)
    (folder / "game.gb").write_bytes(cartridge((folder / "code").read_bytes()[0x150:]))
    return folder / "game.gb"


@contextlib.contextmanager
def few_moments():
    """Our own cartridges are so plain that far fewer moments than usual show what is steered."""
    with mock.patch.object(takeover, "MOMENTS", 8), mock.patch.object(explorer, "MOMENTS", 8):
        yield


def unknown_copy(rom, path):
    """The same game under another hash, which no built-in profile knows."""
    data = bytearray(rom.read_bytes())
    data[0x142] ^= 0x41  # in the title
    data[0x14D] = (-sum(data[0x134:0x14D]) - 25) & 0xFF
    path.write_bytes(data)
    return path


def extension(path, text):
    """A profile that extends Thicket's."""
    return write(path, f'format = 1\nextends = "thicket"\n{text}')


def command(*arguments, before=""):
    """The command line of a real process. ``before`` is Python to run first."""
    program = f"{before}\nimport sys, gb_pixel_env.cli as cli\nsys.exit(cli.main())"
    return [sys.executable, "-c", program, *map(str, arguments)]


# An effort small enough for a test, for a route of a few dozen decisions.
TINY_EFFORT = """
from gb_pixel_env.teaching.efforts import EFFORTS, Effort, NamedDriver, CorpusSpec, Round
EFFORTS["quick"] = Effort(
    corpora=(CorpusSpec("teacher", NamedDriver("teacher", stray=0.04), 1500, 0),),
    reserves=(CorpusSpec("more", NamedDriver("teacher", stray=0.04), 1500, 5000),),
    rounds=(Round(1200, 200, 0.05), Round(800, 150, 0.03)),
    screen=0,
    runs=6,
)
"""
SHORT_TRIAL = "import gb_pixel_env.teaching.checks.checking as checking; checking._TRIAL = 100"
