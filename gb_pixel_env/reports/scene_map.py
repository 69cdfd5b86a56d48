"""``explore``'s report: the graph of scenes, their doors, and the labels with their evidence."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

from gb_pixel_env.common.graphs import Graph
from gb_pixel_env.controls import FRAMES_A_SECOND, Controls
from gb_pixel_env.reports.pages import document, embedded, table

Report = Mapping[str, Any]
_WIDTH, _HEIGHT, _CAPTION, _ACROSS, _DOWN = 160, 144, 20, 190, 220
_STYLE = """
img, image { image-rendering: pixelated } code { overflow-wrap: anywhere }
.graph { overflow-x: auto } .graph svg { max-width: none }
section { display: flex; gap: 1.5rem; margin: 1.5rem 0 } h3 { margin: 0 }
section img { flex: none; border: 1px solid #bbb; align-self: start }
"""
_ARROW = (
    '<marker id="arrow" viewBox="0 0 10 10" refX="10" refY="5" markerWidth="7" markerHeight="7" '
    'orient="auto"><path d="M0 0L10 5L0 10z" fill="#1d5fa8"/></marker>'
)


def page(name: str, report: Report, why: Mapping[str, str], found: Sequence[Any]) -> str:
    """``why`` explains the profile's keys that were found, and ``found`` are its new labels."""
    scenes, given = report["scenes"], "Given, and kept as it was."
    sources = [embedded(Path(scene["picture"]).read_bytes()) for scene in scenes]
    numbers = {scene["map"]: number for number, scene in enumerate(scenes, 1)}
    doors = [
        door | {"from": numbers[door["from"]], "to": numbers[door["to"]]}
        for door in report["doors"]
    ]
    settings = [
        ("Start", report["start"] or "A saved state.", why.get("start", given)),
        ("Controls", str(Controls(**report["controls"])), why.get("actions", given)),
        ("Harmless", ", ".join(report["harmless"]) or "none", why.get("harmless", given)),
    ]
    labels = [(label.name, _source(label.entries), label.evidence) for label in found]
    parts = [
        f"<h1>{escape(name)}</h1>",
        f"<p>{len(scenes)} scene{'s' * (len(scenes) != 1)} and {report['cells']:,} cells, from "
        f"{report['decisions']:,} decisions. "
        f"The profile is <code>{escape(report['profile'])}</code>.</p>",
        *(f"<p><b>Note.</b> {escape(note)}</p>" for note in report["notes"]),
        "<h2>The map</h2>",
        _graph(sources, doors),
        "<h2>Getting in</h2>",
        table(settings),
        "<h2>Labels</h2>",
        table(labels) if labels else "<p>No new label was found.</p>",
        "<h2>Scenes</h2>",
        *(_card(n, scene, sources[n - 1], doors) for n, scene in enumerate(scenes, 1)),
    ]
    return document(name, parts, _STYLE)


def _source(entries: Mapping[str, Mapping[str, Any]]) -> str:
    """A label's formula and addresses, on one line."""

    def word(key: str, value: Any) -> str:
        return f"0x{value:04X}" if key == "address" else f"{key} {value}"

    return "; ".join(", ".join(map(word, entry, entry.values())) for entry in entries.values())


def _card(number: int, scene: Report, source: str, doors: Sequence[Report]) -> str:
    title = f"Scene {number}" + ("" if scene["map"] is None else f": map {scene['map']}")
    ways = [
        f'<a href="#scene-{door["to"]}">scene {door["to"]}</a>'
        + (" at ({}, {})".format(*door["at"]) if door["at"] else "")
        for door in doors
        if door["from"] == number
    ]
    seconds = scene["frames"] / FRAMES_A_SECOND
    look = (
        f"<p>To see the way here: <code>{escape(scene['look'])}</code></p>"
        f"<p>To teach it: <code>{escape(scene['teach'])}</code></p>"
    )
    return (
        f'<section id="scene-{number}"><img alt="{title}" src="{source}" width="{2 * _WIDTH}" '
        f'height="{2 * _HEIGHT}"><div><h3>{title}</h3>'
        f"<p><code>{escape(scene['demo'])}</code> gets here in {seconds:.0f} s of play.</p>"
        f"<p>Doors: {', '.join(ways) or 'none were found'}.</p>"
        f"{look if scene['frames'] else '<p>The game starts here.</p>'}</div></section>"
    )


def _graph(sources: Sequence[str], doors: Sequence[Report]) -> str:
    """Each row of scenes is one more door from the start."""
    depths = Graph((door["from"], door["to"]) for door in doors).distances_from([1])
    rows: dict[float, list[int]] = defaultdict(list)
    for number in range(1, len(sources) + 1):
        rows[depths.get(number, max(depths.values()) + 1)].append(number)
    widest = max(map(len, rows.values()))
    corners = {
        number: ((i + (widest - len(row)) / 2) * _ACROSS + 1, depth * _DOWN + _CAPTION)
        for depth, row in rows.items()
        for i, number in enumerate(row)
    }
    lines = [_arrow(corners[door["from"]], corners[door["to"]]) for door in doors]
    pictures = [
        f'<a href="#scene-{n}"><text x="{x}" y="{y - 5}" font-size="13">{n}</text>'
        f'<image x="{x}" y="{y}" width="{_WIDTH}" height="{_HEIGHT}" href="{source}"/>'
        f'<rect x="{x}" y="{y}" width="{_WIDTH}" height="{_HEIGHT}" fill="none" stroke="#888"/></a>'
        for n, source in enumerate(sources, 1)
        for x, y in [corners[n]]
    ]
    size = f'width="{widest * _ACROSS}" height="{len(rows) * _DOWN}"'
    return f'<div class="graph"><svg {size}>{_ARROW}{"".join(lines + pictures)}</svg></div>'


def _arrow(start: tuple[float, float], end: tuple[float, float]) -> str:
    """Down from the left of the middle, up from the right of it, and across in a loop below."""
    (x1, y1), (x2, y2) = start, end
    middle = _WIDTH / 2 + (-8 if (y1, x1) < (y2, x2) else 8)
    leaves, enters = y1 + _HEIGHT * (y2 >= y1), y2 + _HEIGHT * (y2 <= y1)
    bend = (leaves + enters) / 2 + 40 * (y1 == y2)
    curve = f"M{x1 + middle} {leaves}Q{(x1 + x2) / 2 + middle} {bend} {x2 + middle} {enters}"
    return f'<path d="{curve}" fill="none" stroke="#1d5fa8" marker-end="url(#arrow)"/>'
