"""Watching a policy play, and taking the controls from it."""

from __future__ import annotations

import itertools
import time
from pathlib import Path
from typing import Any

import gymnasium as gym

from gb_pixel_env.controls import FRAMES_A_SECOND
from gb_pixel_env.demos.console import KEYS, KEYS_HELP, Console
from gb_pixel_env.demos.dashboard import GREEN, RED, Status
from gb_pixel_env.demos.recorder import DemoRecorder
from gb_pixel_env.demos.replaying import keep_start
from gb_pixel_env.evaluation.replaying import caption_of
from gb_pixel_env.evaluation.setup import GradedRollout
from gb_pixel_env.games.script import Press
from gb_pixel_env.observation import Info
from gb_pixel_env.reports.panel import AMBER
from gb_pixel_env.rollout.drivers import Driver
from gb_pixel_env.rollout.loop import play

_HAND_BACK, _STEP = "h", "n"
_HELP = (
    "P pauses, and N then plays one decision. Tab hurries. Esc ends.",
    "Press any of the game's keys to take over, and H to hand back. Each takeover is recorded.",
    KEYS_HELP,
)
_AGENT, _PERSON = Status("The agent is playing", GREEN), Status("Recording you. H hands back", RED)
_LINGER = 3.0  # seconds for which the end stays on show, and a failed run can still be taken over


class Watcher(Driver):
    """Shows a rollout's driver at play. Until a person takes over, it changes nothing.

    Attributes:
        decisions: Those so far, the person's included.
        demos: A file for each takeover, which has the whole run up to its end.
    """

    def __init__(self, rollout: GradedRollout, folder: Path, speed: float) -> None:
        self._rollout, self._agent, self._folder, self._speed = (
            rollout,
            rollout.driver,
            folder,
            speed,
        )
        self.name, self.reads_labels = self._agent.name, self._agent.reads_labels
        self._tape = DemoRecorder(rollout.game, folder)
        machine = rollout.goals.machine
        self.console = Console(rollout.game, machine, self._tape, _HELP, speed, self._on_key)
        self.console.status = _AGENT
        self.decisions, self.crossed, self._stepping = 0, False, False
        self._left = rollout.game.budget
        self.demos: list[Path] = []

    def watch(self, seed: int) -> None:
        """Play one run, until it ends or the window is closed."""
        game = self._rollout.game
        self._tape.begin(None if game.from_state else game.profile.start)
        try:
            for _ in play(self._rollout.env, self, seed, endless=True):
                pass
        finally:
            self._hand_back()

    def meet(self, env: gym.Env[Any, Any]) -> None:
        self._agent.meet(env)

    def start(self, seed: int) -> None:
        self._agent.start(seed)

    def pressed(self, button: int) -> None:
        self.decisions += 1
        self._left -= not self.console.live
        self._agent.pressed(button)

    def choose(self, observation: Any, info: Info) -> int | None:
        """The agent chooses during a takeover too, so that its memory follows the game."""
        console, grader = self.console, self._rollout.grader
        self.crossed = bool(info.get("is_success"))
        console.see(caption_of(self._rollout, self.decisions, action=not console.live))
        console.waiting, self._stepping = console.waiting or self._stepping, False
        console.draw()
        console.listen()
        lost = bool(grader and grader.lost)
        action = None if self.crossed or console.halted else self._agent.choose(observation, info)
        if self.crossed:
            self._hand_back()
            console.status = Status("It reached the finish", GREEN)
            # The last link is often at a door, so let the game show what is beyond it.
            frames = round(_LINGER * FRAMES_A_SECOND * min(self._speed, 1))
            self._rollout.game.perform([Press(None, 0, frames)] if frames else [])
        elif not console.live and (lost or action is None or not self._left):
            self._linger(Status("It lost" if lost else "It is out of decisions", AMBER))
            action = None
        if console.halted:
            return None
        return action or 0 if console.live else action

    def _linger(self, status: Status) -> None:
        console, until = self.console, time.monotonic() + _LINGER * bool(self._speed)
        console.status = status
        while time.monotonic() < until and not (console.halted or console.live):
            console.draw()
            console.window.wait(until - time.monotonic())
            console.listen()

    def _on_key(self, key: str) -> None:
        if key in KEYS and not (self.console.live or self.crossed):
            self._take_over()
        elif key == _HAND_BACK:
            self._hand_back()
        elif key == _STEP:
            self.console.waiting, self._stepping = False, True

    def _take_over(self) -> None:
        paths = (self._folder / f"takeover-{number}.demo" for number in itertools.count(1))
        unused = next(path for path in paths if not path.exists())
        self._tape.write_to(unused, takeover_frame=str(self._tape.frames))
        keep_start(self._rollout.game, self._folder)
        self.console.live, self.console.status = True, _PERSON

    def _hand_back(self) -> None:
        """The agent has its whole budget again, since it may have spent it where it was stuck."""
        if self.console.live:
            self._tape.flush()
            self.demos += [self._tape.path] * self._tape.played
            self._tape.played, self._left = False, self._rollout.game.budget
            self.console.live, self.console.status = False, _AGENT
