"""What ``gbpixel pack`` prints."""

from __future__ import annotations

import shlex

from gb_pixel_env.cli import common


def show(result: common.Result) -> None:
    print(
        "Wrote {out}, of {size:,} kB. Its agent crosses {crossed}/{runs} runs, and random play "
        "{random[crossed]}/{random[runs]}.".format(**result, size=result["bytes"] // 1000)
    )
    if result["earlier"]:
        print(f"The pack that was there before is now {result['earlier']}.")
    path = "./" * result["out"].startswith("-") + result["out"]
    print(f"To play it, put the ROM beside it and run: gbpixel watch {shlex.quote(path)}")
