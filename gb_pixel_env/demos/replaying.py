"""Replaying a demonstration on the machine that it was played on: its start, emulator and sound."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from gb_pixel_env.common.files import PathLike, read_bytes, replace_keeping, sha256_of
from gb_pixel_env.demos.demo_file import SOME_STATE, Demo, parse_demo, read_demo
from gb_pixel_env.demos.notes import NO_STATE, OFF, ON
from gb_pixel_env.emulators import PyBoyEmulator
from gb_pixel_env.emulators.battery import battery_size, read_battery
from gb_pixel_env.emulators.states import SIZE_LIMIT, saved_with_sound
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.errors import BadInput
from gb_pixel_env.games.profile import game_and_rom, load_profile
from gb_pixel_env.games.script import Press


class ReplayOptions(NamedTuple):
    """The options to open a game with, for a replay. None leaves one to its default."""

    state: PathLike | None
    emulator: str | None
    sound: bool | None
    battery: PathLike | None


def replay_options_for(
    demos: Sequence[Path],
    game: PathLike | None,
    rom: PathLike | None,
    state: PathLike | None,
    emulator: str | None,
    battery: PathLike | None = None,
) -> ReplayOptions:
    """What to open a command's game with, for those demonstrations to replay as they were played.

    What a file does not name is as the command, its state or its profile has it. Failing those, it
    was played from power-on, on PyBoy, with sound off.

    Raises:
        BadInput: If they disagree with each other or with the command, or a state is missing.
    """
    if not demos:
        return ReplayOptions(state, emulator, None, battery)
    read = {path: parse_demo(path) for path in demos}
    profile = load_profile(game_and_rom(game, rom)[0])
    if not any(demo.emulator for demo in read.values()):
        emulator = emulator or profile.source.emulator
    given = profile.state if state is None else Path(state).expanduser()
    # A profile's state may have stayed behind on another computer, while a copy is beside the file.
    usual = _hash(given) if given and (state or given.exists()) else None
    starts = {path: _start_of(path, demo, usual) for path, demo in read.items()}
    _agree({path: _start_in_words(start) for path, start in starts.items()})
    default = emulator or PyBoyEmulator.name
    _agree({path: f"on {demo.emulator or default}" for path, demo in read.items()})
    emulator = emulator or next((demo.emulator for demo in read.values() if demo.emulator), None)
    if state is None and (wanted := starts[demos[0]]) not in (NO_STATE, usual):
        state = given = state_beside(demos, wanted) or given
    for path, demo in read.items():
        _check(path, demo, given, emulator)
    saved = saved_with_sound(given) if given else None
    unsaid = ON if (profile.sound if saved is None else saved) else OFF
    _agree({path: f"with sound {demo.sound or unsaid}" for path, demo in read.items()})
    saves = {path: demo.battery_sha256 for path, demo in read.items() if demo.battery_sha256}
    if saves:
        _agree({path: _save_in_words(save) for path, save in saves.items()})
        beside = (copy for path in saves for copy in sorted(path.parent.glob("*.sav")))
        battery = battery or _among(beside, min(saves.values()), read_battery)
    return ReplayOptions(state, emulator, (read[demos[0]].sound or unsaid) == ON, battery)


def state_beside(demos: Sequence[Path], sha256: str) -> Path | None:
    """The state file with that hash, if it is in the folder of one of those demonstrations."""
    beside = (copy for path in demos for copy in sorted(path.parent.glob("*.state")))
    return _among(beside, sha256, _read)


def read_demo_for(path: Path, game: GBPixelEnv) -> Demo:
    """Read a demonstration, and refuse it unless ``game`` is what it was played on."""
    demo = read_demo(path, game.rom)
    _check(path, demo, game.from_state, game.emulator.name)
    if demo.sound not in (None, here := ON if game.sound else OFF):
        raise BadInput(
            f"{path} was played with sound {demo.sound}, and may go another way with it {here}. "
            f"Put sound = {str(not game.sound).lower()} in the profile, or delete its sound line."
        )
    if demo.battery_sha256 not in (None, save := game.rom.battery_sha256 or NO_STATE):
        fix = "Leave the save out" if demo.battery_sha256 == NO_STATE else "Give it with --battery"
        raise BadInput(
            f"{path} was played {_save_in_words(demo.battery_sha256)}, and not "
            f"{_save_in_words(save)}. {fix}, or to try it anyway, delete its battery_sha256 line."
        )
    return demo


def demo_of(game: GBPixelEnv, start: Sequence[Press] | None, presses: Sequence[Press]) -> Demo:
    """A demonstration that names what ``game`` is played on."""
    state = _hash(game.from_state) if game.from_state else NO_STATE
    before = None if start is None else tuple(start)
    sound = ON if game.sound else OFF
    save = (game.rom.battery_sha256 or NO_STATE) if battery_size(game.rom) else None
    return Demo(before, tuple(presses), game.rom.sha1, state, game.emulator.name, sound, save)


def keep_start(game: GBPixelEnv, folder: Path) -> None:
    """See that ``folder`` has the state or save that ``game`` begins from, for its demonstrations.

    The user's own emulator will write over its save.
    """
    for name, data in game.starting_files().values():
        sha256, suffix = sha256_of(data), Path(name).suffix
        if not _among(sorted(folder.glob(f"*{suffix}")), sha256, _read):
            replace_keeping(folder / f"start-{sha256[:8]}{suffix}", data)


def _start_of(path: Path, demo: Demo, given: str | None) -> str:
    """The hash of the state that it is to begin from, where the command has the state ``given``."""
    if demo.state_sha256 not in (None, SOME_STATE):
        return demo.state_sha256
    if demo.state_sha256 and not given:
        raise BadInput(f"{path} was played from a state. Give that state file with --state.")
    return given or NO_STATE


def _check(path: Path, demo: Demo, state: Path | None, emulator: str | None) -> None:
    if demo.emulator not in (None, emulator):
        raise BadInput(
            f"{path} was played on {demo.emulator}, and may go another way on {emulator}. Use "
            f"--emulator {demo.emulator}, or to try it on this one, delete its emulator line."
        )
    here = _hash(state) if state else None
    if (wanted := _start_of(path, demo, here)) == (here or NO_STATE):
        return
    played = f"{path} was played {_start_in_words(wanted)}"
    if state is None:
        raise BadInput(f"{played}. Give that state file with --state.")
    fix = "Start the game from no state" if wanted == NO_STATE else "Give its own with --state"
    raise BadInput(
        f"{played}, not from the state {state}. "
        f"{fix}, or to try it from this one, delete its state_sha256 line."
    )


def _agree(played: dict[Path, str]) -> None:
    first, how = next(iter(played.items()))
    for path, other in played.items():
        if other != how:
            raise BadInput(
                f"{first} was played {how}, and {path} {other}. "
                "Give demonstrations that were played alike."
            )


def _start_in_words(sha256: str) -> str:
    return "from power-on" if sha256 == NO_STATE else f"from the state whose SHA-256 is {sha256}"


def _save_in_words(sha256: str | None) -> str:
    return (
        "with no battery save" if sha256 == NO_STATE else f"with the save whose SHA-256 is {sha256}"
    )


def _among(paths: Iterable[Path], sha256: str, read: Callable[[Path], bytes]) -> Path | None:
    for path in paths:
        with contextlib.suppress(BadInput):
            if sha256_of(read(path)) == sha256:
                return path
    return None


def _read(state: Path) -> bytes:
    return read_bytes(state, "state file", limit=SIZE_LIMIT)


def _hash(state: Path) -> str:
    return sha256_of(_read(state))
