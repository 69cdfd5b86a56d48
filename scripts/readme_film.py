"""Cut the README's film from a run folder: python scripts/readme_film.py RUN_FOLDER

A whole run is over 10 MB, so this keeps the moments around the first firing of a few goals.
"""

from __future__ import annotations

import sys
from pathlib import Path

from gb_pixel_env.evaluation.replaying import film_run
from gb_pixel_env.evaluation.runs import actions_of, read_records
from gb_pixel_env.evaluation.setup import Setup
from gb_pixel_env.teaching.drivers import NamedDriver

# Decisions kept before and after each goal first fires.
CUTS = {"duel": (16, 10), "deliver": (3, 14), "forest": (5, 22), "heal": (6, 26), "onward": (8, 12)}


def main() -> None:
    for record in read_records(Path(sys.argv[1])):
        fired = {goal: at for at, goal, event, _ in record["goal_events"][::-1] if event == "fired"}
        if record["crossed"] and CUTS.keys() <= fired.keys():
            break
    else:
        sys.exit(f"No run in that folder crosses and fires all of {list(CUTS)}. Play more.")
    shown = {fired[goal] + i for goal, (early, late) in CUTS.items() for i in range(-early, late)}
    rollout = Setup("thicket", NamedDriver("student"), goals="thicket").open()
    path = Path(__file__).parent.parent / "docs" / "film.gif"
    film_run(rollout, record["seed"], actions_of(record), path, shown=shown)


if __name__ == "__main__":
    main()
