"""Record a corpus."""

from __future__ import annotations

import argparse
from dataclasses import replace

from gb_pixel_env.cli import common
from gb_pixel_env.corpus.folder import EPISODES
from gb_pixel_env.evaluation.playing import Player
from gb_pixel_env.files import claim_folder
from gb_pixel_env.teaching.collecting import collect
from gb_pixel_env.teaching.drivers import NamedDriver


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_game_flags(parser)
    add = parser.add_argument
    add("--driver", default="teacher", choices=["teacher", "student", "random"])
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
    stray = 0 if options.driver == "random" else options.stray
    driver = NamedDriver(options.driver, stray, options.doors)
    setup = common.setup_from(options, driver, own_goals=options.driver == "student")
    player, workers = Player(setup), common.workers_from(options)
    setup = replace(setup, budget=min(player.game.budget, options.decisions))
    folder = options.out or common.unused_folder("corpora", player.game.profile.name)
    recipe = {"stray": stray, "doors": options.doors, "seed": options.seed}
    claim_folder(folder, "corpus", player.describe() | recipe, EPISODES)
    with common.progress_bar("decisions", options.decisions) as update:
        corpus = collect(
            setup,
            folder,
            decisions=options.decisions,
            seed=options.seed,
            workers=workers,
            on_progress=lambda done: update(completed=done),
        )
    return {"decisions": corpus.decisions, "episodes": len(corpus), "out": str(folder)}


def show(result: common.Result) -> None:
    print("{out} holds {decisions:,} decisions in {episodes:,} episodes.".format(**result))
