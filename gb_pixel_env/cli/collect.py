"""What ``gbpixel collect`` prints."""

from __future__ import annotations

from gb_pixel_env.cli import common
from gb_pixel_env.rollout.collecting import LOST


def show(result: common.Result) -> None:
    if result["driver"] == "explore":
        common.print_table(["map", "rows"], [[*item] for item in result["maps"].items()])
        common.print_table(["door at", "to map"], [[*door.values()] for door in result["doors"]])
    if result["lost"]:
        print(
            f"Warning: {len(result['lost'])} episodes were lost. {result['out']}/{LOST} says why."
        )
    print("{out} holds {decisions:,} decisions in {episodes:,} episodes.".format(**result))
