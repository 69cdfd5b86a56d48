"""Cloning the teacher, then correcting the student on its own mistakes (DAgger). Needs torch."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from gb_pixel_env.common.files import PathLike, make_folder, replace_keeping
from gb_pixel_env.corpus import Corpus
from gb_pixel_env.errors import BadInput
from gb_pixel_env.evaluation.runs import Record
from gb_pixel_env.evaluation.setup import MakeDriver, Setup
from gb_pixel_env.evaluation.statistics import RunScalars
from gb_pixel_env.games.profile import load_profile
from gb_pixel_env.jobs.stages import Result, StageCache, digest
from gb_pixel_env.reports.curves import Curves
from gb_pixel_env.rollout.collecting import collect
from gb_pixel_env.student import Student
from gb_pixel_env.teaching.drivers import NamedDriver
from gb_pixel_env.teaching.efforts import Round
from gb_pixel_env.teaching.learners import LESSONS, Learner, StudentLearner
from gb_pixel_env.teaching.lessons import MakeDaggerPolicy
from gb_pixel_env.teaching.screening import reviewing, screen_runs
from gb_pixel_env.wrappers import GoalMachine, load_goals

__all__ = ["clone"]

_SEEDS_PER_ROUND = 10_000
_FLAWLESS = 0.7  # of a screening. After that, two failures are rare in a student that has had none


def clone(
    game: PathLike,
    goals: PathLike,
    folder: Path,
    rounds: Sequence[Round],
    *,
    rom: PathLike | None = None,
    emulator: str | None = None,
    onto: PathLike | None = None,
    first: PathLike | None = None,
    screen: int = 0,
    enough: int | None = None,
    spare: int = 0,
    seed: int = 0,
    workers: int = 1,
    report: Callable[[str], None] = lambda _: None,
    on_work: Callable[[int, int, int], None] = lambda *_: None,
    prepare: Callable[[Setup, Sequence[Path], Sequence[Record]], Setup] = lambda setup, *_: setup,
    place: Callable[[Setup], Setup] = lambda setup: setup,
    head_start: Sequence[Path] = (),
    advised: Callable[[Corpus], Corpus] = lambda lessons: lessons,
    learner: Learner | None = None,
    failures: int = 4,
    has_time: Callable[[], bool] = lambda: True,
) -> Path:
    """Train a student by DAgger, and return the weights file of the round that screens best.

    With no screening, that is the last.

    Work that is already in ``folder`` is not done again.

    Each round is a stage, so one is made afresh if its inputs differ, and the earlier one is kept.

    Args:
        onto: A student to add goals to. Only the new goals' adapters are trained, so its base
            and its own goals' outputs stay the same to the bit.
        first: A student to go on training, if it has the same goals and controls.
        screen: Runs to play after each round, for TensorBoard curves against training steps.
        enough: After this many rounds, stop at the first whose student crosses in every run,
            or in all but ``spare``. With one to spare, a screening with no failure ends early.
        on_work: Hears the round's number, and its decisions and training steps so far.
        prepare: It may change how a round's lessons are played, given the earlier lessons and
            the runs of the last screening.
        place: It may change where all whole runs begin and end.
        head_start: Folders of the teacher's play, to serve as the first round's lessons.
        advised: It may change the advice in all the lessons so far, before each training.
        learner: Something other than the student, to learn in its place.
        failures: With ``enough``, a screening ends at this many.
        has_time: Asked before each round but the first.
    """
    if not rounds:
        raise BadInput("There are no rounds to clone with. Give at least one Round.")
    shown, profile = GoalMachine(load_goals(goals)).goals, load_profile(game)
    base = None if onto is None else Student.load(onto)
    learner = learner or StudentLearner(shown, profile.controls, base, seed)
    begun = None if first is None else Student.load(first)
    fits = begun and begun.goals == tuple(shown) and begun.controls.fits(profile.controls)
    begun = begun if begun and fits and not begun.weights.chapters else None

    def setup(driver: MakeDriver) -> Setup:
        return place(Setup(game, driver, rom, goals, emulator))

    stages, lessons, screened = StageCache(make_folder(folder)), list[Path](), list[Record]()
    unseen = seed + len(rounds) * _SEEDS_PER_ROUND  # the first seed that no lesson has

    def learn(number: int, plan: Round, last: Path | None, stage: Path) -> Result:
        if learner.adopts(folder, number, stage):
            return {}
        dagger = setup(MakeDaggerPolicy(last, plan.stray))
        if plan.sticky > profile.controls.sticky:
            budget = round(profile.budget / (1 - plan.sticky))
            dagger = replace(dagger, controls={"sticky": plan.sticky}, budget=budget)
        record = functools.partial(
            collect,
            folder=stage / LESSONS,
            seed=seed + number * _SEEDS_PER_ROUND,
            workers=workers,
            on_progress=lambda done: on_work(number, min(done, plan.decisions), 0),
        )
        if number or not head_start:
            lesson = prepare(dagger, lessons, screened)
            if plan.review and (
                review := reviewing(lesson, setup(NamedDriver(str(last))), screened)
            ):
                record(review.open(), decisions=plan.review)
            new = record(lesson.open(), decisions=plan.decisions)
            report(f"round {number}: {new.decisions:,} decisions in {len(new)} episodes")
        folders = filter(Path.exists, (*head_start, *lessons, stage / LESSONS))
        corpus, out = advised(Corpus(*folders)), stage / learner.file
        on_step = functools.partial(on_work, number, plan.decisions)
        loss = learner.learn(corpus, last, out, plan, seed + number, workers, on_step)
        report(f"round {number}: loss {loss:.4f}")
        return {}

    key = digest(setup(MakeDaggerPolicy(None, 0)).open().describe(), seed, learner.onto)
    key = digest(key, begun.sha256) if begun else key
    last, merits = begun.weights.path if begun else None, dict[Path, tuple[float, ...]]()
    with Curves(folder) as curves:
        for number, plan in enumerate(rounds):
            if number and not has_time():
                break
            key, work = digest(key, plan), functools.partial(learn, number, plan, last)
            stage, _ = stages.stage(f"round {number}", key, work)
            lessons.append(stage / LESSONS)
            last = student = (folder / learner.file).with_stem(f"student-{number}")
            made = (stage / learner.file).read_bytes()
            if not student.exists() or student.read_bytes() != made:
                replace_keeping(student, made)
            merits[student] = (number,)
            if not screen:
                continue
            alone, seeds = setup(NamedDriver(str(student))), range(unseen, unseen + screen)
            most = max(failures, spare + 1) if enough else None
            flawless = math.ceil(_FLAWLESS * screen) if spare else None
            screened[:] = screen_runs(alone, stage / "screen", seeds, workers, most, flawless)
            tally = RunScalars([link.name for link in profile.links])
            *_, scalars = map(tally.add, screened)
            curves.add(sum(done.steps for done in rounds[: number + 1]), scalars)
            report(f"round {number}: crossed {tally.crossed}/{tally.runs}")
            reached = sum(len(record["links"]) for record in screened)
            merits[student] = tally.crossed / tally.runs, reached / tally.runs, number
            if enough and number + 1 >= enough and tally.runs - tally.crossed <= spare:
                break
    return max(merits, key=merits.__getitem__)
