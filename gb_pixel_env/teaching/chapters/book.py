"""Teaching a route as chapters: keep what is known, teach the rest, and repair the weakest."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gb_pixel_env.common.files import make_folder
from gb_pixel_env.games.catalogue import CHAPTERS, STUDENT
from gb_pixel_env.games.profile_file import ROUTE
from gb_pixel_env.jobs.stages import Result, digest
from gb_pixel_env.reports.curves import Curves
from gb_pixel_env.starts import Start
from gb_pixel_env.teaching import verdict
from gb_pixel_env.teaching.attempt import Attempt, attempt, figures_of
from gb_pixel_env.teaching.chapters import cutting, relay
from gb_pixel_env.teaching.chapters.binding import bind
from gb_pixel_env.teaching.chapters.chapter import Chapter, draft_of
from gb_pixel_env.teaching.chapters.orders import MARK, REPAIR, TEACH, Order
from gb_pixel_env.teaching.chapters.record import Earlier, Syllabus
from gb_pixel_env.teaching.chapters.recovery import with_recovery
from gb_pixel_env.teaching.chapters.workshop import fill
from gb_pixel_env.teaching.course import Course
from gb_pixel_env.teaching.demonstrated.finding_goals import FoundGoals
from gb_pixel_env.teaching.demonstrated.practice import PRACTISING
from gb_pixel_env.teaching.draft import Draft, hashes
from gb_pixel_env.teaching.drivers import NamedDriver
from gb_pixel_env.teaching.progress import DECISION
from gb_pixel_env.teaching.publishing import WORK
from gb_pixel_env.teaching.screening import failed_stages, screen_runs
from gb_pixel_env.teaching.training import CLONING

_HOLDS = 0.9  # the rate over the whole route at which repairs end
_TRYING, _SEED, _MAY_FAIL = "trying the whole route", 750_000, 2
_MOST_REPAIRS = 3  # of one chapter
_MOVED = "No picture marks the link {!r} every time, so no chapter ends there."


def can_have_chapters(course: Course) -> bool:
    """Whether it is a demonstrated route whose goals are teach's to find."""
    draft = course.draft
    return bool(course.walkthrough) and draft.source.aim == ROUTE and not draft.plan.all_goals


def teach_chapters(course: Course, finish: bytes | None) -> Attempt:
    """Teach the course, in as many chapters as it needs. ``finish`` is published with each."""
    book = _Book(course, finish)
    if len(book.parts) > 1:
        return book.teach()
    taught = attempt(course)
    if STUDENT not in (draft := taught.draft).files:
        return taught
    stages = range(len(draft.profile.links))
    chapter = Chapter(stages, draft.files, taught.goals.goals, None, book.syllabus.shown(stages))
    return replace(taught, draft=draft.with_files({CHAPTERS: book.syllabus.pack([chapter])}))


