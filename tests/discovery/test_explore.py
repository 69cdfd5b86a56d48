"""``gbpixel explore``, on the built-in games under other hashes, so that no profile applies."""

import io
import json
import shlex
from collections import Counter
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from PIL import Image
from pyboy import PyBoy

from gb_pixel_env.demos.demo_file import read_demo
from gb_pixel_env.emulators import load_rom
from gb_pixel_env.games.labels import LabelReader
from gb_pixel_env.games.profile import load_profile
from helpers import ROM, SKERRY_ROM, VILLAGE, cartridge, few_moments, gbpixel, unknown_copy, write
from small_games import DODGE_HEARTS, DODGE_START, DODGE_X

MAP = 0xC104
GIVEN = f"""format = 1
rom = "{ROM}"
start = "200 start:150 b:30"
harmless = []
[labels]
map = {{ address = {MAP} }}
flag_1 = {{ address = 0xC109 }}
"""


@few_moments()
def explore(game, folder, decisions, *flags):
    code, result, errors = gbpixel(
        "explore", game, "--decisions", decisions, "--out", folder, *flags
    )
    assert code == 0, errors
    return result


@pytest.fixture(scope="module")
def explored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("explore")
    rom = unknown_copy(ROM, folder / "<b>it's & mine.gb")
    return rom, explore(rom, folder / "out", 4000, "--workers", 2)


