"""The stage cache. Each stage of a long job has a folder, named by a hash of its inputs."""

from __future__ import annotations

import dataclasses
import functools
import json
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any, Protocol

from gb_pixel_env.common.files import (
    damage,
    file_stem,
    make_folder,
    read_json,
    sha256_of,
    write_json,
)
from gb_pixel_env.common.selector import Selector

FORMAT, _RECORD = 1, "stage.json"
Result = dict[str, Any]


def digest(*inputs: object) -> str:
    """A cache key, of plain data, dataclasses and the models of users' files.

    It covers the package's version too, so that no release reuses the work of another's code.
    """
    return fingerprint(_version(), inputs)


def fingerprint(*inputs: object) -> str:
    """A hash of the same kinds of value, which stays the same from release to release."""
    return sha256_of(json.dumps(inputs, sort_keys=True, default=_content).encode())[:12]


@functools.cache
def _version() -> str:
    return version("gb-pixel-env")


def _content(value: Any) -> Any:
    if isinstance(value, Selector):
        return value.text
    return vars(value) if dataclasses.is_dataclass(value) else value.content()


class Listener(Protocol):
    def began(self, stage: str) -> None: ...

    def ended(self, stage: str, *, worked: bool) -> None: ...


class StageCache:
    """A finished stage is never done again, and an interrupted one finds its own files.

    Attributes:
        redone: The stages that this run had to work on.
    """

    def __init__(self, folder: Path, listener: Listener | None = None) -> None:
        self._folder, self._listener = folder, listener
        self.redone: list[str] = []

    def folder(self, name: str, key: str) -> Path:
        return self._folder / f"{file_stem(name)}-{key}"

    def is_done(self, name: str, key: str) -> bool:
        return (self.folder(name, key) / _RECORD).exists()

    def stage(self, name: str, key: str, job: Callable[[Path], Result]) -> tuple[Path, Result]:
        """The stage's folder, and what ``job`` returned when it was given that folder."""
        folder = self.folder(name, key)
        if worked := not (record := folder / _RECORD).exists():
            self.redone.append(name)
            if self._listener:
                self._listener.began(name)
            write_json(record, "stage", FORMAT, {"result": job(make_folder(folder))})
        if self._listener:
            self._listener.ended(name, worked=worked)
        with damage(record, "stage"):
            return folder, dict(read_json(record, "stage", FORMAT)["result"])
