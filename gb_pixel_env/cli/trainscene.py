"""Train a trigger, probe it on real play, and ship it or refuse."""

from __future__ import annotations

import argparse
import shlex
from typing import Any

from gb_pixel_env import api
from gb_pixel_env.cli import common
from gb_pixel_env.games.scenes import AUDIT_KINDS, STEPS
from gb_pixel_env.reports.scene_page import summary


def add_arguments(parser: argparse.ArgumentParser) -> None:
    count = common.at_least(0)
    many: common.Result = {"nargs": "+", "action": "extend", "default": []}
    parser.add_argument("name", metavar="NAME", help="what to call the trigger")

    add = parser.add_argument_group("the play to use").add_argument
    add("--corpus", **many, required=True, metavar="DIR", help="episodes to learn from")
    add("--probe", **many, metavar="DIR", help="episodes to judge on (default: part of --corpus)")

    add = parser.add_argument_group("choosing rows").add_argument
    add("--positive-select", required=True, metavar="SELECTOR", help="such as map=10,battle=0")
    add("--ignore-select", **many, metavar="SELECTOR", help="rows that may fire or not")
    add("--hold-select", metavar="SELECTOR", help="rows that a latch must hold through")
    add("--stack", choices=["all", "newest"], default="all", help="the frames that must match")
    add("--first", type=common.at_least(1), metavar="K", help="use each occurrence's first K rows")
    add("--skip", type=count, default=0, metavar="N", help="ignore each occurrence's first N rows")
    add("--margin", type=count, default=0, metavar="N", help="ignore N more rows on each side")
    add("--drop-blank", action="store_true", help="ignore positives whose newest frame is blank")

    add = parser.add_argument_group("the trigger").add_argument
    add("--crop", default=api.WHOLE_SCREEN, help="auto, or rows and then columns: 18:20,24:36")
    add("--gate", metavar="FILE", help="read the trigger only while this recogniser fires")
    add("--latch", action="store_true", help="measure a release from the --hold-select rows")
    add(
        "--phrase",
        metavar="TEXT",
        help="probe these printed words instead of training",
    )
    add("--font", metavar="FILE", help="the phrase's font (default: that of --game)")

    add = parser.add_argument_group("patching and the verdict").add_argument
    add(
        "--steps",
        type=common.at_least(1),
        default=STEPS,
        help="of training, at most (default: %(default)s)",
    )
    add("--no-patch", action="store_true", help="do not retrain on the rows that fool it")
    add("--negatives", **many, metavar="SELECTOR|DIR", help="more to learn from, as a refusal says")
    add("--allow", **many, choices=AUDIT_KINDS, help="train despite these findings of the audit")
    add("--tolerate-false-fires", type=count, default=0, metavar="N")
    add("--tolerate-misses", type=count, default=0, metavar="N")

    add = parser.add_argument_group("the live check").add_argument
    add("--live", type=count, default=0, metavar="N", help="also watch it in N new cold boots")
    add("--driver", default="teacher", choices=["teacher", "student", "random"], help="who plays")
    common.add_game_flags(parser, "--game", default="the one that the corpus was recorded on")
    common.add_device_flag(parser)
    common.add_job_flags(parser, "scenes/")


def execute(**flags: Any) -> api.TrainSceneResult:
    with common.progress_bar() as show_progress:
        return api.trainscene(**flags, on_progress=show_progress)


def show(result: common.Result) -> None:
    for heading, words in summary(result):
        print(f"{heading + ':':<13}{words}")
    for warning in result["warnings"]:
        print(f"Warning: {warning}")
    if result["verdict"] == "ship":
        print(f"Shipped {result['weights'] or 'the phrase'}, with an entry in {result['entry']}.")
    else:
        print("Refused.", *result["reasons"])
    if areas := result.get("confused_areas"):
        print("It was confused on:", ", ".join(f"map={at} ({n:,})" for at, n in areas.items()))
    if result["paste"]:
        print("To teach it those, add:", shlex.join(result["paste"]))
    print(f"Look at the montages: {result['report']}")
