"""Reading the packer's text files and writing its C."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


class PackError(Exception):
    """A source file of the cartridge is wrong."""


def blocks(path: Path) -> list[tuple[str, list[str]]]:
    """Split a file at its ``@ heading`` lines. Lines that start with ``;`` are comments."""
    found: list[tuple[str, list[str]]] = []
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("@ "):
            found.append((line[2:], []))
        elif found and not line.startswith(";"):
            found[-1][1].append(line)
    return [(heading, "\n".join(lines).strip("\n").split("\n")) for heading, lines in found]


class Assets:
    """``assets.h`` and ``assets.c``, built up one definition at a time."""

    def __init__(self, game: str) -> None:
        self.header: list[str] = []
        self.body: list[str] = [f'#include "{game}.h"']

    def define(self, name: str, value: int) -> None:
        self.header.append(f"#define {name.upper()} {value}")

    def array(self, kind: str, name: str, items: Iterable[object]) -> None:
        self.header.append(f"extern const {kind} {name}[];")
        self.body.append(f"const {kind} {name}[] = {braces(*items)};")

    def write(self, folder: Path) -> None:
        (folder / "assets.h").write_text("\n".join(self.header) + "\n")
        (folder / "assets.c").write_text("\n".join(self.body) + "\n")


def braces(*items: object) -> str:
    return "{" + ", ".join(map(str, items)) + "}"
