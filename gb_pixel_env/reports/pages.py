"""The parts that the HTML reports share. All text is escaped, and no page needs another file."""

from __future__ import annotations

import base64
from collections.abc import Iterable, Sequence
from html import escape

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; max-width: 72rem; margin: 2rem auto; padding: 0 1rem }
img, svg { max-width: 100% } td, th { padding: .1rem 1rem .1rem 0; text-align: left }
th { font-weight: 500; color: #555; white-space: nowrap } td, th { vertical-align: top }
.ship { color: #17753a } .refuse { color: #b3261e }
"""


def document(title: str, parts: Iterable[str], style: str = "") -> str:
    head = f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(title)}</title>'
    return "\n".join([head, f"<style>{_STYLE}{style}</style>", *parts, "</html>\n"])


def table(rows: Iterable[Sequence[str]]) -> str:
    """Each row's first cell is its heading."""
    cells = (
        f"<tr><th>{escape(key)}</th>{''.join(f'<td>{escape(cell)}</td>' for cell in rest)}</tr>"
        for key, *rest in rows
    )
    return f"<table>{''.join(cells)}</table>"


def embedded(picture: bytes, kind: str = "png") -> str:
    return f"data:image/{kind};base64,{base64.b64encode(picture).decode()}"
