import re
import shutil

import numpy as np
import pytest

from gb_pixel_env import BadInput
from gb_pixel_env.observation import pool
from gb_pixel_env.recognisers import Font, Phrase
from gb_pixel_env.teaching.checks.trial import play_trial
from gb_pixel_env.wrappers import GoalMachine, Goals, load_goals
from helpers import THICKET, thicket, write

FONT = Font.load("thicket")
HEAD = 'format = 1\nfont = "thicket"\n[[goals]]\nname = "g"\nkind = "latch"\npriority = 1\n'


def printed(text, row=14, x=8):
    screen = np.full((144, 160), 255, np.uint8)
    screen[8 * row : 8 * row + 8, x : x + 8 * len(text)] = np.hstack([FONT.glyphs[c] for c in text])
    return np.stack([pool(screen)] * 4)


@pytest.mark.parametrize("emulator", ["pyboy", "gambatte"])
def test_the_shipped_font_is_the_one_that_play_shows(emulator):
    with thicket(emulator=emulator) as env:
        read = play_trial(env.unwrapped, {}, seed=0, decisions=100).font

    assert read.rows == FONT.rows == (14, 16)
    assert all((read.glyphs[letter] == glyph).all() for letter, glyph in FONT.glyphs.items())


def test_a_phrase_matches_anywhere_on_a_text_row_of_the_newest_frame():
    phrase = Phrase("mended", FONT)
    gone = np.concatenate([printed("mended")[:3], printed("merry")[:1]])

    assert phrase(printed("mended", row=16)) == phrase(printed("all mended!")) == 1.0
    assert phrase(printed("mende")) == phrase(printed("mended", row=3)) == phrase(gone) == 0.0
    assert phrase(printed("mended", x=12)) == 0.0  # half a tile out


@pytest.mark.parametrize("frames", [1, 2, 4])
@pytest.mark.parametrize("grey", [0, 255])
def test_a_blank_is_a_whole_frame_of_one_grey_among_the_newest(tmp_path, frames, grey):
    text = HEAD.replace("latch", "trigger") + f"when.blank = {frames}"
    machine = GoalMachine(load_goals(write(tmp_path / "goals.toml", text)))

    for age in range(4):
        stack = printed("hi")
        stack[-1 - age] = grey
        assert (machine.step(stack) == "g") == (age < frames)
        for corner in (0, -1):
            marked = stack.copy()
            marked[-1 - age, corner, corner] ^= 1
            assert machine.step(marked) == "default"


def test_a_goal_file_reads_paths_beside_itself(tmp_path, monkeypatch):
    folder = tmp_path / "my göals"
    text = HEAD.replace('"thicket"', '"f.json"') + (
        'when = { all = [{ says = "hi", consecutive = 2 }, { below = "b.npz", threshold = 1 }] }\n'
        'until = { says = "bye", gate = { not = { says = "no" } } }'
    )
    write(folder / "goals.toml", text)
    shutil.copy(THICKET / "font.json", folder / "f.json")
    shutil.copy(THICKET / "party-row.npz", folder / "b.npz")
    monkeypatch.chdir(tmp_path)

    machine = GoalMachine(load_goals("my göals"), default="-")

    assert machine.replay(map(printed, ["hi", "hi", "no bye", "bye"])) == ["-", "g", "g", "-"]
    assert Goals(thicket(), folder / "goals.toml").machine.goals == ("default", "g")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD, "'when' is missing"),
        (HEAD + "whn = {}", "Did you mean 'when'?"),
        (HEAD + "when = { say = 'a' }", "Did you mean 'says'?"),
        (HEAD + "when = { says = 'a', holding = 'g' }", "cannot go together"),
        (HEAD + "when = { says = 'é' }", "which the font lacks"),
        (HEAD + "when = { blank = 5 }", "The observation has 4 frames"),
        (HEAD + "when = { blank = 0 }", "1 or more"),
        (HEAD + "when = { holding = 'h' }", "this file has no goal 'h'"),
        (HEAD + "when = { above = 'gone.npz' }", "There is no recogniser file at"),
        (HEAD + "when = { above = 'goals.toml' }", "is damaged, or not a recogniser file"),
        (HEAD + "when = { above = 'student.npz' }", "It is a student file"),
        (HEAD + "when = { above = 'b.npz', threshold = 99.9 }", "such as 0.999, not 99.9"),
        (HEAD + "when = { released = 'b.npz' }", "Train it with --latch"),
        (HEAD + "when = " + "{ not = " * 40 + "{ says = 'a' }" + " }" * 40, "nest over 32 deep"),
        (HEAD.replace("latch", "trigger") + "when.says = 'a'\nuntil.says = 'b'", "Make it a latch"),
        (HEAD.replace('font = "thicket"', "") + "when.says = 'a'", "it needs a font"),
    ],
)
def test_a_bad_goal_file_names_itself_once_with_the_cause(tmp_path, text, message):
    path = write(tmp_path / "goals.toml", text)
    shutil.copy(THICKET / "party-row.npz", tmp_path / "b.npz")
    shutil.copy(THICKET / "student.npz", tmp_path)

    with pytest.raises(BadInput, match=re.escape(message)) as caught:
        load_goals(path)

    assert str(caught.value).startswith(str(path))
    assert f": {path}, " not in str(caught.value)
