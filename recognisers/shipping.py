"""The files that a verdict leaves behind."""

from __future__ import annotations

import hashlib
import json
import os
import re
from pathlib import Path
from typing import Any

from gb_pixel_env.files import write_json, write_whole
from gb_pixel_env.recognisers.montage import save_montage
from gb_pixel_env.recognisers.scene import Scene
from gb_pixel_env.recognisers.verdict import Verdict

REPORT_FORMAT = 1
_SHOWN = 24


def write_verdict(verdict: Verdict, scene: Scene, folder: Path) -> dict[str, Any]:
    """Write the report and montages, and if it ships, the weights and a goal file entry.

    Returns the report, with its ``weights`` path.
    """
    stem = re.sub(r"[^\w-]+", "-", scene.name).strip("-") or "scene"
    weights, entry = folder / f"{stem}.npz", folder / f"{stem}.toml"
    report = {**verdict.report, "weights": str(weights) if verdict.ships else None}
    if weights.exists() and weights.read_bytes() != verdict.recogniser.weights.data:
        digest = hashlib.sha256(weights.read_bytes()).hexdigest()[:8]
        kept = weights.replace(folder / f"{stem}.{digest}.npz")
        report["warnings"] = [*report["warnings"], f"The earlier weights were moved to {kept}."]
    if verdict.ships:
        verdict.recogniser.weights.save(weights)
        write_whole(entry, _entry(scene, weights).encode())
    else:
        entry.unlink(missing_ok=True)
    montages = {
        "positives": [("", stack) for stack in verdict.positives],
        "loudest-negatives": [(f"{s:.6f}", x) for s, x in verdict.probe.loudest(0, _SHOWN)],
        "weakest-catches": [(f"{s:.6f}", x) for s, x in verdict.probe.weakest(_SHOWN)],
    }
    for name, entries in montages.items():
        save_montage(folder / f"{stem}-{name}.png", entries)
    write_json(folder / f"{stem}.json", "scene report", REPORT_FORMAT, report)
    return report


def _entry(scene: Scene, weights: Path) -> str:
    """A whole goal file, whose ``[[goals]]`` table can be pasted into another."""

    def quoted(text: str) -> str:
        return json.dumps(text, ensure_ascii=False)

    when = f"above = {quoted(weights.name)}"
    if scene.gate is not None:
        gate = os.path.relpath(scene.gate.weights.path, weights.parent)
        when += f", gate = {{ above = {quoted(gate)} }}"
    until = f"until = {{ released = {quoted(weights.name)} }}\n" if scene.latch else ""
    return (
        f"format = 1\n\n[[goals]]\nname = {quoted(scene.name)}\n"
        f'kind = "{"latch" if scene.latch else "trigger"}"\npriority = 10\n'
        f"when = {{ {when} }}\n{until}"
    )
