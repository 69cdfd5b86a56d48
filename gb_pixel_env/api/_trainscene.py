"""The ``trainscene`` command."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from gb_pixel_env.api._arguments import (
    DRIVERS,
    OnProgress,
    Paths,
    first_seed,
    ignore,
    listed,
    noisy_driver,
    optional_path,
    processes_of,
)
from gb_pixel_env.api.results import Progress, TrainSceneResult
from gb_pixel_env.common.files import PathLike, as_text, file_stem, make_folder
from gb_pixel_env.corpus import Corpus
from gb_pixel_env.corpus.origin import origin
from gb_pixel_env.errors import BadInput, one_of, whole_number
from gb_pixel_env.evaluation.setup import Setup
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.profile import game_and_rom, load_profile
from gb_pixel_env.games.scenes import AUTO, STEPS
from gb_pixel_env.jobs.folders import unused_folder
from gb_pixel_env.network import Crop
from gb_pixel_env.network.devices import training_on
from gb_pixel_env.recognisers import Phrase, Recogniser
from gb_pixel_env.recognisers.training import Scene, Verdict, probe_phrase, train_scene
from gb_pixel_env.recognisers.training.scene import Roles
from gb_pixel_env.recognisers.training.shipping import write_verdict
from gb_pixel_env.teaching.live import with_live_check

_WHOLE_SCREEN = str(Crop())


def trainscene(
    name: str,
    *,
    corpus: Paths,
    probe: Paths = (),
    positive_select: str,
    ignore_select: str | Iterable[str] = (),
    hold_select: str | None = None,
    stack: str = "all",
    first: int | None = None,
    skip: int = 0,
    margin: int = 0,
    drop_blank: bool = False,
    crop: str | Crop = _WHOLE_SCREEN,
    gate: PathLike | None = None,
    latch: bool = False,
    phrase: str | None = None,
    font: PathLike | None = None,
    steps: int = STEPS,
    no_patch: bool = False,
    negatives: Paths = (),
    allow: str | Iterable[str] = (),
    tolerate_false_fires: int = 0,
    tolerate_misses: int = 0,
    live: int = 0,
    driver: str = "teacher",
    game: PathLike | None = None,
    rom: PathLike | None = None,
    state: PathLike | None = None,
    emulator: str | None = None,
    goals: PathLike | None = None,
    budget: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    device: str = "auto",
    out: PathLike | None = None,
    on_progress: OnProgress = ignore,
) -> TrainSceneResult:
    """Train a trigger, probe it on real play, and ship it or refuse.

    Args:
        name: What to call the trigger.
        corpus: The folders of episodes to learn from.
        probe: The folders of episodes to judge on. By default, a fifth of ``corpus``.
        positive_select: A selector for the scene, such as ``"map=10,battle=0"``.
        ignore_select: Selectors for rows that may fire or not.
        hold_select: A selector for the rows that a latch must hold through.
        stack: Whether ``"all"`` four frames must match, or only the ``"newest"``.
        first: Use only this many rows from the start of each occurrence.
        skip: Ignore this many rows at the start of each occurrence.
        margin: Ignore this many more rows on each side of it.
        drop_blank: Ignore positives whose newest frame is blank.
        crop: Rows and then columns, such as ``"18:20,24:36"``, or ``"auto"``.
        gate: A recogniser's file. The trigger is read only while that one fires.
        latch: Measure a release from the ``hold_select`` rows.
        phrase: Printed words to probe, instead of training.
        font: The phrase's font. By default, the game's.
        steps: The most batches to train for.
        no_patch: Do not train again on the rows that fool it.
        negatives: More selectors or corpus folders to learn from, as a refusal suggests.
        allow: The audit's findings to train in spite of: ``blank``, ``twins``, ``previous-room``,
            ``timing``, ``clusters`` or ``place``.
        tolerate_false_fires: Ship with up to this many false fires.
        tolerate_misses: Ship with up to this many missed occurrences.
        live: Also watch it in this many new cold boots.
        driver: Who plays those: ``"teacher"``, ``"student"`` or ``"random"``.
        game: The game of the live check and the font. By default, the corpus's own.
        out: The folder for the results. By default, ``scenes/``.
    """
    extra = [given for given in listed(negatives) if Path(given).is_dir()]
    selectors = [str(given) for given in listed(negatives) if given not in extra]
    auto_crop = str(crop).strip().lower() == AUTO
    scene = Scene(
        name=as_text(name),
        positive=positive_select,
        ignore=listed(ignore_select),
        hold=hold_select,
        negatives=selectors,
        stack=stack,
        first=first,
        skip=skip,
        margin=margin,
        drop_blank=drop_blank,
        crop=_WHOLE_SCREEN if auto_crop else crop,
        auto_crop=auto_crop,
        latch=latch,
        steps=steps,
        gate=Recogniser.load(gate) if gate else None,
        patch=not (no_patch or phrase),
        allow=listed(allow),
        tolerate_false_fires=tolerate_false_fires,
        tolerate_misses=tolerate_misses,
    )
    if not (folders := listed(corpus)):
        raise BadInput("corpus names no folder. Give one that collect recorded.")
    learning, probes, warnings = Corpus(*folders), listed(probe), list[str]()
    live = whole_number("live", live, least=0)
    if game is None and (live or (phrase is not None and not font)):
        game, rom, warnings = _game_of(learning, rom)
    named = noisy_driver(one_of("driver", driver, DRIVERS))
    flags = {"rom": rom, "state": state, "emulator": emulator, "goals": goals, "budget": budget}
    setup = live and Setup.of_command(game, named, own_goals=driver == "student", **flags)
    probing = Corpus(*probes) if probes else None
    corpora = [learning] if probing is None else [learning, probing]
    font = None if phrase is None else os.fspath(font or _font_of(game))
    seed, processes = first_seed(seed), processes_of(workers)
    printed = None if phrase is None or font is None else Phrase(as_text(phrase), font)
    if printed and scene.latch:
        raise BadInput("A phrase has no release to measure. End its latch on another phrase.")
    if setup:
        Roles(scene, setup.open().game.profile.labels)  # fail now, not after training

    def on_stage(stage: str) -> None:
        on_progress(Progress(stage))

    def build(mistakes: Sequence[Path]) -> Verdict:
        if printed:
            return probe_phrase(scene, printed, *corpora, workers=processes)
        more = Corpus(*extra, *mistakes) if extra or mistakes else None
        return train_scene(
            scene, learning, probing, extra=more, seed=seed, workers=processes, on_stage=on_stage
        )

    with training_on(device):
        folder = make_folder(optional_path(out) or Path("scenes"))
        if setup:
            recorded = max(episode.seed or 0 for each in corpora for episode in each)
            verdict = with_live_check(
                build,
                setup,
                first_seed=max(seed, recorded + 1),
                episodes=live,
                mistakes=unused_folder(str(folder), f"{file_stem(scene.name)}-live"),
                workers=processes,
                on_stage=on_stage,
            )
        else:
            verdict = build([])
    verdict.warnings += warnings
    return TrainSceneResult(**write_verdict(verdict, folder, font=font))


def _game_of(corpus: Corpus, rom: PathLike | None) -> tuple[PathLike, PathLike | None, list[str]]:
    """The game and the ROM that a corpus was recorded on, and any warning."""
    found = origin(corpus, frozenset(catalogue.built_in()))
    game, rom = found.game or catalogue.name_of(found.rom_sha1), rom or found.rom
    if game is not None:
        return game, rom, []
    if found.rom_sha1 is None:
        game = catalogue.default_game()
        warning = f"The corpus does not say which game it is from, so it was taken to be {game}."
        return game, rom, [f"{warning} If it is not, give --game."]
    if rom:  # a ROM with no profile
        return rom, None, []
    raise BadInput(
        f"The corpus is from the ROM with the SHA-1 {found.rom_sha1}, and does not say where "
        "that game is now. Give its profile or taught folder with --game."
    )


def _font_of(game: PathLike | None) -> str:
    """A built-in name, or the path of the game's font."""
    name = game_and_rom(game, None)[0]
    if catalogue.is_name(name):
        return str(name)
    if name and (path := Path(name, catalogue.FONT)).is_file():
        return str(path)
    if (font := (profile := load_profile(name)).file(catalogue.FONT)) is None:
        raise BadInput(
            f"There is no {catalogue.FONT} beside the profile of {profile.name}, so --phrase has "
            "no letters to look for. Give --font the one that gbpixel check learns."
        )
    return str(font)
