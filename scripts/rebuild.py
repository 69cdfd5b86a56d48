"""Rebuild everything that Thicket ships beside its ROM: atlas, font, recognisers and student.

    python scripts/rebuild.py WORK_FOLDER [--install]

The results gather in WORK_FOLDER/thicket, which `gbpixel run` takes as a game. --install copies
them into the package. Run it again after an interruption, and it carries on.
"""

from __future__ import annotations

import argparse
import shlex
import shutil
import sys
from pathlib import Path

from gb_pixel_env import cli
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.evaluation.playing import Setup
from gb_pixel_env.games import catalogue
from gb_pixel_env.teaching.cloning import Round, clone
from gb_pixel_env.teaching.collecting import collect
from gb_pixel_env.teaching.drivers import NamedDriver
from gb_pixel_env.teaching.survey import read_font, survey
from gb_pixel_env.workers import usable_cores

SHIPPED = catalogue.built_in()["thicket"].profile.parent

# Each corpus's driver, decisions and first seed.
CORPORA = {
    "teacher": (NamedDriver("teacher", stray=0.04), 300_000, 0),
    "random": (NamedDriver("random"), 30_000, 10_000),
}

SCENES = {
    "battle": "--positive-select announcement=1 --stack newest --hold-select battle>0 --latch",
    "party-row": "--positive-select party_row=1 --stack newest --margin 1 --crop 4:8,2:22",
    # The margin covers a gained level, after which older frames still show the shorter bar.
    "low-health": "--positive-select bar_shown=1,bar<=16 --ignore-select bar_shown=0,bar<=16 "
    "--margin 3 --crop 18:20,24:36 --gate {battle}",
    "text-box": "--positive-select text=1,battle=0 --ignore-select battle>0 --stack newest "
    "--margin 1 --crop 24:28,0:40",
    "forest-entry": "--positive-select map=10 --first 2",
    "forest-exit": "--positive-select map=11,came_from=10 --first 2",
}

ROUNDS = (
    Round(decisions=80_000, steps=4_000, stray=0.04),
    Round(decisions=80_000, steps=4_000, stray=0.03),
    Round(decisions=100_000, steps=6_000, stray=0.03),
    Round(decisions=120_000, steps=8_000, stray=0.03, rate=1.5e-3),
)
LESSON_SEED = 100_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--install", action="store_true")
    options = parser.parse_args()
    work, workers = options.work, usable_cores()
    game = work / "thicket"
    game.mkdir(parents=True, exist_ok=True)
    for name in (catalogue.PROFILE, catalogue.GOALS, "thicket.gb"):
        shutil.copyfile(SHIPPED / name, game / name)

    if not (game / catalogue.ATLAS).exists():
        with GBPixelEnv(game=game) as env:
            atlas = survey(env, seed=0, decisions=100_000)
            read_font(env).save(game / catalogue.FONT)
            atlas.save(game / catalogue.ATLAS)

    for name, (driver, decisions, seed) in CORPORA.items():
        print(f"collecting {name} play", flush=True)
        collect(Setup(game, driver), work / name, decisions=decisions, seed=seed, workers=workers)

    scenes = work / "scenes"
    for name, flags in SCENES.items():
        if not (scenes / f"{name}.npz").exists():
            print(f"training {name}", flush=True)
            words = shlex.split(flags.format(battle=shlex.quote(str(scenes / "battle.npz"))))
            corpora = [str(work / corpus) for corpus in CORPORA]
            if code := cli.main(
                ["trainscene", name, *words, "--out", str(scenes), "--corpus", *corpora]
            ):
                sys.exit(code)
        shutil.copyfile(scenes / f"{name}.npz", game / f"{name}.npz")

    student = clone(
        game,
        game,
        work / "cloning",
        ROUNDS,
        seed=LESSON_SEED,
        workers=workers,
        report=lambda line: print(line, flush=True),
    )
    shutil.copyfile(student, game / catalogue.STUDENT)
    if options.install:
        shutil.copytree(game, SHIPPED, dirs_exist_ok=True)


if __name__ == "__main__":
    main()
