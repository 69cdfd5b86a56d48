"""Every finding is held against the demonstration, before any training."""

import gymnasium as gym
import pytest

from gb_pixel_env import BadInput
from gb_pixel_env.errors import CannotTeach
from gb_pixel_env.games.script import parse_script
from gb_pixel_env.teaching.demonstrated.landmarks import Landmark
from helpers import gbpixel, write
from rooms import (
    ROOM,
    SHARED_LABEL,
    STUDY,
    TO_THE_ATTIC,
    TO_THE_STUDY,
    UNTRAINED,
    profile,
    teach,
    understood,
)

IN_A_DOOR = "[labels]\n{name} = {{ address = 0xC020 }}\n"
NEVER_LOST = 'lost = "game_over=9"\n' + IN_A_DOOR.format(name="game_over")
DASH = "right&b=8 130"


@pytest.mark.slow
def test_a_found_lost_that_holds_on_the_way_to_the_finish_is_dropped(look_alikes, tmp_path):
    text = 'lost = "game_over=1"\n' + IN_A_DOOR.format(name="game_over")

    found, notes = understood(look_alikes, tmp_path, TO_THE_ATTIC, text=text)

    assert "lost" not in found and "game_over=1 holds 5 seconds into 0.demo" in notes[0]


@pytest.mark.slow
def test_the_users_own_lost_is_refused_by_name_if_it_holds_there(look_alikes, tmp_path):
    text = 'lost = "dark=1"\n' + IN_A_DOOR.format(name="dark")

    with pytest.raises(CannotTeach, match="Runs would end as lost: dark=1 holds 5 seconds"):
        understood(look_alikes, tmp_path, TO_THE_ATTIC, text=text)


@pytest.fixture(scope="module")
def dashed(look_alikes, tmp_path_factory):
    """The profile from a demonstration with chords and no ``go``, and a 'lost' that never holds."""
    words = f"120 start:30 a:30 {DASH} up&a:24 up:24*6 48"
    return understood(look_alikes, tmp_path_factory.mktemp("dashed"), words, text=NEVER_LOST)[0]


@pytest.fixture(scope="module")
def switched_off(look_alikes, tmp_path_factory):
    """The profile without the scene, or that 'lost'."""
    words = f"{TO_THE_STUDY} left:24*4 up:24*2 48"
    text = f'disabled = ["map", " Lost"]\n{NEVER_LOST}y.address = 0xC012'
    return understood(look_alikes, tmp_path_factory.mktemp("off"), words, text=text)[0]


@pytest.mark.slow
def test_a_lost_that_never_holds_is_kept_until_it_is_switched_off(dashed, switched_off):
    assert dashed["lost"] == "game_over=9"
    assert "lost" not in switched_off and "game_over" not in switched_off["labels"]
    assert switched_off["disabled"] == ["lost", "map"]


@pytest.mark.slow
def test_a_label_that_is_switched_off_is_not_found_and_a_misspelling_is_refused(
    switched_off, look_alikes, tmp_path
):
    assert "map" not in switched_off["labels"]
    with pytest.raises(BadInput, match="Did you mean 'lost'"):
        understood(look_alikes, tmp_path, TO_THE_STUDY, text='disabled = ["lots"]')


@pytest.mark.slow
def test_a_found_start_swallows_no_play(dashed):
    assert parse_script(dashed["start"]) == parse_script("120 start:30")


@pytest.mark.slow
def test_a_finish_that_is_met_a_room_too_soon_gets_the_byte_that_parts_them(switched_off):
    """With no label for the scene, the spot where it stops is passed in the hall too."""
    assert switched_off["links"][-1]["done"].endswith(",piece_1=1")
    assert switched_off["labels"]["piece_1"]["address"] in (0xC000, 0xC030)


@pytest.mark.slow
def test_a_door_into_a_room_that_looks_the_same_is_not_taken_for_a_death(look_alikes, tmp_path):
    words = "120 go right:24 up:24*7 48 left:24*4 up:24*7 48 up:24*3 48"  # by way of the decoy

    found, _ = understood(look_alikes, tmp_path, words, text=SHARED_LABEL)

    landmark = Landmark.load(tmp_path / "found")
    assert landmark.door[0] == 1 and found["links"][-1]["done"].endswith(f",piece_1={STUDY}")
    assert [0, ROOM, STUDY] in landmark.finish.marks.tolist()


