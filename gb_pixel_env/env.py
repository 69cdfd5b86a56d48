"""The Gymnasium environment."""

from __future__ import annotations

import contextlib
import copy
import functools
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

import gymnasium as gym
import numpy as np

from gb_pixel_env.common.files import PathLike, sha256_of
from gb_pixel_env.common.selector import Selector
from gb_pixel_env.controls import FRAMES_A_SECOND, NONE, action_space
from gb_pixel_env.emulators import EmulatorFactory, PyBoyEmulator, open_emulator
from gb_pixel_env.emulators.battery import with_battery
from gb_pixel_env.emulators.rom import Rom, load_rom
from gb_pixel_env.emulators.states import read_state, saved_with_sound, write_state
from gb_pixel_env.errors import BadInput, one_of, ordered, whole_number
from gb_pixel_env.games import catalogue, packs
from gb_pixel_env.games.blending import Pressable, play_blended
from gb_pixel_env.games.labels import LabelReader, Labels
from gb_pixel_env.games.profile import Profile, load_profile
from gb_pixel_env.games.profile_file import LONGEST_JITTER
from gb_pixel_env.games.script import Press
from gb_pixel_env.observation import FRAME_BYTES, SHAPE, STACK, Info, Pixels, Pooling
from gb_pixel_env.starts import Start, Starter

# Eight rounds of 16 waits by 4 holds allow 2**48 timings, so seeds all but never share one.
_JITTER_ROUNDS, _LONGEST_WAIT, _LONGEST_HOLD = 8, 16, 4
_MOST_DELAY = 3  # frames that each of a start's first decisions may last longer
MOST_STATES = 10_000
# SDL's codes, which pygame shares, for the keys of gbpixel play.
_KEYS = {"up": 0x40000052, "down": 0x40000051, "left": 0x40000050, "right": 0x4000004F}
_KEYS |= {"a": ord("x"), "b": ord("z"), "start": ord("\r"), "select": ord("\b")}
_EPISODE_STATE = ("_stack", "_decisions", "_delays", "_labels", "last_action")

Jitter = bool | Literal["presses", "waits"]
StartSource = PathLike | Starter
States = StartSource | Sequence[StartSource]


