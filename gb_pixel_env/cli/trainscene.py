"""What ``gbpixel trainscene`` prints."""

from __future__ import annotations

import shlex

from gb_pixel_env.cli import common
from gb_pixel_env.reports.scene_page import summary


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
