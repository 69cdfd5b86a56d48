"""Record a corpus."""

from __future__ import annotations

import argparse
import functools
from dataclasses import replace

from gb_pixel_env.cli import common
from gb_pixel_env.corpus.folder import EPISODES
from gb_pixel_env.evaluation.playing import Player
from gb_pixel_env.files import claim_folder
from gb_pixel_env.teaching.collecting import LOST, collect, lost_seeds
from gb_pixel_env.teaching.doors import geography
from gb_pixel_env.teaching.explorer import explore

KIND = "corpus"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_game_flags(parser)
    add = parser.add_argument
    add("--driver", default="teacher", choices=["teacher", "student", "random", "explore"])
    add(
        "--decisions",
        type=common.at_least(1),
        default=50_000,
        help="record whole episodes until there are this many (default: %(default)s)",
    )
    add(
        "--stray",
        type=common.chance,
        default=common.STRAY,
        help="the chance a decision of a burst of random buttons (default: %(default)s)",
    )
    add("--doors", action="store_true", help="have the teacher go in and out of doors on purpose")
    common.add_job_flags(parser, "a new folder in corpora/", ray=True)


def execute(options: argparse.Namespace) -> common.Result:
    exploring = options.driver == "explore"
    name = "random" if exploring else options.driver
    setup = common.straying_setup(options, name, options.stray, doors=options.doors)
    player, workers = Player(setup), common.workers_from(options)
    stray = 0 if name == "random" else options.stray
    recipe = player.describe() | {"stray": stray, "doors": options.doors, "seed": options.seed}
    recipe |= {"driver": options.driver} if exploring else {}
    name = player.game.profile.name
    folder = options.out or common.default_folder("corpora", name, KIND, recipe)
    claim_folder(folder, KIND, recipe, EPISODES, notes={"paths": setup.paths()})
    if exploring:
        record = functools.partial(explore, player.game)
    else:
        budget = min(player.game.budget, options.decisions)
        record = functools.partial(collect, replace(setup, budget=budget))
    with common.unfinished(folder), common.progress_bar("decisions", options.decisions) as update:
        corpus = record(
            folder,
            decisions=options.decisions,
            seed=options.seed,
            workers=workers,
            on_progress=lambda done: update(completed=done),
        )
    counts = {"decisions": corpus.decisions, "episodes": len(corpus), "lost": lost_seeds(folder)}
    return counts | geography(corpus) | {"driver": options.driver, "out": str(folder)}


def show(result: common.Result) -> None:
    if result["driver"] == "explore":
        doors = result["doors"]
        common.print_table(["map", "rows"], [[*item] for item in result["maps"].items()])
        common.print_table(["door at", "to map"], [[*it.values()] for it in doors])
    if result["lost"]:
        print(
            f"Warning: {len(result['lost'])} episodes were lost. {result['out']}/{LOST} says why."
        )
    print("{out} holds {decisions:,} decisions in {episodes:,} episodes.".format(**result))
