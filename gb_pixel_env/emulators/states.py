"""State files. Ours name their ROM, since emulators load another ROM's without complaint."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from gb_pixel_env.common.files import damage, pack_arrays, read_bytes, unpack_arrays, write_whole
from gb_pixel_env.emulators.battery import is_a_battery_save
from gb_pixel_env.emulators.interface import Emulator
from gb_pixel_env.emulators.pyboy_emulator import PyBoyEmulator
from gb_pixel_env.emulators.rom import Rom
from gb_pixel_env.errors import BadInput
from gb_pixel_env.observation import SHAPE, as_stack
from gb_pixel_env.starts import Start

FORMAT = 1
SIZE_LIMIT = 16 << 20


def write_state(path: Path, emulator: Emulator, rom: Rom, start: Start | None = None) -> None:
    """Write ``start``, or with none, the emulator as it is now."""
    start = start or Start(emulator.save())
    header: dict[str, Any] = {"emulator": emulator.name, "rom_sha1": rom.sha1}
    header |= {"sound": True} if _has_sound(emulator) else {}
    arrays = {"state": np.frombuffer(start.machine, np.uint8)}
    if start.stack is not None:
        header["progress"] = start.progress
        arrays["stack"] = np.frombuffer(start.stack, np.uint8).reshape(SHAPE)
    write_whole(path, pack_arrays("state", FORMAT, header, arrays))


def saved_with_sound(path: Path) -> bool | None:
    """Whether a state was saved with sound on. None for an emulator's own kind of file."""
    state = read_bytes(path, "state file", limit=SIZE_LIMIT)
    if not state.startswith(b"PK"):
        return None
    header, _ = unpack_arrays(state, path, "state", FORMAT, skip=("state", "stack"))
    return bool(header.get("sound"))


def _has_sound(emulator: Emulator) -> bool:
    return isinstance(emulator, PyBoyEmulator) and emulator.hardware.sound


def read_state(path: Path, emulator: Emulator, rom: Rom) -> Start:
    """Read one of our state files, or the emulator's own kind, and check it by loading it."""
    state = read_bytes(path, "state file", limit=SIZE_LIMIT)
    if is_a_battery_save(state, path, rom):
        raise BadInput(
            f"{path} is a battery save, and no state. Give it as --battery (battery= in Python)."
        )
    ours, stack, progress = state.startswith(b"PK"), None, {}
    if ours:
        header, arrays = unpack_arrays(state, path, "state", FORMAT)
        with damage(path, "state"):
            saved = {"ROM": header["rom_sha1"], "emulator": header["emulator"]}
            state = arrays["state"].tobytes()
            if "stack" in arrays:
                stack, progress = as_stack(arrays["stack"]).tobytes(), dict(header["progress"])
        for what, here in (("ROM", rom.sha1), ("emulator", emulator.name)):
            if saved[what] != here:
                raise BadInput(
                    f"{path} was saved with the {what} {saved[what]}, not {here}. "
                    f"Use that {what}, or save the state again."
                )
        if (sound := bool(header.get("sound"))) != _has_sound(emulator):
            raise BadInput(
                f"{path} was saved with sound {'on' if sound else 'off'}, unlike this game, and "
                f"would play out otherwise. Give sound={sound}, or save the state again."
            )
    try:
        if not any(state[:4096]):
            raise BadInput("it is blank")
        if not ours and isinstance(emulator, PyBoyEmulator):
            emulator.load_foreign(state)
            return Start(emulator.save())
        emulator.load(state)
    except BadInput as error:
        raise BadInput(
            f"{path} is not a state of {rom.path} on {emulator.name}: {error}. "
            "Use the ROM and the emulator that saved it, or save it again."
        ) from None
    return Start(state, stack, progress)
