"""The whole way from a ROM and a profile to a student, its triggers and their goal file."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from gb_pixel_env.common import interrupts
from gb_pixel_env.common.models import LabelName
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.errors import BadInput, require
from gb_pixel_env.evaluation.runs import Record
from gb_pixel_env.evaluation.setup import Setup
from gb_pixel_env.games.catalogue import ATLAS, FONT, STUDENT
from gb_pixel_env.games.profile import links_until
from gb_pixel_env.jobs.folders import inside
from gb_pixel_env.jobs.stages import Result, StageCache, digest
from gb_pixel_env.rollout.collecting import collect
from gb_pixel_env.teaching import causes, verdict
from gb_pixel_env.teaching.causes import cause
from gb_pixel_env.teaching.checks import checking
from gb_pixel_env.teaching.conclusion import Conclusion
from gb_pixel_env.teaching.drivers import NamedDriver
from gb_pixel_env.teaching.efforts import EVALUATION_SEED, LESSON_SEED, CorpusSpec, Effort
from gb_pixel_env.teaching.plan import Plan, recogniser_file, scene_name
from gb_pixel_env.teaching.progress import DECISION, SCENE, SMALL, STEP, ProgressMeter, cost_of
from gb_pixel_env.teaching.publishing import WORK, TaughtFolder
from gb_pixel_env.teaching.taught import Draft
from gb_pixel_env.teaching.teachers.survey import survey, try_route
from gb_pixel_env.teaching.triggers import NOT_MET, REFUSE, SHIP, TOO_RARE, Triggers
from gb_pixel_env.teaching.verdict import Examiner

_CHECK, _WALK, _CLONE = "checking", "walking the route", "cloning"
_SURVEY, _WALKS, _WALK_SEED = 100_000, 8, 90_000
_SETTLED_BY_TEACHING = checking.ROM, checking.LINKS  # it pins the one, and walks the other
_MEANING = ("positive", "hold", "stack", "first", "skip")  # the rest of a scene is how it is learnt


class Pipeline:
    """Building one checks all that can be checked at once. :meth:`teach` does the work.

    Args:
        student: Weights to keep, so that only the triggers are built.
        listener: Hears what is going on, the share that is done, and the seconds left.
        on_problem: Hears of each failed check, link or trigger, as soon as it is known.
    """

    outputs: tuple[str, ...] = ()  # beside those that every taught folder has
    _failures_to_see = 1  # in a screening: one is enough to know that another round is needed

    def __init__(
        self,
        game: GBPixelEnv,
        folder: TaughtFolder,
        effort: Effort,
        *,
        until: str | None = None,
        student: Path | None = None,
        seed: int = 0,
        workers: int = 1,
        listener: Callable[[str, float, float], None] = lambda *_: None,
        on_problem: Callable[[str], None] = lambda _: None,
    ) -> None:
        self._game, self._effort, self._kept = game, effort, student
        self._taught, self._folder = folder, folder.path
        self._seed, self._workers, self._on_problem = seed, workers, on_problem
        self._until, self._meter = until, ProgressMeter(listener)
        self._stages = StageCache(self._folder / WORK, self._meter)
        self._prepare()
        require("torch", "Teaching", extra="train")

    def _prepare(self) -> None:
        profile = self._game.profile
        if profile.route is None or not profile.links:
            raise BadInput(
                f"The profile of {profile.name} needs links and a [route] to be taught without a "
                "demonstration. Record one with gbpixel play --real-time, and give it with --demo."
            )
        profile.controls.six_buttons("The route teacher")
        effort = self._effort
        self._effort = replace(effort, rounds=effort.written_rounds or effort.rounds)
        Plan(profile)
        if self._until is not None:
            links_until(profile.all_links, self._until)

    def teach(self) -> Result:
        """Returns the report. Its ``verdict`` is to refuse if it has any ``causes``."""
        self._open_draft()
        result = self._begin()
        if self._can_learn(result):
            result |= self._learn()
        return self._conclude(result)

    def _open_draft(self) -> None:
        self._plan, self._last_link = Plan(self._game.profile), self._until
        folder, first = self._folder / WORK / "game", self._seed + EVALUATION_SEED
        self._draft = Draft(self._game, self._plan, folder, self._seed, self._until)
        seeds = range(first, first + self._effort.runs)
        examiner = Examiner(self._stages, self._draft, seeds, self._workers)
        self._conclusion = Conclusion(self._taught, examiner)

    def _files(self) -> dict[str, bytes]:
        """The folder's files, as they would be published now."""
        return self._draft.finished()

    def _blank_result(self) -> Result:
        result: Result = {"out": str(self._folder), "redone": self._stages.redone}
        return result | {"caveat": self._game.profile.caveat, "student": None, "failed_link": None}

    def _begin(self) -> Result:
        """Write the profile, check it, and see how far the teacher gets."""
        for task in (_CHECK, _WALK, verdict.EVALUATE, verdict.RANDOM):
            self._meter.expect(task, SMALL)
        self._forecast()
        self._taught.announce(self._files())
        result = self._blank_result() | {"check": (check := self._check())}
        for it in (it for it in check["checks"] if it["result"] != checking.OK):
            words = f"The check of the {it['name']} says: {it['detail']}"
            if check["ok"]:
                self._on_problem(words)
            elif it["result"] == checking.FAIL:
                self._conclusion.causes.append(cause(causes.CHECK, words))
        if check["ok"] and (failure := self._walk()):
            result["failed_link"], self._last_link = failure, failure["last_link"]
        return result

    def _can_learn(self, result: Result) -> bool:
        """After a failed link, it tells of the cause, and cuts the training short of that link."""
        if result["failed_link"]:
            why = self._conclusion.blame("teacher", *self._walks)
            only = f" Teaching goes on, but only as far as {self._last_link!r}."
            self._on_problem(why + only * bool(self._last_link))
            self._draft.end_at(self._last_link)
        return result["check"]["ok"] and not (result["failed_link"] and self._last_link is None)

    def _learn(self) -> Result:
        scenes, phrases = self._student_and_triggers()
        failed = {it: its for it, its in scenes.items() if its["verdict"] not in self._expected}
        failed |= {it: its for it, its in phrases.items() if its["verdict"] == REFUSE}
        for name, it in failed.items():
            words = f"The trigger {name}: {it['verdict']}. {' '.join(it['reasons'])}"
            if it["verdict"] == NOT_MET:
                self._taught.warnings.append(words)
            else:
                self._conclusion.causes.append(cause(causes.TRIGGER, words))
        kept = [goal.name for goal in self._draft.goals]
        if dropped := ", ".join(it.name for it in self._plan.all_goals if it.name not in kept):
            self._taught.warnings.append(
                f"These goals are left out, for want of a trigger: {dropped}."
            )
        return {"student": str(self._folder / STUDENT), "goals": kept, "triggers": scenes | phrases}

    def _conclude(self, result: Result) -> Result:
        cut_short = self._last_link != self._until
        return result | self._conclusion.reach(self._files(), cut_short=cut_short)

    @property
    def _expected(self) -> tuple[str, ...]:
        """The verdicts that need no warning. A route that is cut short misses some scenes."""
        return (SHIP, NOT_MET, TOO_RARE) if self._last_link else (SHIP,)

    def _forecast(self) -> None:
        effort, expect = self._effort, self._meter.expect
        for play in (*effort.corpora, *effort.final_corpora, *effort.probes):
            expect(_collecting(play), play.decisions * DECISION * bool(self._plan.scenes))
        for name in self._plan.scenes:
            expect(f"trigger {name}", SCENE)
            expect(f"final {name}", 3 * SCENE * bool(effort.probes))
        expect(_CLONE, 0 if self._kept else cost_of(effort.likely_rounds()))

    def _check(self) -> Result:
        folder, report = self._stages.stage(
            _CHECK,
            self._draft.source_key,
            lambda it: checking.check(self._game, it, seed=self._seed) | {"picture": None},
        )
        if (folder / FONT).exists():
            self._draft.put({FONT: (folder / FONT).read_bytes()})
        # The route may end before any text, so it can still be taught with no font.
        failed = {it["name"] for it in report["checks"] if it["result"] == checking.FAIL}
        ok, picture = failed <= {checking.FONT}, str(folder / checking.PICTURE)
        checks = [it for it in report["checks"] if it["name"] not in _SETTLED_BY_TEACHING]
        return {"ok": ok, "checks": checks, "picture": picture}

    def _walk(self) -> Result | None:
        """Returns the link that failed, if one did."""
        draft = self._draft

        def walk(folder: Path) -> Result:
            if not (folder / ATLAS).exists():
                with draft.setup(NamedDriver("random")).open().game as game:
                    survey(game, seed=self._seed, decisions=_SURVEY).save(folder / ATLAS)
            draft.put({ATLAS: (folder / ATLAS).read_bytes()})
            seeds = range(first := self._seed + _WALK_SEED, first + _WALKS)
            return try_route(draft.setup(NamedDriver("teacher")), seeds, folder, self._workers)

        folder, result = self._stages.stage(_WALK, draft.key, walk)
        draft.put({ATLAS: (folder / ATLAS).read_bytes()})
        return self._walked(folder, result)

    def _walked(self, folder: Path, result: Result) -> Result | None:
        self._effort = self._effort.for_route(result["decisions"])
        self._forecast()
        self._walks = self._draft.setup(NamedDriver("random")), folder
        failure: Result | None = result["failure"]
        return failure and failure | {"screenshot": str(inside(folder, failure["screenshot"]))}

    def _student_and_triggers(self) -> tuple[dict[str, Result], dict[str, Result]]:
        """Lessons are played under pixel goals, so triggers come first. Returns their figures."""
        draft, effort = self._draft, self._effort
        triggers = self._triggers("trigger", effort.corpora, ())
        first, scenes = triggers.scenes()
        draft.adopt(first)
        draft.put({STUDENT: (self._kept or self._clone()).read_bytes()})
        if effort.probes:
            triggers = self._triggers("final", effort.final_corpora, effort.probes)
            weights, scenes = triggers.scenes()
            draft.adopt({name: weights[name] for name in first if name in weights})
        if FONT in draft.files:
            return scenes, triggers.phrases(draft.phrase_labels, draft.folder / FONT)
        no_font = {"verdict": REFUSE, "reasons": ["No font was learnt."], "page": None}
        return scenes | {f'"{words}"': no_font for words in draft.phrase_labels}, {}

    def _triggers(
        self, title: str, corpora: Sequence[CorpusSpec], probes: Sequence[CorpusSpec]
    ) -> Triggers:
        key = digest(self._draft.key, self._draft.hash_of(STUDENT))
        return Triggers(
            self._stages, self._meter, self._draft.profile, self._plan, self._corpus, corpora,
            self._effort.reserves, probes, key, title, self._seed, self._workers,
            self._note_verdict,
        )  # fmt: skip

    def _note_verdict(self, name: str, result: Result) -> None:
        if result["verdict"] not in self._expected:
            page = f" See {result['page']}." if result.get("page") else ""
            self._on_problem(
                f"The trigger {name}: {result['verdict']}. {' '.join(result['reasons'])}{page}"
            )

    def _corpus(self, play: CorpusSpec, episodes: int = 0) -> Path:
        draft, task, by_student = self._draft, _collecting(play), play.driver.name == "student"

        def record(folder: Path) -> Result:
            self._meter.expect(task, play.decisions * DECISION)
            corpus = collect(
                draft.setup(play.driver, goals=by_student).open(),
                folder,
                decisions=play.decisions,
                episodes=episodes,
                seed=self._seed + play.seed,
                workers=self._workers,
                on_progress=lambda done: self._meter.note(task, task, done * DECISION),
            )
            return {"decisions": corpus.decisions}

        labels = draft.profile.label_dependencies(list(map(LabelName, draft.profile.labels)))
        key = digest(draft.key, play, labels, by_student and draft.hash_of(STUDENT))
        return self._stages.stage(task, key, record)[0]

    def _clone(self) -> Path:
        """It is kept when a trigger is only trained differently, since its goals mean the same."""
        draft, effort, meter = self._draft, self._effort, self._meter
        for play in effort.corpora:
            meter.finish(_collecting(play))

        def on_work(number: int, decisions: int, steps: int) -> None:
            meter.expect(_CLONE, cost_of(effort.likely_rounds(begun=number + 1)))
            done = cost_of(effort.rounds[:number]) + decisions * DECISION + steps * STEP
            doing = f"correcting, round {number}" if number else _CLONE
            meter.note(_CLONE, f"{doing}: {'training' if steps else 'lessons'}", done)

        def job(folder: Path) -> Result:
            with interrupts.held():
                from gb_pixel_env.teaching.cloning import clone  # which imports torch

            rounds: list[str] = []
            student = clone(
                draft.folder, draft.folder, folder, effort.rounds, screen=effort.screen,
                rom=self._game.rom.path,
                emulator=self._game.emulator.name, enough=effort.enough, workers=self._workers,
                seed=self._seed + LESSON_SEED, report=rounds.append, on_work=on_work,
                prepare=self._lesson, failures=self._failures_to_see,
            )  # fmt: skip
            meter.finish(_CLONE)
            return {"student": student.name, "rounds": rounds}

        files = {it.recogniser for goal in draft.goals for it, _ in goal.walk() if it.recogniser}
        scenes = [
            [getattr(planned.scene, key) for key in _MEANING]
            for name, planned in self._plan.scenes.items()
            if name in map(scene_name, files)
        ]
        given = [draft.hash_of(recogniser_file(name)) for name in self._plan.given]
        recipe = effort.rounds, effort.screen, effort.enough
        key = digest(
            draft.key, draft.goals, scenes, draft.profile.label_dependencies(scenes), given, recipe
        )
        folder, result = self._stages.stage(_CLONE, key, job)
        return inside(folder, result["student"])

    def _lesson(self, setup: Setup, lessons: Sequence[Path], screened: Sequence[Record]) -> Setup:
        return setup


def _collecting(play: CorpusSpec) -> str:
    return f"collecting {play.name}"
