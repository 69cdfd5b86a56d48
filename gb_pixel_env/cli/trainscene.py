"""Train a trigger, probe it on real play, and ship it or refuse."""

from __future__ import annotations

import argparse
from pathlib import Path

from gb_pixel_env.cli import common
from gb_pixel_env.corpus import Corpus
from gb_pixel_env.files import make_folder
from gb_pixel_env.network import Crop
from gb_pixel_env.recognisers import Recogniser
from gb_pixel_env.recognisers.scene import Scene
from gb_pixel_env.recognisers.shipping import write_verdict
from gb_pixel_env.recognisers.verdict import train_scene


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("name", metavar="NAME", help="what to call the trigger")
    folders = {"nargs": "+", "action": "extend", "metavar": "DIR"}
    selectors = {"nargs": "+", "action": "extend", "metavar": "SELECTOR", "default": []}
    flags: dict[str, tuple[common.Result, str]] = {
        "--corpus": ({**folders, "required": True}, "episodes to learn from"),
        "--probe": (folders, "episodes to judge on (default: a fifth of --corpus, held out)"),
        "--positive-select": ({"required": True, "metavar": "SELECTOR"}, "such as map=10,battle=0"),
        "--ignore-select": (selectors, "rows that may fire or not"),
        "--hold-select": ({"metavar": "SELECTOR"}, "rows that a latch must hold through"),
        "--negatives": (selectors, "negatives to give a pile of their own from the start"),
    }
    for flag, (settings, meaning) in flags.items():
        add(flag, help=meaning, **settings)
    add("--stack", choices=["all", "newest"], default="all", help="the frames that must match")
    add("--first", type=common.at_least(1), metavar="K", help="use each occurrence's first K rows")
    add("--margin", type=common.at_least(0), default=0, metavar="N", help="ignore N rows each side")
    add("--crop", default=str(Crop()), help="rows, then columns, such as 18:20,24:36")
    add("--gate", metavar="FILE", help="read the trigger only while this recogniser fires")
    add("--no-patch", action="store_true", help="do not retrain on the negatives that fool it")
    add("--latch", action="store_true", help="measure a release from the --hold-select rows")
    common.add_job_flags(parser, "scenes/")


def execute(options: argparse.Namespace) -> common.Result:
    scene = Scene(
        name=options.name,
        positive=options.positive_select,
        ignore=tuple(options.ignore_select),
        hold=options.hold_select,
        negatives=tuple(options.negatives),
        stack=options.stack,
        first=options.first,
        margin=options.margin,
        crop=Crop.parse(options.crop),
        gate=Recogniser.load(options.gate) if options.gate else None,
        latch=options.latch,
        patch=not options.no_patch,
    )
    corpus, probe = Corpus(*options.corpus), Corpus(*options.probe) if options.probe else None
    folder = make_folder(options.out or Path("scenes"))
    with common.progress_bar("starting", None) as update:
        verdict = train_scene(
            scene,
            corpus,
            probe,
            seed=options.seed,
            workers=options.workers,
            on_stage=lambda stage: update(description=stage),
        )
    return {**write_verdict(verdict, scene, folder), "out": str(folder)}


def show(result: common.Result) -> None:
    common.print_table(
        ["threshold", f"false fires in {result['probed']:,}", f"caught of {result['occurrences']}"],
        [
            [f"{at:.7g}{' (chosen)' * (at == result['threshold'])}", f"{false:,}", caught]
            for at, false, caught in (row.values() for row in result["sweep"])
        ],
    )
    for warning in result["warnings"]:
        print(f"Warning: {warning}")
    if result["release"]:
        print("It releases under {threshold:.7g}, {patience} running.".format(**result["release"]))
    if result["verdict"] == "ship":
        print(f"Shipped {result['weights']}. Look at the montages beside it before you trust it.")
        return
    print("Refused.", *result["reasons"])
    if areas := result["confused_areas"]:
        print("It was confused on:", ", ".join(f"map={at} ({n:,})" for at, n in areas.items()))
        print("To teach it those, add: --negatives", *(f"map={at}" for at in areas))
    print(f"The montages in {result['out']} show what it learnt from and what fooled it.")
