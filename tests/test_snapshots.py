import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from stable_baselines3.common.monitor import Monitor

from gb_pixel_env import BadInput, restore, snapshot
from gb_pixel_env.corpus import Corpus, RecordCorpus
from gb_pixel_env.emulators import PyBoyEmulator, Rom
from gb_pixel_env.student import Student
from gb_pixel_env.wrappers import Above, Consecutive, Holding, Latch, Trigger
from helpers import ROM, cartridge, frames_of, thicket

BUTTONS = np.random.default_rng(0).integers(6, size=30)


def full(emulator="pyboy"):
    return gym.make("GBPixel/ThicketGoals-v0", emulator=emulator, labels=True, graded=True)


def steps(env, buttons):
    return [env.step(button) for button in buttons]


@pytest.mark.slow
@pytest.mark.parametrize("emulator", ["pyboy", "gambatte"])
def test_from_any_moment_of_a_game_the_same_buttons_give_the_same_future(emulator):
    env, student, state = full(emulator), Student.load("thicket"), None
    observation, _ = env.reset(seed=0)
    moments, buttons, outcomes = {}, [], []
    for decision in range(420):
        if decision % 19 == 0 or (decision % 2 and outcomes[-1][4]["goal"] == "battle"):
            moments[decision] = pickle.dumps(snapshot(env))
        button, state = student.predict(observation, state)
        buttons.append(button)
        outcomes.append(env.step(button))
        observation = outcomes[-1][0]

    twin = full(emulator)  # never reset
    for at in np.random.default_rng(0).permutation(list(moments)):
        restore(twin, pickle.loads(moments[at]))
        assert data_equivalence(
            steps(twin, buttons[at : at + 5]), outcomes[at : at + 5], exact=True
        )
    assert ("battle", "released") in [
        event for step in outcomes for event in step[4]["goal_events"]
    ]


def test_streaks_latches_and_other_wrappers_go_back_in_any_order():
    always = Above(lambda _: 1.0, 0.5)
    env = Latch(thicket(), goal="a", priority=1, when=always, until=Consecutive(always, 3))
    env = gym.wrappers.TimeLimit(gym.wrappers.StickyAction(env, 0.5), 14)
    env = Trigger(env, goal="b", priority=2, when=Consecutive(Holding("a"), 2))
    env = gym.wrappers.FrameStackObservation(env, 2)
    env.reset(seed=0)
    moments, outcomes = [], []
    for button in BUTTONS[:14]:
        moments.append(snapshot(env))
        outcomes.append(env.step(button))

    for at in (9, 0, 2, 2, 1, 3):
        restore(env, moments[at])
        assert data_equivalence(steps(env, BUTTONS[at:14]), outcomes[at:], exact=True)
    assert outcomes[-1][3] and {step[4]["goal"] for step in outcomes} == {"a", "b"}


def test_the_budget_goes_back_but_a_monitors_log_stays():
    env = Monitor(thicket(budget=4))
    frames_of(env, 0, BUTTONS[:2])
    moment = snapshot(env)
    steps(env, BUTTONS[:2])

    restore(env, moment)

    assert [step[3] for step in steps(env, BUTTONS[:2])] == [False, True]
    assert env.get_episode_lengths() == [4, 4]


def test_a_recording_begins_a_new_episode_rather_than_jump(tmp_path):
    env = RecordCorpus(thicket(labels=True), tmp_path)
    frames_of(env, 0, BUTTONS[:5])
    moment = snapshot(env)
    steps(env, BUTTONS[5:20])
    restore(env, moment)
    steps(env, BUTTONS[5:9])
    env.close()

    first, second = Corpus(tmp_path)
    assert (len(first), first.seed, second.seed) == (21, 0, None)
    assert (second.observations() == first.observations()[5:10]).all()


@pytest.mark.parametrize("emulator", ["pyboy", "gambatte"])
def test_a_deep_copy_plays_on_by_itself(emulator):
    env = full(emulator)
    frames_of(env, 0, BUTTONS[:10])

    twin = copy.deepcopy(env)

    assert data_equivalence(steps(twin, BUTTONS), steps(env, BUTTONS), exact=True)


def test_another_kind_of_environment_is_refused_and_left_as_it_was():
    env = thicket()
    with pytest.raises(gym.error.ResetNeeded):
        snapshot(env)
    env.reset(seed=0)

    with pytest.raises(BadInput, match=r"emulator pyboy.*emulator gambatte"):
        restore(thicket(emulator="gambatte"), snapshot(env))
    with pytest.raises(BadInput, match="'Grader', 'Goals'"):
        restore(full(), snapshot(env))
    with pytest.raises(BadInput, match="has no get_state"):
        snapshot(gym.make("CartPole-v1"))


def sleeper(kind, at=0x150, wakes_on=1):
    """Each time it wakes: count at C000, spin for that long, then "ei; halt"."""
    data = bytearray(cartridge(b"\xc3" + at.to_bytes(2, "little"), kind=kind))
    data[0x40] = data[0x60] = 0xD9
    code = f"3e80 e040 3e{wakes_on:02x} e0ff f3 2100c0 34 7e 00 3d 20fc fb 76 00 18f1"
    data[at : at + 23] = bytes.fromhex(code)
    return PyBoyEmulator(Rom(ROM, bytes(data)))


def counts(emulator, frames):
    return [emulator.press(None, 0, 1) or emulator.read(0xC000, 1)[0] for _ in range(frames)]


CLOCK = 0x10


@pytest.mark.parametrize("at", [0x150, 0x4100])
def test_saving_a_cartridge_with_a_clock_changes_nothing_and_repeats(at, capfd):
    saved, left_alone = sleeper(CLOCK, at), sleeper(CLOCK, at)
    counts(saved, 100), counts(left_alone, 100)

    for _ in range(4):
        assert saved.save() == saved.save()
        assert counts(saved, 3) == counts(left_alone, 3)
    assert saved.save() == left_alone.save() and capfd.readouterr() == ("", "")


def test_saving_changes_nothing_in_a_sleep_of_many_frames():
    saved, left_alone = (sleeper(0, wakes_on=0x10) for _ in range(2))  # a button wakes it
    counts(saved, 100), counts(left_alone, 100)

    for _ in range(9):
        saved.save(), saved.press("a", 1, 2), left_alone.press("a", 1, 2)
        assert counts(saved, 1) == counts(left_alone, 1)
    assert counts(saved, 1) == [9]  # and not 10, since one sleep had the flag


@pytest.mark.parametrize("kind", [0, CLOCK])
def test_pyboys_unsaved_halt_flag_is_not_lost_by_a_save_and_does_not_leak_into_a_load(kind):
    first, second, third = (sleeper(kind) for _ in range(3))

    counts(first, 100)
    start, expected = first.save(), counts(first, 250)
    flagged = next(i for i in range(1, 250) if expected[i] == expected[i - 1])  # a frame is lost
    second.load(start)
    counts(second, flagged)

    third.load(second.save())
    assert counts(second, 5) == counts(third, 5) == expected[flagged : flagged + 5]

    second.load(start)
    counts(second, flagged)
    second.load(start)
    assert counts(second, 5) == expected[:5]
