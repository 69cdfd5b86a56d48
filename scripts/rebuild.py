"""Rebuild and probe Thicket's triggers, and with --student, all else that it ships beside its ROM.

The results gather in WORK/thicket, which `gbpixel run` takes as a game, and the reports in
WORK/scenes. Run it again after an interruption, and it carries on.
"""

from __future__ import annotations

import argparse
import json
import shlex
import shutil
import sys
from pathlib import Path

from gb_pixel_env import cli
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.evaluation.playing import Setup
from gb_pixel_env.games import catalogue
from gb_pixel_env.recognisers.judge import show_score
from gb_pixel_env.teaching.cloning import Round, clone
from gb_pixel_env.teaching.collecting import collect
from gb_pixel_env.teaching.drivers import NamedDriver
from gb_pixel_env.teaching.survey import read_font, survey
from gb_pixel_env.workers import usable_cores

SHIPPED = catalogue.built_in()["thicket"].profile.parent
TEACHER = NamedDriver("teacher", stray=0.04)
DOORS = NamedDriver("teacher", stray=0.04, doors=True)
STUDENT = NamedDriver("student", stray=0.02)
RANDOM = NamedDriver("random")

# Each corpus's driver, decisions and first seed.
Corpora = dict[str, tuple[NamedDriver, int, int]]
FIRST_CORPORA: Corpora = {"teacher": (TEACHER, 200_000, 0), "random": (RANDOM, 20_000, 10_000)}
CORPORA: Corpora = {**FIRST_CORPORA, "doors": (DOORS, 100_000, 20_000)}
PROBES: Corpora = {
    "probe-teacher": (TEACHER, 1_020_000, 3_000_000),
    "probe-doors": (DOORS, 150_000, 3_100_000),
    "probe-student": (STUDENT, 250_000, 3_200_000),
    "probe-random": (RANDOM, 400_000, 3_300_000),
}

# Each recogniser's positives and other flags. A margin of 1 covers a label that is one frame
# ahead of the screen.
SCENES = {
    "battle": "announcement=1 --stack newest --hold-select battle>0 --latch",
    # Only the row's first acorn: shown the whole row, it misses a party of a size it never met.
    "party-row": "party_row=1 --stack newest --margin 1 --crop 4:8,2:8 --gate {battle}",
    # This margin covers a gained level, after which older frames still show the shorter bar.
    "low-health": "bar_shown=1,bar<=16 --ignore-select bar_shown=0,bar<=16 --margin 3 "
    "--crop 18:20,24:36 --gate {battle}",
    "text-box": "text=1,battle=0 --ignore-select battle>0 --stack newest --margin 1 "
    "--crop 24:36,0:40 --hold-select text=1,battle=0 --latch",
    "forest-entry": "map=10 --first 2",
    "forest-exit": "map=11,came_from=10 --first 2",
}
PHRASES = {
    "TUFT joins": "says_joins=1",
    "Race you": "says_race=1",
    "OIL. It": "says_oil=1",
    "LAMP,": "says_lamp=1",
    "mended": "says_mended=1",
    "Everything": "says_blackout=1",
    "Cold feet": "says_offer=1",
    "B: go back": "menu=3",
}

ROUNDS = (
    Round(decisions=80_000, steps=4_000, stray=0.04),
    Round(decisions=80_000, steps=4_000, stray=0.03),
    Round(decisions=100_000, steps=6_000, stray=0.03),
    Round(decisions=120_000, steps=8_000, stray=0.03, rate=1.5e-3),
)
LESSON_SEED = 100_000


class Work:
    def __init__(self, folder: Path) -> None:
        self.folder, self.game = folder, folder / "thicket"
        self.game.mkdir(parents=True, exist_ok=True)

    def copy_shipped(self, *names: str) -> None:
        for name in names:
            shutil.copyfile(SHIPPED / name, self.game / name)

    def collect(self, corpora: Corpora) -> list[str]:
        for name, (driver, decisions, seed) in corpora.items():
            print(f"Collecting {name}", flush=True)
            setup = Setup(self.game, driver, goals=self.game if driver is STUDENT else None)
            collect(
                setup, self.folder / name, decisions=decisions, seed=seed, workers=usable_cores()
            )
        return [str(self.folder / name) for name in corpora]

    def trainscene(self, name: str, out: Path, *flags: str) -> None:
        if not (out / f"{name}.toml").exists():
            print(f"\n{name}", flush=True)
            if code := cli.main(
                ["trainscene", name, "--out", str(out), "--positive-select", *flags]
            ):
                sys.exit(code)

    def recognisers(self, out: Path, *corpora: str) -> None:
        for name, flags in SCENES.items():
            words = shlex.split(flags.format(battle=shlex.quote(str(out / "battle.npz"))))
            self.trainscene(name, out, *words, *corpora)
            shutil.copyfile(out / f"{name}.npz", self.game / f"{name}.npz")

    def student(self) -> None:
        """Lessons are played under pixel goals, so a first set of recognisers comes before them."""
        if not (self.game / catalogue.ATLAS).exists():
            with GBPixelEnv(game=self.game) as env:
                atlas = survey(env, seed=0, decisions=100_000)
                read_font(env).save(self.game / catalogue.FONT)
                atlas.save(self.game / catalogue.ATLAS)
        self.recognisers(self.folder / "first-scenes", "--corpus", *self.collect(FIRST_CORPORA))
        lessons, workers = self.folder / "cloning", usable_cores()
        weights = clone(
            self.game,
            self.game,
            lessons,
            ROUNDS,
            screen=30,
            seed=LESSON_SEED,
            workers=workers,
            report=print,
        )
        shutil.copyfile(weights, self.game / catalogue.STUDENT)

    def triggers(self) -> None:
        corpora, probes, out = self.collect(CORPORA), self.collect(PROBES), self.folder / "scenes"
        self.recognisers(out, "--corpus", *corpora, "--probe", *probes)
        for number, (words, selector) in enumerate(PHRASES.items()):
            flags = [
                "--phrase",
                words,
                "--game",
                str(self.game),
                "--stack",
                "newest",
                "--margin",
                "1",
            ]
            self.trainscene(f"phrase-{number}", out, selector, *flags, "--corpus", *probes)
        print("\n| Trigger | Threshold | Probe rows | False fires | Occurrences caught |")
        print("|---|--:|--:|--:|--:|")
        names = {f"`{name}`": name for name in SCENES}
        names |= {f'"{words}"': f"phrase-{number}" for number, words in enumerate(PHRASES)}
        for title, name in names.items():
            it = json.loads((out / f"{name}.json").read_text())
            print(
                f"| {title} | {show_score(it['threshold']) if it['weights'] else ''} "
                "| {rows:,} | {false_fires}/{probed:,} | {caught:,}/{occurrences:,} |".format(**it)
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, metavar="WORK")
    parser.add_argument("--student", action="store_true", help="also the atlas, font and student")
    parser.add_argument("--install", action="store_true", help="copy the results into the package")
    options = parser.parse_args()
    work = Work(options.work)
    work.copy_shipped(catalogue.PROFILE, catalogue.GOALS, "thicket.gb")
    if options.student:
        work.student()
    else:
        work.copy_shipped(catalogue.ATLAS, catalogue.FONT, *(p.name for p in SHIPPED.glob("*.npz")))
    work.triggers()
    if options.install:
        shutil.copytree(work.game, SHIPPED, dirs_exist_ok=True)


if __name__ == "__main__":
    main()
