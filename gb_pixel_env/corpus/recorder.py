"""The one recorder: rows go in, and whole episodes come out."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import gymnasium as gym

from gb_pixel_env.controls import controls_of
from gb_pixel_env.corpus.episode import Ending, EpisodeWriter
from gb_pixel_env.goal_index import legend_of
from gb_pixel_env.observation import FRAME_BYTES, Info, Pixels

# The keys of a profile that decide how a seed begins.
STARTING = ("start", "harmless", "jitter_frames", "wait")


class Row(NamedTuple):
    """One moment to record. ``goal`` is None where no goals are switched."""

    stack: Pixels
    labels: Mapping[str, Any]
    goal: str | None = None


class Recorder:
    """Packs rows into episodes for ``store``. No episode holds a jump, or is too large to open.

    Args:
        exact: Whether the actions are just what was pressed, as they are not in real-time play.

    Attributes:
        notes: What each episode's header says of the game, such as its controls.
        last: The newest row.
    """

    last: Row

    def __init__(self, store: Callable[[bytes], None], *, exact: bool = True) -> None:
        self._store, self._inexact = store, {} if exact else {"exact": False}
        self.notes: dict[str, Any] = {}
        self._writer: EpisodeWriter | None = None
        self._played = False

    @property
    def decisions(self) -> int:
        """Those of the episode that is under way."""
        return self._writer.decisions if self._writer else 0

    @property
    def full(self) -> bool:
        """Whether the next row would have to go into another episode."""
        return bool(self._writer and self._writer.full)

    def begin(self, row: Row, *, seed: int | None = None, midway: bool = False) -> None:
        """Finish any episode, and begin another. It is kept only if a decision follows."""
        self.finish()
        self.last = row
        self._writer = EpisodeWriter(
            row.stack, row.labels, seed=seed, midway=midway, notes=self.notes | self._inexact
        )
        if row.goal is not None:
            self._writer.note_goal(row.goal)

    def add(
        self,
        action: int,
        row: Row,
        *,
        jumped: bool = False,
        noise: bool = False,
        pressed: int | None = None,
    ) -> None:
        """Add the row that ``action`` led to. One that does not follow from the last is a jump.

        ``pressed`` is the action that the console got, which by default is the same.
        """
        if self.full:
            self.begin(self.last, midway=True)
        if self._writer is not None:
            self._played = True
            if jumped or not self.last.stack.tobytes().endswith(row.stack.tobytes()[:-FRAME_BYTES]):
                self.begin(row, midway=True)
                self._played = True  # so that a row between two jumps is kept too
            else:
                self._writer.add(action, row.stack, row.labels, noise=noise, pressed=pressed)
                if row.goal is not None:
                    self._writer.note_goal(row.goal)
        self.last = row

    def finish(self, ending: Ending | None = None) -> None:
        if self._writer is not None and self._played:
            self._store(self._writer.pack(ending))
        self._writer, self._played = None, False


def describe(env: gym.Env[Any, Any]) -> dict[str, Any]:
    """An environment's settings for the episode that it has begun, for :attr:`Recorder.notes`."""
    controls = controls_of(env)
    legend = legend_of(getattr(env.observation_space, "spaces", {}).get("goal"))
    goals = {"goals": list(legend.goals)} if legend and len(legend.goals) > 1 else {}
    return (controls.header() | _settings(env.unwrapped) if controls else {}) | goals


def _settings(game: Any) -> dict[str, Any]:
    """What it takes to play a seed again, by content and never by path."""
    source = game.profile.source
    settings = source.model_dump(mode="json", include=set(STARTING), exclude_unset=True) | {
        "emulator": game.emulator.name,
        "sound": game.sound,
        "jitter": game.jitter if isinstance(game.jitter, str) else bool(game.jitter),
        "state": game.start is not None,
    }
    if game.battery:
        settings["battery"] = True
    if game.lost and game.lost != game.profile.lost:
        settings["lost"] = game.lost.text
    return {"rom_sha1": game.rom.sha1, "env": settings}


def ending_of(terminated: object, truncated: object, info: Info) -> Ending | None:
    """How a step ended its episode, or None if the episode goes on."""
    success = bool(info["is_success"]) if "is_success" in info else None
    return Ending(bool(terminated), bool(truncated), success) if terminated or truncated else None
