"""TensorBoard curves, written without torch."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from gb_pixel_env.evaluation.statistics import interval

EVENTS = "events.out.tfevents.*"
_OURS = f"{EVENTS}.gbpixel"


def crossing_scalars(crossed: int, runs: int) -> dict[str, float]:
    low, high = interval(crossed, runs)
    rates = {"rate": crossed / runs, "interval_low": low, "interval_high": high}
    return {f"crossing/{name}": rate for name, rate in rates.items()}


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


class Tally:
    """Running figures of a batch of runs. Counts of events and decisions are means a run."""

    def __init__(self, links: Sequence[str]) -> None:
        self._links = [f"{i:02d}-{name}" for i, name in enumerate(links, 1)]
        self.runs = self.crossed = 0
        self._reached: Counter[str] = Counter()
        self._spent: Counter[str] = Counter()
        self._counts: Counter[str] = Counter()

    def add(self, record: Mapping[str, Any]) -> dict[str, float]:
        """Count one more run, and return the scalars as they now stand."""
        self.runs += 1
        self.crossed += record["crossed"]
        times = record["links"]
        for link, began, ended in zip(self._links, [0, *times], times, strict=False):
            self._reached[link] += 1
            self._spent[link] += ended - began
        self._counts.update(f"{event}/{goal}" for _, goal, event, _ in record["goal_events"])
        if record["failure"]:
            self._counts[f"failures/{record['failure']['class'].replace(' ', '-')}"] += 1
        return {
            **crossing_scalars(self.crossed, self.runs),
            "run/decisions": record["decisions"],
            "run/links_reached": len(times),
            **{f"reach/{link}": self._reached[link] / self.runs for link in self._links},
            **{f"decisions/{link}": self._spent[link] / n for link, n in self._reached.items()},
            **{tag: count / self.runs for tag, count in self._counts.items()},
        }
