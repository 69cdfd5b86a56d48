"""The commands, as Python functions.

Each takes its command's flags as keyword arguments, with ``_`` for ``-``, and returns a result
whose attributes are the command's JSON keys. Bad input raises ``BadInput``. A refusal is a
result, and not an error. Nothing is printed.

These arguments mean the same in every function that has them.

| Argument | Meaning |
|---|---|
| ``game`` | A built-in name, a profile, a taught folder or a ROM. By default, the built-in game |
| ``rom`` | The ROM. By default the profile's own, or the one in ``$GBPIXEL_ROMS`` with its hash |
| ``state`` | A state to start from, instead of a cold boot. ``run`` and ``collect`` take a list |
| ``emulator`` | ``"pyboy"`` or ``"gambatte"``. By default PyBoy, if it supports the ROM |
| ``goals`` | A goal file, ``"none"`` or ``"oracle"``. By default the game's own |
| ``budget`` | Decisions an episode. By default the profile's |
| ``seed`` | The first seed |
| ``workers`` | The number of processes. By default, one a core |
| ``device`` | Where torch trains, such as ``"cpu"``. By default, a GPU if it has one |
| ``ray`` | The address of a Ray cluster to play on: ``HOST:PORT``, or ``"auto"`` |
| ``out`` | The folder for the results. The same call resumes a job that was interrupted |
| ``on_progress`` | It is called with a ``Progress`` as the work goes on |
"""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from gb_pixel_env.corpus import Corpus, Selector, occurrences
from gb_pixel_env.corpus.export import export_minari
from gb_pixel_env.corpus.folder import EPISODES
from gb_pixel_env.corpus.origin import KIND as CORPUS
from gb_pixel_env.corpus.origin import origin
from gb_pixel_env.corpus.select import commonest_stacks
from gb_pixel_env.demos.keyboard import MARK, KeyboardPlay, rules_to_watch
from gb_pixel_env.demos.real_time import RealTimePlay
from gb_pixel_env.demos.tape import Tape
from gb_pixel_env.discovery import expedition, explorer, looking
from gb_pixel_env.discovery.doors import geography
from gb_pixel_env.discovery.found_profile import FoundProfile
from gb_pixel_env.emulators.rom import cache_folder
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.errors import BadInput, chance, one_of, whole_number
from gb_pixel_env.evaluation import comparing, replaying
from gb_pixel_env.evaluation.hindsight import Hindsight
from gb_pixel_env.evaluation.reporting import OUTPUTS, report_runs
from gb_pixel_env.evaluation.runs import KIND as RUN
from gb_pixel_env.evaluation.setup import Setup
from gb_pixel_env.files import (
    PathLike,
    as_text,
    file_stem,
    recipe_path,
    replace_keeping,
    write_json,
)
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.profile import game_and_rom, load_profile
from gb_pixel_env.games.scenes import AUTO, STEPS
from gb_pixel_env.jobs.cluster import Cluster
from gb_pixel_env.jobs.folders import claim_folder, default_folder, unfinished, unused_folder
from gb_pixel_env.jobs.workers import Workers, usable_cores
from gb_pixel_env.network import Crop
from gb_pixel_env.network.devices import training_on
from gb_pixel_env.recognisers import Recogniser
from gb_pixel_env.recognisers.training import Scene
from gb_pixel_env.reports.montage import montage as draw_montage
from gb_pixel_env.results import (
    BenchmarkResult,
    CheckResult,
    CollectResult,
    CompareResult,
    ExploreResult,
    ExportResult,
    GamesResult,
    LookResult,
    MontageResult,
    PlayResult,
    Progress,
    ReplayResult,
    RunResult,
    TeachResult,
    TrainSceneResult,
)
from gb_pixel_env.rollout import collecting
from gb_pixel_env.suite import benchmark as protocol
from gb_pixel_env.suite import roms
from gb_pixel_env.teaching.checks import checking
from gb_pixel_env.teaching.choosing import pipeline_for
from gb_pixel_env.teaching.drivers import NamedDriver, guide
from gb_pixel_env.teaching.efforts import EFFORTS
from gb_pixel_env.teaching.pipeline import WORK
from gb_pixel_env.teaching.plan import Plan
from gb_pixel_env.teaching.replay_policy import with_replay
from gb_pixel_env.teaching.scene_job import SceneJob, font_of, game_of
from gb_pixel_env.wrappers import GoalMachine, load_goals

