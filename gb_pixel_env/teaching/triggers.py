"""Building the triggers that a profile asks for, with more play for any that is refused."""

from __future__ import annotations

import functools
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from gb_pixel_env.common.files import write_whole
from gb_pixel_env.common.models import LabelName
from gb_pixel_env.corpus import Corpus
from gb_pixel_env.games.catalogue import FONT, STUDENT
from gb_pixel_env.jobs.folders import inside
from gb_pixel_env.jobs.stages import Result, digest
from gb_pixel_env.recognisers import Font, Phrase, Recogniser
from gb_pixel_env.recognisers.training.scene import Scene
from gb_pixel_env.recognisers.training.shipping import write_verdict
from gb_pixel_env.recognisers.training.splits import TooRare
from gb_pixel_env.recognisers.training.verdict import probe_phrase, train_scene
from gb_pixel_env.rollout.collecting import collect
from gb_pixel_env.teaching import causes
from gb_pixel_env.teaching.draft import Draft
from gb_pixel_env.teaching.efforts import CorpusSpec, Effort
from gb_pixel_env.teaching.goal_plan import recogniser_file
from gb_pixel_env.teaching.progress import DECISION, TRIGGER

SHIP, REFUSE, TOO_RARE, NOT_MET, NOT_PROBED = "ship", "refuse", "too rare", "not met", "not probed"
_FIRST, _FINAL = "trigger", "final"  # in their stages' names
_FIGURES = ("verdict", "reasons", "threshold", "false_fires", "probed", "caught", "occurrences")
_RARE_FIX = (
    "Change the scene's 'select' (one shorter than four decisions needs stack = \"newest\"), "
    "or use --effort full."
)


def forecast(draft: Draft, effort: Effort) -> None:
    """Tell the progress meter what :func:`build_planned` will cost."""
    expect, scenes = draft.job.meter.expect, draft.plan.scenes
    for spec in (*effort.corpora, *effort.final_corpora, *effort.probes):
        expect(_collecting(spec), spec.decisions * DECISION * bool(scenes))
    for name in scenes:
        expect(f"{_FIRST} {name}", TRIGGER)
        expect(f"{_FINAL} {name}", 3 * TRIGGER * bool(effort.probes))


def build_planned(
    draft: Draft, effort: Effort, train: Callable[[Draft], Draft]
) -> tuple[Draft, dict[str, Result]]:
    """Build the triggers, ``train`` a student, and with probes build them again around it.

    Returns the draft with them all, and each trigger's figures.
    """
    builder = _TriggerBuilder(draft, _FIRST, effort.corpora, effort.reserves)
    first, figures = builder.scenes()
    for spec in effort.corpora:
        draft.job.meter.finish(_collecting(spec))
    draft = train(draft.with_triggers(first))
    if effort.probes:
        builder = _TriggerBuilder(
            draft, _FINAL, effort.final_corpora, effort.reserves, effort.probes
        )
        final, figures = builder.scenes()
        draft = draft.with_triggers({name: final[name] for name in first if name in final})
    return draft, figures | builder.phrases()


def refusals(draft: Draft, figures: Mapping[str, Result]) -> list[Result]:
    """The causes that those triggers give to refuse the teaching. Lesser faults are warnings."""
    found, warnings = [], draft.job.taught.warnings
    for name, trigger in figures.items():
        if _is_a_fault(draft, name, trigger):
            if trigger["verdict"] == NOT_MET:
                warnings.append(_words(name, trigger))
            else:
                found.append(causes.cause(causes.TRIGGER, _words(name, trigger)))
    kept = {goal.name for goal in draft.goals}
    if dropped := ", ".join(goal.name for goal in draft.plan.all_goals if goal.name not in kept):
        warnings.append(f"These goals are left out, for want of a trigger: {dropped}.")
    return found


def collect_corpus(draft: Draft, spec: CorpusSpec, *, episodes: int = 0) -> Path:
    """Collect that corpus, with at least so many ``episodes``, and return its folder."""
    job, task, by_student = draft.job, _collecting(spec), spec.driver.name == "student"

    def work(folder: Path) -> Result:
        job.meter.expect(task, spec.decisions * DECISION)
        corpus = collect(
            draft.setup(spec.driver, goals=by_student).open(),
            folder,
            decisions=spec.decisions,
            episodes=episodes,
            seed=job.seed + spec.seed,
            workers=job.workers,
            on_progress=lambda done: job.meter.note(task, task, done * DECISION),
        )
        return {"decisions": corpus.decisions}

    labels = draft.profile.label_dependencies(list(map(LabelName, draft.profile.labels)))
    key = digest(draft.key, spec, labels, by_student and draft.hash_of(STUDENT))
    return job.stages.stage(task, key, work)[0]


def figures_of(report: Result) -> Result:
    return {key: report[key] for key in _FIGURES} | {"page": report["report"]}


def _collecting(spec: CorpusSpec) -> str:
    return f"collecting {spec.name}"


def _is_a_fault(draft: Draft, name: str, trigger: Result) -> bool:
    """Whether to report a trigger's verdict.

    A route that is cut short misses some scenes, and any route may miss a phrase.
    """
    may_be_missed = draft.last_link is not None or name not in draft.plan.scenes
    return bool(trigger["verdict"] == REFUSE if may_be_missed else trigger["verdict"] != SHIP)


