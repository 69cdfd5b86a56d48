"""Building a plan's triggers, with more play for any that is refused."""

from __future__ import annotations

import functools
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from gb_pixel_env.corpus import Corpus
from gb_pixel_env.games.profile import Profile
from gb_pixel_env.jobs.folders import inside
from gb_pixel_env.jobs.stages import Result, StageCache, digest
from gb_pixel_env.recognisers import Font, Phrase, Recogniser
from gb_pixel_env.recognisers.training.scene import Scene
from gb_pixel_env.recognisers.training.shipping import write_verdict
from gb_pixel_env.recognisers.training.splits import TooRare
from gb_pixel_env.recognisers.training.verdict import probe_phrase, train_scene
from gb_pixel_env.teaching.efforts import CorpusSpec
from gb_pixel_env.teaching.plan import Plan, recogniser_file
from gb_pixel_env.teaching.progress import ProgressMeter

SHIP, REFUSE, TOO_RARE, NOT_MET = "ship", "refuse", "too rare", "not met"
_FIGURES = ("verdict", "reasons", "threshold", "false_fires", "probed", "caught", "occurrences")
_RARE_FIX = (
    "Change the scene's 'select' (one shorter than four decisions needs stack = \"newest\"), "
    "or use --effort full."
)


@dataclass
class Triggers:
    """
    Attributes:
        corpus: Gives a corpus's folder. It is called only if a trigger has to be built.
        key: Covers all that decides how the game is played in those corpora.
        title: Tells these triggers' stages from those of another building.
        on_verdict: Hears each trigger's name and figures, as soon as they are known.
    """

    stages: StageCache
    meter: ProgressMeter
    profile: Profile
    plan: Plan
    corpus: Callable[[CorpusSpec], Path]
    corpora: Sequence[CorpusSpec]
    reserves: Sequence[CorpusSpec]
    probes: Sequence[CorpusSpec]
    key: str
    title: str
    seed: int
    workers: int
    on_verdict: Callable[[str, Result], None]

    def scenes(self) -> tuple[dict[str, Path], dict[str, Result]]:
        """The weights of those that ship, and every scene's figures."""
        weights: dict[str, Path] = {}
        results: dict[str, Result] = {}
        for name, planned in self.plan.scenes.items():
            stage, scene = f"{self.title} {name}", planned.scene
            if planned.gate is not None and planned.gate not in weights:
                verdict = results[planned.gate]["verdict"]
                results[name] = {
                    "verdict": verdict,
                    "reasons": ["Its gate was not built."],
                    "page": None,
                }
                self.meter.finish(stage)
                self.on_verdict(name, results[name])
                continue
            if planned.gate is not None:
                scene = scene.replace(gate=Recogniser.load(weights[planned.gate]))
            key = self._key(self.profile.label_dependencies(scene), scene.flags())
            folder, result = self.stages.stage(stage, key, functools.partial(self._train, scene))
            results[name] = result | _report(folder, result)
            self.on_verdict(name, results[name])
            if result["verdict"] == SHIP:
                weights[name] = folder / recogniser_file(name)
        return weights, results

    def phrases(self, labels: Mapping[str, str], font: Path) -> dict[str, Result]:
        results = {}
        for words, label in labels.items():
            phrase = Phrase(words, Font.load(font))
            # The margin covers memory that is a frame ahead of the screen.
            scene = Scene(name="phrase", positive=f"{label}=1", stack="newest", margin=1)
            job = functools.partial(self._probe, scene, phrase, font)
            key = self._key(self.profile.label_dependencies(scene), phrase.sha256)
            folder, result = self.stages.stage(f"phrase {phrase.name}", key, job)
            results[phrase.name] = result | _report(folder, result)
            if result["verdict"] == REFUSE:
                self.on_verdict(phrase.name, results[phrase.name])
        return results

    def _key(self, *inputs: object) -> str:
        return digest(self.key, self.corpora, self.reserves, self.probes, *inputs)

    def _read(self, plays: Sequence[CorpusSpec]) -> Corpus:
        return Corpus(*map(self.corpus, plays))

    def _train(self, scene: Scene, folder: Path) -> Result:
        """A scene that the corpora never show is not on the route, so no reserve is spent on it."""
        probe = self._read(self.probes) if self.probes else None
        for spent in range(len(self.reserves) + 1):
            corpus = self._read([*self.corpora, *self.reserves[:spent]])
            self.meter.note(stage := f"{self.title} {scene.name}", stage)
            try:
                verdict = train_scene(
                    scene, corpus, probe, seed=self.seed + spent, workers=self.workers
                )
            except TooRare as error:
                if error.never:
                    return {"verdict": NOT_MET, "reasons": ["It never happened on the way."]}
                result: Result = {"verdict": TOO_RARE, "reasons": [error.cause, _RARE_FIX]}
                continue
            result = figures_of(write_verdict(verdict, folder, portable=True)) | {
                "attempts": spent + 1
            }
            if verdict.probe is None:  # more play cannot mend a poisoned pile
                kinds = [it.kind for it in verdict.findings if it.poison]
                fix = f"Mend the scene, or overrule that with: allow = {json.dumps(kinds)}"
                return result | {"reasons": [f"The audit found its pile poisoned. {fix}"]}
            if verdict.ships:
                break
        return result

    def _probe(self, scene: Scene, phrase: Phrase, font: Path, folder: Path) -> Result:
        corpus = self._read(self.probes or self.corpora)
        try:
            verdict = probe_phrase(scene, phrase, corpus, workers=self.workers)
        except TooRare as error:
            return {"verdict": NOT_MET if error.never else "not probed", "reasons": [error.cause]}
        return figures_of(write_verdict(verdict, folder, font=str(font), portable=True))


def figures_of(report: Result) -> Result:
    return {key: report[key] for key in _FIGURES} | {"page": report["report"]}


def _report(folder: Path, result: Result) -> Result:
    return {"page": str(inside(folder, result["page"])) if "page" in result else None}
