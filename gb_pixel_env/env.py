"""The Gymnasium environment."""

from __future__ import annotations

import copy
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import gymnasium as gym
import numpy as np

from gb_pixel_env.emulators import EmulatorFactory, load_rom, open_emulator
from gb_pixel_env.emulators.states import read_state, write_state
from gb_pixel_env.errors import BadInput, choices, whole_number
from gb_pixel_env.files import PathLike
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.labels import LabelReader, Labels
from gb_pixel_env.games.profile import Profile, load_profile
from gb_pixel_env.games.script import Press
from gb_pixel_env.observation import BUTTONS, SHAPE, STACK, Info, Pixels, pool

# Eight rounds of 16 waits by 4 holds allow 2**48 timings, so seeds all but never share one.
_JITTER_ROUNDS, _LONGEST_WAIT, _LONGEST_HOLD = 8, 16, 4
_last_boot: tuple[object, bytes] = None, b""


class GBPixelEnv(gym.Env[Pixels, Any]):
    """A Game Boy that shows four stacked 36×40 grey frames and takes one of six buttons.

    The reward is always 0.0 and no episode terminates.

    Args:
        game: A built-in name, a profile's path or a taught folder.
        rom: A ``.gb`` or ``.gbc`` file, or a zip of one. Without it, the profile's own ROM,
            or the file with the profile's hash in the folder ``$GBPIXEL_ROMS``.
        budget: Decisions until the episode is truncated. Defaults to the profile's.
        state: A state file to start from, instead of a cold boot.
        emulator: A back end's name, or a callable from a ``Rom`` to an ``Emulator``. By default
            PyBoy, unless only Gambatte plays the ROM.
        labels: Whether ``info["labels"]`` holds the profile's labels, read from memory.
        jitter: Whether seeded waits and harmless presses make each seed differ. From a state it
            only waits, since a press could close a saved dialogue, unless it is ``"presses"``.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012

    def __init__(
        self,
        *,
        game: PathLike | None = None,
        rom: PathLike | None = None,
        budget: int | None = None,
        state: PathLike | None = None,
        emulator: str | EmulatorFactory | None = None,
        labels: bool = False,
        jitter: bool | Literal["presses"] = True,
        render_mode: str | None = None,
    ) -> None:
        modes = self.metadata["render_modes"]
        if render_mode is not None and render_mode not in modes:
            raise BadInput(
                f"There is no render mode {render_mode!r}. {choices(render_mode, modes)}"
            )
        self.render_mode = render_mode
        self.observation_space = gym.spaces.Box(0, 255, SHAPE, np.uint8)
        self.action_space = gym.spaces.Discrete(len(BUTTONS))
        self.profile = profile = load_profile(game)
        self.budget = profile.budget if budget is None else whole_number("budget", budget, least=1)
        self.rom = load_rom(rom or _own_rom(profile), profile.sha1, profile.name)
        self._back_end, self.emulator = emulator, open_emulator(emulator, self.rom)
        self.from_state = profile.state if state is None else Path(state).expanduser()
        self._start = (
            read_state(self.from_state, self.emulator, self.rom) if self.from_state else None
        )
        self._with_labels = labels
        self._jitter = jitter
        self._only_waits = bool(self.from_state) and jitter != "presses"
        self._presses = [Press(button, profile.hold, profile.release) for button in BUTTONS]
        self._reader = LabelReader(profile.labels)
        self._labels: Labels | None = None
        self._stack: bytes | None = None
        self._decisions = 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Pixels, Info]:
        super().reset(seed=seed)
        if self._start is None:
            self._start = self._boot()
        self.emulator.load(self._start)
        if self._jitter:
            self._stir()
        self._reader.reset()
        self._decisions = 0
        self._stack = pool(self.emulator.grey()).tobytes() * STACK
        return _observation(self._stack), self._next_info()

    def step(self, action: Any) -> tuple[Pixels, float, bool, bool, Info]:
        if self._stack is None:
            raise gym.error.ResetNeeded("Call reset() before step().")
        self.emulator.press(*self._presses[_button_index(action)])
        frame = pool(self.emulator.grey()).tobytes()
        self._stack = self._stack[len(frame) :] + frame
        self._decisions += 1
        return (
            _observation(self._stack),
            0.0,
            False,
            self._decisions >= self.budget,
            self._next_info(),
        )

    def advance(self, button: str, each_frame: Callable[[], None] | None = None) -> Pixels:
        """A decision for a person: any of the console's buttons, and a call after each frame."""
        older = self.observation[1:].tobytes()
        self.emulator.press(button, self.profile.hold, self.profile.release, each_frame)
        self._stack, self._labels = older + pool(self.emulator.grey()).tobytes(), None
        return self.observation

    def render(self) -> Any:
        return None if self.render_mode is None else self.emulator.rgb()

    def close(self) -> None:
        self.emulator.close()

    def read_labels(self) -> Labels:
        """This decision's labels, for grading and teaching. Never use them to steer play.

        Labels that remember the past are right only if this is called on every decision.
        """
        if self._labels is None:
            self._labels = self._reader.read(self.emulator)
        return self._labels

    def save_state(self, path: PathLike) -> None:
        """Write the emulator's state to a file that ``state=`` opens."""
        write_state(Path(path), self.emulator, self.rom)

    @property
    def observation(self) -> Pixels:
        """The last observation again, as after restoring a snapshot."""
        if self._stack is None:
            raise gym.error.ResetNeeded("Call reset() first.")
        return _observation(self._stack)

    @property
    def started(self) -> bool:
        return self._stack is not None

    def describe_state(self) -> Any:
        return f"ROM {self.rom.sha1}", f"emulator {self.emulator.name}"

    def describe_jitter(self) -> dict[str, Any]:
        """How the jitter differs from the plain one, for the records of runs and stages."""
        waits = {"jitter": "waits"} if self._only_waits else {}
        return waits | ({"wait": self.profile.wait} if self.profile.wait else {})

    def get_state(self) -> Any:
        """All that the episode's future depends on, for :func:`gb_pixel_env.snapshot`."""
        if not self.started:
            raise gym.error.ResetNeeded("Call reset() before taking a snapshot.")
        ours = self._stack, self._decisions, self._labels, self._reader.past
        return self.emulator.save(), copy.deepcopy(ours), self.np_random.bit_generator.state

    def set_state(self, state: Any) -> None:
        machine, ours, self.np_random.bit_generator.state = state
        self.emulator.load(machine)
        self._stack, self._decisions, self._labels, self._reader.past = copy.deepcopy(ours)

    def __getstate__(self) -> dict[str, Any]:
        """An emulator cannot be copied, so a copy opens its own and loads this one's state."""
        return {**vars(self), "emulator": self.emulator.save() if self.started else None}

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        vars(self).update(attributes)
        self.emulator = open_emulator(self._back_end, self.rom)
        if self.started:
            self.emulator.load(attributes["emulator"])

    def _boot(self) -> bytes:
        """Cold boots are identical, so one serves every episode, and the next environments too."""
        global _last_boot
        recipe, (known, state) = (self._back_end, self.rom.sha1, self.profile.start), _last_boot
        if recipe != known or callable(self._back_end):
            for press in self.profile.start:
                self.emulator.press(*press)
            _last_boot = recipe, (state := self.emulator.save())
        return state

    def _next_info(self) -> Info:
        self._labels = None
        return {"labels": dict(self.read_labels())} if self._with_labels else {}

    def _stir(self) -> None:
        harmless = self.profile.harmless or (None,)
        for _ in range(_JITTER_ROUNDS):
            button = harmless[self.np_random.integers(len(harmless))]
            hold, wait = self.np_random.integers(1, [_LONGEST_HOLD + 1, _LONGEST_WAIT + 1])
            self.emulator.press(None if self._only_waits else button, int(hold), int(wait))
        if self.profile.wait and (frames := int(self.np_random.integers(self.profile.wait + 1))):
            self.emulator.press(None, 0, frames)


def _own_rom(profile: Profile) -> Path | None:
    """None has it found by hash, as when a taught folder has come to another machine."""
    if profile.sha1 and profile.rom and not os.path.exists(profile.rom):  # noqa: PTH110
        return catalogue.built_in_rom(profile.sha1)
    return profile.rom


def _observation(stack: bytes) -> Pixels:
    return np.ndarray(SHAPE, np.uint8, bytearray(stack))


def _button_index(action: Any) -> int:
    if type(action) is int and 0 <= action < len(BUTTONS):
        return action
    if (value := np.asarray(action)).size == 1 and value.dtype.kind in "iu":
        index: int = value.item()
        if 0 <= index < len(BUTTONS):
            return index
    raise BadInput(f"The action {action!r} is no button. Use 0 to 5: {', '.join(BUTTONS)}.")
