"""What ``gbpixel compare`` prints."""

from __future__ import annotations

from gb_pixel_env.cli import common


def show(result: common.Result) -> None:
    (a, b), (low, high), pairs = result["crossed"], result["interval"], result["pairs"]
    print(f"On the same seeds, A crossed {a:,}/{pairs:,} and B crossed {b:,}/{pairs:,}.")
    if result["unpaired"]:
        print(f"{result['unpaired']:,} seeds are in only one of them, and are left out.")
    print(
        f"B gained {result['gained']:,} and lost {result['lost']:,}: "
        f"{100 * result['difference']:+.2f} points (95% interval {100 * low:+.2f} to "
        f"{100 * high:+.2f}), p = {result['p']:.4g} by McNemar's exact test."
    )
    print(result["sentence"])
