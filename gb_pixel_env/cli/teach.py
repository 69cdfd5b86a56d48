"""What ``gbpixel teach`` prints."""

from __future__ import annotations

import shlex
import sys
import textwrap
from typing import Any

from gb_pixel_env import api
from gb_pixel_env.cli import common
from gb_pixel_env.cli.check import show_checks
from gb_pixel_env.reports.teach_page import rate_in_words


def execute(**flags: Any) -> api.TeachResult:
    said = [""]

    def on_links(picture: str) -> None:
        print(f"Check the links now, in {picture}", file=sys.stderr, flush=True)

    with common.progress_bar(counts=False) as show_progress:

        def on_progress(now: api.Progress) -> None:
            line = f"{now.doing} (about {max(1, round((now.seconds_left or 0) / 60))} min left)"
            show_progress(now._replace(doing=line))
            if now.doing != said[-1] and not sys.stderr.isatty():  # a log of an unattended run
                print(line, file=sys.stderr, flush=True)
            said[-1] = now.doing

        return api.teach(**flags, on_progress=on_progress, on_links=on_links)


def show(result: common.Result) -> None:
    if result["caveat"]:
        print(result["caveat"])
    if result["check"]["ok"]:
        show_checks([check for check in result["check"]["checks"] if check["result"] != "ok"])
    else:
        print(f"The profile does not fit. See {result['check']['picture']}.")
    if result["student"]:
        _show_triggers(result["triggers"])
        _show_chapters(result.get("chapters", []))
    for warning in result["warnings"]:
        print(f"Warning: {warning}")
    print(_rate(result) if result["student"] else "Nothing was taught.")
    for cause in result["causes"]:
        print(f"Refused ({cause['kind']}): {cause['detail']}")
        if cause["film"]:
            print(f"  Film: {cause['film']}")
    if failure := result["failed_link"]:
        labels = " ".join(f"{name}={value}" for name, value in failure["labels"].items())
        print(f"Where the teacher ended: {failure['screenshot']}")
        print(textwrap.fill(f"Its labels there: {labels}", 100, subsequent_indent="  "))
    if report := result.get("report"):  # a written route has none
        print(f"The report is {report}.")
    if result["student"]:
        print(f"Film and records: {result['evaluation']}")
        print(f"To play it: gbpixel run {shlex.quote(result['out'])}")


def _show_triggers(triggers: common.Result) -> None:
    def figures(trigger: common.Result) -> list[object]:
        counts = "{false_fires:,}/{probed:,}", "{caught:,}/{occurrences:,}"
        return [
            trigger["verdict"],
            *(text.format(**trigger) if trigger.get("probed") else "" for text in counts),
        ]

    rows = [[name, *figures(trigger)] for name, trigger in triggers.items()]
    common.print_table(["trigger", "verdict", "false fires", "caught"], rows)
    for name, trigger in triggers.items():
        if trigger["verdict"] == "refuse" and trigger["page"]:
            print(f"Why {name} was refused: {trigger['page']}")


def _show_chapters(chapters: list[common.Result]) -> None:
    rows = [
        [number, one["links"][-1], "{crossed}/{runs}".format(**one), "kept" * one["kept"]]
        for number, one in enumerate(chapters, 1)
    ]
    common.print_table(["chapter", "ends at", "crossed", ""], rows)


def _rate(result: common.Result) -> str:
    return "\n".join([*rate_in_words(result), common.beside_the_rate(result)])
