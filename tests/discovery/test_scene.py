"""The scene of a game with deaths, falls and a scrolling view."""

import numpy as np
import pytest

from gb_pixel_env.demos.demo_file import read_demo
from gb_pixel_env.discovery import scene
from gb_pixel_env.discovery.demo_replay import DemoReplay
from gb_pixel_env.discovery.label_set import LabelSet
from gb_pixel_env.discovery.memory import Number, Sum
from gb_pixel_env.discovery.trip_player import TripPlan, TripPlayer
from gb_pixel_env.discovery.trips import LogPosition, ReturnPath, TripLog
from gb_pixel_env.discovery.walk import Walk
from gb_pixel_env.env import GBPixelEnv
from helpers import SKERRY_ROM

X, Y, LEVEL, LIVES = Number(0x10C, 2), Number(0x10E), Number(0x105), Number(0x106)


@pytest.mark.slow
def test_a_death_is_no_evidence_of_a_door_and_the_levels_are_told_apart():
    game = GBPixelEnv(game="skerry", jitter=False)
    presses = read_demo(SKERRY_ROM.with_name("play.demo"), game.rom).whole
    demo = DemoReplay(game, presses[len(game.profile.start) :], 15).trip
    ways = [ReturnPath(LogPosition(0, row), row, start) for row, start in demo.starts.items()]
    trips = [
        TripPlayer(game)(TripPlan(way.seed, way, LabelSet(), None, 150, saves=False)).trip
        for way in ways
    ]
    log = TripLog([demo, *trips])
    walk = Walk(log, game.controls, Sum.of(X), Sum.of(Y))

    pairs, found, level = scene.evidence(walk), scene.find_scene(walk)(log), LEVEL(log)

    before, after = walk.gaps
    assert np.count_nonzero(LIVES(log)[after] < LIVES(log)[before]) >= 5
    assert (level[pairs.first] != level[pairs.second])[pairs.worth >= 1].all()
    assert (
        len(set(found[walk.anchors]))
        == len({*zip(found[walk.anchors], level[walk.anchors], strict=True)})
        == 3
    )
