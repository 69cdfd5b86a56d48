"""What ``gbpixel explore`` prints."""

from __future__ import annotations

import textwrap

from gb_pixel_env.cli import common
from gb_pixel_env.controls import Controls


def show(result: common.Result) -> None:
    lines = {"start": result["start"], "controls": str(Controls(**result["controls"]))}
    for name, words in (lines | result["labels"]).items():
        print(textwrap.fill(words, 100, initial_indent=f"{name:<10} ", subsequent_indent=" " * 11))
    for note in result["notes"]:
        print(textwrap.fill(note, 100))
    rows = [[scene["demo"], scene["map"], f"{scene['frames']:,}"] for scene in result["scenes"]]
    common.print_table(["scene", "map", "frames"], rows)
    print("The profile is {profile}. For the map, open {report}.".format(**result))
