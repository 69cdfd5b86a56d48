"""``gbpixel benchmark``, on short routes of the built-in games."""

import json
import tomllib
from pathlib import Path

import pytest

from gb_pixel_env.evaluation.runs import read_records, read_settings
from gb_pixel_env.games import catalogue
from gb_pixel_env.observation import BUTTONS
from helpers import ROM, THICKET, gbpixel, write

WALK = """format = 1
name = "{name}"
rom = '{rom}'
start = "300 start:60"
actions = ["none", "left", "right", "a"]
hold = 6
release = 0
budget = 40
links = [{links}]
labels.x = {{ address = 0xC10C, bytes = 2 }}
"""
POLICY = """
class Right:
    def __init__(self, env):
        pass

    def predict(self, observation, state=None, episode_start=None):
        return 2, None
"""


def walk(folder, name, *ends):
    """Skerry's first few steps. Nobody gets to x=9000."""
    links = ", ".join(f'{{ name = "x{it}", done = "x>={it}" }}' for it in ends)
    text = WALK.format(name=name, rom=catalogue.built_in()["skerry"].rom, links=links)
    return write(folder / "game.toml", text)


def test_a_policy_is_scored_on_the_test_seeds_and_a_second_call_plays_only_what_is_new(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "rightwards.py", POLICY)
    games = (
        walk(tmp_path / "a", "near", 50, 70),
        walk(tmp_path / "b", "a|<b>", 50, 9000, 9001, 9002),
    )
    job = "benchmark", "--policy", "rightwards:Right", "--games", *games, "--out", "out"

    gbpixel(*job, "--runs", 2)
    near = Path("out/near/runs")
    records = [it | {"kept": True} for it in read_records(near)]
    (near / "runs.jsonl").write_text("".join(json.dumps(it) + "\n" for it in records))
    code, result, _ = gbpixel(*job, "--runs", 3)

    assert code == 0
    assert [(it["crossed"], it["share"]) for it in result["games"]] == [(3, 1), (0, 0.25)]
    assert (result["score"], result["iqm"], result["share"]) == (0.5, 0.5, 0.625)
    assert [(it["seed"], "kept" in it) for it in read_records(near)] == [
        (20_000_000, True), (20_000_001, True), (20_000_002, False),
    ]  # fmt: skip
    assert read_settings(near)["controls"]["sticky"] == 0.25
    assert json.loads(Path("out/results.json").read_text()).items() >= result.items()
    assert r"| a\|\<b\> | 25.0% | 0/3 | - |" in Path(result["table"]).read_text()
    assert "The score is 0.500" in Path(result["table"]).read_text()
    assert Path(result["plot"]).read_bytes().startswith(b"\x89PNG")
    assert len(list(Path("out").glob("*/runs/events.out.tfevents.*"))) == 2


def test_each_game_gets_its_own_files(tmp_path):
    game = write(tmp_path / "g.toml", 'format = 1\nextends = "thicket"\nlast_link = "downstairs"')
    folder = THICKET.with_name("{game}")

    _, result, _ = gbpixel(
        "benchmark", "--games", game, "--policy", folder / "student.npz", "--goals", folder,
        "--runs", 2, "--out", tmp_path / "out",
    )  # fmt: skip

    assert result["score"] == 1


def test_replay_plays_the_demonstration_of_a_game_that_has_no_player(tmp_path):
    game = walk(tmp_path, "near", 50)
    write(tmp_path / "play.demo", "300 start:60 go left=6 6 right=120")

    gbpixel(
        "benchmark", "--games", game, "--policy", "replay", "--runs", 1, "--out", tmp_path / "o"
    )

    (record,) = read_records(tmp_path / "o" / "near" / "runs")
    assert record["crossed"] and record["buttons"].rstrip("2") == "10"


def test_teach_is_given_no_address_and_a_game_beyond_it_scores_nothing(tmp_path):
    game = walk(tmp_path, "near", 50)
    write(tmp_path / "play.demo", "20")

    code, result, _ = gbpixel(
        "benchmark", "--games", game, "--policy", "teach", "--out", tmp_path / "out"
    )

    (row,) = result["games"]
    assert (code, result["score"], row["runs"]) == (0, 0, 100) and "never move" in row["note"]
    given = (tmp_path / "out" / "near" / "given.toml").read_text()
    assert "budget = 40" in given and "labels" not in given and "links" not in given


@pytest.mark.parametrize(
    ("flags", "told"),
    [
        ("", "gbpixel games get big2small"),
        ("--games skerry carazu", "gbpixel games get carazu"),
        ("--games skerry skerry", "Two of the games"),
        ("--games skery", "Did you mean 'skerry'"),
        ("--games bare.toml", "no links"),
        ("--games game.toml --policy teach", "no play.demo"),
        ("--games thicket --policy teacher", "read memory"),
        ("--games thicket --goals oracle", "read memory"),
        ("--games thicket --policy teach --seed 19000000", "to 10000000"),
    ],
)
def test_bad_input_is_refused_before_any_play(tmp_path, monkeypatch, flags, told):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GBPIXEL_ROMS", raising=False)
    monkeypatch.setenv("GBPIXEL_CACHE", "none")
    walk(tmp_path, "near", 50)
    write(tmp_path / "bare.toml", 'format = 1\nextends = "skerry"\nlinks = []')

    code, _, errors = gbpixel("benchmark", *flags.split())

    assert code == 2 and told in errors and errors.count("\n") == 1
    assert not (tmp_path / "benchmarks").exists()


def test_teach_is_held_to_a_games_controls_even_where_they_are_the_defaults(tmp_path):
    text = f"format = 1\nname = 'plain'\nrom = '{ROM}'\nlabels.x.address = 0xC100\n"
    game = write(tmp_path / "game.toml", text + "links = [{ name = 'a', done = 'x=99' }]")
    write(tmp_path / "play.demo", "20")

    gbpixel("benchmark", "--games", game, "--policy", "teach", "--out", tmp_path / "out")

    given = tomllib.loads((tmp_path / "out" / "plain" / "given.toml").read_text())
    assert (given["actions"], given["hold"], given["release"]) == (list(BUTTONS), 8, 16)
