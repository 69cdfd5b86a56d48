"""Explore many ROMs for two minutes each, and draw where each start script ends, to be judged.

Each line of LIST begins with a ROM's path inside FOLDER. A tab begins a comment. Run it again
after an interruption, and it carries on.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from gb_pixel_env import api
from gb_pixel_env.reports.montage import screens

MINUTES, HUNG_AFTER, GAMES_A_SHEET = 2, 600, 10
WALK = "right=30 down=30 left=45"


def explore(rom: Path, out: Path, seed: int) -> dict[str, Any]:
    if not (record := out.with_suffix(".json")).exists():
        flags = f"--minutes={MINUTES}", f"--seed={seed}", "--workers=1", f"--out={out}"
        began = time.monotonic()
        try:
            done = subprocess.run(
                ["gbpixel", "explore", rom, *flags], capture_output=True, timeout=HUNG_AFTER
            )
            ending = done.stderr.decode().splitlines()[-1] if done.returncode else "finished"
        except subprocess.TimeoutExpired:
            ending = "hung"
        record.write_text(json.dumps({"ending": ending, "seconds": time.monotonic() - began}))
    return dict(json.loads(record.read_text()))


def pictures(out: Path) -> list[tuple[str, Any]]:
    """At the start, after a short walk, and in the furthest scene."""
    result = json.loads((out / "findings.json").read_text())
    with tempfile.TemporaryDirectory() as folder:
        seen = api.look(result["profile"], press=f"1 {WALK}", out=folder).pictures
        paths = [seen[0], seen[-1], result["scenes"][-1]["picture"]]
        shown = [np.asarray(Image.open(path).convert("RGB")) for path in paths]
    found = " ".join(name for name in result["labels"] if "flag" not in name)
    captions = f"{out.name}: {result['in_play']}", found, f"scene {len(result['scenes'])}"
    return list(zip(captions, shown, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("folder", "list", "work"):
        parser.add_argument(name, type=Path, metavar=name.upper())
    parser.add_argument("--seed", type=int, default=9_000_000)
    parser.add_argument("--at-once", type=int, default=2, help="games, each on one core")
    options = parser.parse_args()
    lines = options.list.read_text(encoding="utf-8").splitlines()
    roms = [options.folder / line.split("\t")[0] for line in lines if not line.startswith("#")]
    outs = [options.work / f"{number:02}" for number in range(1, len(roms) + 1)]
    options.work.mkdir(parents=True, exist_ok=True)
    finished = []
    with ThreadPoolExecutor(options.at_once) as pool:
        records = pool.map(explore, roms, outs, [options.seed] * len(roms))
        for rom, out, record in zip(roms, outs, records, strict=True):
            print(out.name, rom.name, f"{record['seconds']:.0f} s", record["ending"], flush=True)
            finished += [out] * (record["ending"] == "finished")
    for first in range(0, len(finished), GAMES_A_SHEET):
        shots = [shot for out in finished[first : first + GAMES_A_SHEET] for shot in pictures(out)]
        (options.work / f"sheet-{first // GAMES_A_SHEET + 1}.png").write_bytes(screens(shots))


if __name__ == "__main__":
    main()
