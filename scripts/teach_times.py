"""Where teach spent its time: python scripts/teach_times.py FOLDER...

Each is a taught folder, or a game's from gbpixel benchmark --policy teach. It goes by when each
file was written, so the game must have been taught without a stop, and the folder not copied.
Only a benchmark tells when teaching began, so otherwise the time to the first file is left out.
"""

from __future__ import annotations

import argparse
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
    "PPO": "reinforcing-*/**/*",
    "Checking the finish": "*-arrivals-*/**/*",
    "Random play": "random-play-*/**/*",
    "Evaluating": "evaluating-*/**/*",
    "Other": "**/*",
}


def seconds_of(folder: Path) -> dict[str, float]:
    given = folder / "given.toml"  # which a benchmark writes as it begins to teach
    work = folder / "taught" / "work" if given.exists() else folder / "work"
    parts = {path: name for name, glob in reversed(PARTS.items()) for path in work.glob(glob)}
    written = sorted((path.stat().st_mtime, name) for path, name in parts.items() if path.is_file())
    spent = defaultdict[str, float](float)
    before = given.stat().st_mtime if given.exists() else written[0][0]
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