class _Book:
    """The chapters of one teaching.

    Attributes:
        parts: The stages of each.
    """

    def __init__(self, course: Course, finish: bytes | None) -> None:
        assert course.walkthrough
        self._course, self._finish, self._walkthrough = course, finish, course.walkthrough
        self._draft, self._job = course.draft, course.draft.job
        self._links = self._draft.profile.links
        self._rows = list(map(self._walkthrough.trips[0].row_of, range(len(self._links) + 1)))
        self.syllabus, job = Syllabus(course), self._job
        found = (
            Earlier.of(folder, self.syllabus) for folder in (job.taught, job.earlier) if folder
        )
        self._earlier = next((earlier for earlier in found if earlier.chapters), Earlier())
        self.parts = self._cut()
        self._taught: dict[range, Chapter] = {}
        self._reports: dict[range, Result] = {}

    def _cut(self) -> list[range]:
        """As the profile says, or else as before, with whatever is new and long cut up."""
        names, given = self.syllabus.names, self._draft.source.chapters
        if given is not None:
            ends = [names.index(name) + 1 for name in given if name in names]
            return cutting.ending_at(ends, len(names))
        parts = cutting.ending_at(self._earlier.ends(self.syllabus), len(names))
        if len(parts) == 1 and self._rows[-1] <= cutting.LONG:
            return parts
        return [
            piece
            for part in parts
            for piece in (
                [part] if self._before(part) else cutting.cut(part, self._rows, self._links)
            )
        ]

    def _before(self, stages: range) -> Chapter | None:
        return self._earlier.chapter_for(stages, self.syllabus)

    def teach(self) -> Attempt:
        meter = self._job.meter
        for task in (PRACTISING, CLONING):
            meter.finish(task)
        meter.expect(verdict.EVALUATING, 2 * self._course.effort.runs * self._rows[-1] * DECISION)
        for number, part in enumerate(self.parts, 1):
            rows = self._rows[part.stop] - self._rows[part.start]
            meter.expect(relay.title_of(number), relay.RUNS * rows * DECISION)
        for part in self.parts:
            if (kept := self._before(part)) and {*self.syllabus.shown(part)} <= {*kept.shown}:
                self._taught[part] = kept
        while self._teach_missing():
            pass
        last = self._reports.get(self.parts[min(len(self._ready()), len(self.parts) - 1)], {})
        if not (chapters := self._ready()):
            return Attempt(self._draft, {"failed_link": last["failed_link"]}, last["causes"])
        legs = self._hold()
        return self._attempt(legs, len(chapters))

    def _teach_missing(self) -> bool:
        """Teach each chapter that is not whole. Returns whether there may then be more to do."""
        orders = []
        for number, part in enumerate(self.parts, 1):
            chapter = self._taught.get(part)
            if part in self._reports or (chapter and (chapter.handover or part == self.parts[-1])):
                continue
            kind = MARK if chapter else TEACH
            orders.append(self._order(kind, number, chapter or self._before(part)))
        # If one of these ends has to move, the chapter after it would be taught in vain.
        marks = [order for order in orders if order.kind == MARK]
        for order, chapter, report in fill(self._job, marks or orders):
            self._reports[order.stages] = report
            self._note(order, chapter)
        for i, part in enumerate(self.parts[:-1]):
            if (chapter := self._taught.get(part)) is None or chapter.stages != part:
                break
            if not chapter.handover:
                self._move_end(i, chapter)
                return True
        return bool(marks)

    def _move_end(self, index: int, chapter: Chapter) -> None:
        """End the chapter a link sooner, or if it has only one, join it to the next."""
        part, following = self.parts[index : index + 2]
        self._job.taught.warnings.append(_MOVED.format(self._links[part[-1]].name))
        self._job.warn(self._job.taught.warnings[-1])
        shorter = [part[:-1]] * (len(part) > 1)
        self.parts[index : index + 2] = [*shorter, range(part.stop - 1, following.stop)]
        self._taught |= {stages: chapter.cut_to(len(stages)) for stages in shorter}

    def _order(self, kind: str, number: int, earlier: Chapter | None) -> Order:
        part = self.parts[number - 1]
        walkthrough = self._walkthrough.part(part)
        labels = [at.tolist() for at in walkthrough.trips[0].labels.values()]
        key = digest(labels, self.syllabus.shown(part))
        draft, effort = self._draft_of(part), self._course.effort
        return Order(kind, number, part, draft, walkthrough, key, effort, earlier)

    def _draft_of(self, part: range, arrivals: Sequence[Start] = ()) -> Draft:
        draft = draft_of(self._draft, self._walkthrough.trips[0], part)
        return replace(draft, entries=arrivals) if arrivals else draft

    def _note(self, order: Order, chapter: Chapter | None) -> None:
        """Take in a chapter, and publish the agent as far as it now goes."""
        if chapter:
            shown = order.earlier.shown if order.earlier and order.kind == MARK else ()
            shown = sorted({*shown, *self.syllabus.shown(order.stages)})
            self._taught[order.stages] = replace(chapter, shown=shown)
        if self._ready():
            self._job.taught.announce(self._bound().published(self._finish))

    def _ready(self) -> list[Chapter]:
        """The chapters from the first, for as long as each leads into the next."""
        chapters: list[Chapter] = []
        for part in self.parts:
            chapters += filter(None, [chapter := self._taught.get(part)])
            if not (chapter and chapter.handover and chapter.stages == part):
                break
        return chapters

    def _bound(self) -> Draft:
        chapters = self._ready()
        return bind(self._draft, chapters).with_files({CHAPTERS: self.syllabus.pack(chapters)})

    def _hold(self) -> list[relay.Leg]:
        """Repair the chapters that fail most, until the whole route holds or none gets better."""
        repairs, measured = Counter[int](), Counter[int]()
        with Curves(make_folder(self._job.taught.path / WORK / "chapters")) as curves:

            def measure(i: int, chapter: Chapter) -> relay.Leg:
                draft = self._draft_of(chapter.stages, legs[i - 1].arrivals() if i else ())
                draft = draft if chapter.handover else replace(draft, linger=0)
                leg = relay.run_leg(i + 1, chapter, draft)
                curves.add(measured[i], {f"chapter/{i + 1:03}": leg.crossed / leg.runs})
                measured[i] += 1
                return leg

            legs: list[relay.Leg] = []
            for i, ready in enumerate(self._ready()):
                legs.append(measure(i, ready))
            while (worst := self._worst(legs, repairs)) and not self._holds_as_a_whole():
                orders = [
                    replace(
                        self._order(REPAIR, i + 1, self._taught[self.parts[i]]),
                        arrivals=legs[i - 1].arrivals() if i else (),
                        repairs=repairs[i],
                    )
                    for i in worst
                ]
                for order, repaired, _ in list(fill(self._job, orders)):
                    i, before = order.number - 1, legs[order.number - 1]
                    chapter = repaired and repaired.or_ending_as(self._taught[order.stages])
                    leg = measure(i, chapter) if chapter else before
                    repairs[i] += 1 if leg.trouble < before.trouble else _MOST_REPAIRS - 1
                    if leg.trouble < before.trouble:
                        legs[i] = leg
                        self._note(order, chapter)
                        # The next chapters now begin in better health, or for the first time.
                        changed = before.hurt or leg.hurt or not before.crossed
                        for later, ready in enumerate(self._ready()):
                            if later > i and changed:
                                legs[later] = measure(later, ready)
        return legs

    def _holds_as_a_whole(self) -> bool:
        """Whether whole runs cross. They have time to try a level again, or a game that is lost."""
        if (draft := self._bound()).last_link != self._draft.last_link:
            return False
        draft, job = with_recovery(draft, self._walkthrough, self._ready(), [])[0], self._job

        def work(folder: Path) -> Result:
            seeds = range(job.seed + _SEED, job.seed + _SEED + relay.RUNS)
            setup = draft.setup(NamedDriver("student"), goals=True)
            runs = screen_runs(setup, folder, seeds, job.workers, _MAY_FAIL + 1)
            return {"holds": len(failed_stages(runs)) <= _MAY_FAIL}

        key = digest(draft.key, hashes(draft.files))
        return bool(job.stages.stage(_TRYING, key, work)[1]["holds"])

    def _worst(self, legs: Sequence[relay.Leg], repairs: Counter[int]) -> list[int]:
        """The chapters to repair next: that with most trouble, and any with over half as much."""
        trouble = {
            i: leg.trouble
            for i, (leg, chapter) in enumerate(zip(legs, self._ready(), strict=True))
            if not chapter.frozen and chapter.stages == self.parts[i] and repairs[i] < _MOST_REPAIRS
        }
        rate = math.prod(legs[i].crossed / legs[i].runs for i in range(len(legs)))
        most = max(trouble.values(), default=0)
        return [i for i in trouble if rate < _HOLDS and 2 * trouble[i] > most]

    def _attempt(self, legs: Sequence[relay.Leg], count: int) -> Attempt:
        chapters, draft = self._ready(), self._bound()
        reports = (self._reports.get(part, {}) for part in self.parts[: count + 1])
        failed = next((report for report in reports if report.get("failed_link")), {})
        goals = [goal for chapter in chapters for goal in chapter.triggers]
        goals = [goal for goal in goals if goal["name"] in {entry.name for entry in draft.goals}]
        table = [
            {
                "links": self.syllabus.names[chapter.stages.start : chapter.stages.stop],
                "kept": any(
                    chapter.files[STUDENT] == old.files[STUDENT] for old in self._earlier.chapters
                ),
                "runs": leg.runs,
                "crossed": leg.crossed,
            }
            for chapter, leg in zip(chapters, legs, strict=True)
        ]
        if draft.last_link == self._draft.last_link:
            draft, more = with_recovery(
                draft, self._walkthrough, chapters, draft.job.taught.warnings
            )
            goals += more
        figures = figures_of(draft, {goal["name"]: goal for goal in goals})
        figures |= {"chapters": table, "failed_link": failed.get("failed_link")}
        unsettled = [alike for chapter in chapters for alike in chapter.unsettled]
        return Attempt(draft, figures, failed.get("causes", []), FoundGoals(goals, unsettled))
