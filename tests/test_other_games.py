"""Freely licensed games by other people. Put their ROMs in the folder $GBPIXEL_ROMS."""

import itertools
import tomllib

import gymnasium as gym
import numpy as np
import pytest
import tomlkit

from gb_pixel_env import BadInput
from gb_pixel_env.demos.demo_file import parse_demo
from gb_pixel_env.discovery.takeover import at_power_on, try_buttons
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.labels import LabelReader
from gb_pixel_env.games.profile import Profile, load_profile
from gb_pixel_env.games.script import write_script
from gb_pixel_env.observation import pool
from gb_pixel_env.teaching.demonstrated.analysis import DemoAnalysis
from helpers import ROOT, frames_of, gbpixel, write

GAMES = ["mistery", "labirinth", "2048"]
BUTTONS = np.random.default_rng(0).integers(6, size=300)
SEVEN_PUZZLES = 16_288  # frames of Big2Small's whole demonstration
DATA = ROOT / "tests" / "games" / "free_games"


def profile(game):
    """The route that is written for it, or else its own profile."""
    paths = DATA / f"{game}-route.toml", DATA / f"{game}.toml"
    return next((path for path in paths if path.exists()), game)


def demo_of(game):
    return catalogue.suite()[game].profile.with_name("play.demo")


def make(game, **options):
    try:
        return gym.make(
            "GBPixel/Cartridge-v0", game=profile(game), labels=True, sticky=0, **options
        )
    except BadInput as error:
        if "No ROM" not in str(error):
            raise
        pytest.skip(str(error))


@pytest.mark.slow
@pytest.mark.parametrize("game", GAMES)
def test_it_boots_answers_to_buttons_and_repeats(game):
    env = make(game)

    played = frames_of(env, 0, BUTTONS)
    idle = frames_of(env, 0, [5] * 300)

    def pictures(stacks):
        return len({stack[-1].tobytes() for stack in stacks})

    assert pictures(played) > pictures(idle) + 20
    assert (frames_of(env, 0, BUTTONS) == played).all()
    assert (frames_of(make(game), 0, BUTTONS) == played).all()


@pytest.mark.slow
@pytest.mark.parametrize("game", ["mistery", "labirinth"])
def test_the_player_walks_about(game):
    env = make(game)
    env.reset(seed=0)

    buttons = np.random.default_rng(0).integers(6, size=1200)
    labels = [env.step(button)[4]["labels"] for button in buttons]

    assert len({(row["x"], row["y"]) for row in labels}) > 10


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "driver", "decisions", "flags"),
    [
        ("2048", "random", 15_000, "game_over=1 --stack newest --margin 1"),
        ("mistery", "teacher", 9_000, "map=29369 --first 2"),
    ],
)
def test_a_trigger_ships_unaided_and_is_right_in_30_live_episodes(
    tmp_path, game, driver, decisions, flags
):
    make(game)
    hints = """
    labels.let_out.since = "map!=27980"
    route.legs = [
      { name = "the dresser", when = "armed=0", to = [27980, 8, 6], face = "up" },
      { name = "the door", when = "let_out=0", to = [27980, 20, 2] },
      { name = "wander", when = "let_out=1", to = [1] },  # there is no such map
    ]
    """
    text = f"format = 1\nextends = '{profile(game)}'\n{hints * (game == 'mistery')}"
    hinted = write(tmp_path / "g.toml", text)
    played_by = ["--driver", driver, "--seed", 1_000_000]
    gbpixel("collect", hinted, *played_by, "--decisions", decisions, "--out", tmp_path / "c")

    code, result, _ = gbpixel(
        "trainscene",
        game,
        "--corpus",
        tmp_path / "c",
        "--positive-select",
        *flags.split(),
        "--live",
        30,
        "--game",
        hinted,
        *played_by,
        "--out",
        tmp_path,
    )

    print(game, {key: result[key] for key in ("false_fires", "probed", "caught", "live")})
    live = result["live"]
    assert (code, result["warnings"], live["episodes"], live["false_fires"]) == (0, [], 30, 0)
    assert live["caught"] == live["occurrences"] >= 15


@pytest.mark.slow
@pytest.mark.parametrize("game", GAMES)
def test_its_profile_passes_the_check(tmp_path, game):
    make(game)

    assert gbpixel("check", profile(game), "--out", tmp_path)[0] == 0


@pytest.mark.slow
def test_the_explorer_gets_out_of_the_locked_cabin_and_into_every_room(tmp_path):
    make("mistery")

    flags = "--driver", "explore", "--decisions", 10_000, "--out", tmp_path

    assert len(gbpixel("collect", profile("mistery"), *flags)[1]["maps"]) == 5


