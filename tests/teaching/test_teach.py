import json
import shutil
import signal
import subprocess
import time
import tomllib
from dataclasses import replace

import gymnasium as gym
import pytest
import tomlkit
from PIL import Image

from gb_pixel_env.evaluation.runs import read_records
from gb_pixel_env.recognisers import Recogniser
from gb_pixel_env.student import Student
from gb_pixel_env.teaching import efforts
from gb_pixel_env.teaching.checks import checking
from helpers import ROM, SHORT_TRIAL, THICKET, TINY_EFFORT, command, gbpixel, write

pytestmark = pytest.mark.slow

# The way to the lodge, with one scene on it and one beyond it.
PROFILE = """
format = 1
name = "a short walk"
start = "200 start:120"
budget = 90
links = [
  { name = "downstairs", done = "map=1" },
  { name = "village", done = "map=2" },
  { name = "lodge", done = "map=3" },
  { name = "forest", done = "map=10" },
]
goals = [
  { name = "outdoors", kind = "latch", priority = 1, when = { above = "village" } },
  { name = "fight", kind = "latch", priority = 2, when = { above = "battle" } },
]
[scenes]
village = { select = "map=2", first = 2, steps = 150, allow = ["place"] }
battle = { select = "battle>0" }
[labels]
map = { address = 0xC104 }
x = { address = 0xC105 }
y = { address = 0xC106 }
busy = { address = 0xC108 }
battle = { address = 0xC10B }
[route]
free = "busy=0"
maps = [0, 1]
doors = [{ from = [2, 15, 12], press = "up", to = [3, 4, 8] }]
legs = [{ name = "to the lodge", when = "map>=0", to = [3] }]
"""


@pytest.fixture(autouse=True)
def tiny_effort(monkeypatch):
    monkeypatch.setitem(efforts.EFFORTS, "quick", efforts.EFFORTS["quick"])
    monkeypatch.setattr(checking, "_TRIAL", 100)
    exec(TINY_EFFORT, {})


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    """It is taught from an empty folder with no --out, and killed twice on the way."""
    home = tmp_path_factory.mktemp("my gämes")
    line = command(
        "teach",
        write(home / "g.toml", PROFILE),
        "--rom",
        ROM,
        "--json",
        "--workers",
        1,
        before=f"{TINY_EFFORT}{SHORT_TRIAL}",
    )
    folder, kept = home / "taught" / "a-short-walk", {}
    for sign, how in (
        ("collecting*/episode-000009*", signal.SIGKILL),
        ("cloning*/student-0*", signal.SIGINT),
    ):
        with subprocess.Popen(line, cwd=home, stderr=subprocess.DEVNULL) as process:
            while not any(folder.glob(f"work/{sign}")) and process.poll() is None:
                time.sleep(0.02)
            process.send_signal(how)
        assert process.returncode in (-9, 130) and not (folder / "student.npz").exists()
        kept |= {path: path.stat().st_mtime_ns for path in folder.glob("work/[ct]*/**/*.npz")}
    done = subprocess.run(line, cwd=home, capture_output=True, text=True)
    assert {path: path.stat().st_mtime_ns for path in kept} == kept
    return folder, done


def again(taught, tmp_path, profile, *flags):
    folder = shutil.copytree(taught[0], tmp_path / "copy")
    game = write(tmp_path / "g.toml", profile)
    return folder, *gbpixel("teach", game, "--rom", ROM, "--out", folder, *flags)[:2]


def test_it_resumes_and_reports_its_progress(taught):
    result = json.loads(taught[1].stdout)

    assert result["redone"] == ["cloning", "evaluating", "random play"]
    assert "correcting, round 1: training (about" in taught[1].stderr


def test_a_failed_link_is_named_and_the_rest_is_still_taught(taught):
    (folder, done), result = taught, json.loads(taught[1].stdout)
    failure = result["failed_link"]

    assert (done.returncode, failure["link"], failure["last_link"]) == (3, "forest", "lodge")
    assert (failure["labels"]["map"], failure["leg"]) == (3, "to the lodge")
    with Image.open(folder.parent.parent / failure["screenshot"]) as screenshot:
        assert screenshot.size == (480, 432)
    assert [trigger["verdict"] for trigger in result["triggers"].values()] == ["ship", "not met"]
    assert result["goals"] == ["outdoors"]
    assert result["warnings"][-1] == "These goals are left out, for want of a trigger: fight."
    assert {check["result"] for check in result["check"]["checks"]} == {"ok"}


def test_a_route_that_is_cut_short_is_still_graded_to_its_own_finish(taught):
    folder, result = taught[0], json.loads(taught[1].stdout)
    (why,) = result["causes"]

    assert (result["verdict"], result["crossed"]) == ("refuse", 0)
    assert result["furthest"]["link"] == "lodge" and result["furthest"]["reached"] >= 4
    assert why["kind"] == "link never met" and "the teacher" in why["detail"]
    assert (folder.parent.parent / why["film"]).exists()
    assert (
        read_records(folder.parent.parent / result["evaluation"])[0]["controls"]["sticky"] == 0.25
    )
    assert "address = 0xC104" in (folder / "game.toml").read_text()
    for local in (str(THICKET), str(folder.parent), "taught/a-short-walk"):
        assert not [path for path in folder.rglob("*.*") if local.encode() in path.read_bytes()]


