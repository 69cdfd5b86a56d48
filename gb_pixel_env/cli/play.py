"""What ``gbpixel play`` prints."""

from __future__ import annotations

import shlex

from gb_pixel_env.cli import common
from gb_pixel_env.demos.playing import MARK
from gb_pixel_env.games.script import MOST_HOURS


def show(result: common.Result) -> None:
    if result["marked"] or not result["demo"]:
        print(
            "{out} holds {decisions:,} decisions in {episodes:,} episodes, "
            "with {marked:,} marked stretches.".format(**result)
        )
    for warning in result["warnings"]:
        print(warning)
    for state in result["states"]:
        print(f"Saved {state}, which --state opens.")
    if result["marked"]:
        print(
            f"To make a trigger: gbpixel trainscene marked --corpus={shlex.quote(result['out'])} "
            f"--positive-select {MARK}=1 --stack newest --margin 1"
        )
    if result["demo"]:
        minutes, seconds = divmod(round(result["hours"] * 3600), 60)
        print(
            f"{result['demo']} lasts {minutes} min {seconds} s, and may last {MOST_HOURS} hours.\n"
            f"To carry on: {result['carry_on']}\n"
            f"To teach it: {result['teach']}"
        )
