"""Where teach spent its time: python scripts/teach_times.py FOLDER...

Each is a taught folder, or a game's from gbpixel benchmark --policy teach. It goes by when each
file was written, so the game must have been taught without a stop, and the folder not copied.
"""

from __future__ import annotations

import argparse
import json
from collections import defaultdict
from pathlib import Path

# The time since the file before belongs to the first part whose pattern a file matches.
PARTS = {
    "Understanding": "understanding-*/**/*",
    "Walking the route": "walking-*/**/*",
    "Practice": "practice-*/**/*",
    "Play for goals": "collecting-*/**/*",
    "Goals": "finding-the-goals-*/**/*",
    "Triggers": "trigger-*/**/*",
    "Lessons": "cloning-*/*/lessons/*",
    "Trying students": "cloning-*/*/screen/*",
    "Training": "cloning-*/**/*",
    "PPO": "reinforcing/**/*",
    "Evaluating": "evaluating-*/**/*",
    "Other": "**/*",
}


def seconds_of(folder: Path) -> dict[str, float]:
    record = folder / "teaching.json"
    work = folder / "taught" / "work" if record.exists() else folder / "work"
    parts = {path: name for name, glob in reversed(PARTS.items()) for path in work.glob(glob)}
    written = sorted((path.stat().st_mtime, name) for path, name in parts.items() if path.is_file())
    spent = defaultdict[str, float](float)
    before = written[0][0]
    if record.exists():
        before = record.stat().st_mtime - json.loads(record.read_text())["seconds"]
    for when, name in written:
        spent[name], before = spent[name] + when - before, when
    return spent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, metavar="FOLDER", nargs="+")
    print(f"| Game | Minutes | {' | '.join(PARTS)} |\n|---|{'--:|' * (len(PARTS) + 1)}")
    for folder in parser.parse_args().folders:
        spent = seconds_of(folder)
        total = sum(spent.values())
        shares = " | ".join(f"{spent[name] / total:.0%}" for name in PARTS)
        print(f"| {folder.name} | {total / 60:.0f} | {shares} |")


if __name__ == "__main__":
    main()