@pytest.mark.slow
def test_a_demonstration_that_ends_where_it_began_is_refused_by_name(look_alikes, tmp_path):
    demo = write(tmp_path / "loop.demo", "120 go up:24*3 down:24*3")

    code, _, errors = teach(profile(look_alikes, tmp_path), "--demo", demo, "--out", tmp_path / "t")

    assert code == 2 and "loop.demo ends where it begins" in errors
    assert "address = 0xC010" in (tmp_path / "t" / "game.toml").read_text()


@pytest.mark.slow
def test_a_spot_that_is_only_passed_is_not_the_finish(look_alikes, tmp_path):
    understood(look_alikes, tmp_path, "120 go up:24*3 right:24*2 48")
    folder = tmp_path / "found"
    text = (folder / "game.toml").read_text()
    write(folder / "game.toml", text.replace("[labels]", 'finish = "finish.npz"\n[labels]'))

    def crosses(words):
        env = gym.make(
            "GBPixel/Cartridge-v0",
            game=folder,
            rom=look_alikes,
            graded=True,
            sticky=0,
            actions=["none", "up", "right", "right&b"],
            hold=8,
            release=0,
        )
        env.reset(seed=0)
        steps = [env.step(action) for word in words for action in (word, 0, 0)]
        return any(step[4]["is_success"] for step in steps), env.get_wrapper_attr("false_finishes")

    assert crosses([1, 1, 1, 2, 2]) == (True, 0)
    assert crosses([1, 1, 1, 3, 0, 0, 0]) == (False, 2)


@pytest.mark.slow
def test_a_chord_that_the_game_needs_is_added_and_one_that_it_ignores_is_not(dashed):
    assert dashed["actions"][6:] == ["up&b", "down&b", "left&b", "right&b"]


@pytest.mark.slow
def test_actions_of_the_users_own_that_cannot_do_it_are_named_at_once(look_alikes, tmp_path):
    demo = write(tmp_path / "a.demo", f"120 go {DASH} up:24*7 48")
    flags = "--demo", demo, "--actions", "up", "left", "a", "--out", tmp_path / "t"

    code, result, log = teach(
        profile(look_alikes, tmp_path, "budget = 30"), *flags, effort=UNTRAINED, practises=False
    )

    assert (code, result["causes"][0]["kind"]) == (3, "actions")
    assert log.index("needs right&b") < log.index("understanding")


@pytest.mark.slow
def test_the_furthest_way_is_taught_though_another_demonstration_is_longer(look_alikes, tmp_path):
    slow = TO_THE_STUDY.replace("go", "go 900")

    found, _ = understood(look_alikes, tmp_path, slow, TO_THE_ATTIC, text=SHARED_LABEL)

    assert [link["done"] for link in found["links"]] == ["map=1", "map=3"]


@pytest.mark.slow
def test_demonstrations_that_end_in_different_rooms_are_refused(look_alikes, tmp_path):
    decoy, text = "120 go right:24 up:24*7 48", "labels.map.address = 0xC030"

    with pytest.raises(BadInput, match="different finishes"):
        understood(look_alikes, tmp_path, TO_THE_STUDY, decoy, text=text)


@pytest.mark.slow
def test_the_users_links_are_carried_on_to_the_demonstrations_end_unless_until_stops_them(
    look_alikes, tmp_path
):
    links = '[{ name = "study", done = "map=1" }, { name = "attic", done = "map=3" }]'
    one = f"links = {links.partition(', { name = ')[0]}]\n{SHARED_LABEL}"

    longer, _ = understood(look_alikes, tmp_path, TO_THE_ATTIC, text=one)
    stopped, _ = understood(look_alikes, tmp_path, TO_THE_ATTIC, text=one, until="study")
    both = f"links = {links}\n{SHARED_LABEL}"
    short, _ = understood(look_alikes, tmp_path, TO_THE_STUDY, text=both, until="study")

    assert [link["done"] for link in longer["links"]] == ["map=1", "map=3"]
    assert len(stopped["links"]) == 1 and len(short["links"]) == 2
    with pytest.raises(BadInput, match="never finishes the link 'attic'"):
        understood(look_alikes, tmp_path, TO_THE_STUDY, text=both)


def test_a_demonstration_whose_buttons_do_nothing_is_told_so(look_alikes, tmp_path):
    demo = write(tmp_path / "a.demo", "20 a=2")

    code, _, errors = gbpixel("teach", look_alikes, "--demo", demo, "--out", tmp_path / "t")

    assert code == 2 and "no button but START changes the picture" in errors
