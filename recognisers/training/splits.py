"""Splitting whole episodes, so that the verdict rests on play that nothing learnt from."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np

from gb_pixel_env.corpus import Corpus
from gb_pixel_env.corpus.folder import shared_labels
from gb_pixel_env.errors import BadInput
from gb_pixel_env.recognisers.training.coverage import areas
from gb_pixel_env.recognisers.training.scene import EpisodeRows, Roles, Scene

FEWEST_OCCURRENCES, COMFORTABLE_OCCURRENCES = 10, 30
VALIDATION_ROWS = 60_000


class TooRare(BadInput):
    """The play holds too little of the scene, or of anything else, for a verdict.

    Attributes:
        cause: The message without its fix, which names flags of ``trainscene``.
        never: Whether the scene did not show at all.
    """

    def __init__(self, cause: str, fix: str = "", *, never: bool = False) -> None:
        super().__init__(f"{cause} {fix}".rstrip())
        self.cause, self.never = cause, never


@dataclass
class Splits:
    """A corpus's episodes, dealt into four parts.

    Attributes:
        training: Trained and patched on.
        tuning: With those, they set the threshold. Patched on only if one round was not enough.
        validation: About a third of a separate probe, which may hold areas that the corpus lacks.
            If they reveal a fault they are patched on, and no longer count in the verdict.
        probe: Used for the verdict alone.
    """

    training: list[EpisodeRows] = field(default_factory=list)
    tuning: list[EpisodeRows] = field(default_factory=list)
    validation: list[EpisodeRows] = field(default_factory=list)
    probe: list[EpisodeRows] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def split_episodes(
    scene: Scene,
    corpus: Corpus,
    probe: Corpus | None = None,
    extra: Corpus | None = None,
    *,
    seed: int = 0,
    workers: int = 1,
) -> Splits:
    """Deal the episodes into the four splits. Raises ``TooRare`` if they cannot give a verdict.

    Args:
        extra: Episodes that all go to training, such as a live check's mistakes.
    """
    (training, episodes, separate), warnings = _read(scene, [extra, corpus, probe], seed, workers)
    warnings += _check_enough(scene, episodes, 3 if probe is None else 2)
    splits = Splits(training=training, warnings=warnings)
    fifth = splits.probe if probe is None else splits.training
    turns = [splits.training, splits.tuning, fifth, splits.training, splits.training]
    for i, rows in enumerate(episodes):
        turns[i % len(turns)].append(rows)
    stride = max(3, -(-sum(len(rows.open) for rows in separate) // VALIDATION_ROWS))
    for i, rows in enumerate(separate):
        (splits.validation if i % stride == 1 else splits.probe).append(rows)
    if probe is not None:
        _validate_new_areas(splits)
    _check_negatives(splits.training, "corpus")
    learnable = (*splits.training, *splits.validation)
    if scene.negatives and not any(rows.named.any() for rows in learnable):
        splits.warnings.append(
            "--negatives matches no row that may be learnt from. Add such play to --corpus."
        )
    splits.warnings += _check_probe(scene, splits)
    return splits


def all_for_probing(scene: Scene, corpora: Sequence[Corpus], *, workers: int = 1) -> Splits:
    """Put every episode in the probe, for a recogniser that needs no training."""
    parts, warnings = _read(scene, corpora, 0, workers)
    splits = Splits(probe=[rows for part in parts for rows in part], warnings=warnings)
    splits.warnings += _check_enough(scene, splits.probe, 1) + _check_probe(scene, splits)
    return splits


def _read(
    scene: Scene, corpora: Sequence[Corpus | None], seed: int, workers: int
) -> tuple[list[list[EpisodeRows]], list[str]]:
    """Each corpus's episodes, less any that came before, and warnings of those.

    They are shuffled, with those that show the scene first, so that each split gets some.
    """
    given = [list(corpus or ()) for corpus in corpora]
    roles = Roles(scene, shared_labels([episode for part in given for episode in part]))
    parts, warnings, met = [], [], set[object]()
    for episodes in given:
        plays = {episode.play_key(): episode for episode in episodes}
        new = [episode for key, episode in plays.items() if key not in met]
        met.update(plays)
        if repeats := len(episodes) - len(new):
            warnings.append(f"{repeats} episodes were given twice, and count once.")
        shuffled = [new[i] for i in np.random.default_rng(seed).permutation(len(new))]
        with ThreadPoolExecutor(workers) as pool:
            parts.append(sorted(pool.map(roles, shuffled), key=lambda rows: not rows.windows))
    return parts, warnings


def _validate_new_areas(splits: Splits) -> None:
    """Validate on an episode from each area that only the probe visits, if one is spare."""
    known = set(areas(splits.training + splits.validation))
    for area in sorted(set(areas(splits.probe)) - known):
        visitors = [rows for rows in splits.probe if rows.areas is not None and area in rows.areas]
        spare = sum(bool(rows.windows) for rows in splits.probe) > 1
        if area not in known and len(visitors) > 1 and (spare or not visitors[-1].windows):
            splits.probe.remove(visitors[-1])
            splits.validation.append(visitors[-1])
            known.update(areas(visitors[-1:]))


def _check_enough(scene: Scene, episodes: list[EpisodeRows], episodes_needed: int) -> list[str]:
    """Raise if there are too few occurrences, and return a warning if there are barely enough."""
    count = sum(len(rows.windows) for rows in episodes)
    showing = sum(bool(rows.windows) for rows in episodes)
    if count < FEWEST_OCCURRENCES or showing < episodes_needed:
        raise TooRare(
            f"{scene.positive.text!r} selects {count} occurrences in {showing} of "
            f"{len(episodes)} episodes; a verdict needs {FEWEST_OCCURRENCES} in at least "
            f"{episodes_needed}. {_values_seen(scene, episodes)}",
            "Collect more, or loosen the selector (a scene shorter than four decisions needs "
            "--stack newest).",
            never=not count,
        )
    if count < COMFORTABLE_OCCURRENCES:
        return [f"Only {count} occurrences were selected, which is few."]
    return []


def _values_seen(scene: Scene, episodes: list[EpisodeRows]) -> str:
    seen: dict[str, set[float]] = {name: set() for name, _, _ in scene.positive.comparisons}
    for rows in episodes:
        labels = rows.episode.labels()
        for name, values in seen.items():
            values.update(labels[name].tolist())
    return " ".join(
        f"{name} takes {sorted(taken) if len(taken) <= 20 else f'{min(taken)} to {max(taken)}'}."
        for name, taken in seen.items()
    )


def _check_negatives(part: list[EpisodeRows], name: str) -> None:
    if not any(rows.negative.any() for rows in part):
        raise TooRare(
            f"The {name} has no negative row: all are selected, held or ignored.",
            "Narrow the selectors, or add play from outside the scene.",
        )


def _check_probe(scene: Scene, splits: Splits) -> list[str]:
    """Raise if the probe could not fail, and return a warning of what the gate hides."""
    if not any(rows.windows for rows in splits.probe):
        raise TooRare(
            f"The probe has no occurrence of {scene.positive.text!r} outside the corpus, "
            "so a blind trigger would pass.",
            "Give --probe other episodes, in which it happens.",
        )
    _check_negatives(splits.probe, "probe")
    everything = (*splits.training, *splits.tuning, *splits.validation, *splits.probe)
    if unseen := sum(rows.unseen for rows in everything):
        return [f"The gate stayed shut through {unseen} occurrences, not judged."]
    return []
