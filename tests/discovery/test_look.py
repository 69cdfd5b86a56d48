import numpy as np
import pytest
from PIL import Image

from gb_pixel_env.env import GBPixelEnv
from helpers import DOWN, ROM, SKERRY_ROM, gbpixel, unknown_copy, write


def test_each_word_gives_a_full_size_screen_and_the_labels_at_that_moment(tmp_path):
    code, result, _ = gbpixel("look", "--press", "20 down:24 up:24", "--out", tmp_path)

    first, below, back = (labels["y"] for labels in result["labels"])
    assert (code, below, back) == (0, first + 1, first)
    screens = [np.array(Image.open(path)) for path in result["pictures"]]
    assert screens[0].shape == (144, 160, 3) and (screens[0] != screens[1]).any()


def test_a_bare_rom_is_pressed_from_power_on_and_shown_in_colour(tmp_path):
    rom = unknown_copy(SKERRY_ROM, tmp_path / "mine.gb")

    _, result, _ = gbpixel("look", rom, "--press", "300 start:90", "--out", tmp_path / "out")

    title, play = (np.array(Image.open(path)) for path in result["pictures"])
    assert result["labels"] == [{}, {}] and (title != play).any()
    assert (play[..., 0] != play[..., 2]).any()


def test_a_demonstration_comes_first_and_a_second_look_replaces_the_pictures(tmp_path):
    demo = write(tmp_path / "a.demo", "200 start:120 go down:24")
    _, plain, _ = gbpixel("look", ROM, "--press", "1 1 1 1 1 1", "--out", tmp_path / "out")

    _, result, _ = gbpixel("look", ROM, "--demo", demo, "--out", tmp_path / "out")

    assert result["labels"][-1]["y"] == plain["labels"][-1]["y"] + 1
    assert len(list(tmp_path.glob("out/screen-*"))) == len(result["pictures"]) == 3


@pytest.mark.parametrize(
    ("words", "told"),
    [("rihgt+40", "right"), ("1 " * 201, "at most 200"), ("a:99999*22", "2,160,000")],
)
def test_bad_words_get_one_message_and_no_folder(words, told, tmp_path):
    code, _, errors = gbpixel("look", "--press", words, "--out", tmp_path / "out")

    assert (code, errors.count("\n")) == (2, 1) and told in errors
    assert not (tmp_path / "out").exists()


def test_a_second_look_keeps_the_pictures_that_a_person_edited_or_added(tmp_path):
    gbpixel("look", "--press", "1 1 1 1", "--out", tmp_path)
    mine = ["screen-001.png", "screen-003.png", "screen-100.png", "sheet.png"]
    for name in mine:
        write(tmp_path / name, name)

    _, result, _ = gbpixel("look", "--press", "down:24", "--out", tmp_path)

    left = [path.read_bytes() for path in tmp_path.glob("*.png")]
    assert len(left) == 6 and all(name.encode() in left for name in mine)
    assert np.array(Image.open(result["pictures"][0])).shape == (144, 160, 3)
    assert [warning.split()[1] for warning in result["warnings"]] == ["screen-001.png", "sheet.png"]


def test_a_state_is_shown_as_it_was_saved(tmp_path):
    with GBPixelEnv(game="thicket", jitter=False) as game:
        game.reset(seed=0)
        game.step(DOWN)
        game.save_state(state := tmp_path / "a.state")
        game.reset(options={"state": state})
        screen, labels = game.emulator.rgb(), game.read_labels()

    _, result, _ = gbpixel("look", "--state", state, "--out", tmp_path / "out")

    assert np.array_equal(Image.open(result["pictures"][0]), screen)
    assert (result["labels"][0]["y"], result["words"]) == (labels["y"], ["the start"])
