"""The files that a verdict leaves behind."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gb_pixel_env.common.files import (
    as_text,
    backups,
    file_stem,
    pack_json,
    read_json,
    remove_partials,
    write_together,
)
from gb_pixel_env.errors import BadInput
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.goals import FORMAT, GoalFile
from gb_pixel_env.games.scenes import AUDIT_KINDS
from gb_pixel_env.recognisers.phrase import Phrase
from gb_pixel_env.recognisers.recogniser import Recogniser
from gb_pixel_env.recognisers.training.verdict import Verdict
from gb_pixel_env.reports.montage import montage
from gb_pixel_env.reports.scene_page import page, show_score

_KIND, REPORT_FORMAT = "scene report", 1
_SHOWN = 16
_HEADINGS = "positives", "loudest negatives", "weakest catches"


def write_verdict(
    verdict: Verdict, folder: Path, *, font: str | None = None, portable: bool = False
) -> dict[str, Any]:
    """Write the report and montages, and if it ships, the weights and a goal file entry.

    Returns the report, with the paths of what was written. A phrase's entry needs its ``font``.
    If ``portable``, it gives only their names, since the folder may go to someone else.
    """
    stem, report = file_stem(verdict.scene.name), verdict.report()
    weights, entry, html = (folder / f"{stem}.{suffix}" for suffix in ("npz", "toml", "html"))
    shipped = verdict.probe.recogniser if verdict.probe and verdict.ships else None
    data = shipped.weights.data if isinstance(shipped, Recogniser) else None
    text = _entry(verdict, shipped, weights, font).encode() if shipped else None
    record = folder / f"{stem}.json"
    same_scene = _flags_in(record) == json.loads(json.dumps(report["flags"]))
    replaced = {weights: data, entry: text} | ({} if same_scene else {html: None, record: None})
    moves = backups(replaced)
    named: Callable[[Path], str] = (lambda path: path.name) if portable else str
    if moves:
        report["warnings"].append(
            f"Earlier results were moved to {', '.join(map(named, moves.values()))}."
        )
    report |= {
        "weights": named(weights) if data else None,
        "entry": named(entry) if shipped else None,
        "report": named(html),
    }

    sheets = {f"audit {found.kind}": found.pictures for found in verdict.findings if found.pictures}
    sheets["positives"] = verdict.positives
    if verdict.probe is not None:
        for heading, scored in (
            ("loudest negatives", verdict.probe.loudest(0, _SHOWN)),
            ("weakest catches", verdict.probe.weakest(_SHOWN)),
        ):
            sheets[heading] = [(show_score(score), stack) for score, stack in scored]
    pngs = {heading: montage(entries, verdict.scene.crop) for heading, entries in sheets.items()}
    headed = {heading.capitalize().replace("Audit", "Audit:"): png for heading, png in pngs.items()}

    def picture(heading: str) -> Path:
        return folder / f"{stem}.{heading.replace(' ', '-')}.png"

    files = {path: content for path, content in ((weights, data), (entry, text)) if content}
    files |= {picture(heading): png for heading, png in pngs.items()}
    files[html] = as_text(page(report, headed)).encode()
    files[record] = pack_json(_KIND, REPORT_FORMAT, report)
    remove_partials(folder, f"{stem}.")
    headings = *_HEADINGS, *(f"audit {kind}" for kind in AUDIT_KINDS)
    write_together(files, moves, stale=map(picture, headings))
    return report


def _flags_in(record: Path) -> object:
    with contextlib.suppress(BadInput):
        return read_json(record, _KIND, REPORT_FORMAT).get("flags")
    return None


def _entry(verdict: Verdict, shipped: Recogniser | Phrase, weights: Path, font: str | None) -> str:
    """A whole goal file, whose ``[[goals]]`` table can be pasted into another."""
    scene, file = verdict.scene, dict[str, Any](format=FORMAT)

    def relative(path: str | Path) -> str:
        return as_text(Path(os.path.relpath(path, weights.parent)).as_posix())

    when: dict[str, Any] = {"above": as_text(weights.name)}
    if isinstance(shipped, Phrase) and font:
        when, file["font"] = (
            {"says": shipped.text},
            font if catalogue.is_name(font, file=catalogue.FONT) else relative(font),
        )
    if scene.gate is not None:
        when["gate"] = {"above": relative(scene.gate.weights.path)}
    goal = {"name": scene.name, "kind": "trigger", "priority": 10, "when": when}
    if shipped.release:
        goal |= {"kind": "latch", "until": {"released": as_text(weights.name)}}
    return GoalFile.parse(file | {"goals": [goal]}, scene.name).dumps()