def test_a_failed_link_and_a_refused_trigger_are_told_before_the_long_work(taught, tmp_path):
    twins = PROFILE.replace('{ select = "battle>0" }', '{ select = "map=1,x=7", stack = "newest" }')
    folder = shutil.copytree(taught[0], tmp_path / "copy")
    game = write(tmp_path / "g.toml", twins)

    lines = gbpixel("teach", game, "--rom", ROM, "--out", folder)[2].splitlines()

    def first(words):
        return next(i for i, line in enumerate(lines) if words in line)

    assert first("the way to 'forest'") < first("The trigger battle: refuse") < first("evaluating")


def test_run_and_gym_make_take_the_folder_wherever_it_is_moved(taught, tmp_path):
    folder = shutil.copytree(taught[0], tmp_path / "moved", ignore=shutil.ignore_patterns("work"))

    _, result, _ = gbpixel("run", folder, "--runs", 4, "--no-film", "--out", tmp_path / "runs")
    env = gym.make("GBPixel/Cartridge-v0", game=folder, goals=folder)

    assert result["crossed"] == 0 and result["links"][2]["reached"] >= 3
    assert [link["name"] for link in result["links"]] == [
        "downstairs",
        "village",
        "lodge",
        "forest",
    ]
    assert result["goals"]["outdoors"]["fired"] >= 3
    assert env.observation_space["goal"].n == len(Student.load(folder).goals) == 2


@pytest.mark.parametrize(
    ("old", "new", "redone"),
    [
        ("format = 1", "format = 1  # a comment", []),
        (
            "[route]",
            "hp = { address = 0xC110 }\n[route]",
            ["checking", "evaluating", "random play"],
        ),
        (
            "steps = 150",
            "steps = 120",
            ["checking", "trigger village", "evaluating", "random play"],
        ),
    ],
)
def test_a_change_redoes_only_what_it_affects(taught, tmp_path, old, new, redone):
    folder, _, result = again(taught, tmp_path, PROFILE.replace(old, new))

    assert result["redone"] == redone
    assert (folder / "student.npz").read_bytes() == (taught[0] / "student.npz").read_bytes()


def test_an_effort_with_probes_builds_the_triggers_again_and_keeps_the_student(taught, tmp_path):
    tiny = efforts.EFFORTS["quick"]
    probes = (efforts.CorpusSpec("probe", efforts.NamedDriver("student", stray=0.02), 900, 7000),)
    efforts.EFFORTS["quick"] = replace(tiny, final_corpora=tiny.corpora, probes=probes)

    folder, _, result = again(taught, tmp_path, PROFILE)

    assert result["redone"] == ["final village", "collecting probe", "final battle", "evaluating"]
    assert result["triggers"]["village"]["occurrences"] >= 10
    assert Recogniser.load(folder / "village.npz").weights.header["recipe"]["probe"] is not None
    assert (folder / "student.npz").read_bytes() == (taught[0] / "student.npz").read_bytes()


def test_until_stops_on_purpose_and_an_edited_file_is_kept(taught, tmp_path):
    source = shutil.copytree(taught[0], tmp_path / "edited")
    write(source / "goals.toml", "format = 1  # mine")

    folder, code, result = again([source], tmp_path, PROFILE, "--until", "lodge")

    assert (code, result["failed_link"], "cloning" in result["redone"]) == (0, None, False)
    assert any("goals.toml moved to" in warning for warning in result["warnings"])
    assert (folder / "earlier-1" / "goals.toml").read_text() == "format = 1  # mine"


def test_a_phrase_that_cannot_be_read_is_a_refusal(taught, tmp_path):
    """No text is printed on this walk, so no font is learnt."""
    says = '{ name = "well", kind = "trigger", priority = 3, when = { says = "mended" } },'
    text = (THICKET / "game.toml").read_text()
    layout = tomllib.loads(text)["text"]
    profile = PROFILE.replace("goals = [", f"goals = [{says}") + tomlkit.dumps({"text": layout})

    _, code, result = again(taught, tmp_path, profile, "--until", "lodge")

    assert (code, [cause["kind"] for cause in result["causes"]]) == (3, ["trigger"])
    assert '"mended": refuse. No font was learnt.' in result["causes"][0]["detail"]


def test_what_cannot_be_taught_is_said_at_once(tmp_path):
    mine = write(tmp_path / "mine" / "game.toml", PROFILE)
    bare = write(tmp_path / "bare.toml", PROFILE.partition("[route]")[0])
    stuck = write(tmp_path / "stuck.toml", PROFILE.replace("budget", 'started = "map=1"\nbudget'))

    for flags, message in [
        ([mine, "--out", mine.parent], "already holds game.toml"),
        ([mine, "--until", "loge", "--out", tmp_path / "a"], "Did you mean 'lodge'"),
        ([bare, "--out", tmp_path / "a"], "needs links and a [route]"),
    ]:
        code, _, errors = gbpixel("teach", *flags, "--rom", ROM)
        assert code == 2 and message in errors
    code, result, _ = gbpixel("teach", stuck, "--rom", ROM, "--out", tmp_path / "b")
    assert (code, result["check"]["ok"], result["student"]) == (3, False, None)
    assert mine.read_text() == PROFILE and not (tmp_path / "a").exists()
