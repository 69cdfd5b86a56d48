"""From files and options to a graded game, with its goals and its driver."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.evaluation.grader import Grader
from gb_pixel_env.evaluation.oracle import ORACLE, OracleGoals
from gb_pixel_env.files import PathLike
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.profile import Profile, game_and_rom, load_profile
from gb_pixel_env.rollout.drivers import Driver
from gb_pixel_env.rollout.loop import Rollout
from gb_pixel_env.wrappers import GoalObservation, Goals

MakeDriver = Callable[[Profile, Sequence[str]], Driver]  # from the profile and the goal names


@dataclass(frozen=True)
class Setup:
    """What to play, and who plays it. ``goals`` may also be ``"oracle"``."""

    game: PathLike | None
    driver: MakeDriver
    rom: PathLike | None = None
    goals: PathLike | None = None
    emulator: str | None = None
    budget: int | None = None
    state: PathLike | None = None
    jitter: bool | Literal["presses"] = True

    @classmethod
    def of_command(
        cls, game: PathLike | None, driver: MakeDriver, *, own_goals: bool, **flags: Any
    ) -> Setup:
        """From a command's flags. GAME may be a ROM, and ``goals`` may be ``"none"``.

        With ``own_goals``, the game's own goal file is the default.
        """
        game, flags["rom"] = game_and_rom(game, flags.get("rom"))
        if flags.get("goals") == "none":
            flags["goals"] = None
        elif flags.get("goals") is None and own_goals:
            flags["goals"] = load_profile(game).file(catalogue.GOALS)
        return cls(game, driver, **flags)

    def open(self) -> GradedRollout:
        return GradedRollout(self)

    def paths(self) -> dict[str, str]:
        """Where its files are, from any working directory."""
        given = {"game": self.game, "rom": self.rom, "goals": self.goals, "state": self.state}
        names = {*catalogue.built_in(), ORACLE}
        return {
            key: path
            if isinstance(path, str) and path in names
            else str(Path(path).expanduser().resolve())
            for key, path in given.items()
            if path is not None
        }


class GradedRollout(Rollout):
    """An environment and its driver. It is graded if the profile has links."""

    def __init__(self, setup: Setup) -> None:
        self.game = GBPixelEnv(
            game=setup.game,
            rom=setup.rom,
            emulator=setup.emulator,
            budget=setup.budget,
            state=setup.state,
            jitter=setup.jitter,
        )
        self._goal_file = setup.goals
        self.grader = Grader(self.game) if self.game.profile.links else None
        graded = self.grader or self.game
        self.goals = (
            OracleGoals(graded) if setup.goals == ORACLE else Goals(graded, setup.goals or ())
        )
        names = self.goals.machine.goals
        self.env = GoalObservation(self.goals, goals=names)
        self.driver = setup.driver(self.game.profile, names)

    def describe(self) -> dict[str, Any]:
        """What decides how a seed plays out, by content rather than by path."""
        return {
            "game": self.game.profile.name,
            "rom_sha1": self.game.rom.sha1,
            "emulator": self.game.emulator.name,
            "budget": self.game.budget,
            "profile_sha256": self.game.profile.sha256,
            "state_sha256": self.game.from_state and _hash(self.game.from_state.read_bytes()),
            "links": [link.done.text for link in self.game.profile.links],
            "driver": self.driver.name,
            "student_sha256": self.driver.sha256,
            "goals_sha256": self._goals_hash(),
            **self.game.describe_jitter(),
        }

    def _goals_hash(self) -> str | None:
        if self._goal_file is None or self._goal_file == ORACLE:  # the profile holds the oracle
            return self._goal_file and ORACLE
        text = catalogue.locate(self._goal_file, catalogue.GOALS, "goal file").read_bytes()
        parts = [getattr(it.recogniser, "sha256", "") for it in self.goals.machine.thresholds()]
        return _hash(text + "".join(parts).encode())


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