class GBPixelEnv(gym.Env[Pixels, Any]):
    """A Game Boy that shows four stacked 36×40 grey frames and takes one of a few actions.

    The reward is always 0.0 and no episode terminates.

    Args:
        game: A built-in name, a profile's path, a taught folder or a pack.
        rom: A ``.gb`` or ``.gbc`` file, or a zip of one. Without it, the profile's own ROM,
            or the file with the profile's hash in the folder ``$GBPIXEL_ROMS``.
        budget: Decisions until the episode is truncated. Defaults to the profile's.
        state: A state or a start to begin from, instead of a cold boot. Of a list, each reset
            draws one by its seed.
        battery: A battery save, as other emulators write them, for cold boots to switch on with.
            The file is never written. Defaults to the profile's.
        emulator: A back end's name, or a callable from a ``Rom`` to an ``Emulator``. By default
            the profile's, or else PyBoy, unless only Gambatte plays the ROM.
        sound: Whether PyBoy emulates the sound chip, unheard, which is slower. By default as the
            state was saved, or as the profile says, or else only if the game stops dead without.
        labels: Whether ``info["labels"]`` holds the profile's labels, read from memory.
        jitter: Whether seeded waits and harmless presses make each seed differ. From a state it
            only waits, since a press could close a saved dialogue. So it does if the profile names
            no harmless button. ``"waits"`` forces that, and ``"presses"`` presses all the same:
            the profile's buttons, or if it does not say, B.
        actions: Those of the ``Controls``. This and the next four default to the profile's.
        hold: The frames for which an action's buttons are down.
        release: The frames after that with none down.
        sticky: The chance that the console gets the previous action again instead.
        blend: How many of a decision's last frames are averaged into its picture.
        lost: A selector on which a grader ends the episode. Defaults to the profile's.

    Attributes:
        sound: The setting that was decided on. Give it to whatever opens this game again.
        start: What this episode began from, or None after a cold boot.
        battery: The file of the save that it switches on with, if any.
        console: While a window shows the game, what all play goes through to reach the emulator.
        last_action: The action that the console last got, which stickiness may have chosen.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 2}  # noqa: RUF012

    def __init__(
        self,
        *,
        game: PathLike | Profile | None = None,
        rom: PathLike | None = None,
        budget: int | None = None,
        state: States | None = None,
        battery: PathLike | None = None,
        emulator: str | EmulatorFactory | None = None,
        sound: bool | None = None,
        labels: bool = False,
        jitter: Jitter = True,
        render_mode: str | None = None,
        actions: Sequence[str] | None = None,
        hold: int | None = None,
        release: int | None = None,
        sticky: float | None = None,
        blend: int | None = None,
        lost: str | None = None,
    ) -> None:
        if render_mode is not None:
            one_of("render mode", render_mode, self.metadata["render_modes"])
        self.render_mode = render_mode
        self.profile = profile = load_profile(game)
        self.controls = controls = profile.controls.replace(
            actions=actions, hold=hold, release=release, sticky=sticky, blend=blend
        )
        # A whole number, since gymnasium.utils.play takes no other.
        self.metadata = {
            **self.metadata,
            "render_fps": max(1, round(FRAMES_A_SECOND / controls.frames)),
        }
        self.observation_space = gym.spaces.Box(0, 255, SHAPE, np.uint8)
        self.action_space = action_space(controls)
        self.lost = profile.lost if lost is None else Selector.parse(lost, profile.labels)
        self.budget = profile.budget if budget is None else whole_number("budget", budget, least=1)
        self.rom = _rom_for(profile, rom)
        sources = _as_sources(profile.state if state is None else state)
        self.state_files = [source for source in sources if isinstance(source, Path)]
        self.battery = _battery_for(battery, sources, profile)
        self.rom = with_battery(self.rom, self.battery) if self.battery else self.rom
        emulator = emulator or profile.source.emulator
        sound = _sound_asked_for(sound, self.from_state, profile)
        self._back_end, self.emulator = emulator, open_emulator(emulator, self.rom, sound)
        self.sound = (
            self.emulator.hardware.sound
            if isinstance(self.emulator, PyBoyEmulator)
            else bool(sound)
        )
        self._starts = list(map(self._read_start, sources))
        self.start: Start | None = None
        self.console: Pressable | None = None
        self._booted: tuple[bytes, bytes] | None = None
        self.jitter = (
            one_of("jitter", jitter, ("presses", "waits")) if isinstance(jitter, str) else jitter
        )
        self._with_labels = labels
        self._buttons = [None if action == NONE else action for action in controls.actions]
        self._reader = LabelReader(profile.labels)
        self._pool = Pooling()
        self._labels: Labels | None = None
        self._stack: bytes | None = None
        self._decisions = self._delays = 0
        self.last_action: int | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Pixels, Info]:
        """Begin an episode. ``options`` may have a ``"state"``, to begin this one from."""
        for key in options or ():
            one_of("reset option", key, ["state"])
        starts = _as_sources((options or {}).get("state")) or self._starts
        super().reset(seed=seed)
        drawn = int(self.np_random.integers(len(starts))) if len(starts) > 1 else 0
        start = self._read_start(starts[drawn]) if starts else None
        self.start = start() if callable(start) else start
        self._decisions, self._delays, self.last_action = 0, 0, None
        self._reader.reset()
        machine, frame = (self.start.machine, None) if self.start else self._boot()
        self.emulator.load(machine)
        if self.start and self.start.stack is not None:
            self._stack = self._resume(self.start.stack, self.start.progress)
        else:
            presses = [*self._jitter_presses(), *self._long_wait()]
            self._stack = (self._play(presses) if presses or frame is None else frame) * STACK
        return _observation(self._stack), self._next_info()

    def step(self, action: Any) -> tuple[Pixels, float, bool, bool, Info]:
        if self._stack is None:
            raise gym.error.ResetNeeded("Call reset() before step().")
        controls, index = self.controls, self._action_index(action)
        if (
            controls.sticky
            and self.np_random.random() < controls.sticky
            and self.last_action is not None
        ):
            index = self.last_action
        hold, release, self.last_action = controls.hold, controls.release, index
        if self._decisions < self._delays:
            delay = int(self.np_random.integers(_MOST_DELAY + 1))
            hold, release = (hold, release + delay) if release else (hold + delay, 0)
        if controls.blend == 1 and self.console is None:
            self.emulator.press(self._buttons[index], hold, release)
            frame = self._pool(self.emulator.grey()).tobytes()
        else:
            frame = self._play([Press(self._buttons[index], hold, release)])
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
        """Play one decision with any of the console's buttons, as a person at the keyboard may."""
        held = None if button == NONE else button
        return self.perform([Press(held, self.controls.hold, self.controls.release)], each_frame)

    def perform(
        self, presses: Sequence[Press], each_frame: Callable[[], None] | None = None
    ) -> Pixels:
        """Play any presses as one decision, calling ``each_frame`` after every frame."""
        older = self.observation[1:].tobytes()
        self._stack, self._labels = older + self._play(presses, each_frame), None
        return self.observation

    def switch_on(self, start: Sequence[Press]) -> None:
        """Reset a game that has no jitter, with those presses in place of its start script."""
        self.reset()
        if not self.start:
            machine, frame = _cold_boot(self._back_end, self.rom, self.sound, tuple(start), 1)
            self.emulator.load(machine)
        else:
            frame = play_blended(self.emulator, start, 1).tobytes()
        self._stack, self._labels = frame * STACK, None

    def get_keys_to_action(self) -> dict[tuple[int, ...], int]:
        """For ``gymnasium.utils.play``: the arrows, X for A, Z for B, Enter and Backspace."""
        chords = ((i, chord.split("&")) for i, chord in enumerate(self._buttons) if chord)
        return {tuple(sorted(_KEYS[name] for name in held)): i for i, held in chords}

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

    def write_start(self, path: Path, start: Start) -> None:
        """Write a start of this game to a file that ``state=`` opens."""
        write_state(path, self.emulator, self.rom, start)

    def note_start(self) -> dict[str, Any]:
        """What the labels remember, for :func:`gb_pixel_env.save_start`."""
        if not self.started:
            raise gym.error.ResetNeeded("Call reset() before saving a start.")
        self.read_labels()
        last = None if self.last_action is None else self.controls.actions[self.last_action]
        return {"labels": list(map(dict, self._reader.past)), "action": last}

    @property
    def from_state(self) -> Path | None:
        """The state file that episodes begin from, or the first of several."""
        return self.state_files[0] if self.state_files else None

    @property
    def state_sha256(self) -> str | None:
        """The hash of that file."""
        return sha256_of(self.from_state.read_bytes()) if self.from_state else None

    def starting_files(self) -> dict[str, tuple[str, bytes]]:
        """A copy of the state or the save that it begins from: by profile key, a name and bytes."""
        if self.from_state:
            return {"state": (catalogue.STATE, self.from_state.read_bytes())}
        return {"battery": (catalogue.BATTERY, self.rom.battery)} if self.battery else {}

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
        """What must be the same in any environment that takes this one's snapshot."""
        return (
            f"ROM {self.rom.sha1}",
            f"emulator {self.emulator.name}" + " with sound" * self.sound,
            f"{self.controls}, sticky {self.controls.sticky}",
        )

    def describe_jitter(self) -> dict[str, Any]:
        """How the jitter differs from the plain one, for the records of runs and stages."""
        waits: dict[str, Any] = (
            {"jitter": "waits"} if self._only_waits(bool(self.from_state)) else {}
        )
        if (frames := self.profile.source.jitter_frames) < LONGEST_JITTER:
            waits["jitter_frames"] = frames
        return waits | ({"wait": self.profile.wait} if self.profile.wait else {})

    def get_state(self) -> Any:
        """All that the episode's future depends on, for :func:`gb_pixel_env.snapshot`."""
        if not self.started:
            raise gym.error.ResetNeeded("Call reset() before taking a snapshot.")
        ours = [getattr(self, name) for name in _EPISODE_STATE], self._reader.past
        return self.emulator.save(), copy.deepcopy(ours), self.np_random.bit_generator.state

    def set_state(self, state: Any) -> None:
        machine, ours, self.np_random.bit_generator.state = state
        self.emulator.load(machine)
        values, self._reader.past = copy.deepcopy(ours)
        vars(self).update(zip(_EPISODE_STATE, values, strict=True))

    def __getstate__(self) -> dict[str, Any]:
        """An emulator cannot be copied, so a copy opens its own and loads this one's state."""
        machine = self.emulator.save() if self.started else None
        return {**vars(self), "emulator": machine, "_reader": self._reader.past, "_pool": None}

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        vars(self).update(attributes)
        self._pool, self._reader = Pooling(), LabelReader(self.profile.labels)
        self._reader.past = attributes["_reader"]
        self.emulator = open_emulator(self._back_end, self.rom, self.sound)
        if self.started:
            self.emulator.load(attributes["emulator"])

    def _read_start(self, source: Any) -> Start | Starter:
        return read_state(source, self.emulator, self.rom) if isinstance(source, Path) else source

    def _play(
        self, presses: Sequence[Press], each_frame: Callable[[], None] | None = None
    ) -> bytes:
        return play_blended(
            self.console or self.emulator, presses, self.controls.blend, each_frame
        ).tobytes()

    def _boot(self) -> tuple[bytes, bytes]:
        """Cold boots are identical, so one serves every episode, and the next environments too."""
        if self._booted is None:
            boot = _cold_boot if callable(self._back_end) else _shared_cold_boot
            start, blend = self.profile.start, self.controls.blend
            self._booted = boot(self._back_end, self.rom, self.sound, start, blend)
        return self._booted

    def _resume(self, stack: bytes, progress: dict[str, Any]) -> bytes:
        """Take up a start, and return its stack.

        Waiting here would skip frames that a trigger must see. So the seed's chance comes in
        through the first decisions, each of which lasts a few frames more.
        """
        with contextlib.suppress(LookupError, TypeError, ValueError):  # saved under another profile
            previous, scratch = progress["labels"]
            labels = {name: int(previous[name]) for name in self.profile.labels}
            self._reader.past = labels, dict(scratch)
        if (last := progress.get("action")) in self.controls.actions:
            self.last_action = self.controls.actions.index(last)
        self._delays = _JITTER_ROUNDS if self.jitter else 0
        if wait := self._long_wait():
            return stack[:-FRAME_BYTES] + self._play(wait)
        return stack

    def _next_info(self) -> Info:
        self._labels = None
        return {"labels": dict(self.read_labels())} if self._with_labels else {}

    def _only_waits(self, from_a_state: bool) -> bool:
        unsure = from_a_state or not self.profile.says_what_is_harmless
        return self.jitter == "waits" or (unsure and self.jitter != "presses")

    def _jitter_presses(self) -> Iterator[Press]:
        profile, only_waits = self.profile, self._only_waits(bool(self.start))
        harmless = (profile.harmless or (None,)) if profile.says_what_is_harmless else ("b",)
        rounds = profile.source.jitter_frames // (_LONGEST_HOLD + _LONGEST_WAIT)
        for _ in range(rounds if self.jitter else 0):
            button = harmless[self.np_random.integers(len(harmless))]
            hold, wait = self.np_random.integers(1, [_LONGEST_HOLD + 1, _LONGEST_WAIT + 1])
            yield Press(None if only_waits else button, int(hold), int(wait))

    def _long_wait(self) -> list[Press]:
        """A seeded wait of up to the profile's ``wait``, if it has one."""
        longest = self.profile.wait if self.jitter else 0
        frames = longest and int(self.np_random.integers(longest + 1))
        return [Press(None, 0, frames)] if frames else []

    def _action_index(self, action: Any) -> int:
        count = len(self._buttons)
        if type(action) is int and 0 <= action < count:
            return action
        if (value := np.asarray(action)).size == 1 and value.dtype.kind in "iu":
            index: int = value.item()
            if 0 <= index < count:
                return index
        names = ", ".join(self.controls.actions)
        raise BadInput(f"The action {action!r} is no button. Use 0 to {count - 1}: {names}.")


