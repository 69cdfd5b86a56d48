"""TensorBoard curves of a batch of runs, written without torch. The step is the run count."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from gb_pixel_env.evaluation.statistics import interval

EVENTS = "events.out.tfevents.*"


class Curves:
    def __init__(self, folder: Path, links: Sequence[str]) -> None:
        from tensorboard.summary.writer.event_file_writer import EventFileWriter

        for stale in folder.glob(EVENTS):  # a resumed run draws them all again
            stale.unlink()
        self._writer = EventFileWriter(str(folder))
        self._links = links
        self._runs = self._crossed = 0
        self._reached: Counter[int] = Counter()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._writer.close()

    def add(self, record: Mapping[str, Any]) -> None:
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.compat.proto.summary_pb2 import Summary

        self._runs += 1
        self._crossed += record["crossed"]
        self._reached.update(range(len(record["links"])))
        low, high = interval(self._crossed, self._runs)
        scalars = {
            "crossing/rate": self._crossed / self._runs,
            "crossing/interval_low": low,
            "crossing/interval_high": high,
            "run/decisions": record["decisions"],
            "run/links_reached": len(record["links"]),
        }
        for i, name in enumerate(self._links):
            scalars[f"reach/{i + 1:02d}-{name}"] = self._reached[i] / self._runs
        values = [Summary.Value(tag=tag, simple_value=value) for tag, value in scalars.items()]
        self._writer.add_event(
            Event(wall_time=time.time(), step=self._runs, summary=Summary(value=values))
        )
