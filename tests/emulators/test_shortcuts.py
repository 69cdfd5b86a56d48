"""The shortcuts through PyBoy change nothing that it saves: memory, clocks or picture."""

import random

import pytest

from gb_pixel_env import BadInput
from gb_pixel_env.emulators import PyBoyEmulator, load_rom, pyboy_processor
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.games import catalogue
from helpers import CAN_COMPILE, cartridge

pytestmark = pytest.mark.skipif(not CAN_COMPILE, reason="they need a C compiler")

DIV, TIMA, TMA, TAC, SERIAL, RAISED, ENABLED = 0x04, 0x05, 0x06, 0x07, 0x02, 0x0F, 0xFF
LCDC, STAT, SCY, SCX, LY, LYC, DMA, BGP, OBP, WY, WX = *range(0x40, 0x49), 0x4A, 0x4B
HALT, EI, DI = b"\x76\x00", b"\xfb", b"\xf3"
LOG = bytes.fromhex("f5 f044 81 07 4f f004 80 07 47 f041 82 07 57 f1 d9")  # stirs LY, DIV and STAT
NOISE = 0x4000


def put(port, value):
    return bytes([0x3E, value, 0xE0, port])


def copy(source, target, pages):
    loop = bytes.fromhex("2a 12 1c 20fb 14 05 20f7")
    return bytes([0x21, 0, source >> 8, 0x11, 0, target >> 8, 0x06, pages]) + loop


def deed(rng):
    """Something that a game might do between two sleeps."""
    byte, line = rng.randrange(256), rng.choice([0, 1, 2, 142, 143, 144, rng.randrange(160)])
    return rng.choice(
        [
            put(LCDC, byte | 0x80 * (rng.random() < 0.9) | (rng.random() < 0.8)),
            put(STAT, rng.choice([0, 0x10, 0x40, 0x40, 0x50, byte])),
            put(rng.choice([LYC, WY]), line),
            put(WX, rng.choice([0, 3, 7, 8, 166, 167, byte % 168])),
            put(rng.choice([SCX, SCY, BGP, OBP]), byte),
            put(rng.choice([DIV, TIMA, TMA]), byte),
            put(TAC, rng.choice([0, 4, 4, 7, byte])),
            put(SERIAL, rng.choice([0, 0, 0x81])),
            put(DMA, 0x40 + byte % 64),
            put(RAISED, rng.choice([0, byte])),
            put(ENABLED, byte | 1),
            put(0x4D, 1) + b"\x10\x00",  # the other speed, on a colour console
            put(0x55, 0x80 | byte % 32),  # and a copy in each horizontal blank
            bytes([0x3E, byte, 0x3D, 0x20, 0xFD]) * rng.randrange(4),  # a wait
            rng.choice([EI, EI, DI]),
            *[HALT] * 3,
        ]
    )


def restless_game(seed):
    rng = random.Random(seed)
    start = put(LCDC, 0) + copy(NOISE, 0x8000, 32) + put(LCDC, 0x93) + put(ENABLED, 1) + EI
    loop = b"".join(deed(rng) for _ in range(400))
    data = bytearray(cartridge(start + loop + b"\xc3" + (0x150 + len(start)).to_bytes(2, "little")))
    for vector in range(0x40, 0x68, 8):
        data[vector : vector + 2] = 0x18, 0x70 - vector - 2
    data[0x70 : 0x70 + len(LOG)], data[NOISE:] = LOG, rng.randbytes(0x8000 - NOISE)
    data[0x143] = 0x80 * (seed % 3 == 0)
    return bytes(data)


def with_and_without(monkeypatch, make):
    fast = make()
    monkeypatch.setattr(pyboy_processor, "has_shortcuts", lambda: False)
    return fast, make()


@pytest.mark.parametrize("seed", range(24))
def test_random_programs_run_the_same(tmp_path, monkeypatch, seed):
    (path := tmp_path / "restless.gb").write_bytes(restless_game(seed))
    both = with_and_without(monkeypatch, lambda: PyBoyEmulator(load_rom(path)))
    assert [it.takes_shortcuts for it in both] == [True, False]
    rng, pictures = random.Random(seed), set()

    for turn in range(150):
        press = rng.choice([None, "a", "up"]), rng.randint(1, 2), rng.randint(0, 2)
        for it in both:
            it.press(*press)
        fast, plain = ((it.rgb().tobytes(), it.read(0xFF00, 256)) for it in both)
        assert fast == plain
        assert turn % 50 < 49 or both[0].save() == both[1].save()
        pictures.add(plain[0])

    assert len(pictures) > 5


@pytest.mark.parametrize("game", catalogue.built_in())
def test_games_play_the_same(monkeypatch, game):
    try:
        both = with_and_without(monkeypatch, lambda: GBPixelEnv(game=game))
    except BadInput:
        pytest.skip("its ROM is not here")
    assert [it.emulator.takes_shortcuts for it in both] == [True, False]
    actions = random.Random(0).choices(range(both[0].action_space.n), k=300)

    for env in both:
        env.reset(seed=0)
    for action in actions:
        fast, plain = (it.step(action)[0] for it in both)
        assert (fast == plain).all()

    assert both[0].emulator.save() == both[1].emulator.save()