__all__ = [
    "BenchmarkResult",
    "CheckResult",
    "CollectResult",
    "CompareResult",
    "ExploreResult",
    "ExportResult",
    "GamesResult",
    "LookResult",
    "MontageResult",
    "PlayResult",
    "Progress",
    "ReplayResult",
    "RunResult",
    "TeachResult",
    "TrainSceneResult",
    "benchmark",
    "check",
    "collect",
    "compare",
    "explore",
    "export",
    "games",
    "look",
    "montage",
    "play",
    "replay",
    "run",
    "teach",
    "trainscene",
]

Paths = PathLike | Iterable[PathLike]
OnProgress = Callable[[Progress], None]
STRAY, MOST_STRAY = 0.03, 0.5
EXPLORING_MINUTES, _A_DAY = expedition.MINUTES, 1440
BENCHMARK_RUNS = protocol.RUNS
WHOLE_SCREEN = str(Crop())
DRIVERS = ("teacher", "student", "random", "explore")
_CHECK, _TEACH = "check", "teach"
_TAUGHT = catalogue.PROFILE, catalogue.GOALS, catalogue.FONT, catalogue.ATLAS, "*.npz", WORK


def _ignore(_: object) -> None:
    pass


def run(
    game: PathLike | None = None,
    *,
    rom: PathLike | None = None,
    state: PathLike | Sequence[PathLike] | None = None,
    emulator: str | None = None,
    goals: PathLike | None = None,
    budget: int | None = None,
    runs: int = 30,
    policy: PathLike = "student",
    drive: Mapping[str, PathLike] | Iterable[str] = (),
    no_film: bool = False,
    sticky: float | None = None,
    start_at: str | None = None,
    seed: int = 0,
    workers: int | None = None,
    ray: str | None = None,
    out: PathLike | None = None,
    on_progress: OnProgress = _ignore,
) -> RunResult:
    """Play cold boots, grade them, and write their records, curves, timeline and film.

    Args:
        runs: How many to play. Run ``i`` has the seed ``seed + i``.
        policy: ``"student"``, ``"teacher"`` or ``"random"``; a student's file; the ``.zip`` of a
            Stable-Baselines3 or sb3-contrib model that you trust; ``"MODULE:CALLABLE"``; or for
            one winning run's actions played blind, ``"replay"`` or a run folder.
        drive: The files of other policies to drive some goals: ``{"duel": "ppo.zip"}``, or
            ``["duel=ppo.zip"]``.
        no_film: Do not film a run.
        sticky: The chance that the previous action is played again. By default, the profile's.
        start_at: Begin each run just after this link.
    """
    seeds = range(seed := _seed(seed), seed + whole_number("runs", runs, least=1))
    driver = NamedDriver(os.fspath(policy), by_goal=_assignments(drive))
    setup = Setup.of_command(
        game,
        driver,
        own_goals=True,
        rom=rom,
        state=state,
        emulator=emulator,
        goals=goals,
        budget=budget,
    )
    setup = replace(
        setup,
        controls={"sticky": sticky},
        start_at=None if start_at is None else (as_text(start_at), guide),
    )
    rollout, crew = with_replay(setup, driver).open(), _workers(workers, ray)
    recipe = rollout.describe() | {"seed": seed}
    folder = _path(out) or default_folder("runs", rollout.game.profile.name, RUN, recipe)
    claim_folder(folder, RUN, recipe, *OUTPUTS, notes={"paths": setup.paths()})
    with unfinished(folder):
        summary = report_runs(
            rollout, folder, seeds, crew, film=not no_film,
            on_run=lambda *now: on_progress(Progress(*now)),
        )  # fmt: skip
    return RunResult(**summary)


