"""The teaching pipeline: from a source's profile and teacher to a published, evaluated student."""

from __future__ import annotations

from pathlib import Path

from gb_pixel_env.games.catalogue import STUDENT
from gb_pixel_env.jobs.stages import Result
from gb_pixel_env.teaching import conclusion, verdict
from gb_pixel_env.teaching.attempt import Attempt, attempt, forecast
from gb_pixel_env.teaching.chapters.book import can_have_chapters, teach_chapters
from gb_pixel_env.teaching.course import Course, Source
from gb_pixel_env.teaching.demonstrated import arrivals
from gb_pixel_env.teaching.demonstrated.landmarks import Landmark
from gb_pixel_env.teaching.demonstrated.report import write_report
from gb_pixel_env.teaching.demonstrated.verifying import is_found
from gb_pixel_env.teaching.job import Job
from gb_pixel_env.teaching.progress import SMALL_STAGE

_TOO_EASY, _RANDOM_RUNS = 7, 8  # random runs that cross, of so many: no student could double that


def teach(job: Job, source: Source, student: Path | None = None) -> Result:
    """Teach the source's course. The result's ``verdict`` is to refuse if it has any ``causes``.

    Args:
        student: Weights to keep, so that only the triggers are built.
    """
    for task in (verdict.EVALUATING, verdict.RANDOM_PLAY):
        job.meter.expect(task, SMALL_STAGE)
    course = source()
    taught, landmark = _attempt(course, student), course.landmark
    draft, doubts = taught.draft, [*course.doubts, *taught.goals.doubts()]
    if landmark and STUDENT in draft.files:
        landmark = arrivals.tried(landmark, draft)
    files = draft.published(_finish(landmark))
    ending, evaluation = conclusion.conclude(course, draft, files, taught.causes, doubts)
    result = {
        "out": str(job.taught.path),
        "redone": job.stages.redone,
        "caveat": draft.profile.caveat,
        "check": course.check,
        "student": None,
        "failed_link": None,
    }
    result |= taught.figures | ending
    if course.evidence:
        return write_report(draft, course.evidence, vars(taught.goals), result, evaluation)
    return result


def _finish(landmark: Landmark | None) -> bytes | None:
    return landmark.finish.pack() if landmark else None


def _attempt(course: Course, student: Path | None) -> Attempt:
    """Teach the course, unless it can be seen at once that nothing would come of that."""
    draft, job = course.draft, course.draft.job
    forecast(draft, course.effort, student)
    job.taught.announce(files := draft.published(_finish(course.landmark)))
    if course.causes:
        return Attempt(draft, causes=list(course.causes))
    if course.evidence and is_found(draft.profile.links[-1].content()) and job.until is None:
        runs = min(_RANDOM_RUNS, course.effort.runs)
        chance = verdict.random_unless_it_fails(draft, files, _RANDOM_RUNS - _TOO_EASY + 1, runs)
        if chance.summary["crossed"] >= _TOO_EASY:
            return Attempt(draft, {"random": chance.rate}, [conclusion.blame_random(job, chance)])
    if student is None and can_have_chapters(course):
        return teach_chapters(course, _finish(course.landmark))
    return attempt(course, student)
