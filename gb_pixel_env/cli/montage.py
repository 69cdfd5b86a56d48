"""What ``gbpixel montage`` prints."""

from __future__ import annotations

from gb_pixel_env.cli import common


def show(result: common.Result) -> None:
    if result["earlier"]:
        print(f"The earlier montage moved to {result['earlier']}.")
    if result["rows"]:
        print("{rows:,} rows are selected. {montage} shows a spread of them.".format(**result))
    else:
        print("No row is selected. A scene shorter than four decisions needs --stack newest.")
