"""What the buttons steer, on the real cartridges, whose addresses are known."""

import pytest

from gb_pixel_env.demos.demo_file import parse_demo
from gb_pixel_env.discovery import takeover
from gb_pixel_env.discovery.find_controls import find_controls
from gb_pixel_env.discovery.memory import Number
from gb_pixel_env.discovery.steering import Steering
from gb_pixel_env.emulators import load_rom, open_emulator
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.games.script import parse_script
from helpers import SKERRY_ROM, cartridge, compiled
from small_games import BOXES_DEMO, BOXES_MOVES, BOXES_PLAYER, KEY_HEADING, KEY_X, KEY_Y


def tried(rom, start, presses):
    with GBPixelEnv(rom=rom) as game, takeover.at_power_on(game, start) as prober:
        return takeover.try_buttons(prober, game.profile, presses, shown=True)


def addresses(number):
    return [Number(column).address for column in number.columns]


@pytest.mark.slow
def test_a_platformers_position_is_the_worlds_and_its_jump_gives_the_chords():
    demo = parse_demo(SKERRY_ROM.with_name("play.demo"))

    steering, controls = tried(SKERRY_ROM, demo.start or (), demo.presses)

    assert (addresses(steering.x), addresses(steering.y)) == ([0xC10C, 0xC10D], [0xC10E])
    assert steering.jump == "a" and not steering.pieces
    assert {"left&a", "right&a"} < set(controls["actions"]) and controls["release"] == 0


def test_a_board_game_has_its_cursor_for_a_state_and_not_its_count_of_moves(boxes, monkeypatch):
    monkeypatch.setattr(takeover, "MOMENTS", 8)
    start, presses = map(parse_script, BOXES_DEMO.split(" go "))

    steering, controls = tried(boxes, start, presses)

    pieces = [address for piece in steering.pieces for address in addresses(piece)]
    assert pieces[0] == BOXES_PLAYER and BOXES_MOVES not in pieces
    assert (steering.x, steering.y, steering.rests) == (None, None, True)
    assert controls["release"] == 0  # it takes one step a press, so a sticky button is harmless


@pytest.mark.slow
def test_a_player_who_walks_the_way_it_faces_has_x_and_y_and_that_heading(tmp_path):
    words = "up:24*3 left:24 up:24*3 right:24*2 up:24*4 left:24 down:24 up:24*2 left:24 up:24*2"

    steering, _ = tried(compiled("heading", tmp_path), parse_script("120"), parse_script(words))

    assert list(map(addresses, steering.numbers)) == [[KEY_X], [KEY_Y], [KEY_HEADING]]


@pytest.mark.parametrize("name", ["pyboy", "gambatte"])
@pytest.mark.parametrize(("address", "bank"), [(0xC345, 0), (0xD345, 1), (0xFFA5, 0), (0x9A21, 0)])
def test_a_byte_that_is_written_stays_and_is_saved_and_no_other_changes(name, address, bank):
    emulator = open_emulator(name, load_rom(SKERRY_ROM), False)
    emulator.press(None, 0, 300)
    before = emulator.read(address - 2, 5)

    emulator.write(address, before[2] ^ 0x5A, bank)
    emulator.load(emulator.save())

    assert emulator.read(address - 2, 5) == bytes([*before[:2], before[2] ^ 0x5A, *before[3:]])
    emulator.close()


@pytest.mark.slow
@pytest.mark.parametrize(("beat", "hold"), [(1, 4), (3, 4), (10, 10), (14, 14)])
def test_a_game_that_moves_by_itself_every_few_frames_gets_one_decision_a_move(
    tmp_path, beat, hold
):
    set_up = "3e01e0ff afe00f 7600 afe040 2100fe 06a0 22 05 20fc 210080 0610 3d 22 05 20fc e048"
    set_up += (
        "2100fe 3620 23 3618 afe047 3e82e040 0e01"  # a sprite, which sets off at any direction
    )
    loop = bytes.fromhex(
        f"afe00f 7600 3e20e000 f000 2f e60f b0 47 0d 2007 0e{beat:02x} 78 a7 2801 34"
    )
    (rom := tmp_path / "a.gb").write_bytes(
        cartridge(bytes.fromhex(set_up) + loop + bytes([0x18, 254 - len(loop)]))
    )
    unsteered = Steering(None, None, (), None, False, frozenset({"up"}), {})

    with GBPixelEnv(rom=rom) as game, takeover.at_power_on(game, parse_script("200")) as prober:
        controls = find_controls(prober, [prober.emulator.save()], unsteered, game.profile)

    assert (controls["hold"], controls["release"]) == (hold, 0)