def collect(
    game: PathLike | None = None,
    *,
    rom: PathLike | None = None,
    state: PathLike | Sequence[PathLike] | None = None,
    emulator: str | None = None,
    goals: PathLike | None = None,
    budget: int | None = None,
    driver: str = "teacher",
    decisions: int = 50_000,
    stray: float = STRAY,
    doors: bool = False,
    seed: int = 0,
    workers: int | None = None,
    ray: str | None = None,
    out: PathLike | None = None,
    on_progress: OnProgress = _ignore,
) -> CollectResult:
    """Record a corpus of whole episodes, with every label.

    Args:
        driver: ``"teacher"``, ``"student"``, ``"random"`` or ``"explore"``.
        decisions: Record until the folder holds this many.
        stray: The chance, on each decision, that a burst of random buttons starts. At most 0.5.
        doors: Have the teacher go in and out of doors on purpose.
    """
    decisions, seed = whole_number("decisions", decisions, least=1), _seed(seed)
    exploring = one_of("driver", driver, DRIVERS) == "explore"
    named = _straying("random" if exploring else driver, chance("stray", stray, MOST_STRAY), doors)
    setup = Setup.of_command(
        game,
        named,
        own_goals=driver == "student",
        rom=rom,
        state=state,
        emulator=emulator,
        goals=goals,
        budget=budget,
    )
    rollout, crew = setup.open(), _workers(workers, ray)
    recipe = rollout.describe() | {"stray": named.stray, "doors": doors, "seed": seed}
    recipe |= {"driver": driver} if exploring else {}
    folder = _path(out) or default_folder("corpora", rollout.game.profile.name, CORPUS, recipe)
    claim_folder(folder, CORPUS, recipe, EPISODES, notes={"paths": setup.paths()})
    if exploring:
        record = functools.partial(explorer.collect, rollout.game)
    else:
        rollout.game.budget = min(rollout.game.budget, decisions)
        record = functools.partial(collecting.collect, rollout)
    with unfinished(folder):
        corpus = record(
            folder, decisions=decisions, seed=seed, workers=crew,
            on_progress=lambda done: on_progress(Progress("decisions", done, decisions)),
        )  # fmt: skip
    return CollectResult(
        decisions=corpus.decisions, episodes=len(corpus), lost=collecting.lost_seeds(folder),
        **geography(corpus), driver=driver, out=str(folder),
    )  # fmt: skip


def explore(
    game: PathLike | None = None,
    *,
    rom: PathLike | None = None,
    state: PathLike | None = None,
    emulator: str | None = None,
    decisions: int | None = None,
    minutes: int = EXPLORING_MINUTES,
    seed: int = 0,
    workers: int | None = None,
    ray: str | None = None,
    out: PathLike | None = None,
    on_progress: OnProgress = _ignore,
) -> ExploreResult:
    """Go from a bare ROM, or a profile with gaps, to a profile, a map and a way to each scene.

    Args:
        decisions: How many to explore for, at most 300,000. By default 80,000, or twice that if
            a decision is under 12 frames. A larger number in the same ``out`` carries on.
        minutes: Stop exploring after this long, even with decisions left. Writing it all down
            gets about two minutes more. The same call then carries on.
    """
    minutes = whole_number("minutes", minutes, least=1, most=_A_DAY)
    if decisions is not None:
        decisions = whole_number("decisions", decisions, least=1, most=explorer.MOST_DECISIONS)
    seed, crew, kind = _seed(seed), _workers(workers, ray), expedition.KIND
    with contextlib.closing(_open_game(game, rom, state, emulator)) as opened:
        job = expedition.Expedition(
            opened, seed=seed, workers=crew, on_progress=lambda *now: on_progress(Progress(*now))
        )
        folder = _path(out) or default_folder("explored", job.name, kind, job.recipe)
        claim_folder(folder, kind, job.recipe, *expedition.OUTPUTS)
        with unfinished(folder):
            return ExploreResult(**job.run(folder, decisions, minutes))


def look(
    game: PathLike | None = None,
    *,
    press: str | None = None,
    demo: PathLike | None = None,
    rom: PathLike | None = None,
    state: PathLike | None = None,
    emulator: str | None = None,
    out: PathLike | None = None,
) -> LookResult:
    """Press some words with no window, and save the full-size screen and the labels after each.

    Args:
        press: A start script's words, at most 200. They follow the profile's own start.
        demo: A demonstration to play first, in place of that start.
        out: A folder of an earlier look has its pictures replaced.
    """
    with contextlib.closing(_open_game(game, rom, state, emulator, jitter=False)) as opened:
        before, words = looking.words_of(opened, press and as_text(press), _path(demo))
        folder = _path(out) or unused_folder("looks", opened.rom.path.stem)
        claim_folder(folder, looking.KIND, {}, looking.PICTURES, looking.SHEET)
        return LookResult(**looking.look(opened, before, words, folder))


