"""Seeing what blinks: the blend itself, and finding that a game needs one."""

import gymnasium as gym
import numpy as np
import pytest

from gb_pixel_env import BadInput, Controls, api, save_start
from gb_pixel_env.corpus import Corpus
from gb_pixel_env.discovery.find_controls import find_controls
from gb_pixel_env.discovery.flicker import find_flicker
from gb_pixel_env.discovery.input_prober import InputProber
from gb_pixel_env.discovery.steering import Steering
from gb_pixel_env.games.profile import load_profile
from gb_pixel_env.games.script import Press
from gb_pixel_env.observation import pool
from gb_pixel_env.student import Student
from helpers import cartridge, extension, frames_of, gbpixel, thicket, write

SPRITE = np.s_[..., 4:6, 4:6]
EMULATORS = ["pyboy", "gambatte"]


def blinker(period, *, with_left=False):
    """A black sprite on white, for half of every ``period`` frames. ``with_left``, it blinks only
    while LEFT is down.
    """
    set_up = (
        "3e01e0ff afe00f 7600 afe040"  # at a vertical blank, switch the screen off
        "2100fe 06a0 22 05 20fc"  # clear the sprites
        "210080 0610 3d 22 05 20fc e048"  # tile 0 is black
        "2101fe 3618 afe047 3e82e040"
    )
    shown = "3e20e000 f000f000 e602 2005" if with_left else ""
    loop = f"afe00f 7600 0c {shown} 79 e6{period // 2:02x} 2802 3e20 ea00fe"
    body = bytes.fromhex(loop)
    return cartridge(bytes.fromhex(set_up) + body + bytes([0x18, 254 - len(body)]))


def game(folder, data, more=""):
    (folder / "a.gb").write_bytes(data)
    return write(folder / "g.toml", f'format = 1\nrom = "a.gb"\nstart = "200"\n{more}')


def make(profile, **options):
    return gym.make("GBPixel/Cartridge-v0", game=profile, **options)


@pytest.mark.parametrize("emulator", EMULATORS)
@pytest.mark.parametrize("period", [2, 4, 8])
def test_a_blinking_sprite_is_grey_in_every_frame_from_the_reset_on(tmp_path, emulator, period):
    profile = game(tmp_path, blinker(period), f"blend = {period}")

    for jitter in (False, True):
        env = make(profile, emulator=emulator, jitter=jitter)
        seen = [*frames_of(env, 0, [0, 4]), env.unwrapped.advance("start")]
        seen.append(env.unwrapped.perform([Press("a", 5, 0), Press(None, 0, 2), Press("b", 1, 0)]))
        assert np.unique(np.array(seen)[SPRITE]).tolist() == [128]
    plain = frames_of(make(profile, emulator=emulator, blend=1), 0, [0] * 4)
    assert np.unique(plain[SPRITE]).tolist() in ([0], [255])


@pytest.mark.parametrize("emulator", EMULATORS)
@pytest.mark.parametrize(("hold", "release", "blend"), [(6, 0, 4), (4, 2, 3), (3, 5, 2), (2, 1, 3)])
def test_it_is_the_mean_of_the_frames_that_an_unblended_game_draws(emulator, hold, release, blend):
    options = {"hold": hold, "release": release, "emulator": emulator, "labels": True}
    ours, eye = (
        gym.make("GBPixel/Skerry-v0", blend=count, **options).unwrapped for count in (blend, 1)
    )
    ours.reset(seed=1), eye.reset(seed=1)
    screens, blurred = [], 0

    for action in [2, 5, 5, 2, 0, 4, 1] * 3:
        seen, *_, info = ours.step(action)
        eye.advance(eye.controls.actions[action], lambda: screens.append(eye.emulator.grey() * 1))
        mean = np.mean(screens[-blend:], axis=0).reshape(36, 4, 40, 4).mean(axis=(1, 3))
        assert np.abs(seen[-1] - mean).max() <= 0.501 and info["labels"] == eye.read_labels()
        blurred += (seen[-1] != pool(screens[-1])).any()

    assert blurred


def test_the_wait_after_a_start_is_blended(tmp_path):
    env = make(game(tmp_path, blinker(2), "blend = 2\nwait = 500"))
    env.reset(seed=0)
    save_start(env, tmp_path / "a.start")

    assert (env.reset(seed=1, options={"state": tmp_path / "a.start"})[0][SPRITE] == 128).all()


@pytest.mark.parametrize(
    ("blend", "message"), [(0, "from 1"), (2.0, "whole"), (True, "whole"), (25, "only 24 frames")]
)
def test_a_bad_blend_is_refused(blend, message):
    with pytest.raises(BadInput, match=message):
        thicket(blend=blend)


def test_corpora_store_it_and_weights_refuse_another(tmp_path):
    profile = extension(tmp_path / "g.toml", "blend = 2")
    flags = "--driver", "random", "--decisions", 5, "--workers", 1, "--out", tmp_path / "corpus"

    assert gbpixel("collect", profile, *flags)[0] == 0

    assert {episode.controls for episode in Corpus(tmp_path / "corpus")} == {Controls(blend=2)}
    with pytest.raises(BadInput, match=r"this game has .* with blend 2"):
        Student.load("thicket").require(Controls(blend=2))


def at_the_start(profile):
    env = make(profile, jitter=False).unwrapped
    env.reset()
    return InputProber(env.emulator, colour=env.rom.colour), env.emulator.save(), env.profile


def found(profile):
    prober, state, given = at_the_start(profile)
    return find_controls(
        prober, [state], Steering(None, None, (), None, False, frozenset(), {}), given
    )


@pytest.mark.slow
@pytest.mark.parametrize(("period", "with_left"), [(2, False), (4, False), (8, False), (2, True)])
def test_the_blend_is_found_with_its_evidence(tmp_path, period, with_left):
    keys = found(game(tmp_path, blinker(period, with_left=with_left), "hold = 8\nrelease = 16"))

    assert keys["blend"] == period and f"every {period} frames" in keys["why"]["blend"]


@pytest.mark.parametrize(
    ("period", "more"), [(64, ""), (8, "hold = 6\nrelease = 0"), (2, "blend = 1")]
)
def test_none_is_found_for_a_blink_that_is_seen_or_where_one_is_given(tmp_path, period, more):
    assert "blend" not in found(game(tmp_path, blinker(period), more))


@pytest.mark.parametrize("name", ["thicket", "skerry"])
def test_none_is_found_where_things_only_move(name):
    assert "blend" not in found(name)


@pytest.mark.parametrize(("held", "blend"), [(10, None), (80, 2)])
def test_a_late_flicker_counts_unless_it_is_a_mere_flash(tmp_path, held, blend):
    prober, state, _ = at_the_start(game(tmp_path, blinker(2, with_left=True)))

    flicker = find_flicker(prober, state, [Press(None, 0, 620), Press("left", held, 50)], 24)

    assert (flicker and flicker.blend) == blend


@pytest.mark.slow
def test_explore_writes_the_blend_and_the_sound_setting_into_its_profile(tmp_path):
    out = tmp_path / "out"

    api.explore(game(tmp_path, blinker(4)), decisions=1, workers=1, out=out)

    written = load_profile(out)
    assert (written.controls.blend, written.sound) == (4, False)
    assert "# Something blinks every 4 frames" in (out / "game.toml").read_text()
