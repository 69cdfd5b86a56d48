"""Film a recorded run from its seed and buttons."""

from __future__ import annotations

import argparse
import re
from pathlib import Path

from gb_pixel_env.cli import common
from gb_pixel_env.errors import BadInput
from gb_pixel_env.evaluation.film import film_run
from gb_pixel_env.evaluation.playing import Player, Setup
from gb_pixel_env.evaluation.runs import Record, read_records, read_settings
from gb_pixel_env.games import catalogue
from gb_pixel_env.teaching.drivers import NamedDriver

_PATHS = ("game", "rom", "goals", "state")
_SAME_GAME = ("rom_sha1", "state_sha256", "wait")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="a run folder")
    add("--seed", type=common.at_least(0), help="the run (default: the first that failed)")
    add("--decisions", metavar="FROM:TO", help="film only these, such as 800:1000")
    for flag in _PATHS:
        add(f"--{flag}", metavar="PATH", help="if it has moved since the run")
    add("--out", type=Path, metavar="DIR", help="where the film goes (default: the run folder)")


def execute(options: argparse.Namespace) -> common.Result:
    record, settings = _chosen(options), read_settings(options.folder)
    places = {"game": catalogue.default_game(), **settings.get("paths", {})}
    places |= {flag: path for flag in _PATHS if (path := getattr(options, flag))}
    if places.get("goals") == "none":
        del places["goals"]
    emulator = settings.get("emulator", "pyboy")
    if settings and settings.get("jitter") != "waits":  # a run from a state may have had presses
        places["jitter"] = "presses"
    player = Player(Setup(driver=NamedDriver("random"), emulator=emulator, **places))
    now = player.describe()
    for key in _SAME_GAME if settings else ():
        if settings.get(key) != now.get(key):
            raise BadInput(
                f"The run had {key} = {settings.get(key)}, and this game has {now.get(key)}, so "
                "the buttons would not replay. Give the run's own --game, --rom and --state."
            )
    path = (options.out or options.folder) / f"film-{record['seed']}.gif"
    film_run(player, record["seed"], record["buttons"], path, shown=_span(options, record))
    changed = [
        it for it in ("profile", "goals") if settings.get(f"{it}_sha256") != now[f"{it}_sha256"]
    ]
    warnings = [f"The run's {it} changed since, so the film may differ from it." for it in changed]
    return {
        "seed": record["seed"],
        "failure": record.get("failure"),
        "film": str(path),
        "warnings": warnings if settings else [],
    }


def _chosen(options: argparse.Namespace) -> Record:
    records = sorted(read_records(options.folder), key=lambda it: it["crossed"])
    record = next((it for it in records if options.seed in (None, it["seed"])), None)
    if record is None:
        seeds = [it["seed"] for it in records]
        has = f"Its seeds run from {min(seeds)} to {max(seeds)}." if seeds else "It is empty."
        raise BadInput(f"{options.folder} has no run with that seed. {has}")
    if not re.fullmatch("[0-5]*", str(record.get("buttons"))):
        raise BadInput(f"The buttons of seed {record['seed']} are not all 0 to 5. Play it again.")
    return record


def _span(options: argparse.Namespace, record: Record) -> range | None:
    if options.decisions is None:
        return None
    match = re.fullmatch(r"(\d{0,9}):(\d{0,9})", "".join(options.decisions.split()))
    last = len(record["buttons"])
    span = match and range(int(match[1] or 0), min(int(match[2] or last), last) + 1)
    if not span:
        raise BadInput(f"--decisions needs FROM:TO within 0:{last}, not {options.decisions!r}.")
    return span


def show(result: common.Result) -> None:
    for warning in result["warnings"]:
        print(f"Warning: {warning}")
    ending = f" (failure: {result['failure']['class']})" if result["failure"] else ""
    print(f"{result['film']} shows seed {result['seed']}{ending}.")