def trainscene(
    name: str,
    *,
    corpus: Paths,
    positive_select: str,
    probe: Paths = (),
    ignore_select: str | Iterable[str] = (),
    hold_select: str | None = None,
    stack: str = "all",
    first: int | None = None,
    skip: int = 0,
    margin: int = 0,
    drop_blank: bool = False,
    crop: str | Crop = WHOLE_SCREEN,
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
    on_progress: OnProgress = _ignore,
) -> TrainSceneResult:
    """Train a trigger, probe it on real play, and ship it or refuse.

    Args:
        name: What to call the trigger.
        corpus: The folders of episodes to learn from.
        positive_select: A selector for the scene, such as ``"map=10,battle=0"``.
        probe: The folders of episodes to judge on. By default, a fifth of ``corpus``.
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
        steps: The batches to train for.
        no_patch: Do not train again on the rows that fool it.
        negatives: More selectors or corpus folders to learn from, as a refusal suggests.
        allow: The audit's findings to train in spite of.
        tolerate_false_fires: Ship with up to this many.
        tolerate_misses: Ship with up to this many.
        live: Also watch it in this many new cold boots.
        driver: Who plays those: ``"teacher"``, ``"student"`` or ``"random"``.
        game: The game of the live check and the font. By default, the corpus's own.
    """
    extra = [it for it in _listed(negatives) if Path(it).is_dir()]
    auto_crop = str(crop).strip().lower() == AUTO
    scene = Scene(
        name=as_text(name), positive=positive_select, ignore=_listed(ignore_select),
        hold=hold_select, negatives=[str(it) for it in _listed(negatives) if it not in extra],
        stack=stack, first=first, skip=skip, margin=margin, drop_blank=drop_blank,
        crop=WHOLE_SCREEN if auto_crop else crop, auto_crop=auto_crop, latch=latch, steps=steps,
        gate=Recogniser.load(gate) if gate else None, patch=not (no_patch or phrase),
        allow=_listed(allow), tolerate_false_fires=tolerate_false_fires,
        tolerate_misses=tolerate_misses,
    )  # fmt: skip
    if not (folders := _listed(corpus)):
        raise BadInput("corpus names no folder. Give one that collect recorded.")
    learning, probes, warnings = Corpus(*folders), _listed(probe), list[str]()
    if game is None and (whole_number("live", live, least=0) or (phrase is not None and not font)):
        game, rom, warnings = game_of(learning, rom)
    named = _straying(one_of("driver", driver, DRIVERS[:-1]))
    flags = {"rom": rom, "state": state, "emulator": emulator, "goals": goals, "budget": budget}
    setup = live and Setup.of_command(game, named, own_goals=driver == "student", **flags)
    job = SceneJob(
        scene, learning, Corpus(*probes) if probes else None, extra,
        None if phrase is None else (as_text(phrase), os.fspath(font or font_of(game))),
        (setup, live) if setup else None,
        _seed(seed), _processes(workers), lambda stage: on_progress(Progress(stage)),
    )  # fmt: skip
    with training_on(device):
        return TrainSceneResult(**job.run(_path(out) or Path("scenes"), warnings))


def teach(
    game: PathLike | None = None,
    *,
    rom: PathLike | None = None,
    state: PathLike | None = None,
    emulator: str | None = None,
    demo: Paths = (),
    actions: str | Sequence[str] | None = None,
    effort: str = "quick",
    until: str | None = None,
    seed: int = 0,
    workers: int | None = None,
    device: str = "auto",
    out: PathLike | None = None,
    on_progress: OnProgress = _ignore,
    on_problem: Callable[[str], None] = _ignore,
    on_links: Callable[[str], None] = _ignore,
) -> TeachResult:
    """Go from demonstrations, a route or a bare ROM to a student, its triggers and a goal file.

    Args:
        demo: Up to 8 demonstrations: their files, folders that ``play`` wrote, or a built-in
            game's name. With none and no route, it takes the game's own, or else explores.
        actions: With demonstrations, the student's actions, such as ``["left", "right&a"]``.
        effort: ``"quick"`` or ``"full"``.
        until: Teach the route only as far as this link.
        out: By default ``taught/NAME``, or ``game`` itself if that is a taught folder.
        on_problem: It is told of each failed link or refused trigger as soon as that is known.
        on_links: It is given a picture of a demonstration's links, before the long work starts.
    """
    with training_on(device), _open_game(game, rom, state, emulator) as opened:
        taught = game and not catalogue.is_name(game) and recipe_path(Path(game), _TEACH).exists()
        name = file_stem(FoundProfile(opened).name)
        folder = _path(out or (game if taught else None)) or Path("taught", name)
        pipeline = pipeline_for(
            opened, folder, EFFORTS[one_of("effort", effort, EFFORTS)], demos=_listed(demo),
            actions=actions, on_links=lambda path: on_links(str(path)),
            until=until and as_text(until), seed=_seed(seed), workers=_processes(workers),
            listener=lambda doing, share, left: on_progress(Progress(doing, share, 1, left)),
            on_problem=on_problem,
        )  # fmt: skip
        recipe = {"rom_sha1": opened.rom.sha1}
        claim_folder(folder, _TEACH, recipe, *_TAUGHT, *pipeline.outputs)
        with unfinished(folder):
            result = pipeline.teach()
            write_json(recipe_path(folder, _TEACH), _TEACH, 1, recipe | result)
    return TeachResult(**result)


