"""Playing by keyboard. A key is one decision, so the corpus is what an agent would see."""

from __future__ import annotations

import contextlib
import functools
import itertools
import signal
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import gymnasium as gym

from gb_pixel_env.common.files import PathLike
from gb_pixel_env.controls import FRAMES_A_SECOND, NONE
from gb_pixel_env.corpus.folder import add_episode
from gb_pixel_env.corpus.recorder import Recorder
from gb_pixel_env.demos.recorder import DemoRecorder
from gb_pixel_env.demos.window import QUIT, Window
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.errors import BadInput
from gb_pixel_env.observation import BUTTONS, STACK, Info, Pixels
from gb_pixel_env.recognisers import Recogniser
from gb_pixel_env.reports.panel import SCREEN_BOX, Panel
from gb_pixel_env.rollout.drivers import Driver
from gb_pixel_env.rollout.loop import play
from gb_pixel_env.wrappers import Above, GoalMachine, Rule, load_goals

MARK = "mark"
KEYS = dict(zip(("up", "down", "left", "right", "x", "z"), BUTTONS, strict=True))
KEYS |= {"return": "start", "backspace": "select", "space": NONE}
_RESET = "r"
_MARK_KEYS = {"m": 1} | {str(number): number for number in range(1, 10)}
HELP = (
    "Arrows move, X is A, Z is B and Space is none. The game waits for a key. Tab hurries.",
    "M (or 1 to 9) marks this picture and those after it, until it is pressed again.",
    "Enter is START and Backspace is SELECT. R resets, S saves a state and Esc ends.",
)
_EPISODE = 300  # decisions after which one is stored, so that a crash loses little


@contextlib.contextmanager
def interrupt_as_a_key(window: Window) -> Iterator[None]:
    """Treat Ctrl-C as Esc, so that it never cuts a decision, and the play so far is stored."""
    before = signal.signal(signal.SIGINT, lambda *_: window.quit())
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


def rules_to_watch(goals: PathLike | None, recognisers: Sequence[PathLike]) -> list[Rule]:
    """A goal file's rules, and above them a trigger for each of those recognisers."""
    rules = list(load_goals(goals)) if goals else []
    for recogniser in map(Recogniser.load, recognisers):
        priority = 1 + max((rule.priority for rule in rules), default=0)
        rules.append(Rule(recogniser.name, priority=priority, when=Above(recogniser), latch=False))
    return rules


class _ShowFrames(gym.Wrapper[Pixels, Any, Pixels, Any]):
    """Takes each decision through ``advance``, which can show its frames as they pass."""

    def __init__(self, game: GBPixelEnv, advance: Callable[[str], Pixels]) -> None:
        super().__init__(game)
        self._game, self._advance, self._actions = game, advance, game.controls.actions

    def step(self, action: int) -> tuple[Pixels, float, bool, bool, Info]:
        self._game.last_action = action
        return self._advance(self._actions[action]), 0.0, False, False, {}


class KeyboardPlay(Driver):
    """A driver that takes its actions from a person's keys.

    ``speed`` is a multiple of the console's; at 0 only each decision's last frame is drawn.
    """

    name = "play"

    def __init__(
        self,
        game: GBPixelEnv,
        rules: Sequence[Rule],
        tape: DemoRecorder,
        *,
        seed: int,
        speed: float,
    ) -> None:
        if MARK in game.profile.labels:
            raise BadInput(f"The profile has a label {MARK!r}, which play needs. Rename it.")
        self._game, self._tape, self._folder, self._speed = game, tape, tape.path.parent, speed
        self._seeds = itertools.count(seed)
        self._machine = GoalMachine(rules)
        self._panel = Panel(self._machine, HELP)
        self._mark = self._decisions = 0
        self._due = 0.0
        self._news, self._ending = "", _RESET
        self.states: list[Path] = []

    def open(self) -> Window:
        self._window = Window(f"gbpixel: {self._game.profile.name}", self._panel.size)
        return self._window

    def play(self) -> None:
        """Play and record until the window is closed, or Ctrl-C."""
        recorder = Recorder(functools.partial(add_episode, self._folder))
        env, quiet = _ShowFrames(self._game, self._advance), 0
        with interrupt_as_a_key(self._window):
            while self._ending != QUIT:
                if self._ending == _RESET:
                    seed, resume, self._mark, self._decisions = next(self._seeds), None, 0, 0
                    self._machine.reset()
                else:  # no agent has this button, so it falls between two episodes
                    resume = self._advance(KEYS[self._ending])
                try:
                    for _ in play(env, self, seed, resume=resume, recorder=recorder):
                        quiet = 0 if self._mark else quiet + 1
                        if recorder.decisions >= _EPISODE and quiet > 2 * STACK:
                            recorder.begin(recorder.last, midway=True)
                    recorder.finish()
                finally:
                    self._tape.flush()

    def choose(self, observation: Any, info: Info) -> int | None:
        self._machine.step(observation)
        while True:
            key, self._news = self._show_and_ask(), ""
            if key in KEYS and (action := self._action(key)) is not None:
                return action
            if key in (QUIT, _RESET, *KEYS):
                self._ending = key
                return None
            if key in _MARK_KEYS:
                self._mark = 0 if self._mark == _MARK_KEYS[key] else _MARK_KEYS[key]
            elif key == "s":
                self._save_state()

    def _action(self, key: str) -> int | None:
        """The largest action that has this key's button, and no button whose key is up."""
        down = {
            button for name, button in KEYS.items() if name == key or self._window.is_down(name)
        }
        chords = [set(action.split("&")) for action in self._game.controls.actions]
        fitting = [i for i, held in enumerate(chords) if KEYS[key] in held and held <= down]
        return max(fitting, key=lambda i: len(chords[i]), default=None)

    def notes(self) -> dict[str, int]:
        """The mark of the row that is being left. It could change while that was on show."""
        return {MARK: self._mark}

    def _show_and_ask(self) -> str:
        if not self._window.waiting:
            self._tape.flush()
            stack, screen = self._game.observation, self._game.emulator.rgb()
            caption = self._news or f"Decision {self._decisions:,}"
            caption += f". {self._tape.path.name} is full" * self._tape.full
            alert = f"MARK {self._mark}" if self._mark else ""
            self._window.set_panel(
                self._panel.paint(
                    screen, stack, caption, score_of=lambda scorer: scorer(stack), alert=alert
                )
            )
            self._window.show(screen, SCREEN_BOX)
        return self._window.next_key(KEYS.keys() - {"return", "backspace"})

    def _advance(self, button: str) -> Pixels:
        shown = self._speed and not self._window.is_down("tab") and self._window.waiting < 3
        self._due = time.monotonic()
        self._decisions += 1
        self._tape.played |= button != NONE
        return self._game.advance(button, self._each_frame if shown else None)

    def _each_frame(self) -> None:
        self._due += 1 / FRAMES_A_SECOND / self._speed
        if time.monotonic() < self._due:
            self._window.show(self._game.emulator.rgb(), SCREEN_BOX)
            time.sleep(max(0, self._due - time.monotonic()))

    def _save_state(self) -> None:
        paths = (self._folder / f"{number}.state" for number in itertools.count(1))
        self.states.append(next(path for path in paths if not path.exists()))
        self._game.save_state(self.states[-1])
        self._news = f"Saved {self.states[-1].name}"
