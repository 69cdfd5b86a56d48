"""From a scene and a corpus to a trigger that ships, or a refusal."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from gb_pixel_env.common import interrupts
from gb_pixel_env.corpus import Corpus
from gb_pixel_env.corpus.folder import shared_controls
from gb_pixel_env.errors import require
from gb_pixel_env.network import Weights
from gb_pixel_env.recognisers.phrase import Phrase
from gb_pixel_env.recognisers.recogniser import Recogniser
from gb_pixel_env.recognisers.training.audit import audit
from gb_pixel_env.recognisers.training.audit_finding import AuditFinding, Pictures
from gb_pixel_env.recognisers.training.autocrop import propose_crop
from gb_pixel_env.recognisers.training.coverage import coverage
from gb_pixel_env.recognisers.training.judge import judge
from gb_pixel_env.recognisers.training.pictures import stack_keys
from gb_pixel_env.recognisers.training.probe import Probe
from gb_pixel_env.recognisers.training.scene import EpisodeRows, Scene
from gb_pixel_env.recognisers.training.splits import Splits, all_for_probing, split_episodes

_UNMEASURED = dict.fromkeys(["threshold", "false_fires", "caught", "release"]) | {
    "probed": 0,
    "occurrences": 0,
}
_POSITIVES_SHOWN = 60


@dataclass
class Verdict:
    """Whether a recogniser may ship, with the evidence.

    Attributes:
        scene: As asked for, with the crop filled in if it was automatic.
        probe: The play behind ``figures``, or None if the audit refused before any training.
        reasons: Why it is refused; empty if it ships.
    """

    scene: Scene
    positives: Pictures
    figures: dict[str, Any]
    warnings: list[str]
    findings: list[AuditFinding] = field(default_factory=list)
    probe: Probe | None = None
    reasons: list[str] = field(default_factory=list)

    @property
    def ships(self) -> bool:
        return not self.reasons

    def report(self) -> dict[str, Any]:
        lessons = [f"map={area}" for area in self.figures.get("confused_areas", ())]
        lessons += filter(None, [self.figures.get("mistakes")])
        teachable = lessons and not self.ships and "parameters" in self.figures
        return {
            "verdict": "ship" if self.ships else "refuse",
            "reasons": self.reasons,
            "warnings": [*(finding.message for finding in self.findings), *self.warnings],
            "audit": [{"kind": found.kind, "poison": found.poison} for found in self.findings],
            "paste": ["--negatives", *map(str, self.scene.negatives), *lessons]
            if teachable
            else [],
            **_UNMEASURED,
            **self.figures,
            "flags": self.scene.flags(),
        }

    def judge(self, probe: Probe, elsewhere: list[EpisodeRows]) -> None:
        figures, reasons = judge(self.scene, probe)
        covered, gaps = coverage(probe.episodes, elsewhere)
        self.probe = probe
        self.figures |= figures | covered
        self.reasons += reasons
        self.warnings += gaps


def train_scene(
    scene: Scene,
    corpus: Corpus,
    probe: Corpus | None = None,
    *,
    extra: Corpus | None = None,
    seed: int = 0,
    workers: int = 1,
    on_stage: Callable[[str], None] = lambda _: None,
) -> Verdict:
    """Select, audit, train, patch and set the threshold; then probe episodes used for none of it.

    ``extra`` episodes are all trained on.
    """
    require("torch", "Training a recogniser", extra="train")
    on_stage("selecting")
    controls = shared_controls(
        [episode for each in (corpus, probe, extra) if each for episode in each], actions=False
    )
    splits = split_episodes(scene, corpus, probe, extra, seed=seed, workers=workers)
    learning = splits.training + splits.tuning
    with threadpool_limits(workers):
        if scene.auto_crop:
            on_stage("cropping")
            scene = scene.replace(crop=propose_crop(learning, seed))
        on_stage("auditing")
        verdict = _begin(scene, splits, learning)
        verdict.findings = audit(scene, learning, seed)
    found = [finding.kind for finding in verdict.findings if finding.poison]
    if poisons := [kind for kind in found if kind not in scene.allow]:
        verdict.reasons.append(
            "The pile is poisoned, as the warnings say. Fix it, or to train on it all the same, "
            f"add: --allow {' '.join(poisons)}"
        )
        return verdict

    with interrupts.held():
        from gb_pixel_env.recognisers.training.patching import learn  # which imports torch

    learnt = learn(scene, splits, seed=seed, workers=workers, on_stage=on_stage)
    corpora = {"corpus": corpus, "probe": probe, "extra": extra}
    hashes = {name: given and given.sha256 for name, given in corpora.items()}
    recipe = scene.flags() | {"seed": seed} | hashes
    header = {**learnt.header, "recipe": recipe, "controls": controls.content()}
    recogniser = Recogniser(Weights.create("recogniser", header, learnt.arrays))
    if not (learnt.separates or scene.tolerate_false_fires or scene.tolerate_misses):
        verdict.reasons.append("No threshold is both silent and complete where it learnt.")
    on_stage("probing")
    unused = splits.probe + ([] if learnt.used_validation else splits.validation)
    verdict.figures |= {"patches": learnt.patches, "parameters": recogniser.weights.parameters}
    verdict.judge(Probe(recogniser, unused, workers, learnt.scorer), learning + splits.validation)
    return verdict


def probe_phrase(
    scene: Scene, phrase: Phrase | Recogniser, *corpora: Corpus, workers: int = 1
) -> Verdict:
    """Judge a phrase, or strips from other play. Neither is trained, so every episode counts."""
    scene = scene.replace(crop=phrase.crop)
    splits = all_for_probing(scene, corpora, workers=workers)
    verdict = _begin(scene, splits, splits.probe)
    verdict.judge(Probe(phrase, splits.probe, workers), [])
    return verdict


def _begin(scene: Scene, splits: Splits, episodes: list[EpisodeRows]) -> Verdict:
    """A verdict that so far holds only a spread of the distinct positives, with their counts."""
    counts: Counter[int] = Counter()
    places: dict[int, tuple[EpisodeRows, int]] = {}
    for rows in episodes:
        if rows.positive.any():
            keys = stack_keys(rows.episode.frames(scene.crop.cut)).tolist()
            for row in np.flatnonzero(rows.positive).tolist():
                counts[keys[row]] += 1
                places.setdefault(keys[row], (rows, row))
    ranked = counts.most_common()
    picks = np.unique(np.linspace(0, len(ranked) - 1, _POSITIVES_SHOWN).round().astype(int))
    pictures = []
    for key, count in (ranked[i] for i in picks):
        rows, row = places[key]
        pictures.append((f"x{count}", rows.episode.observations()[row].copy()))
    figures = {
        "crop": str(scene.crop),
        "positives": counts.total(),
        "distinct_positives": len(counts),
    }
    return Verdict(scene, pictures, figures, list(splits.warnings))
