"""A person's play, recorded as a demonstration and as a corpus with their marks."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gb_pixel_env.common.files import PathLike
from gb_pixel_env.controls import FRAMES_A_SECOND, NONE
from gb_pixel_env.corpus.folder import add_episode
from gb_pixel_env.corpus.recorder import Recorder
from gb_pixel_env.demos.console import KEYS, KEYS_HELP, Console
from gb_pixel_env.demos.dashboard import RED, Status
from gb_pixel_env.demos.demo_file import Demo
from gb_pixel_env.demos.recorder import DemoRecorder
from gb_pixel_env.demos.window import QUIT
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.errors import BadInput
from gb_pixel_env.games.script import Press, windows_of
from gb_pixel_env.observation import STACK, Info, Pixels
from gb_pixel_env.recognisers import Recogniser
from gb_pixel_env.rollout.drivers import Driver
from gb_pixel_env.rollout.loop import play
from gb_pixel_env.wrappers import Above, GoalMachine, Rule, load_goals

MARK = "mark"
_RESET, _UNDO, _SAVE = "r", "u", "s"
_MARK_KEYS = {"m": 1} | {str(number): number for number in range(1, 10)}
_MORE_HELP = (
    "M (or 1 to 9) marks the pictures until it is pressed again. S saves a state. R starts again."
)
_EPISODE = 300  # decisions after which one is stored, so that a crash loses little
_TAKEN_BACK, _SAVED_EVERY, _SAVES = 180, 600, 30  # frames, frames, and how many are kept


def rules_to_watch(goals: PathLike | None, recognisers: Sequence[PathLike]) -> list[Rule]:
    """A goal file's rules, and above them a trigger for each of those recognisers."""
    rules = list(load_goals(goals)) if goals else []
    for recogniser in map(Recogniser.load, recognisers):
        priority = 1 + max((rule.priority for rule in rules), default=0)
        rules.append(Rule(recogniser.name, priority=priority, when=Above(recogniser), latch=False))
    return rules


class Person(Driver):
    """A driver that is a person at the window. A subclass says how their keys make actions.

    Attributes:
        states: The files that they saved.
    """

    name = "play"
    exact: bool  # whether the corpus's actions are just what the console got
    _help: str

    def __init__(
        self, game: GBPixelEnv, rules: Sequence[Rule], tape: DemoRecorder, seed: int, speed: float
    ) -> None:
        if MARK in game.profile.labels:
            raise BadInput(f"The profile has a label {MARK!r}, which play needs. Rename it.")
        self._game, self._tape, self._folder = game, tape, tape.path.parent
        self._seeds, self._machine = itertools.count(seed), GoalMachine(rules)
        lines, on_key = (KEYS_HELP, self._help, _MORE_HELP), None if self.exact else self._on_key
        self.console = Console(game, self._machine, tape, lines, speed, on_key)
        self.console.status = Status("Recording", RED)
        self._news, self._ending = "", _RESET
        self.states: list[Path] = []

    def play(self, earlier: Demo | None) -> None:
        """Play and record, after that demonstration if any, until the window is closed."""
        recorder = Recorder(functools.partial(add_episode, self._folder), exact=self.exact)
        while self._ending != QUIT:
            ending, self._ending, self.console.halted, quiet = self._ending, "", False, 0
            seed = next(self._seeds) if ending == _RESET else 0
            resume = self._start(earlier) if ending == _RESET else self._go_on(ending)
            moments = play(self._game, self, seed, resume=resume, endless=True, recorder=recorder)
            earlier = None
            try:
                for _ in moments:
                    quiet = 0 if self.console.mark else quiet + 1
                    if recorder.decisions >= _EPISODE and quiet > 2 * STACK:
                        recorder.begin(recorder.last, midway=True)
                recorder.finish()
            finally:
                self._tape.flush()

    def notes(self) -> dict[str, int]:
        """The mark of the row that is being left. It could change while that was on show."""
        return {MARK: self.console.mark}

    def _start(self, earlier: Demo | None) -> Pixels | None:
        """Begin a recording. Returns the observation that it has got to, or None to reset."""
        game, self.console.mark = self._game, 0
        self._machine.reset()
        if earlier is None:
            self._tape.begin(None if game.from_state else game.profile.start or None)
            return None
        self._tape.begin(earlier.start)
        game.switch_on(earlier.start or ())
        self._replay(earlier.presses)
        return game.observation

    def _go_on(self, key: str) -> Pixels:
        """Act on the key that ended an episode, and return the observation after it."""
        raise NotImplementedError

    def _replay(self, presses: Sequence[Press]) -> None:
        """Play them at full speed, as decisions, so that the goals and the labels follow."""
        with self.console.unseen():
            for window in windows_of(presses, self._game.controls.frames, filled=False):
                self._see(self._game.observation)
                self._game.perform(window)

    def _see(self, observation: Pixels) -> None:
        self._game.read_labels()
        self._machine.step(observation)

    def _on_key(self, key: str) -> None:
        if key in _MARK_KEYS:
            self.console.mark = 0 if self.console.mark == _MARK_KEYS[key] else _MARK_KEYS[key]
        elif key == _SAVE:
            paths = (self._folder / f"{number}.state" for number in itertools.count(1))
            self.states.append(next(path for path in paths if not path.exists()))
            self._game.save_state(self.states[-1])
            self._news = f"Saved {self.states[-1].name}"
        elif key in (QUIT, _RESET) and self._ending != QUIT:
            self._ending, self.console.halted = key, True

    def _show(self) -> None:
        minutes, seconds = divmod(int(self._tape.frames / FRAMES_A_SECOND), 60)
        full = f"{self._tape.path.name} is full" * self._tape.full
        self.console.see(". ".join(filter(None, [f"{minutes}:{seconds:02}", self._news, full])))