def games(
    action: str = "list",
    names: Paths = (),
    *,
    on_download: Callable[[dict[str, Any]], None] = _ignore,
) -> GamesResult:
    """List the benchmark's free games, download their ROMs, or take in those that you have.

    Args:
        action: ``"list"``, ``"get"`` or ``"import"``.
        names: The games to get, by default all. To import, ROMs or folders of them.
        on_download: It is given each game, with its licence, before that is downloaded.
    """
    given, added = _listed(names), []
    if one_of("action", action, ("list", "get", "import")) == "get":
        added = roms.get(given or list(catalogue.suite()), on_download)
    elif bool(given) != (action == "import"):
        raise BadInput("Use gbpixel games, games get [NAME...] or games import FOLDER.")
    elif given:
        added = roms.take([Path(it).expanduser() for it in given])
    listed = list(map(roms.entry, catalogue.suite()))
    return GamesResult(games=listed, added=added, cache=str(cache_folder()))


def benchmark(
    *,
    policy: PathLike = "random",
    goals: PathLike | None = None,
    games: Paths = (),
    runs: int = BENCHMARK_RUNS,
    seed: int = 0,
    workers: int | None = None,
    device: str = "auto",
    ray: str | None = None,
    out: PathLike | None = None,
    on_progress: OnProgress = _ignore,
) -> BenchmarkResult:
    """Score one policy over the suite, under sticky actions, on the reserved test seeds.

    Args:
        policy: As for ``run``, or ``"teach"``, to teach each game from its demonstration. In a
            path, ``{game}`` stands for each game's name.
        goals: A goal file for the policy, with ``{game}`` likewise. By default, the game's own.
        games: By default, the whole suite. Any profile with links will do.
        runs: Of each game.
        seed: The seed to teach with, at most 10,000,000.
    """
    policy, runs = os.fspath(policy), whole_number("runs", runs, least=1)
    seed = whole_number("seed", seed, least=0, most=protocol.LAST_TRAINING_SEED)
    if policy == "teacher" or goals == "oracle":
        raise BadInput("The teacher and the oracle read memory, so have no score. Use gbpixel run.")
    if (taught := policy == protocol.TEACH) and goals:
        raise BadInput("--policy teach finds its own goals. Leave out --goals.")
    entrants, rows = protocol.entrants(_listed(games), taught=taught), list[Any]()
    with training_on(device):
        _workers(workers, ray)  # a bad address should not wait for hours of teaching
    recipe = {"policy": as_text(policy), "goals": goals and as_text(goals), "seed": seed}
    folder = _path(out) or default_folder("benchmarks", Path(policy).stem, protocol.KIND, recipe)
    claim_folder(folder, protocol.KIND, recipe, *protocol.OUTPUTS, *entrants)
    with unfinished(folder):
        for name, entrant in entrants.items():

            def tell(now: Progress, name: str = entrant.name) -> None:
                share = len(rows) / len(entrants)
                on_progress(Progress(f"{name}: {now.doing}", share, 1))

            player, its_goals = (
                it and os.fspath(it).replace(protocol.PLACEHOLDER, name) for it in (policy, goals)
            )
            teaching, played = dict[str, Any](), None
            if taught:
                teacher = functools.partial(teach, seed=seed, workers=workers, device=device)
                made, teaching = entrant.teach(folder / name, teacher, tell)
                player, its_goals = made and made / catalogue.STUDENT, made
            if player:
                played = run(
                    entrant.game, policy=player, goals=its_goals, sticky=protocol.STICKY,
                    seed=protocol.TEST_SEED, runs=runs, no_film=True, workers=workers, ray=ray,
                    out=folder / name / "runs", on_progress=tell,
                )  # fmt: skip
            rows.append(entrant.row(runs, played) | teaching)
        return BenchmarkResult(**protocol.report(folder, as_text(policy), rows))


