"""Whether what ``teach`` says is true, by the cartridge's own byte for the room."""

from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from gb_pixel_env import restore, snapshot
from gb_pixel_env.evaluation.statistics import failures_that_settle_it
from gb_pixel_env.teaching.verdict import beats_random
from helpers import DOWN, RIGHT, UP, gbpixel, write
from rooms import (
    ATTIC,
    DECOY,
    SHARED_LABEL,
    STUDY,
    TO_THE_ATTIC,
    TO_THE_STUDY,
    UNTRAINED,
    copy_of,
    profile,
    teach,
    true_rooms,
)


def taught_from(rom, folder, words, text="", **effort):
    demo = write(folder / "mine.demo", words)
    return teach(profile(rom, folder, text), "--demo", demo, "--out", folder / "taught", **effort)


@pytest.fixture(scope="module")
def shared(look_alikes, tmp_path_factory):
    """The decoy is nearer than the study, and has the same label."""
    return taught_from(look_alikes, tmp_path_factory.mktemp("shared"), TO_THE_STUDY, SHARED_LABEL)


@pytest.mark.slow
def test_of_two_rooms_that_share_a_label_the_student_goes_to_the_demonstrations(shared):
    code, result, _ = shared

    endings = true_rooms(result["out"], result["evaluation"])

    assert (code, result["verdict"], result["causes"]) == (0, "ship", [])
    assert result["crossed"] == endings.count((True, STUDY)) >= 8
    tries = 10 if result["random"]["crossed"] else failures_that_settle_it(result["crossed"], 10)
    assert result["random"]["runs"] == tries and result["random"]["crossed"] <= 2


@pytest.mark.slow
def test_a_look_alike_room_is_not_the_finish_whatever_the_labels_say(shared, tmp_path):
    folder, flags = shared[1]["out"], ("--policy", "random", "--budget", 300, "--no-film")

    _, run, _ = gbpixel("run", folder, "--runs", 12, *flags, "--out", tmp_path)

    endings = true_rooms(folder, tmp_path)
    assert all(crossed == (room == STUDY) for crossed, room in endings)
    assert (False, DECOY) in endings
    assert "wrong finish" in [failure["class"] for failure in run["failures"]]


@pytest.mark.slow
def test_looking_at_a_finish_leaves_the_game_as_it_was(shared):
    folder = shared[1]["out"]
    actions = [RIGHT] + [UP] * 9 + [DOWN, RIGHT, UP] * 4  # into the decoy, and about in it
    graded, plain = (
        gym.make("GBPixel/Cartridge-v0", game=folder, graded=on, sticky=0) for on in (True, False)
    )
    for env in (graded, plain):
        env.reset(seed=1)
    saved = snapshot(graded)

    ours, theirs = ([env.step(action) for action in actions] for env in (graded, plain))
    looks = graded.get_wrapper_attr("false_finishes")
    restore(graded, saved)

    assert np.array_equal([step[0] for step in ours], [step[0] for step in theirs])
    assert looks > 1 and not any(step[2] for step in ours)
    assert graded.get_wrapper_attr("false_finishes") == 0


@pytest.mark.slow
def test_the_report_sets_the_finishes_and_the_times_side_by_side(shared):
    result = shared[1]
    page, seconds = Path(result["report"]).read_text(), result["seconds"]

    assert 5.5 < seconds["demonstration"] < 6.5 and 4 < seconds["agent"] < 15
    assert f"crosses takes {seconds['agent']:.0f} seconds, and the demonstration 6." in page
    assert page.count("<b>The demonstration</b>") == 1 and page.count("<b>Crossed</b>") == 7


@pytest.mark.slow
def test_a_finish_that_random_play_reaches_is_refused_before_any_training(look_alikes, tmp_path):
    code, result, log = taught_from(look_alikes, tmp_path, "120 go 2000 up:24 48")
    (why,) = result["causes"]

    assert (code, result["student"], why["kind"]) == (3, None, "random play")
    assert result["random"]["crossed"] >= 7 and Path(why["film"]).exists()
    assert "practice" not in log
    assert "address = 0xC010" in (tmp_path / "taught" / "game.toml").read_text()


@pytest.mark.slow
def test_a_student_that_does_no_better_than_random_play_is_refused(look_alikes, tmp_path):
    near = 'budget = 150\nlinks = [{ name = "east", done = "x>=48" }]\nlabels.x.address = 0xC010'

    code, result, _ = taught_from(
        look_alikes, tmp_path, "120 go right:24*2", near, effort=UNTRAINED, practises=False
    )

    assert result["crossed"] >= 5 and result["random"]["crossed"] >= 8
    assert (code, [cause["kind"] for cause in result["causes"]]) == (3, ["random play"])


@pytest.mark.slow
def test_a_student_that_seldom_crosses_is_refused_with_a_film(look_alikes, tmp_path):
    code, result, _ = taught_from(
        look_alikes, tmp_path, TO_THE_STUDY, "labels.map.address = 0xC030", effort=UNTRAINED
    )
    (why,) = result["causes"]

    assert (code, result["crossed"], result["furthest"]) == (3, 0, None)
    assert why["kind"] == "link never met" and "the student" in why["detail"]
    assert Path(why["film"]).exists()


@pytest.mark.slow
def test_a_longer_demonstration_for_a_folder_is_taught_to_its_end(shared, tmp_path):
    folder, longer = copy_of(shared[1], tmp_path), write(tmp_path / "longer.demo", TO_THE_ATTIC)

    code, result, _ = teach(folder, "--demo", longer)

    assert code == 0 and len(result["links"]) == 2
    assert result["crossed"] == true_rooms(folder, result["evaluation"]).count((True, ATTIC)) >= 8
    assert (folder / "play.demo").read_text() == TO_THE_ATTIC
    assert (folder / "earlier-1" / "play.demo").read_text() == TO_THE_STUDY
    assert "the game obeys when it is overwritten" in (folder / "game.toml").read_text()


@pytest.mark.slow
def test_a_demonstration_is_taught_and_then_run_on_its_own_emulator(look_alikes, tmp_path):
    words = "# format = 2\n# emulator = gambatte\n120 go 2000 up:24 48"

    _, result, _ = taught_from(look_alikes, tmp_path, words)

    with gym.make("GBPixel/Cartridge-v0", game=result["out"]) as env:
        assert env.unwrapped.emulator.name == "gambatte"


@pytest.mark.parametrize(
    ("crossed", "by_chance", "runs", "beats"),
    [(15, 0, 30, True), (16, 8, 30, True), (30, 16, 30, False), (3, 0, 6, False), (4, 0, 6, True)],
)
def test_beating_random_play_takes_twice_as_many_and_more_than_luck(
    crossed, by_chance, runs, beats
):
    assert beats_random(crossed, runs, by_chance, runs) == beats


def test_random_play_stops_only_where_more_failures_would_not_change_the_verdict():
    for runs in (6, 10, 30):
        for crossed in range(runs // 2, runs + 1):
            tries = failures_that_settle_it(crossed, runs)

            assert beats_random(crossed, runs, 0, tries) == beats_random(crossed, runs, 0, runs)
            assert tries == runs or (1 - crossed / runs / 2) ** tries <= 0.01
    assert [failures_that_settle_it(crossed, 30) for crossed in (0, 15, 30)] == [17, 17, 7]
