"""A demonstration replays from the state, and on the emulator, that it was played on."""

import hashlib
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from gb_pixel_env import BadInput, api
from gb_pixel_env.demos.replaying import read_demo_for, replay_options_for
from gb_pixel_env.env import GBPixelEnv
from helpers import DOWN, RIGHT, cartridge, extension, write

WALK = ["left", *[None] * 30, "up", *[None] * 9]


def saved(path, action, **options):
    with GBPixelEnv(game="thicket", **options) as game:
        game.reset(seed=0)
        game.step(action)
        game.save_state(path)
    return Path(path)


@pytest.fixture
def states(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return saved("elsewhere/a.state", DOWN), saved("elsewhere/b.state", RIGHT)


def from_state(path, state):
    return write(
        Path(path), f"# state_sha256 = {hashlib.sha256(state.read_bytes()).hexdigest()}\n9"
    )


def last_screen(game="thicket", **flags):
    return np.array(Image.open(api.look(game, **flags).pictures[-1]))


@pytest.mark.parametrize("real_time", [True, False])
@pytest.mark.parametrize("emulator", ["pyboy", "gambatte"])
def test_play_from_a_state_replays_with_no_flags_wherever_its_folder_goes(
    real_time, emulator, person, tmp_path
):
    state = saved(tmp_path / "secret.state", DOWN, emulator=emulator)
    person.moves = list(WALK) if real_time else ["left", "up"]
    api.play(state=state, emulator=emulator, real_time=real_time, speed=0, out="mine")

    state.unlink()
    shutil.move("mine", "theirs")

    assert (last_screen(demo="theirs/play.demo") == person.screen).all()
    text = Path("theirs/play.demo").read_text()
    assert "secret" not in text and tmp_path.name not in text


def test_play_on_gambatte_replays_there_and_is_refused_on_pyboy(person):
    person.moves = list(WALK)
    demo = api.play("skerry", emulator="gambatte", real_time=True, speed=0).demo

    assert (last_screen("skerry", demo=demo) == person.screen).all()
    with pytest.raises(BadInput, match="--emulator gambatte"):
        api.look("skerry", demo=demo, emulator="pyboy")
    with GBPixelEnv(game="skerry") as game, pytest.raises(BadInput, match="played on gambatte"):
        read_demo_for(Path(demo), game)


def test_a_state_that_is_not_beside_the_file_is_asked_for_and_no_other_will_do(states):
    own, other = states
    demo = from_state("a.demo", own)
    shutil.copy(other, ".")

    for state in (None, other):
        with pytest.raises(BadInput, match=r"a\.demo was played from the state.*--state"):
            api.look(demo=demo, state=state)
    assert replay_options_for([demo], "thicket", None, own, None).state == own
    assert not Path("looks").exists()


@pytest.mark.parametrize("profiles", ["b.state", "gone.state"])
def test_the_files_own_state_takes_the_place_of_the_profiles(profiles, states):
    game = extension(Path("g.toml"), f'state = "elsewhere/{profiles}"')
    demo = from_state("elsewhere/a.demo", states[0])

    assert replay_options_for([demo], game, None, None, None).state == states[0]


def test_play_from_power_on_is_refused_from_a_state(person, states):
    person.moves = ["up"]
    demo = api.play(speed=0).demo

    with pytest.raises(BadInput, match="played from power-on, not from the state"):
        api.look(demo=demo, state=states[0])


@pytest.mark.parametrize(
    "title", ["Play of thicket, from a saved", "The start, from the profile's"]
)
def test_a_file_of_format_1_takes_the_state_that_is_given_or_asks_for_it(title, states):
    demo = write(Path("old.demo"), f"# {title} state\n# format = 1\nleft:24\n")
    game = extension(Path("g.toml"), 'state = "elsewhere/a.state"')

    wanted = last_screen(state=states[0], press="left:24")

    assert (last_screen(demo=demo, state=states[0]) == wanted).all()
    assert (last_screen(game, demo=demo) == wanted).all()
    with pytest.raises(BadInput, match="--state"):
        api.look(demo=demo)


def test_demonstrations_that_were_not_played_alike_are_refused(states):
    a, b = (from_state(state.with_suffix(".demo"), state) for state in states)
    plain, other = write(Path("p.demo"), "9"), write(Path("g.demo"), "# emulator = Gambatte\n9")

    for demos in ([a, b], [plain, a], [a, plain], [plain, other], [other, plain]):
        with pytest.raises(BadInput, match=f"{demos[0].name} was played .*{demos[1].name}"):
            replay_options_for(demos, "thicket", None, None, None)
    assert replay_options_for([plain, a], "thicket", None, states[0], None).state == states[0]
    assert (
        replay_options_for([plain, other], "thicket", None, None, "gambatte").emulator == "gambatte"
    )


def test_the_sound_setting_is_recorded_and_a_file_with_none_has_it_off(person):
    # Switch the sound chip on, and keep copying its master volume to 0xC000.
    Path("g.gb").write_bytes(cartridge(bytes.fromhex("3e80 e026 3e77 e024 f024 ea00c0 18f9")))
    profile = 'format = 1\nrom = "g.gb"\n{}\n[labels]\nvolume = {{ address = 0xC000 }}'
    loud, quiet, unsaid = (
        write(Path(f"{number}.toml"), profile.format(line))
        for number, line in enumerate(["sound = true", "sound = false", ""])
    )
    person.moves = [*[None] * 120, "up"]
    played = Path(api.play(loud, real_time=True, speed=0).demo)
    typed = write(Path("typed.demo"), "120 up=1")

    def volume(game, demo):
        return api.look(game, demo=demo).labels[-1]["volume"]

    assert [volume(game, played) for game in (quiet, unsaid)] == [0x77, 0x77]
    assert [volume(game, typed) for game in (loud, unsaid)] == [0x77, 0]
    assert replay_options_for([typed], unsaid, None, None, None).sound is False
    with pytest.raises(BadInput, match=r"with sound on, and typed\.demo with sound off"):
        replay_options_for([played, typed], unsaid, None, None, None)
    with GBPixelEnv(game=quiet) as game, pytest.raises(BadInput, match="sound = true"):
        read_demo_for(played, game)
