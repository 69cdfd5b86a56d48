"""TOML as people type it, read with errors that name the file and the key."""

from __future__ import annotations

import os
import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from gb_pixel_env.errors import BadInput, choices
from gb_pixel_env.files import as_path, check_format, read_bytes

T = TypeVar("T")
REQUIRED: Any = object()
SIZE_LIMIT, DEPTH_LIMIT = 1 << 20, 100
_DEEP_KEY = re.compile(rf"(?m)^(?:[^\n.#]++\.){{{10 * DEPTH_LIMIT}}}")
_LOOK_ALIKES = {"\u00a0": "a no-break space", "\u201c": "curly quotes", "```": "a Markdown fence"}
_KINDS = {
    int: "a whole number",
    float: "a number",
    str: "text in quotes",
    bool: "true or false",
    list: "a [list]",
    dict: "a { table }",
}


def read_toml(path: Path, what: str, newest: int) -> Table:
    data = read_bytes(path, what, limit=SIZE_LIMIT)
    encoding = "utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    try:
        text = data.decode(encoding)
        if _DEEP_KEY.search(text):  # which would take the parser minutes
            raise RecursionError
        content = tomllib.loads(text.replace("\r\n", "\n").replace("\r", "\n"))
        if _depth(content) > DEPTH_LIMIT:
            raise RecursionError
    except RecursionError:
        raise BadInput(f"{path} nests over {DEPTH_LIMIT} deep. Flatten it.") from None
    except UnicodeDecodeError:
        raise BadInput(f"{path} is not UTF-8 text. If it is a {what}, save it as UTF-8.") from None
    except ValueError as error:
        pasted = [name for character, name in _LOOK_ALIKES.items() if character in text]
        hint = f" The file has {pasted[0]}, perhaps from pasting." if pasted else ""
        raise BadInput(f"{path} is not valid TOML: {error}.{hint} Correct that line.") from None
    check_format(content.get("format"), newest, path)
    return Table(content, str(path))


def _depth(content: dict[str, Any]) -> int:
    depth, level = 0, list(content.values())
    while level := [it for it in level if isinstance(it, dict | list)]:
        level = [part for it in level for part in (it.values() if isinstance(it, dict) else it)]
        depth += 1
    return depth


def path_in(folder: Path, typed: str) -> Path:
    """Files travel between systems, so either slash will do."""
    return folder / os.path.expanduser(as_path(typed).replace("\\", "/"))  # noqa: PTH111


class Table:
    """One TOML table that knows where it came from."""

    def __init__(self, content: dict[str, Any], where: str) -> None:
        self.content = content
        self.where = where

    def __contains__(self, key: str) -> bool:
        return key in self.content

    def error(self, message: object) -> BadInput:
        return BadInput(f"{self.where}: {message}")

    def only(self, *keys: str) -> None:
        for key in self.content:
            if key not in keys:
                raise self.error(f"unknown key {key!r}. {choices(key, keys)}")

    def one_of(self, *keys: str) -> str:
        """The single one of ``keys`` that the table has."""
        found = [key for key in keys if key in self]
        if len(found) == 1:
            return found[0]
        if found:
            raise self.error(f"{found[0]!r} and {found[1]!r} cannot go together. Keep one.")
        given = " ".join(self.content)
        raise self.error(f"one key must say what this is. {choices(given, keys)}")

    def get(self, key: str, kind: type[T], default: Any = REQUIRED) -> T:
        if key not in self:
            if default is REQUIRED:
                raise self.error(f"{key!r} is missing. Add it, as {_KINDS[kind]}.")
            return default  # type: ignore[no-any-return]
        return self._checked(key, self.content[key], kind)

    def number(self, key: str, least: int, most: int, default: Any = REQUIRED) -> int:
        value = self.get(key, int, default)
        if key in self and not least <= value <= most:
            raise self.error(f"{key!r} must be from {least} to {most}, not {value}.")
        return value

    def items(self, key: str, kind: type[T], default: Any = ()) -> list[T]:
        """A list of one kind. A lone value counts as a list of one."""
        values = self.content[key] if key in self else self.get(key, list, default)
        values = values if isinstance(values, list | tuple) else [values]
        return [self._checked(f"{key} {i}", value, kind) for i, value in enumerate(values, 1)]

    def path(self, key: str, folder: Path) -> Path:
        """The path at ``key``, which is relative to ``folder``."""
        return path_in(folder, self.get(key, str))

    def table(self, key: str, default: Any = REQUIRED) -> Table:
        return Table(self.get(key, dict, default), f"{self.where}, {key}")

    def tables(self, key: str) -> list[Table]:
        found = self.items(key, dict)
        return [Table(it, f"{self.where}, {key} {i}") for i, it in enumerate(found, 1)]

    def parsed(self, key: str, parse: Callable[[str], T], default: Any = REQUIRED) -> T:
        """``parse`` applied to the text at ``key``; its complaints gain the file and key."""
        text = self.get(key, str, default)
        try:
            return parse(text)
        except BadInput as error:
            raise BadInput(f"{self.where}, {key}: {error}") from None

    def _checked(self, key: str, value: Any, kind: type[T]) -> T:
        if kind is float and type(value) is int:
            value = float(value)
        if type(value) is not kind:
            raise self.error(f"{key!r} must be {_KINDS[kind]}, not {value!r}.")
        return value
