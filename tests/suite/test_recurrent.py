"""The baseline with a memory in place of goals."""

import numpy as np

from gb_pixel_env.corpus import Corpus
from gb_pixel_env.corpus.episode import EpisodeWriter
from gb_pixel_env.corpus.folder import add_episode
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.observation import SHAPE
from gb_pixel_env.sb3 import Checkpoint
from gb_pixel_env.suite.recurrent import _Recurrent
from gb_pixel_env.teaching.cloning import Round


def stacks(cue, length):
    """Only the first picture tells two episodes apart."""
    frames = np.full((length + 3, *SHAPE[1:]), 128, np.uint8)
    frames[:4] = 255 * cue
    return [frames[it : it + 4] for it in range(length)]


def test_it_acts_on_what_it_saw_long_before_the_four_frames(tmp_path):
    for cue, length in [(0, 14), (1, 14), (0, 20), (1, 20)]:
        (first, *rest), labels = stacks(cue, length), {"advice": 1 << cue, "goal": 0}
        writer = EpisodeWriter(first, labels, seed=length + cue)
        for stack in rest:
            writer.add(cue, stack, labels)
        add_episode(tmp_path, writer.pack())
    pupil, out = _Recurrent(GBPixelEnv(game="thicket")), tmp_path / "model.zip"

    pupil.learn(Corpus(tmp_path), None, out, Round(0, 90, 0), 0, 1, print)

    model = Checkpoint(out, ["default"])
    for cue in (0, 1):
        state, chosen = None, []
        for stack in stacks(cue, 19):
            action, state = model.predict({"pixels": stack}, state, deterministic=True)
            chosen.append(action)
        assert chosen[4:] == [cue] * 15
