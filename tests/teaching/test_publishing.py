"""What a taught folder keeps, and what never gets into it or out of it."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest

from helpers import gbpixel, write
from rooms import ATTIC, TO_THE_ATTIC, UNTRAINED, copy_of, teach, true_rooms

pytestmark = pytest.mark.slow

A_PART = "120 go up:24*6 right:24*7 up:24 60"


@pytest.fixture(scope="module")
def taught(look_alikes, tmp_path_factory):
    home = tmp_path_factory.mktemp("private")
    demos = write(home / "a.demo", A_PART), write(home / "b.demo", TO_THE_ATTIC)
    rom = shutil.copy(look_alikes, home / "my game.gb")
    code, result, _ = teach(rom, "--demo", *demos, "--effort", "full", "--out", home / "taught")
    assert code == 0
    return result


def files_of(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_several_demonstrations_are_taught_to_the_furthest_finish(taught):
    endings = true_rooms(taught["out"], taught["evaluation"])

    assert taught["crossed"] == endings.count((True, ATTIC)) >= 10
    assert Path(taught["out"], "play-2.demo").read_text() == A_PART


def test_teaching_the_folder_again_keeps_its_demonstrations_and_effort_and_redoes_no_training(
    taught, tmp_path
):
    folder = copy_of(taught, tmp_path)
    before = files_of(folder)

    code, again, _ = teach(folder)

    assert (code, again["runs"], again["redone"]) == (0, 12, ["understanding"])
    assert {before["play.demo"].decode(), before["play-2.demo"].decode()} == {
        TO_THE_ATTIC,
        A_PART,
    }
    assert {name for name, data in files_of(folder).items() if before[name] != data} <= {
        "teach.json",
        "report.html",
    }


def test_no_path_of_this_computer_is_in_the_folder_and_it_still_finds_its_rom(taught, tmp_path):
    folder = Path(taught["out"])
    for path in filter(Path.is_file, folder.rglob("*")):
        data = path.read_bytes()
        if path.suffix == ".npz":
            data = zipfile.ZipFile(path).read("header.npy")
        assert folder.parent.name.encode() not in data, path
    moved = copy_of(taught, tmp_path)

    _, run, _ = gbpixel("run", moved, "--runs", 2, "--no-film", "--out", tmp_path / "runs")
    code, replayed, _ = gbpixel("replay", moved / Path(taught["evaluation"]).relative_to(folder))

    assert run["crossed"] == 2 and (code, replayed["warnings"]) == (0, [])


def test_a_worse_student_does_not_replace_a_better_one(taught, tmp_path):
    folder = copy_of(taught, tmp_path)
    before = files_of(folder)

    code, result, _ = teach(folder, effort=UNTRAINED)

    assert all(files_of(folder)[name] == before[name] for name in ("student.npz", "goals.toml"))
    assert (code, result["crossed"]) == (0, taught["crossed"])
    assert "keeps its earlier student" in result["warnings"][0]
    _, worse, _ = gbpixel("run", folder / "attempt", "--runs", 2, "--out", tmp_path / "runs")
    assert worse["crossed"] == 0


def test_nothing_of_the_users_is_kept_only_in_work(taught, tmp_path):
    folder = copy_of(taught, tmp_path)
    mine = (folder / "game.toml").read_text().replace("\nhold", "\n# my own note\nhold")
    write(folder / "game.toml", mine := f"# mine\n{mine}".replace('rom = "', 'rom = "../'))
    write(folder / "work" / "earlier" / "1234abcd-game.toml", "as release 0.1 kept it")

    teach(folder)
    shutil.rmtree(folder / "work")

    texts = [path.read_text() for path in folder.rglob("*game.toml")]
    assert mine in texts and "as release 0.1 kept it" in texts
    assert "# my own note" in (folder / "game.toml").read_text()
    assert gbpixel("run", folder / "earlier-2", "--runs", 1, "--out", tmp_path / "r")[0] == 0


def test_a_finding_stays_off_when_the_folder_is_taught_from_the_rom_again(taught, tmp_path):
    folder = copy_of(taught, tmp_path)
    text = (folder / "game.toml").read_text()
    write(folder / "game.toml", text.replace("\nhold", '\ndisabled = ["finish"]\nhold'))
    rom = Path(taught["out"]).with_name("my game.gb")

    teach(rom, "--demo", folder / "play.demo", folder / "play-2.demo", "--out", folder)

    text = (folder / "game.toml").read_text()
    assert 'disabled = ["finish"]' in text and "finish.npz" not in text


@pytest.mark.parametrize("name", ["work/game", "work/cloning-*", "work", "play.demo", "goals.toml"])
def test_a_link_out_of_a_strangers_folder_is_refused(taught, tmp_path, name):
    folder, mine = copy_of(taught, tmp_path), write(tmp_path / "mine" / "play.demo", "MINE")
    (entry := next(folder.glob(name))).rename(tmp_path / "theirs")
    entry.symlink_to(mine if entry.suffix else mine.parent)

    code, _, errors = teach(folder)

    assert code == 2 and "outside" in errors and "MINE" not in errors
    assert files_of(mine.parent) == {"play.demo": b"MINE"}


@pytest.mark.parametrize(
    ("record", "edit"),
    [
        ("teach.json", lambda content, path: content.update(demos=[path])),
        ("work/cloning-*/stage.json", lambda content, path: content["result"].update(student=path)),
        (
            "work/drawing*/stage.json",
            lambda content, path: content["result"]["endings"][0].update(picture=path),
        ),
    ],
)
def test_a_strangers_record_cannot_name_a_file_outside(taught, tmp_path, record, edit):
    folder, mine = copy_of(taught, tmp_path), write(tmp_path / "mine.txt", "MINE")
    (path,) = folder.glob(record)
    edit(content := json.loads(path.read_text()), str(mine))
    write(path, json.dumps(content))

    code, _, errors = teach(folder)

    assert code == 2 and "outside it" in errors


def test_the_drafts_that_a_teaching_played_are_gone_when_it_ends(taught):
    assert list(Path(taught["out"], "work", "game").iterdir()) == []
