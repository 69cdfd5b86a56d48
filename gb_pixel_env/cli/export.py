"""What ``gbpixel export`` prints."""

from __future__ import annotations

from gb_pixel_env.cli import common


def show(result: common.Result) -> None:
    print("{out} holds {steps:,} steps in {episodes:,} episodes.".format(**result))
    print('To open it: minari.load_dataset("{minari}")'.format(**result))
