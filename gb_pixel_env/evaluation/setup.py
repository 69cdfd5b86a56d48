"""From files and options to a graded game, with its goals and its driver."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from gb_pixel_env.common.files import PathLike, read_bytes, sha256_of
from gb_pixel_env.controls import Controls
from gb_pixel_env.emulators import EmulatorFactory
from gb_pixel_env.env import GBPixelEnv, Jitter, States
from gb_pixel_env.errors import BadInput
from gb_pixel_env.evaluation.grader import Grader
from gb_pixel_env.evaluation.oracle import ORACLE, OracleGoals
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.profile import Profile, game_and_rom, links_until, load_profile
from gb_pixel_env.observation import DEFAULT_GOAL
from gb_pixel_env.rollout.drivers import Driver
from gb_pixel_env.rollout.loop import Rollout
from gb_pixel_env.starts import Start, take_start
from gb_pixel_env.wrappers import GoalObservation, Goals

MakeDriver = Callable[[Profile, Sequence[str]], Driver]  # from the profile and the goal names
LINK_STARTS = 8  # walks to a link, of which each reset draws one
_WALK_SEED, _TRIES = 800_000, 4


@dataclass(frozen=True)
class Setup:
    """What to play, and who plays it. ``goals`` may also be ``"oracle"``.

    Attributes:
        controls: Those that replace the profile's, as options of the environment.
        start_at: A link to begin just after, and who plays the way there.
        linger: The ``Grader``'s.
    """

    game: PathLike | None
    driver: MakeDriver
    rom: PathLike | None = None
    goals: PathLike | None = None
    emulator: str | EmulatorFactory | None = None
    budget: int | None = None
    state: States | None = None
    jitter: Jitter = True
    controls: Mapping[str, Any] = field(default_factory=dict)
    start_at: tuple[str, MakeDriver] | None = None
    sound: bool | None = None
    battery: PathLike | None = None
    linger: int = 0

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
            profile = load_profile(game)
            flags["goals"] = game if profile.pack else profile.file(catalogue.GOALS)
        return cls(game, driver, **flags)

    def open(self) -> GradedRollout:
        return GradedRollout(self)

    def states(self) -> States | None:
        """What its episodes begin from."""
        if self.start_at is None:
            return self.state
        (link, guide), profile = self.start_at, load_profile(self.game)
        links = len(links_until(profile.links, link))
        # Latches are restored by name, so the game's own goals serve wrappers that are added later.
        goals = self.goals or profile.file(catalogue.GOALS)
        controls = {**self.controls, "sticky": 0}
        walk = replace(
            self,
            driver=guide,
            goals=goals,
            budget=None,
            jitter=True,
            controls=controls,
            start_at=None,
        )
        guide(profile, [DEFAULT_GOAL])  # if nobody can play there, say so now
        return [_LinkStart(walk, links, _WALK_SEED + _TRIES * i) for i in range(LINK_STARTS)]

    def paths(self) -> dict[str, str | list[str]]:
        """Where its files are, from any working directory."""
        given = {"game": self.game, "rom": self.rom, "goals": self.goals, "state": self.state}
        given["battery"] = self.battery
        names = {*filter(catalogue.is_name, catalogue.built_in()), ORACLE}
        paths: dict[str, str | list[str]] = {
            key: path if isinstance(path, str) and path in names else str(_absolute(path))
            for key, path in given.items()
            if isinstance(path, str | os.PathLike)
        }
        if pool := self.pool():
            paths["state"] = list(map(str, pool))
        return paths

    def pool(self) -> list[Path]:
        """The files of ``state``, if that is a list."""
        sources = self.state if isinstance(self.state, list | tuple) else ()
        return [_absolute(source) for source in sources if not callable(source)]


class _LinkStart:
    """The moment just after a link, on one walk there. The walk is made when it is first needed."""

    def __init__(self, walk: Setup, links: int, seed: int) -> None:
        self._walk, self._links, self._seed = walk, links, seed
        self._start: Start | None = None

    def __call__(self) -> Start:
        self._start = self._start or self._go()
        return self._start

    def _go(self) -> Start:
        rollout = self._walk.open()
        with rollout.env:
            for seed in range(self._seed, self._seed + _TRIES):
                for _ in rollout.play(seed):
                    if rollout.grader and len(rollout.grader.reached) >= self._links:
                        return take_start(rollout.env)
        raise BadInput(
            f"In {_TRIES} tries the {rollout.driver.name} did not reach the link "
            f"{rollout.game.profile.links[self._links - 1].name!r}, so no episode can start there. "
            "Play there yourself, and give state= a file from save_start."
        )


class GradedRollout(Rollout):
    """An environment and its driver. It is graded if the profile has links."""

    def __init__(self, setup: Setup) -> None:
        self.game = GBPixelEnv(
            game=setup.game,
            rom=setup.rom,
            emulator=setup.emulator,
            sound=setup.sound,
            battery=setup.battery,
            budget=setup.budget,
            state=setup.states(),
            jitter=setup.jitter,
            **setup.controls,
        )
        self.setup, self._goal_file = setup, setup.goals
        self.grader = Grader(self.game, setup.linger) if self.game.profile.links else None
        graded = self.grader or self.game
        self.goals = (
            OracleGoals(graded) if setup.goals == ORACLE else Goals(graded, setup.goals or ())
        )
        names = self.goals.machine.goals
        self.env = GoalObservation(self.goals, goals=names)
        self.driver = setup.driver(self.game.profile, names)
        self.driver.meet(self.env)

    def describe(self) -> dict[str, Any]:
        """What decides how a seed plays out, by content rather than by path."""
        return {
            "game": self.game.profile.name,
            "rom_sha1": self.game.rom.sha1,
            "emulator": self.game.emulator.name,
            "sound": self.game.sound or None,  # a folder that does not say had none
            "budget": self.game.budget,
            "profile_sha256": self.game.profile.sha256,
            "state_sha256": self._state_hash(),
            "battery_sha256": self.game.rom.battery_sha256,
            "links": [link.done.text for link in self.game.profile.links],
            "driver": self.driver.name,
            "student_sha256": self.driver.sha256,
            "goals_sha256": self._goals_hash(),
            **self.game.describe_jitter(),
            "controls": self._controls(),
            "start_at": self.setup.start_at and self.setup.start_at[0],
        }

    def _state_hash(self) -> str | None:
        """A pool's depends on its order, since a seed draws a file by its place."""
        if len(pool := self.setup.pool()) > 1:
            return sha256_of(
                "".join(sha256_of(read_bytes(path, "state")) for path in pool).encode()
            )
        return self.game.state_sha256

    def _controls(self) -> dict[str, Any] | None:
        """None for the six buttons at the profile's own timing, which its hash covers."""
        own, profile = self.game.controls, self.game.profile
        plain = own == profile.controls == Controls(hold=profile.hold, release=profile.release)
        return None if plain else own.content()

    def _goals_hash(self) -> str | None:
        if self._goal_file is None or self._goal_file == ORACLE:  # the profile holds the oracle
            return self._goal_file and ORACLE
        text = catalogue.locate(self._goal_file, catalogue.GOALS, "goal file").read_bytes()
        triggers = self.goals.machine.thresholds()
        parts = [getattr(trigger.recogniser, "sha256", "") for trigger in triggers]
        return sha256_of(text + "".join(parts).encode())


def _absolute(path: PathLike) -> Path:
    return Path(path).expanduser().resolve()
