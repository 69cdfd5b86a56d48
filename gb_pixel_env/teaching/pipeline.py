"""The teaching pipeline: from a source's profile and teacher to a published, evaluated student."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path

from gb_pixel_env.games.catalogue import STUDENT
from gb_pixel_env.jobs.folders import inside
from gb_pixel_env.jobs.stages import Result
from gb_pixel_env.teaching import conclusion, triggers, verdict
from gb_pixel_env.teaching.course import Course, Expert, Source
from gb_pixel_env.teaching.demonstrated import arrivals
from gb_pixel_env.teaching.demonstrated.finding_goals import FoundGoals, find_goals
from gb_pixel_env.teaching.demonstrated.landmarks import Landmark
from gb_pixel_env.teaching.demonstrated.report import write_report
from gb_pixel_env.teaching.demonstrated.verifying import is_found
from gb_pixel_env.teaching.draft import Draft
from gb_pixel_env.teaching.drivers import NamedDriver
from gb_pixel_env.teaching.efforts import Effort
from gb_pixel_env.teaching.job import Job
from gb_pixel_env.teaching.progress import SMALL_STAGE, cost_of
from gb_pixel_env.teaching.training import CLONING, train_student

_TOO_EASY, _RANDOM_RUNS = 7, 8  # random runs that cross, of so many: no student could double that


@dataclass(frozen=True)
class _Attempt:
    """How far one course was taught.

    Attributes:
        figures: Keys for the result.
        causes: Reasons to refuse it that are already known.
    """

    draft: Draft
    landmark: Landmark | None
    figures: Result = field(default_factory=dict)
    causes: list[Result] = field(default_factory=list)
    goals: FoundGoals = field(default_factory=FoundGoals)


def teach(job: Job, source: Source, student: Path | None = None) -> Result:
    """Teach the source's course. The result's ``verdict`` is to refuse if it has any ``causes``.

    Args:
        student: Weights to keep, so that only the triggers are built.
    """
    for task in (verdict.EVALUATING, verdict.RANDOM_PLAY):
        job.meter.expect(task, SMALL_STAGE)
    course = source()
    attempt = _attempt(course, student)
    draft, doubts = attempt.draft, [*course.doubts, *attempt.goals.doubts()]
    files = draft.published(_finish(attempt.landmark))
    ending, evaluation = conclusion.conclude(course, draft, files, attempt.causes, doubts)
    result = {
        "out": str(job.taught.path),
        "redone": job.stages.redone,
        "caveat": draft.profile.caveat,
        "check": course.check,
        "student": None,
        "failed_link": None,
    }
    result |= attempt.figures | ending
    if course.evidence:
        return write_report(draft, course.evidence, vars(attempt.goals), result, evaluation)
    return result


def _finish(landmark: Landmark | None) -> bytes | None:
    return landmark.finish.pack() if landmark else None


def _attempt(course: Course, student: Path | None) -> _Attempt:
    """Run the stages in order, until one fails.

    If the teacher fails a link after the first, the links before it are still taught.
    """
    draft, landmark, job = course.draft, course.landmark, course.draft.job
    _forecast(draft, course.effort, student)
    job.taught.announce(files := draft.published(_finish(landmark)))
    if course.causes:
        return _Attempt(draft, landmark, causes=list(course.causes))
    if course.evidence and is_found(draft.profile.links[-1].content()) and job.until is None:
        chance = verdict.evaluate_random(draft, files, _RANDOM_RUNS - _TOO_EASY + 1)
        if chance.summary["crossed"]:  # or else it is already too few
            chance = verdict.evaluate_random(draft, files, min(_RANDOM_RUNS, course.effort.runs))
        if chance.summary["crossed"] >= _TOO_EASY:
            why = conclusion.blame_random(job, chance)
            return _Attempt(draft, landmark, {"random": chance.rate}, [why])

    expert = course.make_expert(draft)
    draft, effort = expert.draft, expert.effort(course.effort)
    _forecast(draft, effort, student)
    figures: Result = {}
    causes = []
    if failure := expert.failure:
        screenshot = str(inside(expert.runs, failure["screenshot"]))
        figures["failed_link"] = failure | {"screenshot": screenshot}
        setup = draft.setup(NamedDriver("random"))
        causes.append(why := conclusion.blame(course, "teacher", setup, expert.runs))
        if failure["last_link"] is None:
            job.warn(why["detail"])
            return _Attempt(draft, landmark, figures, causes)
        draft = replace(draft, last_link=failure["last_link"])
        job.warn(f"{why['detail']} Teaching goes on, but only as far as {draft.last_link!r}.")

    draft, goals, built = _triggers_and_student(course, draft, expert, effort, student)
    causes += triggers.refusals(draft, built)
    figures |= {
        "student": str(job.taught.path / STUDENT),
        "goals": [goal.name for goal in draft.goals],
        "triggers": built,
    }
    return _Attempt(draft, landmark and arrivals.tried(landmark, draft), figures, causes, goals)


def _triggers_and_student(
    course: Course, draft: Draft, expert: Expert, effort: Effort, student: Path | None
) -> tuple[Draft, FoundGoals, dict[str, Result]]:
    """Build the triggers, and then the student, whose lessons are played under them.

    Returns the draft with both, any goals that were found, and each trigger's figures.
    """

    def train(draft: Draft) -> Draft:
        if student:
            return draft.with_files({STUDENT: student.read_bytes()})
        return train_student(draft, expert, effort)

    if course.evidence and not draft.plan.all_goals:
        draft, goals = find_goals(draft, expert)
        return train(draft), goals, {goal["name"]: goal for goal in goals.goals}
    draft, built = triggers.build_planned(draft, effort, train)
    return draft, FoundGoals(), built


def _forecast(draft: Draft, effort: Effort, student: Path | None) -> None:
    triggers.forecast(draft, effort)
    draft.job.meter.expect(CLONING, 0 if student else cost_of(effort.likely_rounds()))
