"""A game in a window, as on a console: every frame is shown, heard and recorded, in its time."""

from __future__ import annotations

import contextlib
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence

from gb_pixel_env.controls import FRAMES_A_SECOND, NONE, OPPOSITE, chord
from gb_pixel_env.demos.dashboard import GREEN, Dashboard, Status
from gb_pixel_env.demos.recorder import DemoRecorder
from gb_pixel_env.demos.speaker import Speaker
from gb_pixel_env.demos.window import QUIT, Window
from gb_pixel_env.emulators.interface import Audible
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.errors import BadInput
from gb_pixel_env.games.script import Press, frame_by_frame
from gb_pixel_env.observation import BUTTONS, Pixels
from gb_pixel_env.reports.panel import AMBER
from gb_pixel_env.wrappers import GoalMachine

KEYS = dict(zip(("up", "down", "left", "right", "x", "z"), BUTTONS, strict=True))
KEYS |= {"return": "start", "backspace": "select"}
KEYS_HELP = (
    "Arrows move, X is A, Z is B, Enter is START and Backspace is SELECT. A gamepad works too."
)
_PAUSES, _HURRY = ("p", "space"), "tab"
_WAITING = Status("Waiting for a key", AMBER)
_SLOWEST, _FASTEST = 0.05, 100
_HURRIED = 8  # frames, of which one is drawn
_MOST_BEHIND = 0.1  # seconds that it will hurry to make up


class Console:
    """Stands between a game's play and its emulator, while its window is open.

    Args:
        speed: A multiple of the console's, or 0 for no limit.
        on_key: Hears each key as it is typed. With None, the keys wait in the window's queue.

    Attributes:
        live: Whether each frame gets the keys that are down, in place of what play presses.
        waiting: Whether the game stands still until a key is typed.
        halted: Whether play's frames are skipped, as the rest of a decision is after Esc.
        mark: A number to show, with a frame around the screen, or 0.
    """

    window: Window

    def __init__(
        self,
        game: GBPixelEnv,
        machine: GoalMachine,
        tape: DemoRecorder,
        help_lines: Sequence[str],
        speed: float,
        on_key: Callable[[str], None] | None,
    ) -> None:
        if not (isinstance(speed, int | float) and (speed == 0 or _SLOWEST <= speed <= _FASTEST)):
            raise BadInput(
                f"speed must be from {_SLOWEST} to {_FASTEST}, or 0 for no limit, not {speed!r}."
            )
        self._game, self._tape, self._speed, self._on_key = game, tape, speed, on_key
        self._dashboard = Dashboard(machine, help_lines)
        self.live = self.waiting = self.halted = self._unseen = False
        self.status, self.mark = Status("", GREEN), 0
        self._taps: list[str] = []
        self._pressed: str | None = None
        self._painted: object = None
        self._speaker: Speaker | None = None
        self._due = 0.0
        self._frames = 0

    @contextlib.contextmanager
    def open(self, warn: Callable[[str], None]) -> Iterator[None]:
        """Open the window. Ctrl-C counts as Esc meanwhile, so that it never cuts a frame."""
        game = self._game
        with contextlib.ExitStack() as opened:
            title = f"gbpixel: {game.profile.name}"
            self.window = opened.enter_context(Window(title, self._dashboard.size, gamepads=True))
            if isinstance(game.emulator, Audible) and (rate := game.emulator.listen()):
                self._speaker = opened.enter_context(
                    contextlib.closing(Speaker(game.emulator, rate))
                )
                if self._speaker.problem:
                    warn(self._speaker.problem)
            if threading.current_thread() is threading.main_thread():
                before = signal.signal(signal.SIGINT, lambda *_: self.window.quit())
                opened.callback(signal.signal, signal.SIGINT, before)
            game.console = self
            opened.callback(setattr, game, "console", None)
            yield

    @contextlib.contextmanager
    def unseen(self) -> Iterator[None]:
        """Meanwhile play's own presses are recorded, at full speed, and nothing is shown."""
        self._unseen = True
        try:
            yield
        finally:
            self._unseen = False

    def grey(self) -> Pixels:
        return self._game.emulator.grey()

    def press(
        self, button: str | None, hold: int, idle: int, each_frame: Callable[[], None] | None = None
    ) -> None:
        emulator, press = self._game.emulator, Press(button, hold, idle)
        lags = self._on_key is None and self.window.waiting > 2
        if self._unseen or lags or not (self.live or self.halted or self._pace()):
            emulator.press(*press, each_frame)
            self._tape.add(press)
            self._pressed = button
            return
        for planned in frame_by_frame([press]):
            if self.halted:
                return
            self._pressed = down = self.held() if self.live else planned
            self._taps.clear()
            emulator.press(*(frame := Press(down, 1, 0) if down else Press(None, 0, 1)), each_frame)
            self._tape.add(frame, by_a_person=self.live)
            self._pass_frame()

    def held(self) -> str | None:
        """The buttons whose keys are down, or were tapped. Of two opposites, the later counts."""
        held: set[str] = set()
        for button in (KEYS[key] for key in (*self._taps, *self.window.held) if key in KEYS):
            held = held - {OPPOSITE.get(button, NONE)} | {button}
        return chord("&".join(held)) if held else None

    def see(self, caption: str) -> None:
        """Show the game's newest decision."""
        self._dashboard.see(self._game.observation, caption)
        self._painted = None

    def draw(self) -> None:
        look = self._pressed, _WAITING if self.waiting else self.status, self.mark
        if look != self._painted:
            self.window.set_panel(self._dashboard.paint(*look))
            self._painted = look
        self.window.show(self._game.emulator.rgb(), self._dashboard.screen_box)

    def listen(self) -> None:
        """Act on the keys that were typed. While the game is waiting, this does not return."""
        while self._on_key:
            for key in self.window.take_typed():
                self._act_on(key, self._on_key)
            if self.halted or not self.waiting:
                return
            self._tape.flush()
            self.draw()
            self.window.wait()

    def _act_on(self, key: str, on_key: Callable[[str], None]) -> None:
        if key in _PAUSES:
            self.waiting = not self.waiting
        elif key in KEYS and self.waiting:  # it only ends the wait, however long it stays down
            self.waiting = False
            self.window.ignore(key)
        elif key in KEYS:
            self._taps.append(key)
        self.halted |= key == QUIT
        on_key(key)

    def _pace(self) -> float:
        return 0 if self.window.is_down(_HURRY) else self._speed

    def _pass_frame(self) -> None:
        pace, self._frames = self._pace(), self._frames + 1
        if self._speaker and pace == 1:
            self._speaker.play_frame()
        now = time.monotonic()
        if now > self._due + _MOST_BEHIND:  # as after a pause
            self._due = now
        self._due += 1 / FRAMES_A_SECOND / pace if pace else 0
        time.sleep(max(0, self._due - now))
        if self._frames % (max(int(pace), 1) if pace else _HURRIED) == 0:
            self.draw()
            self.listen()
