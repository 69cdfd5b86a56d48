"""Train a trigger, probe it on real play, and ship it or refuse."""

from __future__ import annotations

import argparse
import shlex
from pathlib import Path

from gb_pixel_env.cli import common
from gb_pixel_env.corpus import Corpus
from gb_pixel_env.corpus.origin import origin
from gb_pixel_env.errors import BadInput
from gb_pixel_env.evaluation.playing import Player
from gb_pixel_env.files import as_text, file_stem, make_folder
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.profile import load_profile
from gb_pixel_env.network import Crop
from gb_pixel_env.recognisers import Phrase, Recogniser
from gb_pixel_env.recognisers.finding import KINDS
from gb_pixel_env.recognisers.page import summary
from gb_pixel_env.recognisers.scene import Roles, Scene
from gb_pixel_env.recognisers.shipping import write_verdict
from gb_pixel_env.recognisers.verdict import Verdict, probe_phrase, train_scene
from gb_pixel_env.teaching.live import with_live_check


def add_arguments(parser: argparse.ArgumentParser) -> None:
    count = common.at_least(0)
    many: common.Result = {"nargs": "+", "action": "extend", "default": []}
    parser.add_argument("name", type=as_text, metavar="NAME", help="what to call the trigger")

    add = parser.add_argument_group("the play to use").add_argument
    add("--corpus", **many, required=True, metavar="DIR", help="episodes to learn from")
    add("--probe", **many, metavar="DIR", help="episodes to judge on (default: part of --corpus)")

    add = parser.add_argument_group("choosing rows").add_argument
    add("--positive-select", required=True, metavar="SELECTOR", help="such as map=10,battle=0")
    add("--ignore-select", **many, metavar="SELECTOR", help="rows that may fire or not")
    add("--hold-select", metavar="SELECTOR", help="rows that a latch must hold through")
    add("--stack", choices=["all", "newest"], default="all", help="the frames that must match")
    add("--first", type=common.at_least(1), metavar="K", help="use each occurrence's first K rows")
    add("--skip", type=count, default=0, metavar="N", help="ignore each occurrence's first N rows")
    add("--margin", type=count, default=0, metavar="N", help="ignore N more rows on each side")
    add("--drop-blank", action="store_true", help="ignore positives whose newest frame is blank")

    add = parser.add_argument_group("the trigger").add_argument
    add("--crop", default=str(Crop()), help="auto, or rows and then columns: 18:20,24:36")
    add("--gate", metavar="FILE", help="read the trigger only while this recogniser fires")
    add("--latch", action="store_true", help="measure a release from the --hold-select rows")
    add(
        "--phrase",
        type=as_text,
        metavar="TEXT",
        help="probe these printed words instead of training",
    )
    add("--font", metavar="FILE", help="the phrase's font (default: that of --game)")

    add = parser.add_argument_group("patching and the verdict").add_argument
    add(
        "--steps",
        type=common.at_least(1),
        default=Scene.steps,
        help="of training (default: %(default)s)",
    )
    add("--no-patch", action="store_true", help="do not retrain on the rows that fool it")
    add("--negatives", **many, metavar="SELECTOR|DIR", help="more to learn from, as a refusal says")
    add("--allow", **many, choices=KINDS, help="train despite these findings of the audit")
    add("--tolerate-false-fires", type=count, default=0, metavar="N")
    add("--tolerate-misses", type=count, default=0, metavar="N")

    add = parser.add_argument_group("the live check").add_argument
    add("--live", type=count, default=0, metavar="N", help="also watch it in N new cold boots")
    add("--driver", default="teacher", choices=["teacher", "student", "random"], help="who plays")
    common.add_game_flags(parser, "--game", default="the one that the corpus was recorded on")
    common.add_job_flags(parser, "scenes/")


def _scene(options: argparse.Namespace, selectors: list[str]) -> Scene:
    auto_crop = options.crop.strip().lower() == "auto"
    return Scene(
        name=options.name,
        positive=options.positive_select,
        ignore=tuple(options.ignore_select),
        hold=options.hold_select,
        negatives=tuple(selectors),
        stack=options.stack,
        first=options.first,
        skip=options.skip,
        margin=options.margin,
        drop_blank=options.drop_blank,
        crop=Crop() if auto_crop else Crop.parse(options.crop),
        auto_crop=auto_crop,
        gate=Recogniser.load(options.gate) if options.gate else None,
        latch=options.latch,
        steps=options.steps,
        patch=not (options.no_patch or options.phrase),
        allow=tuple(options.allow),
        tolerate_false_fires=options.tolerate_false_fires,
        tolerate_misses=options.tolerate_misses,
    )


