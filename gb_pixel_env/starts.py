"""Starts: moments of play that later episodes can begin from.

A wrapper takes part through ``note_start()``, which returns plain data to store. After a reset
it finds that data again in ``env.unwrapped.start.progress``.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import gymnasium as gym

from gb_pixel_env.common.files import PathLike
from gb_pixel_env.errors import BadInput


@dataclass(frozen=True, eq=False)
class Start:
    """A moment of play that an episode can begin from.

    Attributes:
        machine: The emulator's state. A plain state file has nothing else.
        stack: The observation's bytes.
        progress: What the environment and its wrappers noted.
    """

    machine: bytes
    stack: bytes | None = None
    progress: dict[str, Any] = field(default_factory=dict)


Starter = Callable[[], Start]  # as ``state=`` takes one


def take_start(env: gym.Env[Any, Any]) -> Start:
    """This moment as a start, with every wrapper's progress."""
    game: Any = getattr(env, "unwrapped", None)
    if not hasattr(game, "note_start"):
        raise BadInput(
            f"A start cannot be taken from {env}. Give one GBPixel environment, with any "
            "wrappers, rather than a vector of them."
        )
    progress: dict[str, Any] = {}
    layer: Any = env
    while layer is not None:  # outermost first, since that has every goal's latch
        progress = getattr(layer, "note_start", dict)() | progress
        layer = layer.env if isinstance(layer, gym.Wrapper) else None
    return Start(game.emulator.save(), game.observation.tobytes(), progress)


def save_start(env: gym.Env[Any, Any], path: PathLike) -> None:
    """Write this moment to a file that ``state=`` opens.

    It holds the emulator, the frame stack, the goals' latches and the grader's progress. An
    episode that begins there has a fresh budget, and its own seed's chance.

    Args:
        env: The environment with its wrappers, so that their progress is saved too.
    """
    start = take_start(env)
    game: Any = env.unwrapped
    game.write_start(Path(path).expanduser(), start)


def progress_at_start(env: gym.Env[Any, Any], key: str) -> Any:
    """What a wrapper noted under ``key``, if this episode began at a start. Otherwise None."""
    start = getattr(env.unwrapped, "start", None)
    return start.progress.get(key) if isinstance(start, Start) else None
