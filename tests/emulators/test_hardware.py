"""Games that need more of PyBoy than its fastest settings: sound, or banks that stay put."""

import copy
import json
from pathlib import Path

import gymnasium as gym
import pytest

from gb_pixel_env import BadInput, api, restore, save_start, snapshot
from gb_pixel_env.emulators import PyBoyEmulator, load_rom, open_emulator, pyboy_unsaved
from helpers import ROM, cartridge, frames_of, gbpixel, thicket, write

# It keeps copying A and B to the palette, so each of them turns the screen another shade.
SHOWS_BUTTONS = bytes.fromhex("3e10e000 f000f000 e047 18f4")
# It switches the sound chip on, and waits until that says so.
NEEDS_SOUND = cartridge(bytes.fromhex("3e80e026 f026e680 28fa") + SHOWS_BUTTONS)
# With no banks, it asks for the third while it runs from the second.
ASKS_FOR_A_BANK = cartridge(
    bytes.fromhex("c30040").ljust(0x4000 - 0x150, b"\0")
    + bytes.fromhex("3e02ea0020")
    + SHOWS_BUTTONS
)
A_THEN_B = [4, 5]


def profile(folder, data, more=""):
    folder.mkdir(exist_ok=True)
    (folder / "a.gb").write_bytes(data)
    text = 'format = 1\nrom = "a.gb"\nstart = "200"\nhold = 4\nrelease = 0\n'
    return write(folder / "game.toml", text + more)


def make(game, **options):
    return gym.make("GBPixel/Cartridge-v0", game=game, **options)


def plays(env):
    _, with_a, with_b = frames_of(env, 0, A_THEN_B)[:, -1]
    return bool((with_a != with_b).any())


def test_sound_is_on_by_default_only_for_a_game_that_stops_without_it(tmp_path):
    needy = make(profile(tmp_path / "a", NEEDS_SOUND))
    plain = make(profile(tmp_path / "b", cartridge(SHOWS_BUTTONS)))

    assert (needy.unwrapped.sound, plays(needy)) == (True, True)
    assert (plain.unwrapped.sound, plays(plain)) == (False, True)
    assert plays(copy.deepcopy(needy))


def test_the_option_wins_over_the_profile_and_that_over_the_trial(tmp_path):
    game = profile(tmp_path, NEEDS_SOUND, "sound = false")

    assert [plays(make(game, sound=sound)) for sound in (None, True, False)] == [False, True, False]
    with pytest.raises(BadInput, match="sound must be True, False or None, not 'off'"):
        make(game, sound="off")


def test_a_subclass_of_the_back_end_gets_the_sound_too(tmp_path):
    class Own(PyBoyEmulator):
        def __init__(self, rom):
            super().__init__(rom)

    assert plays(make(profile(tmp_path, NEEDS_SOUND), emulator=Own))


@pytest.mark.parametrize("sound", [False, True])
def test_a_start_brings_its_sound_setting_and_refuses_the_other(tmp_path, sound):
    game, path = profile(tmp_path, NEEDS_SOUND, f"sound = {str(not sound).lower()}"), tmp_path / "s"
    env = make(game, sound=sound)
    env.reset(seed=0)
    save_start(env, path)

    assert plays(make(game, state=path)) == sound
    with pytest.raises(BadInput, match=f"Give sound={sound}"):
        make(game, state=path, sound=not sound)
    with pytest.raises(BadInput, match="with sound"):
        restore(make(game), snapshot(env))


def test_with_sound_a_restored_game_goes_on_byte_for_byte():
    def after_play(env):
        for action in [0, 3, 4, 1, 2] * 4:
            env.step(action)
        return env.unwrapped.emulator.save()

    first, second = thicket(sound=True), thicket(sound=True)
    first.reset(seed=0)
    after_play(first)
    restore(second, snapshot(first))

    assert after_play(first) == after_play(second)


def test_a_run_replays_with_the_sound_that_it_had(tmp_path, monkeypatch):
    game, out, heard = profile(tmp_path, NEEDS_SOUND), tmp_path / "out", []
    api.run(game, policy="random", runs=1, budget=3, no_film=True, workers=1, out=out)
    monkeypatch.setattr(
        "gb_pixel_env.evaluation.replaying.film_run",
        lambda rollout, *_, **__: heard.append(rollout.game.sound),
    )

    api.replay(out)
    settings = json.loads((out / "run.json").read_text())
    del settings["sound"]  # as release 0.1 wrote it
    write(out / "run.json", json.dumps(settings))
    api.replay(out)

    assert heard == [True, False]


def test_a_folder_that_was_taught_with_no_word_of_sound_has_none(tmp_path):
    profile(tmp_path, NEEDS_SOUND)
    write(tmp_path / "teach.json", "{}")

    assert make(tmp_path).unwrapped.sound is False


@pytest.mark.parametrize("sound", [None, False])
def test_a_cartridge_with_no_banks_keeps_its_code_when_it_asks_for_one(tmp_path, sound):
    env = make(profile(tmp_path, ASKS_FOR_A_BANK), sound=sound)

    assert plays(env) and (env.unwrapped.emulator.name, env.unwrapped.sound) == ("pyboy", False)
    assert env.unwrapped.emulator.read(0x100, 0x7F00) == ASKS_FOR_A_BANK[0x100:]


# The same, but its order goes to an address that it works out.
ASKS_IN_A_ROUNDABOUT_WAY = ASKS_FOR_A_BANK.replace(
    bytes.fromhex("3e02ea0020") + SHOWS_BUTTONS, bytes.fromhex("3e02262077") + SHOWS_BUTTONS
)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("data", "more", "advice"),
    [
        (ASKS_IN_A_ROUNDABOUT_WAY, "", "It plays on Gambatte"),
        (NEEDS_SOUND, "sound = false", "sound = true"),
        (cartridge(bytes.fromhex("76 18fd")), "", "lengthen"),
    ],
    ids=["misplayed", "silenced", "deaf everywhere"],
)
def test_check_names_why_a_game_answers_nothing(tmp_path, monkeypatch, data, more, advice):
    monkeypatch.setattr("gb_pixel_env.teaching.checks.checking._TRIAL", 5)

    checks = api.check(profile(tmp_path, data, more), out=tmp_path / "out").checks

    (said,) = (check["detail"] for check in checks if check["result"] == "fail")
    assert advice in said and ("lengthen" in said) == (advice == "lengthen")


def test_the_built_in_games_open_without_a_trial(monkeypatch):
    monkeypatch.delattr("gb_pixel_env.emulators.hardware._least_that_plays")

    assert not thicket().unwrapped.sound and not gym.make("GBPixel/Skerry-v0").unwrapped.sound


def test_an_unknown_build_of_pyboy_is_named_and_no_other_emulator_steps_in(monkeypatch, tmp_path):
    monkeypatch.setattr(pyboy_unsaved, "_part", lambda *_: Path())

    with pytest.raises(BadInput, match=r"build of PyBoy .* pyboy==2\.8\.1"):
        open_emulator(None, load_rom(ROM), False)
    code, _, errors = gbpixel("run", "--out", tmp_path)
    assert code == 2 and "build of PyBoy" in errors