@pytest.mark.slow
def test_a_position_goes_on_where_the_scroll_in_pixels_wraps(tmp_path):
    rom = make("carazu").unwrapped.rom.path

    found = gbpixel("explore", rom, "--decisions", 25_000, "--out", tmp_path)[1]["profile"]

    labels, known = load_profile(found).labels, load_profile("carazu")
    with GBPixelEnv(game=known, sticky=0, jitter=False) as game:
        game.reset()
        places = []
        for press in parse_demo(known.file("play.demo")).presses:
            game.perform([press])
            places.append((game.read_labels()["x"], LabelReader(labels).read(game.emulator)["x"]))
    true, ours = np.array(places).T
    assert true.max() > 400 and np.quantile(np.abs(ours - true), 0.95) <= 4


@pytest.mark.slow
def test_of_the_bytes_that_follow_the_view_the_scroll_is_the_one_that_is_obeyed():
    game = make("carazu").unwrapped
    demo = parse_demo(game.profile.file("play.demo"))

    with at_power_on(game, demo.start or ()) as prober:
        steering, _ = try_buttons(prober, Profile(), demo.presses, shown=True)

    assert 0xF5 in steering.x.columns


def test_2048_can_be_lost():
    env = make("2048")
    assert env.reset(seed=0)[1]["labels"]["game_over"] == 0

    moves = np.random.default_rng(0).integers(4, size=600)

    assert any(env.step(move)[4]["labels"]["game_over"] for move in moves)


def test_a_colour_game_renders_in_colour_and_is_observed_as_luma():
    env = make("mistery", render_mode="rgb_array")
    observation, _ = env.reset(seed=0)
    screen = env.render()

    assert (screen[..., 0] != screen[..., 2]).any()
    luma = (screen.astype(int) @ [299, 587, 114] + 500) // 1000
    assert (observation[-1] == pool(luma.astype(np.uint8))).all()


@pytest.mark.parametrize("game", GAMES)
def test_gambatte_boots_it_to_the_same_labels(game):
    """That takes in colour, high RAM and switched banks."""
    pyboy, gambatte = make(game), make(game, emulator="gambatte")

    (ours, info), (theirs, other) = pyboy.reset(seed=0), gambatte.reset(seed=0)

    assert info == other
    assert game == "2048" or (ours == theirs).all()  # its first tiles depend on the timers


@pytest.mark.slow
def test_a_battle_menus_cursor_is_not_taken_for_the_position(tmp_path):
    """Most of the demonstration is battles, and so are the trips that branch off it."""
    known = make("skeleton-crew").unwrapped
    bare = GBPixelEnv(rom=known.rom.path)

    DemoAnalysis(bare, [DATA / "skeleton-crew-battles.demo"], None, 0).work(tmp_path, 1)

    found = tomllib.loads((tmp_path / "game.toml").read_text())
    assert [found["labels"][name]["address"] for name in "xy"] == [0xC2B0, 0xC2B1]
    assert [link["done"] for link in found["links"]] == ["x=23,y=12"]


def understood(name, folder):
    """The profile that is found from a suite game's start, controls and demonstration."""
    game = catalogue.suite()[name].profile
    known, own = make(name).unwrapped, tomllib.loads(game.read_text())
    keys = {key: own[key] for key in ("format", "name", "start", "actions", "hold", "release")}
    given = GBPixelEnv(game=write(folder / "given.toml", tomlkit.dumps(keys)), rom=known.rom.path)
    DemoAnalysis(given, [game.with_name("play.demo")], None, 0).work(folder, 1)
    return tomllib.loads((folder / "game.toml").read_text())


@pytest.mark.slow
def test_the_height_is_found_in_a_game_that_jumps_in_only_some_scenes(tmp_path):
    found = understood("sange", tmp_path)["labels"]

    assert (found["y_part_1"]["address"], found["y"]["formula"]) == (0xC0B4, "y_part_1 // 16")


@pytest.mark.slow
def test_a_demonstration_that_stops_in_a_door_finishes_beyond_it(tmp_path):
    links = understood("carazu", tmp_path)["links"]

    assert [link["name"] for link in links] == ["1-scene", "2-scene", "3-scene"]


def found_from(name, words, folder, **options):
    """The profile that is found from a game's bare ROM, and the notes on it."""
    bare = GBPixelEnv(rom=make(name).unwrapped.rom.path)
    demos = [write(folder / "a.demo", words)]
    result = DemoAnalysis(bare, demos, None, 0, **options).work(folder, 1)
    return tomllib.loads((folder / "game.toml").read_text()), result["notes"]


