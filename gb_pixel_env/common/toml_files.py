"""Reading TOML and other text as people type and save it."""

from __future__ import annotations

import itertools
import os
import re
import tomllib
from pathlib import Path
from typing import Any

from gb_pixel_env.common.files import as_path, check_format, read_bytes
from gb_pixel_env.errors import BadInput

SIZE_LIMIT, DEPTH_LIMIT = 1 << 20, 100
_DEEP_KEY = re.compile(rf"(?m)^(?:[^\n.#]++\.){{{10 * DEPTH_LIMIT}}}")
_LOOK_ALIKES = {"\u00a0": "a no-break space", "\u201c": "curly quotes", "```": "a Markdown fence"}


def read_typed(path: Path, what: str, limit: int = SIZE_LIMIT) -> str:
    data = read_bytes(path, what, limit=limit)
    encoding = "utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    try:
        return data.decode(encoding).replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError:
        raise BadInput(f"{path} is not UTF-8 text. If it is a {what}, save it as UTF-8.") from None


def read_toml(path: Path, what: str, newest: int) -> dict[str, Any]:
    text = read_typed(path, what)
    try:
        if _DEEP_KEY.search(text):  # which would take the parser minutes
            raise RecursionError
        content = tomllib.loads(text)
        if _depth(content) > DEPTH_LIMIT:
            raise RecursionError
    except RecursionError:
        raise BadInput(f"{path} nests over {DEPTH_LIMIT} deep. Flatten it.") from None
    except ValueError as error:
        pasted = [name for character, name in _LOOK_ALIKES.items() if character in text]
        hint = f" The file has {pasted[0]}, perhaps from pasting." if pasted else ""
        raise BadInput(f"{path} is not valid TOML: {error}.{hint} Correct that line.") from None
    check_format(content.get("format"), newest, path)
    return content


def _depth(content: dict[str, Any]) -> int:
    depth, level = 0, list(content.values())
    while nests := [value for value in level if isinstance(value, dict | list)]:
        parts = (nest.values() if isinstance(nest, dict) else nest for nest in nests)
        level = list(itertools.chain.from_iterable(parts))
        depth += 1
    return depth


def path_in(folder: Path, typed: str) -> Path:
    """A path that was typed in a file of that folder. Either slash will do, on any system."""
    return folder / os.path.expanduser(as_path(typed).replace("\\", "/"))  # noqa: PTH111
