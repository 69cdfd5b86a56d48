"""``watch`` shows what ``run`` does, and keeps what a person does in its place."""

import shlex
from pathlib import Path

import pytest

from gb_pixel_env import api, cli
from gb_pixel_env.demos.demo_file import parse_demo
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.evaluation.runs import actions_of, read_records
from gb_pixel_env.games.profile import load_profile
from gb_pixel_env.games.script import frame_by_frame
from helpers import extension, gbpixel
from people import memory_after, memory_of


@pytest.fixture
def endings(monkeypatch):
    """Work RAM at each closing of a game that had a window."""
    seen, close = [], GBPixelEnv.close

    def closing(game):
        seen.append(memory_of(game.emulator))
        close(game)

    monkeypatch.setattr(GBPixelEnv, "close", closing)
    return seen


@pytest.mark.parametrize(
    ("game", "options"),
    [
        ("thicket", {"sticky": 0.25}),
        ("thicket", {"policy": "teacher", "emulator": "gambatte"}),
        ("skerry", {"policy": "random"}),
    ],
)
def test_frame_by_frame_it_plays_just_as_run_does(game, options, person, endings):
    person.moves = [None] * 1000
    runs = api.run(game, **options, budget=25, runs=1, seed=7, workers=1, no_film=True).out
    (record,) = read_records(Path(runs))

    result = api.watch(game, **options, decisions=25, seed=7, speed=100)

    watched, controls = endings[-1], {key: options.get(key) for key in ("sticky", "emulator")}
    with GBPixelEnv(game=game, **controls) as again:
        again.reset(seed=7)
        for action in actions_of(record):
            again.step(action)
        assert memory_of(again.emulator) == watched
    assert (result.decisions, result.crossed, result.demos) == (25, False, [])
    assert not Path("watched").exists()


def test_it_ends_at_the_finish(person):
    link, person.moves = load_profile("thicket").links[0].name, [None] * 1000
    game = extension(Path("short.toml"), f'last_link = "{link}"')
    ran = api.run(game, runs=1, workers=1, no_film=True)

    code, result, _ = gbpixel("watch", game, "--speed", 0)

    assert (code, result["crossed"], result["decisions"]) == (0, True, ran.median_decisions)


def test_a_pause_holds_it_and_each_step_is_one_decision(person):
    person.moves = [None, None, "p", "n", "n", "n"]

    assert api.watch(speed=0).decisions == 2 + 3


def test_a_takeover_replays_from_power_on_to_where_it_was_handed_back(person, endings, capsys):
    person.moves = [None, None, None, "left", None, "x", None, None]

    cli.main(["watch", "thicket", "--speed", "0", "--sticky", "0.25", "--out=-my takeovers"])

    _, *words = shlex.split(capsys.readouterr().out.partition("what you did: ")[2])
    (path,) = cli.make_parser().parse_args(words).demo
    demo = parse_demo(Path(path))
    assert set(frame_by_frame(demo.presses)[int(demo.takeover_frame) :]) == {None, "left", "a"}
    assert words[:2] == ["teach", "thicket"] and memory_after(path, "thicket") == endings[0]


def test_each_takeover_has_a_file_and_the_agent_plays_on_between_them(person):
    Path("mine").mkdir()
    Path("mine/takeover-1.demo").write_text("go left=5")
    person.moves = ["up", "h", None, None, None, "down", "h"]

    first, second = (parse_demo(Path(path)) for path in api.watch(speed=0, out="mine").demos)

    frames = frame_by_frame(second.presses)
    assert frames[: len(before := frame_by_frame(first.presses))] == before
    assert any(frames[len(before) : int(second.takeover_frame)])
    assert Path("mine/takeover-1.demo").read_text() == "go left=5"


def test_the_key_that_takes_over_from_a_pause_is_not_pressed(person):
    person.moves = ["p", "left", None, "down", None]

    demo = parse_demo(Path(api.watch(speed=0).demos[0]))

    assert set(frame_by_frame(demo.presses)[int(demo.takeover_frame) :]) == {None, "down"}


@pytest.mark.parametrize("flags", [["--speed", -1], ["--speed", "nan"], ["--decisions", 0]])
def test_a_bad_number_is_refused(flags, person):
    code, result, _ = gbpixel("watch", *flags)

    assert code == 2 and flags[0][2:] in result["error"]
