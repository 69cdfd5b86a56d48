"""Rebuild and probe Thicket's triggers, and with --student, all else that it ships beside its ROM.

This is `gbpixel teach thicket --effort full --out WORK`, except that it can keep the student, and
install the results. Run it again after an interruption, and it carries on.
"""

from __future__ import annotations

import argparse
import shutil
from pathlib import Path

from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.games import catalogue
from gb_pixel_env.jobs.pool import usable_cores
from gb_pixel_env.reports.scene_page import show_score
from gb_pixel_env.teaching.efforts import EFFORTS
from gb_pixel_env.teaching.job import Job
from gb_pixel_env.teaching.pipeline import teach
from gb_pixel_env.teaching.publishing import TaughtFolder
from gb_pixel_env.teaching.written_route import route_source

SHIPPED = catalogue.built_in()["thicket"].profile.parent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, metavar="WORK")
    parser.add_argument("--student", action="store_true", help="also the atlas, font and student")
    parser.add_argument("--install", action="store_true", help="copy the results into the package")
    options = parser.parse_args()
    folder = TaughtFolder(options.work)
    job = Job.into(
        folder,
        workers=usable_cores(),
        on_progress=lambda doing, share, _: print(f"\r{share:4.0%} {doing:40}", end=""),
    )
    student = None if options.student else SHIPPED / catalogue.STUDENT
    with GBPixelEnv(game="thicket") as game, folder.teaching(game.rom.sha1, "full"):
        result = teach(job, route_source(job, game, EFFORTS["full"]), student)
    print("\n| Trigger | Threshold | False fires | Occurrences caught |\n|---|--:|--:|--:|")
    for name, trigger in result["triggers"].items():
        if trigger.get("probed"):
            figures = "{false_fires}/{probed:,} | {caught:,}/{occurrences:,}".format(**trigger)
            print(f"| {name} | {show_score(trigger['threshold'])} | {figures} |")
    print(*result["warnings"], "Crossed {crossed}/{runs}".format(**result), sep="\n")
    if options.install and result["verdict"] == "ship":
        surveyed = (catalogue.ATLAS, catalogue.FONT) if options.student else ()
        for path in (*options.work.glob("*.npz"), *(options.work / file for file in surveyed)):
            shutil.copyfile(path, SHIPPED / path.name)


if __name__ == "__main__":
    main()
