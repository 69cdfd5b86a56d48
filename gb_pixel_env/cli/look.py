"""What ``gbpixel look`` prints."""

from __future__ import annotations

import textwrap

from gb_pixel_env.cli import common


def show(result: common.Result) -> None:
    before: dict[str, int] = {}
    for path, word, labels in zip(
        result["pictures"], result["words"], result["labels"], strict=True
    ):
        print(f"{path}  after {word}")
        changed = (f"{name}={now}" for name, now in labels.items() if before.get(name) != now)
        if line := textwrap.fill(
            " ".join(changed), 100, initial_indent="  ", subsequent_indent="  "
        ):
            print(line)
        before = labels
    if before and len(result["pictures"]) > 1:
        print("After the first picture, only the labels that changed are shown.")
    print(f"All of them in one picture: {result['sheet']}")
    for warning in result["warnings"]:
        print(warning)
