"""What ``gbpixel watch`` prints."""

from __future__ import annotations

from gb_pixel_env.cli import common


def show(result: common.Result) -> None:
    ending = (
        "reached the finish after" if result["crossed"] else "ended, short of the finish, after"
    )
    print(f"The run of seed {result['seed']} {ending} {result['decisions']:,} decisions.")
    for demo in result["demos"]:
        print(f"Your takeover is in {demo}.")
    if result["teach"]:
        print(f"To teach it what you did: {result['teach']}")
