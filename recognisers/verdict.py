"""From a scene and a corpus to a recogniser that ships, or a refusal."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np

from gb_pixel_env.corpus import Corpus, Selector
from gb_pixel_env.errors import BadInput, require_torch
from gb_pixel_env.files import Arrays
from gb_pixel_env.network import Weights
from gb_pixel_env.observation import Pixels
from gb_pixel_env.recognisers.probe import Probe
from gb_pixel_env.recognisers.recogniser import Recogniser
from gb_pixel_env.recognisers.scene import Rows, Scene
from gb_pixel_env.recognisers.sweep import RELEASE_THRESHOLD, Gap, patience, sweep

FEWEST_OCCURRENCES, COMFORTABLE_OCCURRENCES = 10, 30
FIRST_STEPS, PATCH_STEPS, PATCH_ROUNDS = 1200, 800, 4
PATCH_FROM, PATCH_LIMIT = 0.002, 3000  # the score at which a negative is worth learning from
WIDE_ENOUGH = 9.0  # a gap in log odds, such as 0.01 to 0.99, at which patching stops


@dataclass(frozen=True)
class Verdict:
    """``report`` is what ``trainscene --json`` prints. Its figures come from ``probe`` alone."""

    recogniser: Recogniser
    probe: Probe
    positives: Pixels
    report: dict[str, Any]

    @property
    def ships(self) -> bool:
        return bool(self.report["verdict"] == "ship")


def train_scene(
    scene: Scene,
    corpus: Corpus,
    probe: Corpus | None = None,
    *,
    seed: int = 0,
    workers: int = 1,
    on_stage: Callable[[str], None] = lambda _: None,
) -> Verdict:
    """Select, train, patch, choose the threshold, and then probe episodes used for none of that."""
    require_torch("Training a recogniser")
    warnings: list[str] = []
    on_stage("selecting")
    training, tuning, probing = _split(scene, corpus, probe, seed, workers, warnings)
    from gb_pixel_env.recognisers.train import Trainer

    trainer = Trainer(scene, training, seed)
    header: dict[str, Any] = {"name": scene.name, "crop": str(scene.crop)}
    rounds: list[tuple[Gap, Arrays, Probe, Probe]] = []
    for patches in range(1 + scene.patch * PATCH_ROUNDS):
        on_stage(f"patching, round {patches}" if patches else "training")
        arrays = trainer.train(*((PATCH_STEPS, 1e-3) if patches else (FIRST_STEPS, 2e-3)))
        candidate = Recogniser(Weights.create("recogniser", header, arrays))
        trained, tuned = Probe(candidate, training, workers), Probe(candidate, tuning, workers)
        rounds.append((Gap.of(trained, tuned), arrays, trained, tuned))
        if rounds[-1][0].width >= WIDE_ENOUGH:
            break
        trainer.patches.add(stack for _, stack in trained.loudest(PATCH_FROM, PATCH_LIMIT))

    gap, arrays, *seen = max(rounds, key=lambda entry: entry[0].width)
    header["threshold"] = gap.threshold
    if scene.latch:
        release = min(RELEASE_THRESHOLD, gap.threshold)
        dropouts = [n for each in seen for n in each.dropouts(gap.threshold, release)]
        header["release"] = {"threshold": release, "patience": patience(dropouts)}
    header["recipe"] = {
        **scene.flags(),
        "seed": seed,
        "corpus": corpus.sha256,
        "probe": probe and probe.sha256,
    }
    recogniser = Recogniser(Weights.create("recogniser", header, arrays))
    on_stage("probing")
    final = Probe(recogniser, probing, workers)
    report = _judge(recogniser, final, gap)
    report |= {"patch_rounds": len(rounds) - 1, "warnings": warnings}
    return Verdict(recogniser, final, trainer.positives.array(), report)


def _judge(recogniser: Recogniser, probe: Probe, learnt: Gap) -> dict[str, Any]:
    threshold = recogniser.threshold
    false_fires, caught = probe.false_fires(threshold), probe.caught(threshold)
    reasons = []
    if learnt.width <= 0:
        reasons.append("No threshold is both silent and complete on the episodes it learnt from.")
    if false_fires:
        reasons.append(f"It fired falsely on {false_fires:,} of {len(probe.negatives):,} rows.")
    if caught < len(probe.peaks):
        reasons.append(f"It missed {len(probe.peaks) - caught} of {len(probe.peaks)} occurrences.")
    if recogniser.release is not None:
        release, waits = recogniser.release
        if drops := sum(length >= waits for length in probe.dropouts(threshold, release)):
            reasons.append(f"Its latch let go {drops} times inside the rows it must hold through.")
    return {
        "verdict": "refuse" if reasons else "ship",
        "reasons": reasons,
        "threshold": threshold,
        "release": recogniser.weights.header.get("release"),
        "false_fires": false_fires,
        "probed": len(probe.negatives),
        "caught": caught,
        "occurrences": len(probe.peaks),
        **Gap.of(probe)._asdict(),
        "confused_areas": probe.confused_areas(threshold),
        "sweep": sweep(probe, threshold),
        "parameters": recogniser.weights.parameters,
    }


def _split(
    scene: Scene, corpus: Corpus, probe: Corpus | None, seed: int, workers: int, warnings: list[str]
) -> tuple[list[Rows], list[Rows], list[Rows]]:
    """Whole episodes to train on, to choose the threshold on, and to probe."""
    names = [name for name in corpus.label_names if probe is None or name in probe.label_names]

    def rows_of(source: Corpus, without: Sequence[Rows] = ()) -> list[Rows]:
        episodes = {episode.sha256: episode for episode in source}
        for rows in without:
            episodes.pop(rows.episode.sha256, None)
        if twins := len(source) - len(episodes):
            warnings.append(f"{twins} episodes were given twice, and are used only once.")
        with ThreadPoolExecutor(workers) as pool:
            return list(pool.map(lambda episode: Rows(scene, episode, names), episodes.values()))

    episodes = rows_of(corpus)
    probing = [] if probe is None else rows_of(probe, without=episodes)
    count = sum(len(rows.windows) for rows in episodes)
    showing = sum(bool(rows.windows) for rows in episodes)
    parts = 3 if probe is None else 2
    if count < FEWEST_OCCURRENCES or showing < parts:
        raise BadInput(
            f"{scene.positive!r} selects {count} occurrences in {showing} of {len(episodes)} "
            f"episodes; training needs {FEWEST_OCCURRENCES} in at least {parts}. "
            f"{_values_seen(scene, corpus, names)} Collect more, or loosen the selector "
            "(a scene shorter than four decisions needs --stack newest)."
        )
    if count < COMFORTABLE_OCCURRENCES:
        warnings.append(f"Only {count} occurrences were selected, so the verdict rests on few.")
    if unseen := sum(rows.unseen for rows in (*episodes, *probing)):
        warnings.append(f"The gate stayed shut through {unseen} occurrences, which are not judged.")

    # Dealt like cards, those with the scene first, so that every part gets some.
    order = np.random.default_rng(seed).permutation(len(episodes))
    deck = sorted((episodes[i] for i in order), key=lambda rows: not rows.windows)
    training: list[Rows] = []
    tuning: list[Rows] = []
    hands = [training, tuning, probing if probe is None else training, training, training]
    for i, rows in enumerate(deck):
        hands[i % len(hands)].append(rows)
    if not any(rows.windows for rows in probing):
        raise BadInput(
            f"The probe has no occurrence of {scene.positive!r} outside the corpus, so a blind "
            "trigger would pass. Give --probe other episodes, in which the scene happens."
        )
    for part, name in ((training, "corpus"), (probing, "probe")):
        if not any(rows.negative.any() for rows in part):
            raise BadInput(
                f"The {name} has no negative row: all are selected, held or ignored. "
                "Narrow the selectors, or add play from outside the scene."
            )
    return training, tuning, probing


def _values_seen(scene: Scene, corpus: Corpus, names: list[str]) -> str:
    seen: dict[str, set[float]] = {
        name: set() for name, _, _ in Selector.parse(scene.positive, names).comparisons
    }
    for episode in corpus:
        labels = episode.labels()
        for name, values in seen.items():
            values.update(labels[name].tolist())
    return " ".join(
        f"{name} takes {sorted(its) if len(its) <= 20 else f'{min(its)} to {max(its)}'}."
        for name, its in seen.items()
    )
