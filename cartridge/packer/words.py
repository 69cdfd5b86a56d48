"""Turns ``dialogue.txt`` into strings of tile numbers."""

from __future__ import annotations

from packer.source import ROOT, Assets, PackError, blocks

LINE_LENGTH = 17  # the box holds 18, and the last is kept for the "more" arrow
LONGEST_NAME = 6


def encode(text: str, codes: dict[str, int]) -> list[int | str]:
    """Tile numbers and the ``TEXT_`` codes that text.c obeys."""
    encoded: list[int | str] = []
    for page_number, page in enumerate(text.split("\n\n")):
        if page_number:
            encoded.append("TEXT_PAGE")
        for line_number, line in enumerate(page.split("\n")):
            if len(line.replace("*", " " * LONGEST_NAME)) > LINE_LENGTH:
                raise PackError(f"{line!r} is over {LINE_LENGTH} letters long. Break the line.")
            if missing := set(line) - set(codes) - {"*"}:
                raise PackError(f"{line!r} uses {sorted(missing)}, which art/font.txt lacks.")
            if line_number:
                encoded.append("TEXT_LINE" if line_number == 1 else "TEXT_SCROLL")
            encoded += ["TEXT_NAME" if letter == "*" else codes[letter] for letter in line]
    return [*encoded, "TEXT_END"]


def pack_dialogue(assets: Assets, codes: dict[str, int]) -> None:
    for name, lines in blocks(ROOT / "dialogue.txt"):
        assets.array("u8", f"text_{name}", encode("\n".join(lines), codes))