def found_and_known(profile, known, decisions, *often):
    """Map, x and y on each decision of random play with long holds, under each profile."""
    env = gym.make("GBPixel/Cartridge-v0", game=profile, labels=True)
    reader, rng, rows = LabelReader(load_profile(known).labels), np.random.default_rng(1), []
    env.reset(seed=77)
    actions = [*range(env.action_space.n), *map(env.unwrapped.controls.actions.index, often * 5)]
    for action in rng.choice(actions, decisions // 4).repeat(4):
        ours, theirs = env.step(action)[-1]["labels"], reader.read(env.unwrapped.emulator)
        rows.append([[row.get(name, 0) for name in ("map", "x", "y")] for row in (ours, theirs)])
    env.close()
    return np.array(rows).transpose(1, 2, 0)


@pytest.mark.slow
def test_the_found_position_and_scene_agree_with_the_known_ones_on_fresh_play(explored):
    (scene, x, y), (area, column, row) = found_and_known(explored[1]["profile"], "thicket", 1200)

    scale = round(np.ptp(x) / np.ptp(column))
    assert (abs(x - scale * column) < scale).mean() > 0.95
    assert (abs(y - scale * row) < scale).mean() > 0.95
    commonest = [
        pair for pair, _ in Counter(zip(scene, area, strict=True)).most_common(len(set(area)))
    ]
    assert len({found for found, _ in commonest}) == len({known for _, known in commonest}) >= 2


def test_each_demonstration_reaches_a_scene_of_its_own_on_bare_pyboy(explored):
    rom, result = explored
    reached = []

    for scene in result["scenes"]:
        pyboy = PyBoy(io.BytesIO(rom.read_bytes()), window="null", sound_emulated=False)
        for button, hold, idle in read_demo(Path(scene["demo"]), load_rom(rom)).whole:
            if button:
                pyboy.button_press(button)
                pyboy.tick(hold, False)
                pyboy.button_release(button)
            pyboy.tick(idle, False)
        reached.append(pyboy.memory[MAP])
        with Image.open(scene["picture"]) as picture:
            assert picture.size == (160, 144)

    assert len(set(reached)) == len(reached) >= 4 and VILLAGE in reached


def test_each_label_has_its_evidence_beside_it_and_the_rest_are_said_to_be_missing(explored):
    text = Path(explored[1]["profile"]).read_text()

    lines = {line.partition(" =")[0]: line for line in text.splitlines()}
    assert all(" # It " in lines[name] for name in ("map", "x", "y", "free"))
    assert "# Not found: lives, since" in text and "lives" in explored[1]["not_found"]


def test_the_report_has_each_scene_its_doors_and_its_command_and_keeps_a_name_as_text(
    explored, tmp_path
):
    result = explored[1]
    page = Path(result["report"]).read_text()

    assert page.count("<section ") == len(result["scenes"]) and page.count("<path d=") > 4
    assert "&lt;b&gt;it&#x27;s &amp; mine" in page and "<b>it" not in page
    last = result["scenes"][-1]
    code, seen, errors = gbpixel(*shlex.split(last["look"])[1:], "--out", tmp_path)
    assert code == 0 and seen["labels"][-1]["map"] == last["map"], errors


@pytest.mark.slow
def test_it_resumes_past_a_damaged_trip_to_the_same_archive_on_any_number_of_workers(
    explored, tmp_path
):
    rom, whole = explored

    def trips(folder):
        return sorted(Path(folder, "archive").glob("trip-*.npz"))

    explore(rom, tmp_path, 700, "--workers", 1)
    *kept, last = trips(tmp_path)
    written = [path.stat().st_mtime_ns for path in kept]
    last.write_bytes(last.read_bytes()[:100])
    explore(rom, tmp_path, 1300, "--workers", 1)

    ours, theirs = ([path.read_bytes() for path in trips(out)] for out in (tmp_path, whole["out"]))
    assert len(ours) > len(kept) + 2 and ours == theirs[: len(ours)]
    assert written == [path.stat().st_mtime_ns for path in kept]


@pytest.mark.slow
def test_what_the_user_gave_is_kept_and_so_is_a_profile_that_they_corrected(tmp_path):
    given = write(tmp_path / "mine.toml", GIVEN)
    corrected = Path(explore(given, tmp_path / "out", 600)["profile"])
    ours, theirs = load_profile(corrected).source, load_profile(given).source
    write(corrected, text := corrected.read_text() + "# Checked by me.\n")

    explore(given, tmp_path / "out", 600)

    assert theirs.labels.items() < ours.labels.items() and {"x", "y"} <= ours.labels.keys()
    assert (ours.start, ours.harmless) == (theirs.start, theirs.harmless)
    assert text in [path.read_text() for path in corrected.parent.glob("*.toml*")]


@pytest.mark.slow
def test_a_platformer_gets_held_chords_and_a_position_that_includes_the_scroll(tmp_path):
    result = explore(unknown_copy(SKERRY_ROM, tmp_path / "p.gb"), tmp_path / "out", 2500)

    assert "right&a" in result["controls"]["actions"] and result["controls"]["release"] == 0
    ours, theirs = found_and_known(result["profile"], "skerry", 600, "right", "right&a")
    assert theirs[1].max() > 160
    for found, known in zip(ours[1:], theirs[1:], strict=True):
        assert (abs(found - known - np.median(found - known)) <= 1).mean() > 0.95


@pytest.mark.slow
def test_an_arcade_game_has_one_scene_and_its_hearts_and_its_game_over_are_found(dodge, tmp_path):
    given = write(tmp_path / "g.toml", f"format = 1\nrom = '{dodge}'\nstart = '{DODGE_START}'")

    result = explore(given, tmp_path / "out", 2500)

    found = load_profile(result["profile"])
    assert len(result["scenes"]) == 1 and found.lost
    assert [found.source.labels[name].address for name in ("x", "lives")] == [DODGE_X, DODGE_HEARTS]


@pytest.mark.slow
def test_a_rom_with_no_player_gets_a_profile_and_a_sentence(tmp_path):
    rom = tmp_path / "idle.gb"
    rom.write_bytes(cartridge(b"\xaf\xe0\xff\x76\x18\xfd"))  # it halts for good

    result = explore(rom, tmp_path / "out", 100)

    assert result["notes"][0].startswith("No player was found") and result["labels"] == {}
    assert "# No player was found" in Path(result["profile"]).read_text()
    assert load_profile(result["profile"]).start
    assert json.loads((tmp_path / "out" / "findings.json").read_text())["format"] == 1


def test_a_folder_of_another_game_is_refused_and_left_as_it_was(explored):
    before = Path(explored[1]["profile"]).read_bytes()

    code, _, errors = gbpixel("explore", "skerry", "--out", explored[1]["out"])

    assert code == 2 and "--out" in errors
    assert Path(explored[1]["profile"]).read_bytes() == before
