"""The way from demonstrations to a taught folder. It finds what a route's profile would give."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from gb_pixel_env.common import interrupts
from gb_pixel_env.common.files import write_whole
from gb_pixel_env.corpus import Corpus
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.errors import CannotTeach
from gb_pixel_env.evaluation.runs import Record
from gb_pixel_env.evaluation.setup import Setup
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.goals import GoalEntry
from gb_pixel_env.jobs.folders import inside
from gb_pixel_env.jobs.stages import Result, digest
from gb_pixel_env.reports import teach_page
from gb_pixel_env.teaching import causes
from gb_pixel_env.teaching.causes import Explainer, cause
from gb_pixel_env.teaching.demonstrated import disabling
from gb_pixel_env.teaching.demonstrated.analysis import (
    FINISH_PICTURE,
    LINKS,
    DemoAnalysis,
    picture_of,
)
from gb_pixel_env.teaching.demonstrated.endings import draw_endings
from gb_pixel_env.teaching.demonstrated.finding_goals import GoalFinder
from gb_pixel_env.teaching.demonstrated.practice import Practice
from gb_pixel_env.teaching.demonstrated.refining import Refiner
from gb_pixel_env.teaching.demonstrated.route import Refinement
from gb_pixel_env.teaching.demonstrated.walkthrough import Walkthrough
from gb_pixel_env.teaching.drivers import NamedDriver
from gb_pixel_env.teaching.efforts import CorpusSpec, Effort, Reinforcement
from gb_pixel_env.teaching.pipeline import Pipeline
from gb_pixel_env.teaching.plan import recogniser_file
from gb_pixel_env.teaching.progress import ATTEMPT, DECISION, SCENE, SMALL
from gb_pixel_env.teaching.publishing import WORK, TaughtFolder, demo_name
from gb_pixel_env.teaching.taught import STATE
from gb_pixel_env.teaching.teachers.progress_reward import Distances

REPORT = "report.html"
_UNDERSTAND, _PRACTISE, _GOALS = "understanding", "practising", "finding the goals"
_REINFORCE = "reinforcing"
_PRACTICE_SEED, _REINFORCING_SEED, _RUNS, _USUAL_ROUNDS = 200_000, 300_000, 42, 4
_MOST_REFINED = 2  # times that teaching begins again
_TOO_EASY, _RANDOM_RUNS = 7, 8  # random runs that cross, of so many: no student could double that
_ALIKE = (
    "Nothing on the screen tells the way to {!r} from the way to {!r}, though they need "
    "different actions. {} shows both. Leave out a link, or play a route that shows the change."
)
_UNPRESSABLE = (
    "The demonstration needs {}, and none of the actions does the same. "
    "Add it to 'actions' in the profile, or with --actions."
)


class DemoPipeline(Pipeline):
    """
    Args:
        on_links: Hears of the picture of the links, before the long work starts.
    """

    outputs = LINKS, REPORT, catalogue.DEMO, "play-[0-9].demo"
    _failures_to_see = 4  # since the next lessons begin near where they happened

    def __init__(
        self,
        game: GBPixelEnv,
        folder: TaughtFolder,
        effort: Effort,
        *,
        demos: Sequence[Path],
        actions: Sequence[str] | None = None,
        on_links: Callable[[Path], None] = lambda _: None,
        **options: Any,
    ) -> None:
        self._demos, self._actions, self._on_links = demos, actions, on_links
        super().__init__(game, folder, effort.without_doors(), **options)

    def _prepare(self) -> None:
        self._understanding = DemoAnalysis(
            self._game, self._demos, self._actions, self._seed, until=self._until,
            disabled=self._taught.disabled(),
        )  # fmt: skip
        self._given, self._planned = self._game, self._effort
        paths = self._understanding.paths
        self._recordings = {demo_name(i): it.read_bytes() for i, it in enumerate(paths)}

    def teach(self) -> Result:
        """It begins again whenever arrivals at a link show that the link needs refining."""
        if missing := ", ".join(self._understanding.unpressable):
            self._on_problem(_UNPRESSABLE.format(missing))
        refinements: list[Refinement] = []
        for attempt in range(_MOST_REFINED + 1):
            with self._understand(refinements) as self._game:
                self._open_draft()
                result, more = self._attempt(may_refine=attempt < _MOST_REFINED)
                if not more:
                    return self._report(self._conclude(result))
            for it in more:
                self._on_problem(
                    f"Teaching begins again, with the link {it.link} refined. {it.evidence}"
                )
            refinements += more
        raise AssertionError("the last attempt refines nothing")

    def _understand(self, refinements: Sequence[Refinement]) -> GBPixelEnv:
        understanding = self._understanding
        self._meter.expect(_UNDERSTAND, 3 * SMALL)
        self._meter.expect(_PRACTISE, 6 * SMALL)
        try:
            self._understood, self._evidence = self._stages.stage(
                _UNDERSTAND, digest(understanding.key, refinements),
                lambda folder: understanding.work(folder, self._workers, refinements),
            )  # fmt: skip
        except CannotTeach as error:
            state = self._given.from_state
            files = self._recordings | ({STATE: state.read_bytes()} if state else {})
            files[catalogue.PROFILE] = understanding.text_so_far(STATE)
            where = self._taught.publish_findings(files) / catalogue.PROFILE
            raise CannotTeach(f"{error} What was found is in {where}.") from None
        write_whole(self._folder / LINKS, (self._understood / LINKS).read_bytes())
        self._on_links(self._folder / LINKS)
        return understanding.open(self._understood)

    def _open_draft(self) -> None:
        self._effort = self._planned
        super()._open_draft()
        self._found: Result = {"goals": [], "unsettled": []}
        self._outgrown = False  # whether the student must learn what the teacher cannot do
        self._walkthrough = walkthrough = Walkthrough.load(self._understood)
        self._conclusion.explainer = Explainer(walkthrough.table.size, walkthrough.spots())
        self._refiner = Refiner(
            self._stages, self._draft, self._understood, self._evidence["landmarks"],
            walkthrough.table.size, self._seed, self._workers,
        )  # fmt: skip

    def _files(self) -> dict[str, bytes]:
        judged = disabling.FINISH not in self._understanding.disabled
        return self._draft.finished(self._refiner.finish() if judged else None) | self._recordings

    def _attempt(self, *, may_refine: bool) -> tuple[Result, list[Refinement]]:
        may_refine &= disabling.REFINING not in self._understanding.disabled
        if self._refiner.finish() and self._until is None:  # so the finish is a finding
            self._taught.announce(self._files())
            chance = self._conclusion.examiner.random(self._files(), _RANDOM_RUNS)
            if chance.summary["crossed"] >= _TOO_EASY:
                self._conclusion.blame_random(chance)
                return self._blank_result() | {"check": self._check(), "random": chance.rate}, []
        result = self._begin()
        if (more := self._refiner.study("teacher")) and may_refine:
            return result, more
        if not self._can_learn(result):
            return result, []
        result |= self._learn()
        return result, self._refiner.study("student") * may_refine

    def _conclude(self, result: Result) -> Result:
        """Stages that look alike, and actions that fall short, count only against a failure."""
        result = super()._conclude(result)
        alike = (_ALIKE.format(*it["between"], it["picture"]) for it in self._found["unsettled"])
        doubts = [cause(causes.TRIGGER, it) for it in alike]
        if missing := ", ".join(self._understanding.unpressable):
            doubts.insert(0, cause(causes.ACTIONS, _UNPRESSABLE.format(missing)))
        if result["causes"]:
            result["causes"] = doubts + result["causes"]
        else:
            result["warnings"] += [it["detail"] for it in doubts]
        return result

    def _report(self, result: Result) -> Result:
        seconds, endings = {"demonstration": self._evidence["seconds"]}, []
        if trial := self._conclusion.trial:
            folder, drawn = self._stages.stage(
                "drawing the finishes", digest(trial.folder.name),
                lambda it: draw_endings(trial.setup.open(), trial.folder, it),
            )  # fmt: skip
            endings = [it | {"picture": inside(folder, it["picture"])} for it in drawn["endings"]]
            seconds["agent"] = drawn["seconds"]
        result |= {"report": str(self._folder / REPORT), "seconds": seconds}
        links = [
            {"name": it.name, "done": it.done.text, "picture": path}
            for i, it in enumerate(self._game.profile.links, 1)
            if (path := picture_of(self._understood, i)).exists()
        ]
        shown = self._evidence | {"finish": self._understood / FINISH_PICTURE, "endings": endings}
        page = teach_page.page(
            self._game.profile, result, links, self._found, shown, self._taught.relative
        )
        write_whole(self._folder / REPORT, page.encode(errors="replace"))
        return result

    def _check(self) -> Result:
        """The demonstration has shown that the profile fits."""
        return {"ok": True, "checks": [], "picture": str(self._folder / LINKS)}

    def _walk(self) -> Result | None:
        draft, meter = self._draft, self._meter
        labels = draft.profile.label_dependencies(Walkthrough.labels_in(draft.profile))
        size = self._walkthrough.table.size
        draft.key = digest(draft.key, self._understanding.demos_key, labels, size)
        self._practice = practice = Practice(draft, self._walkthrough)
        meter.expect(_PRACTISE, _USUAL_ROUNDS * practice.decisions * DECISION)

        def on_work(number: int, decisions: int) -> None:
            done = (number * practice.decisions + decisions) * DECISION
            meter.note(_PRACTISE, f"practice {number + 1}", done)

        seed = self._seed + _PRACTICE_SEED
        folder, result = practice.run(self._stages, seed, self._workers, on_work)
        meter.finish(_PRACTISE)
        draft.end_at(self._last_link)
        reinforces = practice.is_action and self._effort.reinforcement
        self._outgrown = bool(reinforces and result["failure"])
        if self._outgrown:
            self._on_problem(
                f"The teacher fails the link {result['failure']['link']!r}, "
                "so the student must learn that from its own attempts."
            )
            result |= {"decisions": practice.rows, "failure": None}
            self._effort = replace(self._effort, rounds=self._effort.rounds[:1], screen=0)
        self._route = max(round(result["decisions"]), 1)
        failure = self._walked(folder, result)
        self._reinforcing = self._effort.reinforcement if reinforces else None
        if self._reinforcing and self._outgrown:
            meter.expect(_REINFORCE, _cost_of(self._reinforcing))
        return failure

    def _student_and_triggers(self) -> tuple[dict[str, Result], dict[str, Result]]:
        if self._plan.all_goals:  # the user's own
            return super()._student_and_triggers()
        draft = self._draft
        play = CorpusSpec("runs", NamedDriver("teacher", 0.02), int(1.2 * _RUNS * self._route), 0)
        self._meter.expect(_GOALS, SCENE)

        def job(folder: Path) -> Result:
            if len(links := draft.profile.links) == 1:
                return self._found
            corpus = Corpus(self._corpus(play, 0 if self._outgrown else _RUNS))
            self._meter.note(_GOALS, _GOALS)
            return GoalFinder(corpus, links, folder, self._seed, self._workers).find()

        folder, self._found = self._stages.stage(_GOALS, digest(draft.key, play), job)
        goals = self._found["goals"]
        for it in (*goals, *self._found["unsettled"]):
            it |= {key: str(inside(folder, it[key])) for key in ("picture", "page") if key in it}
        for it in self._found["unsettled"]:
            self._on_problem(_ALIKE.format(*it["between"], it["picture"]))
        names = [it["name"] for it in goals]
        draft.adopt({it: folder / recogniser_file(it) for it in names}, _latches(names))
        self._practice.set_goals(names, [it["stage"] for it in goals])
        draft.put({catalogue.STUDENT: self._clone().read_bytes()})
        return dict(zip(names, goals, strict=True)), {}

    def _clone(self) -> Path:
        """The lessons go on changing the teacher, so the one from before them is what is kept."""
        teacher = self._draft.files[catalogue.TEACHER]
        if self._reinforcing:
            distances = self._practice.distances()
        teacher_and_triggers = [it for name, it in self._draft.hashes().items() if ".npz" in name]
        self._draft.key = digest(self._draft.key, teacher_and_triggers)
        student = super()._clone()
        self._draft.put({catalogue.TEACHER: teacher})
        return (
            self._reinforce(student, self._reinforcing, distances) if self._reinforcing else student
        )

    def _reinforce(self, student: Path, plan: Reinforcement, distances: Distances) -> Path:
        with interrupts.held():
            from gb_pixel_env.teaching.ppo import reinforce  # which imports torch

        def on_work(number: int, decisions: int) -> None:
            done = ((number - 1) * plan.decisions + decisions) * ATTEMPT
            self._meter.note(_REINFORCE, f"{_REINFORCE}, round {number}", done)

        whole = functools.partial(self._draft.setup, goals=True)
        self._meter.expect(_REINFORCE, _cost_of(plan))
        self._meter.note(_REINFORCE, "trying the cloned student")
        result = reinforce(
            student, whole, self._practice.in_parts(whole(NamedDriver("random"))), distances,
            self._folder / WORK / _REINFORCE, plan, key=self._draft.key,
            seed=self._seed + _REINFORCING_SEED, workers=self._workers, on_work=on_work,
        )  # fmt: skip
        self._meter.finish(_REINFORCE)
        return Path(result["student"])

    def _lesson(self, setup: Setup, lessons: Sequence[Path], screened: Sequence[Record]) -> Setup:
        if self._outgrown:
            return self._practice.in_parts(setup)
        return self._practice.prepare(setup, lessons, screened)


def _cost_of(plan: Reinforcement) -> float:
    return plan.rounds * plan.decisions * ATTEMPT


def _latches(names: Sequence[str]) -> list[GoalEntry]:
    goals = []
    for i, name in enumerate(names):
        shows = {"above": recogniser_file(name)}
        when = {"all": [{"holding": names[i - 1]}, shows]} if i else shows
        goal = {"name": name, "kind": "latch", "priority": 10 * (i + 1), "when": when}
        goals.append(GoalEntry.parse(goal, name))
    return goals
