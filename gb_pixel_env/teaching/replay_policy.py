"""``--policy replay``: finding the one winning run whose actions are played blind."""

from __future__ import annotations

import json
from dataclasses import replace
from pathlib import Path

from gb_pixel_env.common.files import sha256_of
from gb_pixel_env.controls import Controls
from gb_pixel_env.demos.demo_file import actions_in
from gb_pixel_env.demos.replaying import read_demo_for
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.errors import BadInput
from gb_pixel_env.evaluation.runs import (
    RECORDS,
    RunRecorder,
    actions_of,
    read_records,
    shortest_win,
)
from gb_pixel_env.evaluation.setup import Setup
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.profile import Profile, load_profile
from gb_pixel_env.rollout.drivers import ScriptedDriver
from gb_pixel_env.teaching.drivers import NamedDriver, guide

REPLAY = "replay"
_SEEDS = range(890_000, 890_005)  # far from the seeds that it is likely to be played on


def with_replay(setup: Setup, named: NamedDriver) -> Setup:
    """``setup``, driven by a winning run's actions if the policy is ``replay`` or a run folder."""
    profile = load_profile(setup.game) if named.name == REPLAY else None
    if profile is None and not Path(named.name, RECORDS).is_file():
        return setup
    if named.by_goal:
        raise BadInput("--drive cannot share a run with a replay. Leave one out.")
    if profile and (shown := _demonstrated(profile, setup)):
        return _replaying(setup, ScriptedDriver(shown, profile.controls), shown)
    if profile:
        goals = setup.goals or profile.file(catalogue.GOALS)
        runner = RunRecorder(replace(setup, driver=guide, goals=goals).open())
        best = next((record for record in map(runner, _SEEDS) if record["crossed"]), None)
    else:
        best = shortest_win(read_records(Path(named.name)))
    if best is None:
        where = (
            f"The game's own player won none of {len(_SEEDS)} runs"
            if profile
            else f"No run in {named.name} won"
        )
        raise BadInput(f"{where}, so there is nothing to replay. Give a run folder with a win.")
    driver = ScriptedDriver(actions_of(best), Controls.stored_in(best))
    return _replaying(setup, driver, best["buttons"])


def _replaying(setup: Setup, driver: ScriptedDriver, recording: object) -> Setup:
    sha256 = sha256_of(json.dumps([recording]).encode())
    driver.name = f"{REPLAY} of {sha256[:12]}"
    return replace(setup, driver=lambda *_: driver)


def _demonstrated(profile: Profile, setup: Setup) -> list[int] | None:
    """For a game with no player of its own, the actions that are nearest to its demonstration."""
    if setup.state or setup.start_at or (path := profile.file(catalogue.DEMO)) is None:
        return None
    if profile.route or profile.file(catalogue.STUDENT):
        return None
    with GBPixelEnv(
        game=profile, rom=setup.rom, emulator=setup.emulator, sound=setup.sound
    ) as game:
        demo = read_demo_for(path, game)
    return actions_in(demo.presses, profile.controls)
