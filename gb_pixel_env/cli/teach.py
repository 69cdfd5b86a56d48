"""From a demonstration, a route or a bare ROM to a student and its goals."""

from __future__ import annotations

import argparse
import shlex
import sys
import textwrap
from typing import Any

from gb_pixel_env import api
from gb_pixel_env.cli import common
from gb_pixel_env.cli.check import show_checks
from gb_pixel_env.teaching.efforts import EFFORTS
from gb_pixel_env.teaching.pipeline import FAILED_LINK


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_game_flags(parser, goals=False)
    add = parser.add_argument
    add("--demo", nargs="+", action="extend", default=[], metavar="FILE", help="demonstrations")
    add("--actions", nargs="+", metavar="ACTION", help="the student's (default: those found)")
    add("--effort", choices=EFFORTS, default="quick", help="(default: %(default)s)")
    add("--until", metavar="LINK", help="teach the route only as far as this link")
    common.add_device_flag(parser)
    common.add_job_flags(parser, "taught/NAME")


def execute(**flags: Any) -> api.TeachResult:
    said = [""]

    def warn(words: str) -> None:
        print(f"Warning: {words}", file=sys.stderr, flush=True)

    def on_links(picture: str) -> None:
        print(f"Check the links now, in {picture}", file=sys.stderr, flush=True)

    with common.progress_bar(counts=False) as show_progress:

        def on_progress(now: api.Progress) -> None:
            line = f"{now.doing} (about {max(1, round((now.seconds_left or 0) / 60))} min left)"
            show_progress(now._replace(doing=line))
            if now.doing != said[-1] and not sys.stderr.isatty():  # a log of an unattended run
                print(line, file=sys.stderr, flush=True)
            said[-1] = now.doing

        return api.teach(**flags, on_progress=on_progress, on_problem=warn, on_links=on_links)


def show(result: common.Result) -> None:
    report = result.get("report")  # a written route has none
    if result["caveat"]:
        print(result["caveat"])
    show_checks([it for it in result["check"]["checks"] if it["result"] != "ok"])
    if not result["check"]["ok"]:
        print(f"The profile does not fit, so nothing was taught. See {result['check']['picture']}.")
    if result["student"]:
        _show_student(result)
    if failure := result["failed_link"]:
        print(FAILED_LINK.format(**failure))
        labels = " ".join(f"{name}={value}" for name, value in failure["labels"].items())
        print(textwrap.fill(f"Its labels there: {labels}", 100, subsequent_indent="  "))
        last = failure["last_link"]
        print(f"The student goes as far as {last!r}." if last else "So nothing was taught.")
        fix = "Add a demonstration of that part" if report else "Mend that link or leg"
        print(f"{fix}, or raise the budget, and run the command again.")
    if report:
        print(f"The report is {report}.")


def _show_student(result: common.Result) -> None:
    def figures(it: common.Result) -> list[object]:
        counts = "{false_fires:,}/{probed:,}", "{caught:,}/{occurrences:,}"
        return [it["verdict"], *(text.format(**it) if it.get("probed") else "" for text in counts)]

    rows = [[name, *figures(it)] for name, it in result["triggers"].items()]
    common.print_table(["trigger", "verdict", "false fires", "caught"], rows)
    for warning in result["warnings"]:
        print(f"Warning: {warning}")
    for name, it in result["triggers"].items():
        if it["verdict"] == "refuse" and it["page"]:
            print(f"Why {name} was refused: {it['page']}")
    print(
        f"The student crossed {result['crossed']}/{result['runs']} on new seeds. "
        f"Film and records: {result['evaluation']}"
    )
    print(common.beside_the_rate(result))
    print(f"To play it: gbpixel run {shlex.quote(result['out'])}")