def _words(name: str, trigger: Result) -> str:
    return f"The trigger {name}: {trigger['verdict']}. {' '.join(trigger['reasons'])}"


@dataclass(frozen=True)
class _TriggerBuilder:
    """Builds a draft's triggers. It collects a corpus only when a trigger needs it."""

    draft: Draft
    title: str
    corpora: Sequence[CorpusSpec]
    reserves: Sequence[CorpusSpec]
    probes: Sequence[CorpusSpec] = ()

    def scenes(self) -> tuple[dict[str, Path], dict[str, Result]]:
        """Train the scenes. Returns the weights of those that ship, and every one's figures."""
        weights: dict[str, Path] = {}
        figures: dict[str, Result] = {}
        for name, (scene, gate) in self.draft.plan.scenes.items():
            stage = f"{self.title} {name}"
            if gate is not None and gate not in weights:
                self.draft.job.meter.finish(stage)
                figures[name] = self._unbuilt(
                    name, figures[gate]["verdict"], "Its gate was not built."
                )
                continue
            gated = scene if gate is None else scene.replace(gate=Recogniser.load(weights[gate]))
            work = functools.partial(self._train, gated)
            folder, figures[name] = self._build(name, stage, gated, gated.flags(), work)
            if figures[name]["verdict"] == SHIP:
                weights[name] = folder / recogniser_file(name)
        return weights, figures

    def phrases(self) -> dict[str, Result]:
        labels = {entry.says: name for name, entry in self.draft.source.labels.items()}
        figures = {}
        for words in self.draft.plan.phrases:
            if FONT not in self.draft.files:
                figures[f'"{words}"'] = self._unbuilt(f'"{words}"', REFUSE, "No font was learnt.")
                continue
            phrase = Phrase(words, Font.load(self.draft.folder / FONT))
            # The margin covers memory that is a frame ahead of the screen.
            scene = Scene(name="phrase", positive=f"{labels[words]}=1", stack="newest", margin=1)
            stage, work = f"phrase {phrase.name}", functools.partial(self._probe, scene, phrase)
            _, figures[phrase.name] = self._build(phrase.name, stage, scene, phrase.sha256, work)
        return figures

    def _build(
        self, name: str, stage: str, scene: Scene, recipe: object, work: Callable[[Path], Result]
    ) -> tuple[Path, Result]:
        draft, play = self.draft, (self.corpora, self.reserves, self.probes)
        labels = draft.profile.label_dependencies(scene)
        key = digest(draft.key, draft.hash_of(STUDENT), play, labels, recipe)
        folder, result = draft.job.stages.stage(stage, key, work)
        page = str(inside(folder, result["page"])) if "page" in result else None
        return folder, self._told(name, result | {"page": page})

    def _unbuilt(self, name: str, verdict: str, reason: str) -> Result:
        return self._told(name, {"verdict": verdict, "reasons": [reason], "page": None})

    def _told(self, name: str, trigger: Result) -> Result:
        if _is_a_fault(self.draft, name, trigger):
            page = f" See {trigger['page']}." if trigger["page"] else ""
            self.draft.job.warn(_words(name, trigger) + page)
        return trigger

    def _read(self, specs: Sequence[CorpusSpec]) -> Corpus:
        return Corpus(*(collect_corpus(self.draft, spec) for spec in specs))

    def _train(self, scene: Scene, folder: Path) -> Result:
        """Train a scene, adding a reserve corpus each time that it is refused or too rare.

        A scene that the corpora never show is not on the route, so no reserve is spent on it.
        """
        job, probe = self.draft.job, self._read(self.probes) if self.probes else None
        for spent in range(len(self.reserves) + 1):
            corpus = self._read([*self.corpora, *self.reserves[:spent]])
            job.meter.note(stage := f"{self.title} {scene.name}", stage)
            try:
                verdict = train_scene(
                    scene, corpus, probe, seed=job.seed + spent, workers=job.workers
                )
            except TooRare as error:
                if error.never:
                    return {"verdict": NOT_MET, "reasons": ["It never happened on the way."]}
                result: Result = {"verdict": TOO_RARE, "reasons": [error.cause, _RARE_FIX]}
                continue
            report = write_verdict(verdict, folder, portable=True)
            result = figures_of(report) | {"attempts": spent + 1}
            if verdict.probe is None:  # more play cannot mend wrong labels
                kinds = [finding.kind for finding in verdict.findings if finding.poison]
                fix = f"Mend the scene, or overrule that with: allow = {json.dumps(kinds)}"
                return result | {"reasons": [f"The audit found its pile poisoned. {fix}"]}
            if verdict.ships:
                break
        return result

    def _probe(self, scene: Scene, phrase: Phrase, folder: Path) -> Result:
        corpus = self._read(self.probes or self.corpora)
        try:
            verdict = probe_phrase(scene, phrase, corpus, workers=self.draft.job.workers)
        except TooRare as error:
            return {"verdict": NOT_MET if error.never else NOT_PROBED, "reasons": [error.cause]}
        write_whole(folder / FONT, self.draft.files[FONT])  # the goal that is written names it
        return figures_of(write_verdict(verdict, folder, font=str(folder / FONT), portable=True))
