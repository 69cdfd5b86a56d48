import hashlib
import itertools
import pickle
import shutil

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from PIL import Image
from stable_baselines3 import PPO
from stable_baselines3.common import env_checker as sb3_checker
from stable_baselines3.common.env_util import make_vec_env

from gb_pixel_env import BadInput
from gb_pixel_env.emulators import PyBoyEmulator
from gb_pixel_env.emulators.interface import luma
from gb_pixel_env.observation import SHADES, pixels_of, pool
from helpers import LODGE, ROM, Walk, frames_of, thicket, write

BUTTONS = np.random.default_rng(0).integers(6, size=40)
IDS = {
    "GBPixel/Thicket-v0": {},
    "GBPixel/ThicketGoals-v0": {},
    "GBPixel/Cartridge-v0": {"rom": str(ROM)},
}


def test_gymnasiums_checker_passes():
    check_env(thicket().unwrapped)


@pytest.mark.parametrize("name", IDS)
@pytest.mark.filterwarnings("ignore:.*different from the unwrapped version")
def test_gymnasiums_checker_passes_through_the_wrappers(name):
    check_env(gym.make(name, graded="Thicket" in name, **IDS[name]))


@pytest.mark.parametrize("name", IDS)
def test_stable_baselines_checker_passes(name):
    sb3_checker.check_env(gym.make(name, **IDS[name]))


@pytest.mark.parametrize("name", IDS)
def test_a_spec_survives_json_and_pickle(name):
    env = gym.make(name, budget=7, **IDS[name])
    from_json = gym.envs.registration.EnvSpec.from_json(env.spec.to_json())

    for spec in (from_json, pickle.loads(pickle.dumps(env.spec))):
        twin = gym.make(spec)
        assert twin.observation_space == env.observation_space
        assert twin.unwrapped.budget == 7


def test_ppo_learns_through_plain_steps():
    envs = make_vec_env("GBPixel/ThicketGoals-v0", env_kwargs={"graded": True, "budget": 8})

    model = PPO("MultiInputPolicy", envs, n_steps=16, batch_size=16, n_epochs=1).learn(16)

    assert list(model.ep_success_buffer) == [False, False]


