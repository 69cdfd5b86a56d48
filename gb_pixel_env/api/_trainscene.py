"""The ``trainscene`` command."""

from __future__ import annotations

import os
from collections.abc import Iterable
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
from gb_pixel_env.common.files import PathLike, as_text
from gb_pixel_env.corpus import Corpus
from gb_pixel_env.errors import BadInput, one_of, whole_number
from gb_pixel_env.evaluation.setup import Setup
from gb_pixel_env.games.scenes import AUTO, STEPS
from gb_pixel_env.network import Crop
from gb_pixel_env.network.devices import training_on
from gb_pixel_env.recognisers import Recogniser
from gb_pixel_env.recognisers.training import Scene
from gb_pixel_env.teaching.scene_job import SceneJob, font_of, game_of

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
        game, rom, warnings = game_of(learning, rom)
    named = noisy_driver(one_of("driver", driver, DRIVERS))
    flags = {"rom": rom, "state": state, "emulator": emulator, "goals": goals, "budget": budget}
    setup = live and Setup.of_command(game, named, own_goals=driver == "student", **flags)
    job = SceneJob(
        scene,
        learning,
        Corpus(*probes) if probes else None,
        extra,
        None if phrase is None else (as_text(phrase), os.fspath(font or font_of(game))),
        (setup, live) if setup else None,
        first_seed(seed),
        processes_of(workers),
        lambda stage: on_progress(Progress(stage)),
    )
    with training_on(device):
        return TrainSceneResult(**job.run(optional_path(out) or Path("scenes"), warnings))
