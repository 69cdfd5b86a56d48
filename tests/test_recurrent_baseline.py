"""The baseline with a memory in place of goals."""

import importlib

import numpy as np
import pytest

from gb_pixel_env.corpus import Corpus
from gb_pixel_env.corpus.episode import EpisodeWriter
from gb_pixel_env.corpus.folder import add_episode
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.network.muon import Muon
from gb_pixel_env.observation import SHAPE
from gb_pixel_env.sb3 import Checkpoint
from gb_pixel_env.teaching import Round
from helpers import ROOT, extension, gbpixel, write

pytestmark = pytest.mark.slow


@pytest.fixture
def baseline(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "experiments")
    return importlib.import_module("recurrent_baseline")


def stacks(cue, length):
    """Only the first picture tells two episodes apart."""
    frames = np.full((length + 3, *SHAPE[1:]), 128, np.uint8)
    frames[:4] = 255 * cue
    return [frames[row : row + 4] for row in range(length)]


def test_it_acts_on_what_it_saw_long_before_the_four_frames(baseline, tmp_path):
    for cue, length in [(0, 14), (1, 14), (0, 20), (1, 20)]:
        (first, *rest), labels = stacks(cue, length), {"advice": 1 << cue, "goal": 0}
        writer = EpisodeWriter(first, labels, seed=length + cue)
        for stack in rest:
            writer.add(cue, stack, labels)
        add_episode(tmp_path, writer.pack())
    learner, out = baseline.RecurrentLearner(GBPixelEnv(game="thicket")), tmp_path / "model.zip"

    learner.learn(Corpus(tmp_path), None, out, Round(0, 90, 0), 0, 1, print)

    model = Checkpoint(out, ["default"])
    for cue in (0, 1):
        state, chosen = None, []
        for stack in stacks(cue, 19):
            action, state = model.predict({"pixels": stack}, state, deterministic=True)
            chosen.append(action)
        assert chosen[4:] == [cue] * 15


def test_it_gets_the_optimiser_that_its_rounds_are_sized_for(baseline, tmp_path, monkeypatch):
    (first, second), labels, given = stacks(0, 2), {"advice": 1, "goal": 0}, []
    (writer := EpisodeWriter(first, labels, seed=0)).add(0, second, labels)
    add_episode(tmp_path, writer.pack())
    monkeypatch.setattr(Muon, "step", lambda self: given.extend(self.param_groups[0]["params"]))
    learner = baseline.RecurrentLearner(GBPixelEnv(game="thicket"))

    learner.learn(Corpus(tmp_path), None, tmp_path / "m", Round(0, 1, 0, muon=True), 0, 1, print)

    assert sorted(weight.dim() for weight in given) == [2, 4, 4, 4]


def test_it_learns_from_a_games_teacher_and_plays_with_no_goals(baseline, tmp_path):
    out, told, rounds = tmp_path / "model.zip", [], [Round(100, 3, 0.0)] * 3
    game = extension(tmp_path / "near" / "game.toml", 'last_link = "lodge"\nbudget = 100').parent
    write(game / "goals.toml", "format = 1")

    def has_time():
        return not told[-1].startswith("round 1")

    baseline.clone_without_goals(game, out, has_time, rounds=rounds, screen=0, report=told.append)
    flags = "--policy", out, "--goals", "none", "--budget", 20, "--runs", 1, "--no-film"
    code, result, _ = gbpixel("run", game, *flags, "--out", tmp_path / "runs")

    assert (code, result["runs"]) == (0, 1) and told[-1].startswith("round 1: loss")
