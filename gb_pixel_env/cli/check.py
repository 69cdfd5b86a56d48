"""What ``gbpixel check`` prints."""

from __future__ import annotations

import textwrap
from typing import Any

from gb_pixel_env import api
from gb_pixel_env.cli import common


def execute(**flags: Any) -> api.CheckResult:
    with common.progress_bar() as show_progress:
        show_progress(api.Progress("playing a trial"))
        return api.check(**flags)


def show_checks(checks: list[common.Result]) -> None:
    for check in checks:
        lead = f"{check['result'].upper():<5} {check['name']:<14} "
        print(textwrap.fill(check["detail"], 100, initial_indent=lead, subsequent_indent=" " * 21))


def show(result: common.Result) -> None:
    print(", ".join(f"{name} {number}" for name, number in result["versions"].items()))
    print("{game} on {emulator}, seed {seed}, profile {profile_sha256}".format(**result))
    common.print_table(
        ["label", "first", "least", "most", "values"],
        [[name, *figures.values()] for name, figures in result["labels"].items()],
    )
    show_checks(result["checks"])
    if result["caveat"]:
        print(result["caveat"])
    print(
        "The profile fits, as far as this shows." if result["ok"] else "The profile does not fit."
    )
    print(f"Look at {result['picture']}. For a bug report, send {result['report']}.")