@pytest.mark.slow
def test_an_exit_is_no_game_over_and_a_death_is_no_door(tmp_path):
    words = "400 start:150 start:250 right=210 330 right=70 right&a=30 right=30 400"
    words += " right=88 right&a=34 right=90 330 right=30 40"

    found, _ = found_from("a-slime-travel", words, tmp_path)

    assert "lost" not in found and "game_over" not in found["labels"]
    assert sum(link["name"].endswith("scene") for link in found["links"]) == 2


@pytest.mark.slow
def test_the_start_ends_before_a_first_room_that_passes_for_a_menu(tmp_path):
    words = "400 start:150 up:30 up:26 up:34 up:28 up:40 up:60 up:45 up:28 up:240 right:44*3"

    assert found_from("porklike", words, tmp_path)[0]["start"] == "400 start:150"


@pytest.mark.slow
def test_steps_into_a_new_view_after_the_last_door_are_part_of_the_route(tmp_path):
    found, _ = found_from("abducted", demo_of("abducted").read_text(), tmp_path)

    assert [link["name"].split("-")[1] for link in found["links"][-2:]] == ["scene", "finish"]


@pytest.mark.slow
def test_a_first_person_game_has_its_heading_and_keeps_the_view_through_a_window(tmp_path):
    found, _ = found_from("abducted", demo_of("abducted").read_text(), tmp_path, keep_detours=True)

    addresses = {label.get("address") for label in found["labels"].values()}
    assert {0xC0BA, 0xC0BC, 0xC0BE} <= addresses and len(found["pieces"]) == 1
    talks = [link["done"] for link in found["links"] if link["name"].endswith("talk")]
    assert talks == ["map=194,x>-128,x<128,y>-128,y<128,piece_1=0,free=0"]


@pytest.mark.slow
def test_a_long_platformer_has_its_camera_its_hearts_and_no_foes_among_its_labels(tmp_path):
    found, _ = found_from("carazu", (DATA / "carazu-ten.demo").read_text(), tmp_path)

    read = {name: label.get("address") for name, label in found["labels"].items()}
    position = [read[f"{axis}_part_{number}"] for axis in "xy" for number in (1, 2)]
    assert position == [0xC0AD, 0xC0F5, 0xC0AF, 0xC0F6]
    assert (read["lives"], read["story_1"]) == (0xC148, 0xC14A) and "pieces" not in found
    assert found["labels"]["map"] == {"address": 0xC0F0, "bytes": 2}  # the level is its high byte
    doors = [link["done"] for link in found["links"] if link["name"].endswith("scene")]
    assert [int(door.removeprefix("map=")) >> 8 for door in doors] == list(range(1, 11))
    assert len(found["links"]) == 12


@pytest.mark.slow
def test_a_puzzles_animals_are_its_pieces_though_a_byte_of_their_moves_changes_more(tmp_path):
    demo = parse_demo(demo_of("big2small-whole"))
    ends = itertools.accumulate(press.hold + press.idle for press in demo.presses)
    seven = [press for press, end in zip(demo.presses, ends, strict=True) if end <= SEVEN_PUZZLES]
    text = f"{write_script(demo.start)} go {write_script(seven)} 120"

    found, _ = found_from("big2small", text, tmp_path)

    pieces = {found["labels"][name].get("address") for name in found["pieces"]}
    assert pieces >= {0xC10A, 0xC11A, 0xC12A, 0xC18C}


@pytest.mark.slow
def test_three_wrong_doors_and_a_death_leave_the_links_of_the_plain_route(tmp_path):
    """One wrong room looks like a right one, and undoing a list of people freezes the game."""
    found, _ = found_from("defcon32", (DATA / "defcon32-detours.demo").read_text(), tmp_path)

    known = [link.done.text for link in make("defcon32").unwrapped.profile.links]
    scenes = [link["done"] for link in found["links"]]
    assert list(map(scenes.index, scenes)) == list(map(known.index, known))
    assert "pieces" not in found


@pytest.mark.slow
@pytest.mark.parametrize(("keep_detours", "rooms"), [(False, 2), (True, 4)])
def test_a_room_that_is_left_without_a_step_is_a_detour(tmp_path, keep_detours, rooms):
    words = demo_of("mistery").read_text()

    links = found_from("mistery", words, tmp_path, keep_detours=keep_detours)[0]["links"]

    assert len({link["done"].split(",")[0] for link in links if "map" in link["done"]}) == rooms


@pytest.mark.slow
def test_animals_that_slide_are_pieces_however_long_the_demonstration_is():
    game, demo = make("big2small").unwrapped, parse_demo(demo_of("big2small-whole"))

    with at_power_on(game, demo.start) as prober:
        steering, _ = try_buttons(prober, Profile(), demo.presses, shown=True)

    assert steering.jump is None
    assert {0x10A, 0x11A, 0x12A} <= {piece.columns[0] for piece in steering.pieces}