def _choose_game(options: argparse.Namespace, corpus: Corpus) -> list[str]:
    """Fill in ``--game`` and ``--rom`` from the corpus. Returns any warning."""
    games = catalogue.built_in()
    found = origin(corpus, frozenset(games))
    known = next((name for name, it in games.items() if found.rom_sha1 in it.sha1), None)
    options.game = found.game or known
    options.rom = options.rom or found.rom
    if options.game is None and found.rom_sha1 is None:
        options.game = catalogue.default_game()
        return [
            f"The corpus does not say which game it is from, so it was taken to be {options.game}. "
            "If it is not, give --game."
        ]
    if options.game is None and options.rom:  # a ROM with no profile
        options.game, options.rom = options.rom, None
    if options.game is None:
        raise BadInput(
            f"The corpus is from the ROM with the SHA-1 {found.rom_sha1}, and does not say where "
            "that game is now. Give its profile or taught folder with --game."
        )
    return []


def _font(options: argparse.Namespace) -> str:
    game = common.game_and_rom(options)[0]
    if Path(options.game).is_dir() and (path := Path(options.game, catalogue.FONT)).exists():
        return str(path)
    if (font := (profile := load_profile(game)).file(catalogue.FONT)) is None:
        raise BadInput(
            f"There is no {catalogue.FONT} beside the profile of {profile.name}, so --phrase has "
            "no letters to look for. Give --font the one that gbpixel check learns."
        )
    return game if game in catalogue.built_in() else str(font)


def execute(options: argparse.Namespace) -> common.Result:
    extra = [text for text in options.negatives if Path(text).is_dir()]
    scene = _scene(options, [text for text in options.negatives if text not in extra])
    corpus, probe = Corpus(*options.corpus), Corpus(*options.probe) if options.probe else None
    needs_font = options.phrase is not None and not options.font
    needs_game = (options.live or needs_font) and options.game is None
    warnings = _choose_game(options, corpus) if needs_game else []
    font = _font(options) if needs_font else options.font
    phrase = None if options.phrase is None else Phrase(options.phrase, font)
    if phrase and scene.latch:
        raise BadInput("A phrase has no release to measure. End its latch on another phrase.")
    if options.live:
        setup = common.straying_setup(options, options.driver)
        Roles(scene, Player(setup).game.profile.labels)  # fail now, not after training
    folder = make_folder(options.out or Path("scenes"))

    with common.progress_bar("probing", None) as update:

        def on_stage(stage: str) -> None:
            update(description=stage)

        def build(mistakes: list[Path]) -> Verdict:
            if phrase:
                corpora = filter(None, [corpus, probe])
                return probe_phrase(scene, phrase, *corpora, workers=options.workers)
            more = Corpus(*extra, *mistakes) if extra or mistakes else None
            settings = {"seed": options.seed, "workers": options.workers}
            return train_scene(scene, corpus, probe, extra=more, on_stage=on_stage, **settings)

        if options.live:
            recorded = (it.seed or 0 for each in filter(None, [corpus, probe]) for it in each)
            verdict = with_live_check(
                build,
                setup,
                first_seed=max(options.seed, max(recorded) + 1),
                episodes=options.live,
                mistakes=common.unused_folder(str(folder), f"{file_stem(scene.name)}-live"),
                workers=options.workers,
                on_stage=on_stage,
            )
        else:
            verdict = build([])
    verdict.warnings += warnings
    return write_verdict(verdict, folder, font=font)


def show(result: common.Result) -> None:
    for heading, words in summary(result):
        print(f"{heading + ':':<13}{words}")
    for warning in result["warnings"]:
        print(f"Warning: {warning}")
    if result["verdict"] == "ship":
        print(f"Shipped {result['weights'] or 'the phrase'}, with an entry in {result['entry']}.")
    else:
        print("Refused.", *result["reasons"])
    if areas := result.get("confused_areas"):
        print("It was confused on:", ", ".join(f"map={at} ({n:,})" for at, n in areas.items()))
    if result["paste"]:
        print("To teach it those, add:", shlex.join(result["paste"]))
    print(f"Look at the montages: {result['report']}")
