"""The way from demonstrations to a taught folder. It finds what a route's profile would give."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gb_pixel_env import interrupts
from gb_pixel_env.corpus import Corpus
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.evaluation.runs import Record
from gb_pixel_env.evaluation.setup import Setup
from gb_pixel_env.files import write_whole
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.goals import GoalEntry
from gb_pixel_env.jobs.stages import Result, digest
from gb_pixel_env.reports import teach_page
from gb_pixel_env.teaching.demonstrated.finding_goals import GoalFinder
from gb_pixel_env.teaching.demonstrated.practice import Practice
from gb_pixel_env.teaching.demonstrated.understanding import LINKS, Understanding, picture_of
from gb_pixel_env.teaching.demonstrated.walkthrough import Walkthrough
from gb_pixel_env.teaching.drivers import NamedDriver
from gb_pixel_env.teaching.efforts import CorpusSpec, Effort, Reinforcement
from gb_pixel_env.teaching.pipeline import WORK, Pipeline
from gb_pixel_env.teaching.plan import recogniser_file
from gb_pixel_env.teaching.progress import ATTEMPT, DECISION, SCENE, SMALL
from gb_pixel_env.teaching.teachers.headway import Distances
from gb_pixel_env.teaching.triggers import REFUSE

REPORT = "report.html"
_UNDERSTAND, _PRACTISE, _GOALS = "understanding", "practising", "finding the goals"
_REINFORCE = "reinforcing"
_PRACTICE_SEED, _REINFORCING_SEED, _RUNS, _USUAL_ROUNDS = 200_000, 300_000, 42, 4
_WEAK = (
    "The student crosses in fewer than half of its runs, and most often fails at the link {!r}. "
    "Try --effort full, add a demonstration of that part, or stop before it with --until."
)
_ALIKE = (
    "Nothing on the screen tells the way to {!r} from the way to {!r}, though they need "
    "different actions. {} shows both. Leave out a link, or play a route that shows the change."
)


class DemoPipeline(Pipeline):
    """
    Args:
        on_links: Hears of the picture of the links, before the long work starts.
    """

    outputs = LINKS, REPORT, catalogue.DEMO
    _failures_to_see = 4  # since the next lessons begin near where they happened

    def __init__(
        self,
        game: GBPixelEnv,
        folder: Path,
        effort: Effort,
        *,
        demos: Sequence[Path],
        actions: Sequence[str] | None = None,
        on_links: Callable[[Path], None] = lambda _: None,
        **options: Any,
    ) -> None:
        self._demos, self._actions, self._on_links = demos, actions, on_links
        self._found: Result = {"goals": [], "unsettled": []}
        self._outgrown = False  # whether the student must learn what the teacher cannot do
        super().__init__(game, folder, effort.without_doors(), **options)

    def _prepare(self) -> None:
        self._understanding = Understanding(self._game, self._demos, self._actions, self._seed)

    def teach(self) -> Result:
        self._meter.expect(_UNDERSTAND, 3 * SMALL)
        self._meter.expect(_PRACTISE, 6 * SMALL)
        self._understood, evidence = self._stages.stage(
            _UNDERSTAND, self._understanding.key,
            lambda folder: self._understanding.work(folder, self._workers),
        )  # fmt: skip
        write_whole(self._folder / LINKS, (self._understood / LINKS).read_bytes())
        self._on_links(self._folder / LINKS)
        given = self._game
        machine: Any = {
            "rom": given.rom.path,
            "state": given.from_state,
            "emulator": given.emulator.name,
        }
        with GBPixelEnv(game=self._understood, **machine) as self._game:
            self._open_draft()
            self._draft.put({catalogue.DEMO: self._demos[0].read_bytes()})
            result: Result = super().teach() | {"report": str(self._folder / REPORT)}
        if weak := result["student"] and 2 * result["crossed"] < result["runs"]:
            result["warnings"].append(_WEAK.format(_weakest_link(result)))
        if self._found["unsettled"] or (weak and self._outgrown):
            result["verdict"] = REFUSE
        links = [
            {"name": it.name, "done": it.done.text, "picture": picture_of(self._understood, i)}
            for i, it in enumerate(self._game.profile.links, 1)
        ]
        page = teach_page.page(self._game.profile, result, links, self._found, evidence)
        write_whole(self._folder / REPORT, page.encode(errors="replace"))
        return result

    def _check(self) -> Result:
        """The demonstration has shown that the profile fits."""
        return {"ok": True, "checks": [], "picture": str(self._folder / LINKS)}

    def _walk(self) -> Result | None:
        draft, meter = self._draft, self._meter
        draft.end_at(self._last_link)
        draft.key = digest(draft.key, self._understanding.key)
        self._practice = practice = Practice(draft, Walkthrough.load(self._understood))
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
            it |= {key: str(folder / it[key]) for key in ("picture", "page") if key in it}
        for warning in self._warnings({}, {}):
            self._on_problem(warning)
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
            from gb_pixel_env.teaching.reinforcing import reinforce  # which imports torch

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

    def _warnings(self, scenes: dict[str, Result], phrases: dict[str, Result]) -> list[str]:
        alike = [_ALIKE.format(*it["between"], it["picture"]) for it in self._found["unsettled"]]
        return alike + super()._warnings(scenes, phrases)


def _cost_of(plan: Reinforcement) -> float:
    return plan.rounds * plan.decisions * ATTEMPT


def _weakest_link(result: Result) -> str:
    reached = [result["runs"], *(it["reached"] for it in result["links"])]
    return str(result["links"][np.diff(reached).argmin()]["name"])


def _latches(names: Sequence[str]) -> list[GoalEntry]:
    goals = []
    for i, name in enumerate(names):
        shows = {"above": recogniser_file(name)}
        when = {"all": [{"holding": names[i - 1]}, shows]} if i else shows
        goal = {"name": name, "kind": "latch", "priority": 10 * (i + 1), "when": when}
        goals.append(GoalEntry.parse(goal, name))
    return goals
