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
from gb_pixel_env.recognisers.training.scene import Roles, Rows, Scene

FEWEST_OCCURRENCES, COMFORTABLE_OCCURRENCES = 10, 30
VALIDATION_ROWS = 60_000


class TooRare(BadInput):
    """The play holds too little of the scene, or of anything else, for a verdict.

    Attributes:
        cause: The message without its fix, which names flags of ``trainscene``.
    """

    def __init__(self, cause: str, fix: str = "", *, never: bool = False) -> None:
        super().__init__(f"{cause} {fix}".rstrip())
        self.cause, self.never = cause, never


@dataclass
class Splits:
    """
    Attributes:
        training: Trained and patched on.
        tuning: With those, they set the threshold. Patched on only if one round was not enough.
        validation: About a third of a separate probe, which may hold areas that the corpus lacks.
            If they reveal a fault they are patched on, and no longer count in the verdict.
        probe: Used for the verdict alone.
    """

    training: list[Rows] = field(default_factory=list)
    tuning: list[Rows] = field(default_factory=list)
    validation: list[Rows] = field(default_factory=list)
    probe: list[Rows] = field(default_factory=list)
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
    """``extra`` episodes, such as a live check's mistakes, all go to training."""
    corpora = [it for it in (corpus, probe, extra) if it is not None]
    return _Splitter(scene, corpora, seed, workers).for_training(corpus, probe, extra)


def all_for_probing(scene: Scene, corpora: Sequence[Corpus], *, workers: int = 1) -> Splits:
    """With nothing to train, every episode is a probe."""
    return _Splitter(scene, corpora, 0, workers).for_probing(*corpora)


class _Splitter:
    """Reads corpora under a scene. An episode that it has met before is left out."""

    def __init__(self, scene: Scene, corpora: Sequence[Corpus], seed: int, workers: int) -> None:
        self.roles = Roles(scene, shared_labels([it for corpus in corpora for it in corpus]))
        self._seed, self._workers = seed, workers
        self._met: set[object] = set()
        self._splits = Splits()

    def for_training(self, corpus: Corpus, probe: Corpus | None, extra: Corpus | None) -> Splits:
        splits = self._splits
        splits.training += self._shuffled(extra)
        episodes = self._shuffled(corpus)
        self._check_enough(episodes, 3 if probe is None else 2)
        fifth = splits.probe if probe is None else splits.training
        turns = [splits.training, splits.tuning, fifth, splits.training, splits.training]
        for i, rows in enumerate(episodes):
            turns[i % len(turns)].append(rows)
        episodes = self._shuffled(probe)
        stride = max(3, -(-sum(len(rows.open) for rows in episodes) // VALIDATION_ROWS))
        for i, rows in enumerate(episodes):
            (splits.validation if i % stride == 1 else splits.probe).append(rows)
        if probe is not None:
            self._validate_new_areas()
        self._check_negatives(splits.training, "corpus")
        learnable = (*splits.training, *splits.validation)
        if self.roles.named and not any(rows.named.any() for rows in learnable):
            splits.warnings.append(
                "--negatives matches no row that may be learnt from. Add such play to --corpus."
            )
        return self._finish()

    def for_probing(self, *corpora: Corpus | None) -> Splits:
        self._splits.probe = [rows for corpus in corpora for rows in self._shuffled(corpus)]
        self._check_enough(self._splits.probe, 1)
        return self._finish()

    def _validate_new_areas(self) -> None:
        """Validate on an episode from each area that only the probe visits, if one is spare."""
        splits = self._splits
        known = set(areas(splits.training + splits.validation))
        for area in sorted(set(areas(splits.probe)) - known):
            visitors = [it for it in splits.probe if it.areas is not None and area in it.areas]
            spare = sum(bool(rows.windows) for rows in splits.probe) > 1
            if area not in known and len(visitors) > 1 and (spare or not visitors[-1].windows):
                splits.probe.remove(visitors[-1])
                splits.validation.append(visitors[-1])
                known.update(areas(visitors[-1:]))

    def _shuffled(self, corpus: Corpus | None) -> list[Rows]:
        """Shuffled, those with the scene first, so that each split gets some."""
        if corpus is None:
            return []
        plays = {episode.play_key(): episode for episode in corpus}
        new = [episode for key, episode in plays.items() if key not in self._met]
        self._met.update(plays)
        if repeats := len(corpus) - len(new):
            self._splits.warnings.append(f"{repeats} episodes were given twice, and count once.")
        order = np.random.default_rng(self._seed).permutation(len(new))
        with ThreadPoolExecutor(self._workers) as pool:
            episodes = pool.map(self.roles, (new[i] for i in order))
            return sorted(episodes, key=lambda rows: not rows.windows)

    def _check_enough(self, episodes: list[Rows], episodes_needed: int) -> None:
        count = sum(len(rows.windows) for rows in episodes)
        showing = sum(bool(rows.windows) for rows in episodes)
        if count < FEWEST_OCCURRENCES or showing < episodes_needed:
            raise TooRare(
                f"{self.roles.positive.text!r} selects {count} occurrences in {showing} of "
                f"{len(episodes)} episodes; a verdict needs {FEWEST_OCCURRENCES} in at least "
                f"{episodes_needed}. {self._values_seen(episodes)}",
                "Collect more, or loosen the selector (a scene shorter than four decisions needs "
                "--stack newest).",
                never=not count,
            )
        if count < COMFORTABLE_OCCURRENCES:
            self._splits.warnings.append(f"Only {count} occurrences were selected, which is few.")

    def _values_seen(self, episodes: list[Rows]) -> str:
        seen: dict[str, set[float]] = {
            name: set() for name, _, _ in self.roles.positive.comparisons
        }
        for rows in episodes:
            labels = rows.episode.labels()
            for name, values in seen.items():
                values.update(labels[name].tolist())
        return " ".join(
            f"{name} takes {sorted(its) if len(its) <= 20 else f'{min(its)} to {max(its)}'}."
            for name, its in seen.items()
        )

    def _check_negatives(self, part: list[Rows], name: str) -> None:
        if not any(rows.negative.any() for rows in part):
            raise TooRare(
                f"The {name} has no negative row: all are selected, held or ignored.",
                "Narrow the selectors, or add play from outside the scene.",
            )

    def _finish(self) -> Splits:
        splits = self._splits
        if not any(rows.windows for rows in splits.probe):
            raise TooRare(
                f"The probe has no occurrence of {self.roles.positive.text!r} outside the corpus, "
                "so a blind trigger would pass.",
                "Give --probe other episodes, in which it happens.",
            )
        self._check_negatives(splits.probe, "probe")
        everything = (*splits.training, *splits.tuning, *splits.validation, *splits.probe)
        if unseen := sum(rows.unseen for rows in everything):
            splits.warnings.append(
                f"The gate stayed shut through {unseen} occurrences, not judged."
            )
        return splits