def _as_sources(states: Any) -> list[Path | Starter]:
    if states is None:
        return []
    ordered("state", states)
    sources = list(states) if isinstance(states, list | tuple) else [states]
    if not 1 <= len(sources) <= MOST_STATES:
        raise BadInput(f"There are {len(sources):,} states. Give from 1 to {MOST_STATES:,}.")
    for source in sources:
        if not (callable(source) or isinstance(source, str | os.PathLike)):
            raise BadInput(f"A state is given by its file's path, not by {source!r}.")
    return [source if callable(source) else Path(source).expanduser() for source in sources]


def _battery_for(given: object, states: Sequence[object], profile: Profile) -> Path | None:
    """A state has the battery's memory in it already."""
    from_a_file = any(isinstance(state, Path) for state in states)
    if given is None:
        return None if from_a_file else profile.battery
    if not isinstance(given, str | os.PathLike):
        raise BadInput(f"A battery save is given by its file's path, not by {given!r}.")
    if from_a_file:
        raise BadInput(
            f"The game starts from the state {states[0]}, which has a save of its own in it, so "
            f"{given} would not be read. Leave one out."
        )
    return Path(given).expanduser()


def _sound_asked_for(given: object, state: Path | None, profile: Profile) -> bool | None:
    if isinstance(given, bool | np.bool_):
        return bool(given)
    if given is not None:
        raise BadInput(f"sound must be True, False or None, not {given!r}.")
    saved = saved_with_sound(state) if state else None
    return profile.sound if saved is None else saved


