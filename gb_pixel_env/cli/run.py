"""Play cold boots; grade, log and film them."""

from __future__ import annotations

import argparse
import shlex
from typing import Any

from gb_pixel_env import api
from gb_pixel_env.cli import common
from gb_pixel_env.evaluation.runs import RECORDS
from gb_pixel_env.evaluation.statistics import CERTIFYING_RUNS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_game_flags(parser)
    add = parser.add_argument
    add("--runs", type=common.at_least(1), default=30, help="(default: %(default)s)")
    add(
        "--policy",
        default="student",
        metavar="POLICY",
        help="student (the default), teacher or random; a student's .npz; the .zip of a "
        "Stable-Baselines3 model that you trust; MODULE:CALLABLE; or to play one winning run "
        "blind, replay or a run folder",
    )
    add(
        "--drive",
        action="append",
        default=[],
        metavar="GOAL=FILE",
        help="let another policy drive this goal; repeat it for more",
    )
    add("--sticky", type=float, metavar="P", help="the chance that the last action is played again")
    add("--start-at", metavar="LINK", help="begin each run just after this link")
    add("--no-film", action="store_true", help="do not film a run")
    common.add_job_flags(
        parser,
        "a new folder in runs/",
        ray=True,
        first=f"that of --out's runs, or else {api.FIRST_SEED}",
    )


def execute(**flags: Any) -> api.RunResult:
    with common.progress_bar() as show_progress:
        return api.run(**flags, on_progress=show_progress)


def show(result: common.Result) -> None:
    runs, (low, high), out = result["runs"], result["interval"], shlex.quote(result["out"])
    _show_tables(result)
    if result["links"]:
        screen = f" This is preliminary: certifying takes {CERTIFYING_RUNS:,} runs."
        print(
            f"Crossed {result['crossed']}/{runs} (95% interval {_percent(low)} to "
            f"{_percent(high)}). The median run took {result['median_decisions']:,.0f} decisions."
            + screen
            * (result["standing"] == "screen")
        )
        print(common.beside_the_rate(result))
        if result["caveat"]:
            print(result["caveat"])
    else:
        print(f"Played {runs} runs. The profile has no links, so they are not graded.")
    if result["film"]:
        print(f"Film:     {result['film']}")
    print(f"Timeline: {result['timeline']}")
    print(f"Records:  {result['out']}/{RECORDS}")
    print(f"Curves:   tensorboard --logdir {out}")
    if filmable := [it["seeds"][0] for it in result["failures"] if it["goal"]]:
        print(f"To watch a failure: gbpixel replay {out} --seed {filmable[0]}")


def _percent(rate: float) -> str:
    return f"{rate:.2%}" if 0.99 < rate < 1 else f"{rate:.1%}"


def _show_tables(result: common.Result) -> None:
    common.print_table(
        ["link", "reached", "median decision"],
        [
            [name, f"{reached}/{result['runs']}", f"{middle:,.0f}" if reached else "-"]
            for name, reached, middle in (link.values() for link in result["links"])
        ],
    )
    common.print_table(
        ["goal", "fired", "pre-empted", "resumed", "released", "fired most on maps"],
        [
            [
                goal,
                *(f"{it[event]:,}" for event in it["where"]),
                ", ".join([*it["where"]["fired"]][:4]),
            ]
            for goal, it in result["goals"].items()
        ],
    )
    common.print_table(
        ["failure", "runs", "map", "goal", "should be", "first seed"],
        [
            [
                it["class"],
                len(it["seeds"]),
                it["map"],
                it["goal"],
                it["expected_goal"],
                it["seeds"][0],
            ]
            for it in result["failures"]
        ],
    )
