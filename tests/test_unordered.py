"""A set's order differs between processes, so nothing is numbered by it."""

import gymnasium as gym
import pytest

from gb_pixel_env import BadInput
from gb_pixel_env.api._arguments import listed
from gb_pixel_env.wrappers import GoalMachine, GoalObservation, Goals
from helpers import thicket


@pytest.mark.parametrize("kind", [set, frozenset])
@pytest.mark.parametrize(
    "build",
    [
        lambda kind: thicket(actions=kind(["left", "a"])),
        lambda kind: thicket(state=kind(["a.state", "b.state"])),
        lambda kind: GoalObservation(thicket(), goals=kind(["default", "fight"])),
        lambda kind: GoalMachine(kind()),
        lambda kind: Goals(thicket(), kind()),
    ],
)
def test_a_set_is_refused_where_order_gives_the_numbers(build, kind):
    with pytest.raises(BadInput, match="must be in order"):
        build(kind)


def test_a_dictionarys_keys_keep_their_order():
    env = gym.make("GBPixel/Skerry-v0", actions={"right": 0, "a": 1, "left": 2}.keys())

    assert env.unwrapped.controls.actions == ("right", "a", "left")


def test_a_set_of_a_commands_files_is_sorted():
    names = [f"corpus-{letter}" for letter in "abcdefghijkl"]

    assert listed(set(names)) == names
