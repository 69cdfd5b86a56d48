"""The work behind a taught folder. Each stage has a folder, named by a hash of its inputs."""

from __future__ import annotations

import hashlib
import json
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gb_pixel_env.files import damage, file_stem, make_folder, read_json, write_json
from gb_pixel_env.games.profile import Profile

FORMAT = 1
Result = dict[str, Any]
# Rough seconds on two cores. Only their ratios matter: the clock soon corrects the scale.
DECISION, STEP, SCENE, SMALL = 0.0008, 0.025, 35.0, 10.0
_SETTLING = 150.0


def digest(*inputs: object) -> str:
    text = json.dumps(inputs, sort_keys=True, default=repr)
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def meaning(profile: Profile, *parts: object) -> Any:
    """Those parts of a profile, with the labels that they use and no others."""
    content = profile.table.content
    defined, used = content.get("labels", {}), dict[str, Any]()
    unread = list(parts)
    while unread:
        for word in re.findall(r"\w+", json.dumps(unread.pop(), ensure_ascii=False)):
            for name in {word, re.sub(r"_\d+$", "", word)} & defined.keys() - used.keys():
                used[name] = defined[name]
                unread.append(defined[name])
    return parts, used, content.get("text") if any("says" in it for it in used.values()) else None


class Meter:
    """Tells a listener what is going on, the share that is done, and the seconds left."""

    def __init__(self, listener: Callable[[str, float, float], None]) -> None:
        self._listener, self._began = listener, time.monotonic()
        self._planned: dict[str, float] = {}
        self._done: dict[str, float] = {}

    def expect(self, task: str, cost: float) -> None:
        self._planned[task] = cost

    def finish(self, task: str) -> None:
        """What is left of it was done before, or is not needed."""
        self._planned[task] = self._done.get(task, 0)

    def note(self, task: str, doing: str, done: float = 0) -> None:
        self._done[task] = done
        self._planned[task] = max(done, self._planned.get(task, 0))
        spent, total = sum(self._done.values()), sum(self._planned.values())
        pace = (time.monotonic() - self._began + _SETTLING) / (spent + _SETTLING)
        self._listener(doing, spent / max(total, 1e-9), pace * (total - spent))

    def complete(self, task: str) -> None:
        self._done[task] = self._planned.get(task, 0)


class Workbook:
    """
    Attributes:
        redone: The stages that this run had to work on.
    """

    def __init__(self, folder: Path, meter: Meter) -> None:
        self.folder, self.meter = folder, meter
        self.redone: list[str] = []

    def stage(self, name: str, key: str, job: Callable[[Path], Result]) -> tuple[Path, Result]:
        """Its folder and its result. ``job`` may find an interrupted attempt's files there."""
        folder = self.folder / f"{file_stem(name)}-{key}"
        if not (record := folder / "stage.json").exists():
            self.redone.append(name)
            self.meter.note(name, name)
            write_json(record, "stage", FORMAT, {"result": job(make_folder(folder))})
            self.meter.complete(name)
        self.meter.finish(name)
        with damage(record, "stage"):
            return folder, dict(read_json(record, "stage", FORMAT)["result"])
