"""The rows of a forced game over on which its triggers may fire."""

import numpy as np

from gb_pixel_env.corpus import Corpus
from gb_pixel_env.games.profile import load_profile
from gb_pixel_env.recognisers import Recogniser
from gb_pixel_env.teaching.chapters.falling import BACK, OVER, PLAYING, marks_of
from gb_pixel_env.teaching.demonstrated.finding_triggers import Moment, TriggerFinder
from helpers import synthetic_corpus


def test_a_game_over_is_known_by_what_shows_before_any_press_and_not_by_the_title(tmp_path):
    """The title has more to know it by, and shows for longer."""
    rng = np.random.default_rng(0)
    play, title = rng.integers(256, size=(2, 36, 40), dtype=np.uint8)
    words = np.full_like(title, 255)
    words[16:18, 14:26] = rng.integers(128, size=(2, 12))
    screens = (play, PLAYING, 2, 20), (words, OVER, 0, 6), (title, OVER, 0, 30), (play, BACK, 3, 5)
    rows = []
    for frame, stage, lives, count in screens:
        labels = {"teacher_stage": stage, "lives": lives, "teacher_pressed": False}
        rows += [(frame, labels)] * count + [(frame, labels | {"teacher_pressed": stage == OVER})]
    falls, skerry = (
        Corpus(synthetic_corpus(tmp_path / "falls", [rows] * 48)),
        load_profile("skerry"),
    )
    falls.episodes = [fall.with_labels(marks_of(fall, skerry, OVER)) for fall in falls]

    finder = TriggerFinder(falls, Corpus(), tmp_path, 0, 1, ahead=False)
    assert finder.find(0, [Moment("over", OVER, lasts=True)])

    trigger = Recogniser.load(tmp_path / "over.npz")
    fires = [trigger(np.stack([frame] * 4)) >= trigger.threshold for frame in (play, words)]
    assert fires == [False, True]
