"""Which numbers may be added to a position, judged on real play."""

import numpy as np
import pytest

from gb_pixel_env.discovery import memory, position
from gb_pixel_env.discovery.label_set import LabelSet
from gb_pixel_env.discovery.memory import Number, Sum
from gb_pixel_env.discovery.trip_player import TripPlan, TripPlayer
from gb_pixel_env.discovery.trips import ReturnPath, TripLog
from gb_pixel_env.emulators.interface import WORK_RAM
from gb_pixel_env.env import GBPixelEnv

X, Y, FALLING_SPEED = (address - WORK_RAM for address in (0xC10C, 0xC10E, 0xC114))


@pytest.mark.slow
def test_a_jumps_speed_is_never_a_part_of_its_height():
    with GBPixelEnv(game="skerry") as game:
        travel = TripPlayer(game)
        log = TripLog(
            [travel(TripPlan(seed, ReturnPath(None, seed), LabelSet())).trip for seed in range(12)]
        )
    axis = position.Axis(log, game.controls, "y", Sum.of(Number(X, 2)))
    only_the_speed = np.arange(memory.COLUMNS) == FALLING_SPEED

    offered = position._sums(axis, Sum.of(Number(Y)), only_the_speed)

    assert np.ptp(Number(FALLING_SPEED)(log)) > 0
    speed = Number(FALLING_SPEED, signed=True)
    assert not [total for total, _ in offered if speed in (number for _, number in total.parts)]