def test_a_cell_is_the_rounded_mean_of_its_block():
    env = thicket(render_mode="rgb_array")
    observation, _ = env.reset(seed=0)
    screen = env.render()

    assert env.observation_space == gym.spaces.Box(0, 255, (4, 36, 40), np.uint8)
    assert screen.shape == (144, 160, 3)
    assert set(np.unique(screen)) == {0, 85, 170, 255}
    sums = screen[:, :, 1].astype(int).reshape(36, 4, 40, 4).sum(axis=(1, 3))
    assert (observation == (sums + 8) // 16).all()  # all four frames: reset repeats the first


def test_pooling_is_exact_at_any_size():
    rng = np.random.default_rng(0)
    pictures = [*rng.integers(256, size=(20, 144, 160), dtype=np.uint8)]
    pictures += [np.full((8, 24), 255, np.uint8), pictures[0][8:16, 4:44]]

    pooled = list(map(pool, pictures))

    for picture, small in zip(pictures, pooled, strict=True):
        sums = picture.astype(int).reshape(len(small), 4, -1, 4).sum(axis=(1, 3))
        assert np.array_equal(small, (sums + 8) // 16)


def test_every_colour_of_the_console_becomes_its_bt601_luma():
    every = [*itertools.product(range(0, 256, 8), repeat=3), *((grey,) * 3 for grey in SHADES)]
    colours = np.array([every])

    greys = luma(Image.fromarray(colours.astype(np.uint8)))

    assert (greys == (colours @ [299, 587, 114] + 500) // 1000).all()


def test_the_oldest_frame_is_first_and_old_observations_stay_as_they_were():
    stacks = frames_of(thicket(), 0, [0, 0, 3, 3, 3])

    assert (stacks[1:, :3] == stacks[:-1, 1:]).all()
    assert len({frame.tobytes() for frame in stacks[-1]}) == 4


def test_there_is_no_reward_no_ending_and_nothing_from_memory():
    env = thicket(budget=3)

    assert env.reset(seed=0)[1] == {}
    steps = [env.step(0)[1:] for _ in range(3)]

    assert steps == [(0.0, False, False, {}), (0.0, False, False, {}), (0.0, False, True, {})]


def test_the_budget_comes_from_the_argument_then_the_profile_then_the_default():
    assert thicket(budget=5).unwrapped.budget == 5
    assert thicket().unwrapped.budget == 3400
    assert gym.make("GBPixel/Cartridge-v0", rom=ROM).unwrapped.budget == 2000


class Logged(PyBoyEmulator):
    def press(self, *press):
        self.presses = [*getattr(self, "presses", []), press[:3]]
        super().press(*press)


@pytest.mark.parametrize(("lines", "timing"), [("", (8, 16)), ("hold = 3\nrelease = 5", (3, 5))])
def test_a_decision_holds_and_releases_its_button(tmp_path, lines, timing):
    game = write(tmp_path / "g.toml", f'format = 1\nextends = "thicket"\n{lines}')
    env = thicket(game=game, emulator=Logged)

    frames_of(env, 0, range(6))

    names = ["up", "down", "left", "right", "a", "b"]
    assert env.unwrapped.emulator.presses[-6:] == [(name, *timing) for name in names]


def test_a_seed_gives_the_same_frames_whatever_ran_before():
    used, fresh = Walk(seed=5).until(battle=2, menu=1).env, thicket(labels=True)

    assert (frames_of(used, 1, BUTTONS) == frames_of(fresh, 1, BUTTONS)).all()
    assert used.unwrapped.read_labels() == fresh.unwrapped.read_labels()


# The student's first buttons on seed 0. They pass doors, talks and battles, which differ by seed.
OUTING = (
    "3330003330444211122211444333333313111111333044400000304444444444444441114444444444444444441444"
    "4444144444441444444444444441112144422420000000000200444000200222000033333300440000022222220440"
    "0000003333330000000020044400000000033330444000244444413111444111411121222114441111144114112131"
    "1421111333111111111141144444444444444444444122111444444444444444444444411444111113111111433304"
    "4400300004444444411111121444222000000000020044400022002244000033333300044444444444444444444440"
)


@pytest.mark.parametrize(
    ("name", "seed", "released"),
    [
        ("GBPixel/Thicket-v0", 0, "38177bbe8fb32f17"),
        ("GBPixel/Thicket-v0", 1, "18b626faa93e6ff0"),
        ("GBPixel/ThicketGoals-v0", 1_000_000, "37a68911f050846b"),
    ],
)
def test_thickets_frames_for_a_seed_are_those_of_the_releases(name, seed, released):
    env = gym.make(name)

    observations = [env.reset(seed=seed)[0], *(env.step(int(digit))[0] for digit in OUTING)]

    frames = np.stack([pixels_of(observation) for observation in observations])
    assert hashlib.sha256(frames).hexdigest()[:16] == released


@pytest.mark.slow
def test_seeds_stir_the_generator_but_leave_the_player_alone():
    env = thicket(labels=True)

    starts = [env.reset(seed=seed)[1]["labels"] for seed in range(200)]

    assert len({labels["generator"] for labels in starts}) == 200
    assert {(labels["map"], labels["x"], labels["y"], labels["busy"]) for labels in starts} == {
        (0, 1, 5, 0)
    }


def test_without_jitter_every_seed_is_the_same():
    env = thicket(labels=True, jitter=False)

    assert env.reset(seed=1)[1] == env.reset(seed=2)[1]


def test_nothing_is_written_or_read_beside_a_rom(tmp_path):
    data = bytearray(ROM.read_bytes())
    data[0x147], data[0x149] = 3, 2  # a cartridge with a battery, which PyBoy would save
    data[0x14D] = (data[0x14D] - 5) % 256
    (tmp_path / "game.gb").write_bytes(data)
    (tmp_path / "game.gb.ram").write_bytes(b"\x77" * 8192)
    game = write(tmp_path / "g.toml", "format = 1")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}

    env = gym.make("GBPixel/Cartridge-v0", rom=tmp_path / "game.gb", game=game)
    frames_of(env, 0, BUTTONS)
    assert b"\x77" * 64 not in env.unwrapped.emulator.save()
    env.close()
    env.close()

    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("raw", [False, True])
def test_a_state_carries_on_with_its_text_box_drawn_rightly(tmp_path, raw):
    walk, path = Walk(seed=0).until(map=LODGE, menu=4), tmp_path / "question.state"
    if raw:
        path.write_bytes(walk.env.unwrapped.emulator.save())
    else:
        walk.env.unwrapped.save_state(path)
    game = write(tmp_path / "g.toml", 'format = 1\nextends = "thicket"\nhold = 1\nrelease = 1')
    fresh = thicket(game=game, state=path, jitter=False)

    stacks = frames_of(fresh, 0, [2])  # left does nothing in this menu

    assert (stacks[:, -1] == walk.observation[-1]).all()


def test_another_roms_state_is_refused(tmp_path):
    env = thicket()
    env.reset(seed=0)
    env.unwrapped.save_state(tmp_path / "a.state")
    other = shutil.copy(ROM, tmp_path / "other.gb")
    other.write_bytes(ROM.read_bytes()[:-1] + b"\x00")

    with pytest.raises(BadInput, match=f"saved with the ROM {env.unwrapped.rom.sha1}"):
        gym.make("GBPixel/Cartridge-v0", rom=other, state=tmp_path / "a.state")


@pytest.mark.parametrize("damage", ["empty", "zeros", "cut", "long"])
def test_a_damaged_raw_state_is_refused(tmp_path, damage):
    env = thicket()
    env.reset(seed=0)
    state = env.unwrapped.emulator.save()
    bad = {"empty": b"", "zeros": bytes(len(state)), "cut": state[:9000], "long": state + bytes(99)}
    (tmp_path / "a.state").write_bytes(bad[damage])

    with pytest.raises(BadInput, match="is not a state of"):
        thicket(state=tmp_path / "a.state")


@pytest.mark.parametrize("action", [6, -1, 1.0, "up", [0, 1], None])
def test_an_action_that_is_no_button_is_refused(action):
    env = thicket().unwrapped
    env.reset(seed=0)

    with pytest.raises(BadInput, match="Use 0 to 5"):
        env.step(action)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"budget": 0}, "budget must be a whole number, 1 or more"),
        ({"emulator": "pybo"}, "Did you mean 'pyboy'"),
        ({"game": "thiket"}, "Did you mean 'thicket'"),
        ({"goals": "nowhere.toml"}, "no goal file at nowhere.toml"),
    ],
)
def test_a_bad_option_is_refused_at_construction(options, message):
    with pytest.raises(BadInput, match=message):
        thicket(**options)
