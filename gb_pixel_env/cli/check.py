"""Try a profile against a ROM."""

from __future__ import annotations

import argparse
import textwrap
from pathlib import Path

from gb_pixel_env.cli import common
from gb_pixel_env.files import claim_folder, write_json
from gb_pixel_env.games import catalogue
from gb_pixel_env.teaching.checking import PICTURE, check
from gb_pixel_env.teaching.plan import Plan

KIND, FORMAT = "check", 1
ON_BAD_INPUT = {"ok": False}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_game_flags(parser, goals=False)
    common.add_job_flags(parser, "a new folder in checks/")


def execute(options: argparse.Namespace) -> common.Result:
    with common.open_game(options) as game:
        Plan(game.profile)  # a fault in it should leave no folder
        folder: Path = options.out or common.unused_folder("checks", game.profile.name)
        claim_folder(folder, KIND, {"rom_sha1": game.rom.sha1}, PICTURE, catalogue.FONT)
        with common.progress_bar("playing a trial", None):
            report = check(game, folder, seed=options.seed)
    write_json(folder / f"{KIND}.json", KIND, FORMAT, report)
    return report | {"report": str(folder / f"{KIND}.json")}


def show_checks(checks: list[common.Result]) -> None:
    for it in checks:
        lead = f"{it['result'].upper():<5} {it['name']:<14} "
        print(textwrap.fill(it["detail"], 100, initial_indent=lead, subsequent_indent=" " * 21))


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
