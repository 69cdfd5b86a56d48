"""What cannot pass between processes costs one call, and never the environments."""

import threading

import gymnasium as gym
import numpy as np
import pytest

from gb_pixel_env import BadInput
from gb_pixel_env.sb3 import make_vec_env
from gb_pixel_env.vector import make_vec

GAME = "GBPixel/Thicket-v0"
SLOW = pytest.mark.slow  # each worker imports torch


def awkward():
    """The classes are local, so that they reach the workers without this module."""

    class Picky(Exception):
        """It pickles, but cannot be rebuilt from its one message."""

        def __init__(self, first, second):
            super().__init__(f"{first} and {second}")

    class Awkward(gym.Wrapper):
        tag, locked = "none", False

        def step(self, action):
            *rest, info = self.env.step(action)
            return *rest, info | ({"lock": threading.Lock()} if self.locked else {})

        def picky(self):
            return Picky("salt", "pepper")

        def mark(self, tag, locked=False):
            self.tag, self.locked = tag, locked

        def fail(self, how):
            if self.tag == "failing":
                raise self.picky() if how == "picky" else KeyError("salt", threading.Lock())

    return Awkward, Picky


@pytest.mark.parametrize(
    "kind",
    ["gymnasium", pytest.param("batches", marks=SLOW), pytest.param("processes", marks=SLOW)],
)
def test_each_is_refused_and_the_next_answer_is_the_right_one(kind):
    wrapper, picky = awkward()
    if kind == "gymnasium":
        envs = make_vec(GAME, 2, workers=2, wrappers=[wrapper])
        call = envs.call
    else:
        envs = make_vec_env(GAME, 2, wrap=wrapper, workers=2 if kind == "batches" else None)
        call = envs.env_method
    envs.reset()
    attempts = [
        lambda: envs.get_attr("emulator"),
        lambda: call("picky"),
        lambda: envs.set_attr("spare", threading.Lock()),
        lambda: envs.set_attr("spare", picky(1, 2)),
        lambda: call("mark", threading.Lock()),
        lambda: (call("mark", "", locked=True), envs.step(np.array([0, 0]))),
    ]

    for number, attempt in enumerate(attempts):
        with pytest.raises(BadInput, match="cannot be pickled"):
            attempt()
        call("mark", number)
        assert list(envs.get_attr("tag")) == [number] * 2

    envs.reset()
    assert envs.step(np.array([0, 1]))[0].shape == (2, 4, 36, 40)
    with pytest.raises(BadInput):
        attempts[-1]()
    envs.close()


@SLOW
@pytest.mark.parametrize("workers", [2, None], ids=["batches", "processes"])
def test_an_error_that_cannot_be_pickled_keeps_its_words(workers):
    envs = make_vec_env(GAME, 2, wrap=awkward()[0], workers=workers)
    envs.env_method("mark", "failing", indices=1)

    for how in ["picky", "locked"]:
        with pytest.raises(RuntimeError, match=r"(Picky|KeyError): .*salt") as caught:
            envs.env_method("fail", how)
        assert "in fail" in caught.value.__notes__[0]
    envs.close()
