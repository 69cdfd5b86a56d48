"""From ROM and profile to a student, its recognisers and their goal file."""

from __future__ import annotations

import argparse
import shlex
import sys
import textwrap
from pathlib import Path

from gb_pixel_env.cli import common
from gb_pixel_env.cli.check import show_checks
from gb_pixel_env.files import as_text, claim_folder, file_stem, recipe_path, write_json
from gb_pixel_env.games import catalogue
from gb_pixel_env.teaching.course import FAILED_LINK, WORK, Course
from gb_pixel_env.teaching.efforts import EFFORTS

KIND, FORMAT = "teach", 1
_OUTPUTS = catalogue.PROFILE, catalogue.GOALS, catalogue.FONT, catalogue.ATLAS, "*.npz", WORK


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_game_flags(parser, goals=False)
    add = parser.add_argument
    add("--effort", choices=EFFORTS, default="quick", help="(default: %(default)s)")
    add("--until", type=as_text, metavar="LINK", help="teach the route only as far as this link")
    common.add_job_flags(parser, "taught/NAME")


def execute(options: argparse.Namespace) -> common.Result:
    with common.open_game(options) as game, common.progress_bar("", 1, counts=False) as update:
        said = [""]

        def listener(doing: str, share: float, seconds: float) -> None:
            line = f"{doing} (about {max(1, round(seconds / 60))} min left)"
            update(description=line, completed=share)
            if doing != said[-1] and not sys.stderr.isatty():  # a log of an unattended run
                print(line, file=sys.stderr, flush=True)
            said[-1] = doing

        folder = options.out or _default_folder(options.game, game.profile.name)
        course = Course(
            game, folder, EFFORTS[options.effort], until=options.until, seed=options.seed,
            workers=options.workers, listener=listener,
            on_problem=lambda words: print(f"Warning: {words}", file=sys.stderr, flush=True),
        )  # fmt: skip
        recipe = {"rom_sha1": game.rom.sha1}
        claim_folder(folder, KIND, recipe, *_OUTPUTS)
        with common.unfinished(folder):
            result = course.teach()
            write_json(recipe_path(folder, KIND), KIND, FORMAT, recipe | result)
    return result


def _default_folder(game: str, name: str) -> Path:
    """Always the same one, so that the same command resumes. A taught folder is its own."""
    taught = game not in catalogue.built_in() and recipe_path(Path(game), KIND).exists()
    return Path(game) if taught else Path("taught", file_stem(name))


def show(result: common.Result) -> None:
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
        print("Mend that link or leg, or raise the budget, and run the same command again.")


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
    print(f"To play it: gbpixel run {shlex.quote(result['out'])}")
