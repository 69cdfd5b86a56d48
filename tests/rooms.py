"""Teaching the tests' own small cartridges, and the ways through that of look_alikes.c."""

import contextlib
import copy
import shutil
import tomllib
from dataclasses import replace
from pathlib import Path
from unittest import mock

from gb_pixel_env.discovery import surroundings, takeover
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.evaluation.runs import actions_of, read_records
from gb_pixel_env.teaching.demonstrated import analysis, practice
from gb_pixel_env.teaching.demonstrated.analysis import DemoAnalysis
from gb_pixel_env.teaching.efforts import EFFORTS, Effort, Round
from helpers import few_moments, gbpixel, write

HALL, STUDY, DECOY, ATTIC = range(4)
ROOM = 0xC030
TO_THE_STUDY = "120 go right:24 up:24*6 right:24*6 up:24 48"  # past the decoy's door
TO_THE_ATTIC = f"{TO_THE_STUDY} left:24*4 up:24*7 48"
# As if teach had found, for the scene, the byte that the study and the decoy share.
SHARED_LABEL = "[labels]\nmap.address = 0xC000\ny.address = 0xC012\n"
SMALL = Effort((), (), rounds=(Round(1000, 150, 0.05), Round(600, 100, 0.03)), screen=0, runs=10)
UNTRAINED = replace(SMALL, rounds=(Round(50, 1, 0.0, rate=1e-9),))


def profile(rom, folder, text=""):
    return write(folder / "mine.toml", f"format = 1\nrom = '{rom}'\n{text}")


_TRIED = {}


def _try_buttons_once(prober, game, presses, *, shown):
    """Many tests have the same demonstration, and these trials are nearly half of an analysis."""
    keys = game.source.model_dump_json(
        include={"actions", "hold", "release", "blend", "route"}, exclude_unset=True
    )
    key = prober.emulator.save(), tuple(presses), shown, keys
    if key not in _TRIED:
        _TRIED[key] = takeover.try_buttons(prober, game, presses, shown=shown)
    return copy.deepcopy(_TRIED[key])


@contextlib.contextmanager
def little_play():
    """The rooms are so small that far less play than usual finds the labels and the way."""
    trips = mock.patch.object(surroundings, "_LEAST", 28)
    trials = mock.patch.object(analysis, "try_buttons", _try_buttons_once)
    with trips, few_moments(), trials, mock.patch.object(practice, "_LEAST", 1000):
        yield


@little_play()
def teach(*words, effort=SMALL, practises=True):
    """``practises`` may be False where it is no matter how good the teacher is."""
    brief = mock.patch.multiple(practice, _LEAST=100, _A_ROW=1, _MOST_ROUNDS=3)
    with (
        mock.patch.dict(EFFORTS, quick=effort, full=replace(effort, runs=12)),
        contextlib.nullcontext() if practises else brief,
    ):
        return gbpixel("teach", *words)


def copy_of(result, tmp_path):
    return shutil.copytree(result["out"], tmp_path / "copy")


@little_play()
def understood(rom, folder, *demos, text="", actions=None, **options):
    """The profile that is found, and the notes on it."""
    paths = [write(folder / f"{number}.demo", words) for number, words in enumerate(demos)]
    with GBPixelEnv(game=profile(rom, folder, text)) as game:
        result = DemoAnalysis(game, paths, actions, 0, **options).work(folder / "found", 1)
    return tomllib.loads((folder / "found" / "game.toml").read_text()), result["notes"]


def true_rooms(game, runs):
    """For each run of that folder: whether it is said to cross, and the room that it ends in."""
    endings = []
    with contextlib.closing(GBPixelEnv(game=game)) as env:
        for record in read_records(Path(runs)):
            env.reset(seed=record["seed"])
            for action in actions_of(record):
                env.step(action)
            env.emulator.press(None, 0, 60)
            endings.append((record["crossed"], env.emulator.read(ROOM, 1)[0]))
    return endings
