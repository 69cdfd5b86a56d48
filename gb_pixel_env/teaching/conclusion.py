"""The end of a teaching: evaluate the student, publish the best one, and explain any refusal."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

from gb_pixel_env.evaluation.runs import read_records
from gb_pixel_env.evaluation.setup import Setup
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.profile import load_profile
from gb_pixel_env.jobs.folders import inside
from gb_pixel_env.jobs.stages import Result, digest
from gb_pixel_env.teaching import causes, verdict
from gb_pixel_env.teaching.course import Course
from gb_pixel_env.teaching.draft import Draft, game_alone
from gb_pixel_env.teaching.job import Job
from gb_pixel_env.teaching.triggers import REFUSE, SHIP
from gb_pixel_env.teaching.verdict import Evaluation, Files

_RANDOM_TOO = (
    "Random play reaches the finish in {crossed} of {runs} runs{beside}. A student must do clearly "
    "better, or reaching it shows nothing. If the film does not end at your finish, correct the "
    "last link. If it does, choose one further on."
)
_KEPT = (
    "The folder keeps its earlier student, and these figures are that one's. On the same runs it "
    "crossed {} times and reached {} links, and the new one {} and {}. The new one is in {}."
)


def conclude(
    course: Course, draft: Draft, files: Files, known: Sequence[Result], doubts: Sequence[Result]
) -> tuple[Result, Evaluation | None]:
    """Publish ``files``. Returns the verdict with its figures, and the student's evaluation.

    Args:
        known: The causes to refuse it that are known already.
        doubts: Causes that count only beside another, and are otherwise warnings.
    """
    job, runs, found = draft.job, course.effort.runs, list(known)
    figures: Result = {}
    evaluation = None
    if catalogue.STUDENT not in files:
        job.taught.publish_findings(files)
    else:
        evaluation = new = verdict.evaluate_student(draft, files, runs)
        earlier = verdict.evaluate_earlier(draft, files, runs)
        if earlier is None or earlier.merit <= new.merit:
            job.taught.publish(files)
        else:
            evaluation, figures = earlier, _keep_earlier(draft, files, earlier, new)
        summary, chance = evaluation.summary, verdict.random_beside(evaluation, draft, files)
        if evaluation.works(chance):
            found = found if evaluation is new else []
        else:
            if verdict.crosses_enough(summary["crossed"], runs):
                found.append(
                    blame_random(job, chance, f", and the student in {summary['crossed']}")
                )
            elif draft.last_link == job.until or not found:  # or else the teacher is to blame
                found.append(blame(course, "student", evaluation.setup, evaluation.folder))
        job.taught.warnings.extend(filter(None, [summary["caveat"]]))
        figures |= {key: summary[key] for key in verdict.FIGURES} | {
            "random": chance.rate,
            "furthest": evaluation.furthest,
            "evaluation": str(evaluation.folder),
        }
    if found:
        found = [*doubts, *found]
    else:
        job.taught.warnings.extend(doubt["detail"] for doubt in doubts)
    ending = {"causes": found, "warnings": job.taught.warnings}
    return {"verdict": REFUSE if found else SHIP, **figures, **ending}, evaluation


def blame(course: Course, who: str, setup: Setup, runs: Path) -> Result:
    """Explain why the runs in that folder failed. ``who`` played them."""

    def explain(folder: Path) -> Result:
        return causes.explain(setup.open(), read_records(runs), who, course.spots, folder)

    return _filmed(course.draft.job, runs, explain)


def blame_random(job: Job, chance: Evaluation, beside: str = "") -> Result:
    """The cause to give when random play reaches the finish."""

    def film(folder: Path) -> Result:
        wins = [record for record in read_records(chance.folder) if record["crossed"]]
        return {"film": causes.film(chance.setup.open(), wins[0], folder) if wins else None}

    detail = _RANDOM_TOO.format(**chance.rate, beside=beside)
    return causes.cause(causes.RANDOM, detail) | _filmed(job, chance.folder, film)


def _filmed(job: Job, runs: Path, work: Callable[[Path], Result]) -> Result:
    folder, found = job.stages.stage("filming", digest(runs.name), work)
    return found | {"film": found["film"] and str(inside(folder, found["film"]))}


def _keep_earlier(draft: Draft, files: Files, earlier: Evaluation, new: Evaluation) -> Result:
    """Keep the folder's earlier student, and return its goals and triggers for the result.

    It gets the new route and finish, if its controls fit them.
    """
    taught = draft.job.taught
    where = taught.set_beside(files)
    taught.warnings.append(_KEPT.format(*earlier.merit, *new.merit, where))
    if load_profile(taught.path).controls.fits(draft.profile.controls):
        way = files.keys() & {*draft.demos, catalogue.TEACHER, catalogue.ATLAS}
        taught.publish(game_alone(files) | {name: files[name] for name in sorted(way)})
    return {"goals": list(earlier.setup.open().goals.machine.goals[1:]), "triggers": {}}
