"""Teaching one stretch of links: the teacher, then the triggers, then the student."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path

from gb_pixel_env.games.catalogue import STUDENT
from gb_pixel_env.jobs.folders import inside
from gb_pixel_env.jobs.stages import Result
from gb_pixel_env.teaching import conclusion, triggers
from gb_pixel_env.teaching.course import Course, Expert
from gb_pixel_env.teaching.demonstrated.finding_goals import FoundGoals, find_goals
from gb_pixel_env.teaching.draft import Draft
from gb_pixel_env.teaching.drivers import NamedDriver
from gb_pixel_env.teaching.efforts import Effort
from gb_pixel_env.teaching.progress import cost_of
from gb_pixel_env.teaching.training import CLONING, train_student


@dataclass(frozen=True)
class Attempt:
    """How far one course was taught.

    Attributes:
        figures: Keys for the result.
        causes: Reasons to refuse it that are already known.
    """

    draft: Draft
    figures: Result = field(default_factory=dict)
    causes: list[Result] = field(default_factory=list)
    goals: FoundGoals = field(default_factory=FoundGoals)


def attempt(course: Course, student: Path | None = None) -> Attempt:
    """Run the stages in order, until one fails.

    If the teacher fails a link after the first, the links before it are still taught.

    Args:
        student: Weights to keep, so that only the triggers are built.
    """
    expert, job = course.make_expert(course.draft), course.draft.job
    draft, effort = expert.draft, expert.effort(course.effort)
    forecast(draft, effort, student)
    figures: Result = {}
    causes = []
    if failure := expert.failure:
        screenshot = str(inside(expert.runs, failure["screenshot"]))
        figures["failed_link"] = failure | {"screenshot": screenshot}
        setup = draft.setup(NamedDriver("random"))
        causes.append(why := conclusion.blame(course, "teacher", setup, expert.runs))
        if failure["last_link"] is None:
            job.warn(why["detail"])
            return Attempt(draft, figures, causes)
        draft = replace(draft, last_link=failure["last_link"], linger=0)
        job.warn(f"{why['detail']} Teaching goes on, but only as far as {draft.last_link!r}.")

    draft, goals, built = _triggers_and_student(course, draft, expert, effort, student)
    causes += triggers.refusals(draft, built)
    return Attempt(draft, figures | figures_of(draft, built), causes, goals)


def figures_of(draft: Draft, built: dict[str, Result]) -> Result:
    """The result's keys for a draft that has a student, and those triggers."""
    return {
        "student": str(draft.job.taught.path / STUDENT),
        "goals": [goal.name for goal in draft.goals],
        "triggers": built,
    }


def forecast(draft: Draft, effort: Effort, student: Path | None) -> None:
    """Tell the progress meter what the triggers and the student will cost."""
    triggers.forecast(draft, effort)
    draft.job.meter.expect(CLONING, 0 if student else cost_of(effort.likely_rounds()))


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

    if course.walkthrough and not draft.plan.all_goals:
        draft, goals = find_goals(draft, expert)
        return train(draft), goals, {goal["name"]: goal for goal in goals.goals}
    draft, built = triggers.build_planned(draft, effort, train)
    return draft, FoundGoals(), built
