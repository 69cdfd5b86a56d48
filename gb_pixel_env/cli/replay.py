"""What ``gbpixel replay`` prints."""

from __future__ import annotations

from gb_pixel_env.cli import common


def show(result: common.Result) -> None:
    for warning in result["warnings"]:
        print(f"Warning: {warning}")
    ending = f" (failure: {result['failure']['class']})" if result["failure"] else ""
    print(f"{result['film']} shows seed {result['seed']}{ending}.")