def check(
    game: PathLike | None = None,
    *,
    rom: PathLike | None = None,
    state: PathLike | None = None,
    emulator: str | None = None,
    seed: int = 0,
    out: PathLike | None = None,
) -> CheckResult:
    """Try a profile against a ROM, and write a report and a picture of what it reads."""
    with _open_game(game, rom, state, emulator) as opened:
        Plan(opened.profile)  # a fault in it should leave no folder
        folder = _path(out) or unused_folder("checks", opened.profile.name)
        claim_folder(
            folder, _CHECK, {"rom_sha1": opened.rom.sha1}, checking.PICTURE, catalogue.FONT
        )
        report = checking.check(opened, folder, seed=_seed(seed))
    write_json(path := recipe_path(folder, _CHECK), _CHECK, 1, report)
    return CheckResult(**report, report=str(path))


def compare(first: PathLike, second: PathLike) -> CompareResult:
    """Pair two run folders by seed, and test whether one crosses more often."""
    return CompareResult(**comparing.compare(first, second))


def replay(
    folder: PathLike,
    *,
    seed: int | None = None,
    decisions: str | None = None,
    game: PathLike | None = None,
    rom: PathLike | None = None,
    goals: PathLike | None = None,
    state: PathLike | Sequence[PathLike] | None = None,
    out: PathLike | None = None,
) -> ReplayResult:
    """Film a recorded run. Give the game's files only if they have moved since.

    Args:
        folder: A run folder.
        seed: The run. By default, the first that failed.
        decisions: Film only these, such as ``"800:1000"``.
        out: By default, the run folder.
    """
    paths = {"game": game, "rom": rom, "goals": goals, "state": state}
    moved = {key: path for key, path in paths.items() if path}
    return ReplayResult(
        **replaying.replay(Path(folder), seed, decisions, moved, Path(out or folder), guide)
    )


def export(
    corpus: Paths,
    *,
    minari: str,
    game: PathLike | None = None,
    goals: PathLike | None = None,
    on_progress: OnProgress = _ignore,
) -> ExportResult:
    """Write a corpus as a lossless Minari dataset, in Minari's own folder of datasets.

    Args:
        corpus: One or more corpus folders.
        minari: The dataset's id, such as ``"mine/forest-v0"``.
        game: For episodes that were recorded without their ending, the game whose links grade
            them. By default, the corpus's own.
        goals: For episodes that were played without goals, a goal file to work them out with, or
            ``"none"``. By default, the game's own.
    """
    episodes = Corpus(*_listed(corpus))
    found = origin(episodes, frozenset(catalogue.built_in()))
    game = game_and_rom(game, None)[0] if game else found.game or catalogue.name_of(found.rom_sha1)
    profile = load_profile(game)
    source = None if goals == "none" else goals or profile.file(catalogue.GOALS)
    machine = GoalMachine(load_goals(source)) if source else None
    count, steps, folder = export_minari(
        episodes, minari, goals=machine.goals if machine else (),
        story_of=Hindsight(profile, machine),
        on_episode=lambda done: on_progress(Progress("episodes", done, len(episodes))),
    )  # fmt: skip
    return ExportResult(episodes=count, steps=steps, minari=minari, out=str(folder))


def montage(
    corpus: Paths, *, select: str | None = None, stack: str = "all", out: PathLike | None = None
) -> MontageResult:
    """Draw a spread of the rows that a selector picks.

    Args:
        corpus: One or more corpus folders.
        select: A selector. By default, every row.
        stack: Whether ``"all"`` four frames must match, or only the ``"newest"``.
    """
    episodes, frames = Corpus(*_listed(corpus)), one_of("stack", stack, ("all", "newest"))
    selector = Selector.parse(select, episodes.label_names) if select else None
    rows, stacks = commonest_stacks(episodes, selector, "all" if frames == "all" else "newest")
    if not rows:
        return MontageResult(rows=0, montage=None, earlier=None)
    path = (_path(out) or unused_folder("scenes", "montage")) / "montage.png"
    earlier = replace_keeping(path, draw_montage([(f"x{count}", it) for count, it in stacks]))
    return MontageResult(rows=rows, montage=str(path), earlier=str(earlier) if earlier else None)


