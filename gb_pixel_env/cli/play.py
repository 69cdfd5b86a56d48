"""Play by keyboard, watch the triggers' scores, mark scenes and record."""

from __future__ import annotations

import argparse

from gb_pixel_env.cli import common
from gb_pixel_env.corpus import Corpus, occurrences
from gb_pixel_env.corpus.folder import EPISODES
from gb_pixel_env.files import claim_folder
from gb_pixel_env.games import catalogue
from gb_pixel_env.recognisers import Recogniser
from gb_pixel_env.teaching.by_hand import MARK, HandPlay
from gb_pixel_env.teaching.drivers import NamedDriver
from gb_pixel_env.wrappers import Above, Rule, load_goals


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_game_flags(parser, goals=False)
    add = parser.add_argument
    add("--goals", metavar="FILE|none", help="a goal file to watch (default: the game's own)")
    add("--watch", nargs="+", action="extend", default=[], metavar="FILE", help="more recognisers")
    add("--speed", type=common.at_least(0), default=1, help="times the console's; 0 is unlimited")
    parser.set_defaults(budget=None)
    common.add_job_flags(parser, "a new folder in corpora/; one of earlier play is added to")


def execute(options: argparse.Namespace) -> common.Result:
    with common.open_game(options) as game:
        goals = options.goals or game.profile.file(catalogue.GOALS)
        rules = [] if goals in (None, "none") else list(load_goals(goals or ""))
        for recogniser in map(Recogniser.load, options.watch):
            priority = 1 + max((rule.priority for rule in rules), default=0)
            rules.append(
                Rule(recogniser.name, priority=priority, when=Above(recogniser), latch=False)
            )
        folder = options.out or common.unused_folder("corpora", game.profile.name)
        seeds = [it.seed for it in Corpus.so_far(folder)]
        first = max([options.seed, *(seed + 1 for seed in seeds if seed is not None)])
        hand = HandPlay(game, rules, folder, seed=first, speed=options.speed)
        with hand.open():
            recipe = {"driver": "play", "rom_sha1": game.rom.sha1}
            paths = common.setup_from(options, NamedDriver("random"), own_goals=False).paths()
            claim_folder(folder, "corpus", recipe, EPISODES, notes={"paths": paths})
            hand.play()
    corpus = Corpus.so_far(folder)
    return {
        "decisions": corpus.decisions,
        "episodes": len(corpus),
        "marked": sum(len(occurrences(episode.labels()[MARK] > 0)) for episode in corpus),
        "states": list(map(str, hand.states)),
        "out": str(folder),
    }


def show(result: common.Result) -> None:
    print(
        "{out} holds {decisions:,} decisions in {episodes:,} episodes, "
        "with {marked:,} marked stretches.".format(**result)
    )
    for state in result["states"]:
        print(f"Saved {state}, which --state opens.")
    if result["marked"]:
        print(
            f'To make a trigger: gbpixel trainscene NAME --corpus "{result["out"]}" '
            f"--positive-select {MARK}=1 --stack newest --margin 1"
        )