class InRealTime(Person):
    """Every frame gets the keys that are down. The corpus gets the nearest action to them."""

    exact = False
    _help = "P pauses. Tab hurries. U takes back three seconds. Esc ends."

    def choose(self, observation: Any, info: Info) -> int | None:
        console = self.console
        self._see(observation)
        self._show()
        console.listen()
        if self._tape.full:
            self._ending = QUIT
        console.live = not self._ending
        return self._game.controls.nearest(console.held(), NONE, "b") or 0 if console.live else None

    def _start(self, earlier: Demo | None) -> Pixels:
        self._saves = list[tuple[int, Any, Any]]()
        self._undone, self.console.waiting = 0, earlier is not None
        if super()._start(earlier) is None:
            self._game.reset()
        return self._game.observation

    def _see(self, observation: Pixels) -> None:
        saves, frames = self._saves, self._tape.frames
        # A save takes a few frames' time, which would spoil a jump.
        if not saves or (frames >= saves[-1][0] + _SAVED_EVERY and not self.console.held()):
            saves.append((frames, self._game.get_state(), self._machine.get_state()))
            del saves[1:-_SAVES]
        super()._see(observation)

    def _on_key(self, key: str) -> None:
        super()._on_key(key)
        if key == _UNDO and self._ending in ("", _UNDO):
            self._undone += _TAKEN_BACK
            self._ending, self.console.halted = key, True

    def _go_on(self, key: str) -> Pixels:
        tape = self._tape
        tape.cut(max(0, tape.frames - self._undone))
        self._saves = [save for save in self._saves if save[0] <= tape.frames]
        frames, game, goals = self._saves[-1]
        self._game.set_state(game)
        self._machine.set_state(goals)
        self._replay(tape.cut(frames))
        self._undone, self.console.waiting = 0, True
        return self._game.observation


class InSteps(Person):
    """Each key is one decision, so the corpus is just what an agent would see and do."""

    exact = True
    _help = "The game waits for each key. Space presses nothing. Tab hurries. Esc ends."

    def choose(self, observation: Any, info: Info) -> int | None:
        console, keys = self.console, KEYS | {"space": NONE}
        self._see(observation)
        while not self._ending:
            if not console.window.waiting:
                self._tape.flush()
                self._show()
                console.draw()
            key, self._news = console.window.next_key(keys.keys() - {"return", "backspace"}), ""
            self._on_key(key)
            if key in keys:
                self._tape.played |= key in KEYS
                if (action := self._action(keys[key])) is not None:
                    return action
                self._ending = keys[key]
        return None

    def _action(self, button: str) -> int | None:
        """The largest action that has this button, and no button whose key is up."""
        down = {button, *(KEYS[key] for key in self.console.window.held if key in KEYS)}
        chords = [set(action.split("&")) for action in self._game.controls.actions]
        fitting = [i for i, held in enumerate(chords) if button in held and held <= down]
        return max(fitting, key=lambda i: len(chords[i]), default=None)

    def _go_on(self, key: str) -> Pixels:
        """No agent has this button, so it falls between two episodes."""
        return self._game.advance(key)
