"""TensorBoard curves, written without torch."""

from __future__ import annotations

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

EVENTS = "events.out.tfevents.*"
_OURS = f"{EVENTS}.gbpixel"


class Curves:
    """It replaces its own earlier curves, because a resumed job draws them all again."""

    def __init__(self, folder: Path) -> None:
        # Not its EventFileWriter, whose thread would fail out of sight on a full disk.
        from tensorboard.summary.writer.record_writer import RecordWriter

        for stale in folder.glob(_OURS):
            stale.unlink()
        path = folder / _OURS.replace("*", str(int(time.time())))
        self._writer = RecordWriter(path.open("wb"))
        self._write(file_version="brain.Event:2")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._writer.close()

    def add(self, step: int, scalars: Mapping[str, float]) -> None:
        from tensorboard.compat.proto.summary_pb2 import Summary

        values = [Summary.Value(tag=tag, simple_value=value) for tag, value in scalars.items()]
        self._write(step=step, summary=Summary(value=values))

    def _write(self, **content: Any) -> None:
        from tensorboard.compat.proto.event_pb2 import Event

        self._writer.write(Event(wall_time=time.time(), **content).SerializeToString())
        self._writer.flush()