def _rom_for(profile: Profile, given: PathLike | None) -> Rom:
    """The ROM that is given, or the profile's. From another machine, that is found by its hash."""
    path, pack, fix = given or profile.rom, profile.pack, catalogue.how_to_get(profile.sha1)
    if profile.sha1 and not given and (pack or (path and not os.path.exists(path))):  # noqa: PTH110
        path = catalogue.built_in_rom(profile.sha1)
    unzipped = [folder for folder in profile.folders if (folder / packs.MANIFEST).exists()]
    near = [at for folder in unzipped for at in (folder, folder.parent)]
    if pack:
        near = [pack.path.parent]
        fix = (
            f"{pack.path} needs the one whose title is {pack.title!r} and whose SHA-1 is "
            f"{pack.sha1}. {fix or 'Put it beside the pack, or give --rom (rom= in Python).'}"
        )
    return load_rom(path, profile.sha1, profile.name, fix=fix, near=near)


def _cold_boot(
    back_end: str | EmulatorFactory | None,
    rom: Rom,
    sound: bool,
    start: tuple[Press, ...],
    blend: int,
) -> tuple[bytes, bytes]:
    """Play the start script from power-on, and return the emulator's state and the frame."""
    with contextlib.closing(open_emulator(back_end, rom, sound)) as emulator:
        frame = play_blended(emulator, start, blend).tobytes()
        return emulator.save(), frame


_shared_cold_boot = functools.lru_cache(maxsize=1)(_cold_boot)


def _observation(stack: bytes) -> Pixels:
    return np.ndarray(SHAPE, np.uint8, bytearray(stack))
