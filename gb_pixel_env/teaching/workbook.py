"""The work behind a taught folder. Each stage has a folder, named by a hash of its inputs."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gb_pixel_env.files import damage, file_stem, make_folder, read_json, write_json
from gb_pixel_env.games.profile import Profile
from gb_pixel_env.teaching.meter import Meter

FORMAT = 1
Result = dict[str, Any]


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
