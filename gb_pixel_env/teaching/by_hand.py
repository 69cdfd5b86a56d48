"""Playing by keyboard. A key is one decision, so the corpus is what an agent would see."""

from __future__ import annotations

import contextlib
import itertools
import signal
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from gb_pixel_env.corpus.episode import EpisodeWriter
from gb_pixel_env.corpus.folder import add_episode
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.errors import BadInput
from gb_pixel_env.evaluation.panel import SCREEN_BOX, Panel
from gb_pixel_env.observation import BUTTONS, STACK
from gb_pixel_env.teaching.window import QUIT, Window
from gb_pixel_env.wrappers import GoalMachine, Rule

MARK = "mark"
KEYS = dict(zip(("up", "down", "left", "right", "x", "z"), BUTTONS, strict=True))
_CONSOLE_KEYS = {"return": "start", "backspace": "select"}
_MARK_KEYS = {"m": 1} | {str(number): number for number in range(1, 10)}
HELP = (
    "Arrows move, X is A and Z is B. The game waits for a key. Hold Tab to hurry.",
    "M (or 1 to 9) marks this picture and those after it, until it is pressed again.",
    "Enter is START and Backspace is SELECT. R resets, S saves a state and Esc ends.",
)
_EPISODE = 300  # decisions after which one is stored, so that a crash loses little
_FRAME_SECONDS = 1 / 59.73


@contextlib.contextmanager
def _interrupt_as_a_key(window: Window) -> Iterator[None]:
    """So that Ctrl-C never falls within a decision, and the play so far is stored."""
    before = signal.signal(signal.SIGINT, lambda *_: window.quit())
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


class HandPlay:
    """``speed`` is a multiple of the console's; at 0 only each decision's last frame is drawn."""

    def __init__(
        self, game: GBPixelEnv, rules: Sequence[Rule], folder: Path, *, seed: int, speed: float
    ) -> None:
        if MARK in game.profile.labels:
            raise BadInput(f"The profile has a label {MARK!r}, which play needs. Rename it.")
        self._game, self._folder, self._speed = game, folder, speed
        self._seeds = itertools.count(seed)
        self._machine = GoalMachine(rules)
        self._panel = Panel(self._machine, HELP)
        self._writer: EpisodeWriter | None = None
        self._mark = self._decisions = self._quiet = 0
        self._due = 0.0
        self._news = ""
        self.states: list[Path] = []

    def open(self) -> Window:
        self._window = Window(f"gbpixel: {self._game.profile.name}", self._panel.size)
        return self._window

    def play(self) -> None:
        """Until the window is closed, or Ctrl-C."""
        with _interrupt_as_a_key(self._window):
            self._reset()
            while (key := self._show_and_ask()) != QUIT:
                self._news = ""
                if key in KEYS:
                    self._decide(BUTTONS.index(KEYS[key]))
                elif key in _CONSOLE_KEYS:
                    self._press_outside(_CONSOLE_KEYS[key])
                elif key in _MARK_KEYS:
                    self._mark = 0 if self._mark == _MARK_KEYS[key] else _MARK_KEYS[key]
                elif key == "r":
                    self._reset()
                elif key == "s":
                    self._save_state()
            self._store()

    def _show_and_ask(self) -> str:
        if not self._window.waiting:
            stack, screen = self._game.observation, self._game.emulator.rgb()
            caption = self._news or f"Decision {self._decisions:,}"
            alert = f"MARK {self._mark}" if self._mark else ""
            self._window.set_panel(
                self._panel.paint(
                    screen, stack, caption, score_of=lambda it: it(stack), alert=alert
                )
            )
            self._window.show(screen, SCREEN_BOX)
        return self._window.next_key(set(KEYS))

    def _reset(self) -> None:
        self._store()
        self._seed: int | None = next(self._seeds)
        self._mark = self._decisions = 0
        self._machine.replay([self._game.reset(seed=self._seed)[0]])

    def _decide(self, button: int) -> None:
        self._commit()
        self._quiet = 0 if self._mark else self._quiet + 1
        due = self._writer and self._writer.decisions >= _EPISODE and self._quiet > 2 * STACK
        if due or (self._writer and self._writer.full):
            self._store()
            self._commit()
        self._button: int | None = button
        self._advance(BUTTONS[button])

    def _press_outside(self, button: str) -> None:
        """No agent has this button, so the episode ends before it, and another begins after."""
        self._store()
        self._advance(button)

    def _advance(self, button: str) -> None:
        shown = self._speed and not self._window.is_down("tab") and self._window.waiting < 3
        self._due = time.monotonic()
        self._machine.step(self._game.advance(button, self._each_frame if shown else None))
        self._decisions += 1
        self._seed = None
        self._game.read_labels()  # those that remember need every decision

    def _each_frame(self) -> None:
        self._due += _FRAME_SECONDS / self._speed
        if time.monotonic() < self._due:
            self._window.show(self._game.emulator.rgb(), SCREEN_BOX)
            time.sleep(max(0, self._due - time.monotonic()))

    def _commit(self) -> None:
        """A row's mark can change for as long as it is on show, so it is recorded on leaving."""
        stack, labels = self._game.observation, self._labels()
        if self._writer is None:
            self._writer = EpisodeWriter(stack, labels, seed=self._seed, midway=self._seed is None)
        elif self._button is not None:
            self._writer.add(self._button, stack, labels)
        self._button = None

    def _labels(self) -> dict[str, Any]:
        return self._game.read_labels() | {MARK: self._mark}

    def _store(self) -> None:
        if self._writer is not None:
            self._commit()
            writer, self._writer = self._writer, None
            if writer.decisions:
                add_episode(self._folder, writer.pack())

    def _save_state(self) -> None:
        paths = (self._folder / f"{number}.state" for number in itertools.count(1))
        self.states.append(next(path for path in paths if not path.exists()))
        self._game.save_state(self.states[-1])
        self._news = f"Saved {self.states[-1].name}"