def play(
    game: PathLike | None = None,
    *,
    rom: PathLike | None = None,
    state: PathLike | None = None,
    emulator: str | None = None,
    goals: PathLike | None = None,
    watch: Paths = (),
    real_time: bool = False,
    speed: int = 1,
    seed: int = 0,
    out: PathLike | None = None,
) -> PlayResult:
    """Open a window to play by keyboard, watch the triggers' scores, mark scenes and record.

    It writes ``play.demo``, which ``teach`` takes. An earlier one is kept under another name.

    Args:
        real_time: Play as on a console, in colour and with held keys. It records no corpus.
        watch: More recognisers' files, to show their scores.
        speed: A multiple of the console's speed, or 0 for no limit.
        out: A folder of earlier play is added to.
    """
    setup = Setup.of_command(
        game, NamedDriver("random"), own_goals=True, rom=rom, state=state, goals=goals
    )
    speed = whole_number("speed", speed, least=0)
    if real_time and (watch or goals):
        raise BadInput("--real-time shows no triggers. Leave it out, or --watch and --goals.")
    with _open_game(game, rom, state, emulator, sticky=0, jitter=not real_time) as opened:
        rules = rules_to_watch(setup.goals, _listed(watch))
        folder = _path(out) or unused_folder("corpora", opened.profile.name)
        earlier = [it.seed + 1 for it in Corpus.so_far(folder) if it.seed is not None]
        tape = Tape(opened, folder / catalogue.DEMO)
        person = (
            RealTimePlay(tape, speed)
            if real_time
            else KeyboardPlay(opened, rules, tape, seed=max([_seed(seed), *earlier]), speed=speed)
        )
        with person.open():
            recipe = {"driver": KeyboardPlay.name, "rom_sha1": opened.rom.sha1}
            claim_folder(folder, CORPUS, recipe, EPISODES, notes={"paths": setup.paths()})
            person.play()
    corpus = Corpus.so_far(folder)
    return PlayResult(
        decisions=corpus.decisions,
        episodes=len(corpus),
        marked=sum(len(occurrences(episode.labels()[MARK] > 0)) for episode in corpus),
        states=list(map(str, person.states)),
        demo=str(tape.path) if tape.written else None,
        out=str(folder),
    )


def _open_game(
    game: PathLike | None,
    rom: PathLike | None,
    state: PathLike | None,
    emulator: str | None,
    **options: Any,
) -> GBPixelEnv:
    """A profile's caveat comes with any complaint, since it may be the cause."""
    game, rom = game_and_rom(game, rom)
    try:
        return GBPixelEnv(game=game, rom=rom, state=state, emulator=emulator, **options)
    except BadInput as error:
        caveat = load_profile(game).caveat
        raise BadInput(f"{error} {caveat}") if caveat else error from None


def _straying(name: str, stray: float = STRAY, doors: bool = False) -> NamedDriver:
    return NamedDriver(name, 0 if name == "random" else stray, doors)


def _assignments(drive: Mapping[str, PathLike] | Iterable[str]) -> tuple[tuple[str, str], ...]:
    if isinstance(drive, Mapping):
        return tuple((goal, os.fspath(file)) for goal, file in drive.items())
    pairs = []
    for text in _listed(drive):
        goal, _, file = (part.strip() for part in text.partition("="))
        if not (goal and file):
            raise BadInput(f"--drive needs GOAL=FILE, such as battle=ppo.zip, not {text!r}.")
        pairs.append((as_text(goal), file))
    return tuple(pairs)


def _seed(seed: int) -> int:
    return whole_number("seed", seed, least=0)


def _processes(workers: int | None) -> int:
    return usable_cores() if workers is None else whole_number("workers", workers, least=1)


def _workers(workers: int | None, ray: str | None) -> Workers:
    processes = _processes(workers)
    return processes if ray is None else Cluster(ray, workers)


def _path(out: PathLike | None) -> Path | None:
    return None if out is None else Path(out).expanduser()


def _listed(given: Any) -> list[Any]:
    """A lone path or text counts as a list of one."""
    return [given] if isinstance(given, str | os.PathLike) else list(given or ())
