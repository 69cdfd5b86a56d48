"""Training a recogniser, and then again on its worst mistakes. This module needs torch."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gb_pixel_env.common.files import Arrays
from gb_pixel_env.network import Weights
from gb_pixel_env.recognisers.recogniser import Recogniser
from gb_pixel_env.recognisers.training.pictures import Scorer
from gb_pixel_env.recognisers.training.probe import Gap, Probe, patience
from gb_pixel_env.recognisers.training.scene import Scene
from gb_pixel_env.recognisers.training.splits import Splits
from gb_pixel_env.recognisers.training.train import Trainer

PATCH_ROUNDS = 4
PATCH_FROM, PATCH_LIMIT = 1e-4, 3000  # the score at which a negative is worth learning from
WIDE_ENOUGH = 9.0  # a gap in log odds, such as 0.01 to 0.99, at which patching stops
RELEASE_THRESHOLD = 0.5


@dataclass(frozen=True)
class TrainingResult:
    """The best round's weights.

    Attributes:
        separates: Whether a threshold parts the two sides on the episodes that it learnt from.
        patches: For each round of patching, the negatives added by area.
    """

    header: dict[str, Any]
    arrays: Arrays
    separates: bool
    used_validation: bool
    patches: list[dict[int, int]]
    scorer: Scorer


def learn(
    scene: Scene, splits: Splits, *, seed: int, workers: int, on_stage: Callable[[str], None]
) -> TrainingResult:
    header: dict[str, Any] = {"name": scene.name, "crop": str(scene.crop)}
    used_validation = any(rows.named.any() for rows in splits.validation)
    trainer = Trainer(scene, splits.training, splits.validation if used_validation else [], seed)
    best: tuple[Arrays, Probe, Scorer] | None = None  # the round with the widest gap
    patches: list[dict[int, int]] = []
    while True:
        on_stage(f"patching, round {len(patches)}" if patches else "training")
        steps, rate = (-(-2 * scene.steps // 3), 1e-3) if patches else (scene.steps, 2e-3)
        # Stopping early is safe only if a round follows, and a scene that needs two is hard.
        arrays = trainer.train(steps, rate, workers, stop_early=scene.patch and len(patches) < 2)
        candidate = Recogniser(Weights.create("recogniser", header, arrays))
        patchable = Probe(candidate, splits.training, workers, scorer := Scorer(candidate))
        tuned = Probe(candidate, splits.tuning, workers, scorer)
        if splits.validation and (used_validation or scene.patch):
            validated = Probe(candidate, splits.validation, workers, scorer)
            if not used_validation and not validated.faultless((patchable + tuned).gap.threshold):
                used_validation = True
                best = None  # earlier rounds' gaps leave those out, so cannot be compared
            if used_validation:
                patchable += validated
        seen = patchable + tuned
        if best is None or seen.gap.width > best[1].gap.width:
            best = arrays, seen, scorer
        # One round is always worth it: the first saw only a sample of the negatives.
        settled = patches and seen.gap.width >= WIDE_ENOUGH
        if not scene.patch or settled or len(patches) == PATCH_ROUNDS:
            break
        if patches:  # a confusion that survived a round may show only in the tuning episodes
            patchable = seen
        # Only true negatives, so that patching an area cannot add the scene itself.
        trainer.patches.add(stack for _, stack in patchable.loudest(PATCH_FROM, PATCH_LIMIT))
        trainer.misses.add(x for peak, x in patchable.weakest(100) if peak < 1 - PATCH_FROM)
        patches.append(patchable.confused_areas(PATCH_FROM))

    arrays, seen, scorer = best
    header["threshold"] = threshold = _threshold(scene, seen)
    if scene.latch:
        release = min(RELEASE_THRESHOLD, threshold)
        dropouts = seen.dropouts(threshold, release)
        header["release"] = {"threshold": release, "patience": patience(dropouts)}
    return TrainingResult(header, arrays, seen.gap.width > 0, used_validation, patches, scorer)


def _threshold(scene: Scene, probe: Probe) -> float:
    """Where no threshold is perfect, spend the tolerances on the worst rows of each side."""
    if (gap := probe.gap).width > 0:
        return gap.threshold
    negatives, peaks = sorted(probe.negatives, reverse=True), sorted(probe.peaks)
    loudest = negatives[min(scene.tolerate_false_fires, len(negatives) - 1)]
    return Gap(loudest, peaks[min(scene.tolerate_misses, len(peaks) - 1)]).threshold
