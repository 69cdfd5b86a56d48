"""Play cold boots; grade, log and film them."""

from __future__ import annotations

import argparse

from gb_pixel_env.cli import common
from gb_pixel_env.evaluation.curves import EVENTS, Curves
from gb_pixel_env.evaluation.film import film_run
from gb_pixel_env.evaluation.playing import Player
from gb_pixel_env.evaluation.runs import RECORDS, Record, play_runs
from gb_pixel_env.evaluation.statistics import summarise
from gb_pixel_env.files import claim_folder, write_json
from gb_pixel_env.teaching.drivers import NamedDriver

SUMMARY, SUMMARY_FORMAT, FILM = "summary.json", 1, "film.gif"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_game_flags(parser)
    add = parser.add_argument
    add("--runs", type=common.at_least(1), default=30, help="(default: %(default)s)")
    add("--policy", default="student", metavar="student|teacher|random|FILE")
    add("--no-film", action="store_true", help="do not film a run")
    common.add_job_flags(parser, "a new folder in runs/", ray=True)


def execute(options: argparse.Namespace) -> common.Result:
    setup = common.setup_from(options, NamedDriver(options.policy), own_goals=True)
    player, workers = Player(setup), common.workers_from(options)
    profile = player.game.profile
    links = [link.name for link in profile.links]
    folder = options.out or common.unused_folder("runs", profile.name)
    recipe = player.describe() | {"seed": options.seed}
    claim_folder(folder, "run", recipe, RECORDS, SUMMARY, FILM, EVENTS)
    records: list[Record] = []
    seeds = range(options.seed, options.seed + options.runs)
    with common.progress_bar("runs", options.runs) as update, Curves(folder, links) as curves:
        for record in play_runs(player, folder, seeds, workers):
            records.append(record)
            curves.add(record)
            crossed = sum(each["crossed"] for each in records)
            update(completed=len(records), description=f"{crossed} crossed")
        film = None
        if not options.no_film:
            update(description="filming")
            film = folder / FILM
            best = max(records, key=lambda each: len(each["links"]))
            film_run(player, best["seed"], best["buttons"], film)
    result = {
        **summarise(records, links),
        "student_sha256": player.driver.sha256,
        "out": str(folder),
        "film": film and str(film),
    }
    write_json(folder / SUMMARY, "summary", SUMMARY_FORMAT, result)
    return result


def show(result: common.Result) -> None:
    runs, (low, high) = result["runs"], result["interval"]
    if result["links"]:
        common.print_table(
            ["link", "reached", "median decision"],
            [
                [name, f"{reached}/{runs}", f"{middle:,.0f}" if reached else "-"]
                for name, reached, middle in (link.values() for link in result["links"])
            ],
        )
        print(
            f"Crossed {result['crossed']}/{runs} (95% interval {low:.1%} to {high:.1%}). "
            f"The median run took {result['median_decisions']:,.0f} decisions."
        )
    else:
        print(f"Played {runs} runs. The profile has no links, so they are not graded.")
    if result["film"]:
        print(f"Film:    {result['film']}")
    print(f"Records: {result['out']}/{RECORDS}")
    print(f'Curves:  tensorboard --logdir "{result["out"]}"')
