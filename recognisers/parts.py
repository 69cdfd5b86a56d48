"""Dealing whole episodes into parts, so that the verdict rests on play that nothing learnt from."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np

from gb_pixel_env.corpus import Corpus
from gb_pixel_env.corpus.folder import shared_labels
from gb_pixel_env.errors import BadInput
from gb_pixel_env.recognisers.coverage import areas
from gb_pixel_env.recognisers.scene import Roles, Rows, Scene

FEWEST_OCCURRENCES, COMFORTABLE_OCCURRENCES = 10, 30
SCOUT_ROWS = 60_000


class TooRare(BadInput):
    """The play holds too little of the scene, or of anything else, for a verdict.

    Attributes:
        cause: The message without its fix, which names flags of ``trainscene``.
    """

    def __init__(self, cause: str, fix: str = "", *, never: bool = False) -> None:
        super().__init__(f"{cause} {fix}".rstrip())
        self.cause, self.never = cause, never


@dataclass
class Parts:
    """
    Attributes:
        training: Trained and patched on.
        tuning: With those, they set the threshold. Patched on only if one round was not enough.
        scouts: About a third of a separate probe, which may hold areas that the corpus lacks.
            If they reveal a fault they are patched on, and no longer count in the verdict.
        probe: Used for the verdict alone.
    """

    training: list[Rows] = field(default_factory=list)
    tuning: list[Rows] = field(default_factory=list)
    scouts: list[Rows] = field(default_factory=list)
    probe: list[Rows] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


class Dealer:
    """Reads corpora under a scene. An episode that it has met before is left out."""

    def __init__(self, scene: Scene, corpora: list[Corpus], seed: int, workers: int) -> None:
        self.roles = Roles(scene, shared_labels([it for corpus in corpora for it in corpus]))
        self._seed, self._workers = seed, workers
        self._met: set[str] = set()
        self._parts = Parts()

    def for_training(self, corpus: Corpus, probe: Corpus | None, extra: Corpus | None) -> Parts:
        """``extra`` episodes, such as a live check's mistakes, all go to training."""
        parts = self._parts
        parts.training += self._deck(extra)
        deck = self._deck(corpus)
        self._check_enough(deck, 3 if probe is None else 2)
        fifth = parts.probe if probe is None else parts.training
        hands = [parts.training, parts.tuning, fifth, parts.training, parts.training]
        for i, rows in enumerate(deck):
            hands[i % len(hands)].append(rows)
        deck = self._deck(probe)
        stride = max(3, -(-sum(len(rows.open) for rows in deck) // SCOUT_ROWS))
        for i, rows in enumerate(deck):
            (parts.scouts if i % stride == 1 else parts.probe).append(rows)
        if probe is not None:
            self._scout_new_areas()
        self._check_negatives(parts.training, "corpus")
        learnable = (*parts.training, *parts.scouts)
        if self.roles.named and not any(rows.named.any() for rows in learnable):
            parts.warnings.append(
                "--negatives matches no row that may be learnt from. Add such play to --corpus."
            )
        return self._finish()

    def for_probing(self, *corpora: Corpus | None) -> Parts:
        """With nothing to train, every episode is a probe."""
        self._parts.probe = [rows for corpus in corpora for rows in self._deck(corpus)]
        self._check_enough(self._parts.probe, 1)
        return self._finish()

    def _scout_new_areas(self) -> None:
        """An area that only the probe visits gets a scout, if that leaves the verdict one too."""
        parts = self._parts
        known = set(areas(parts.training + parts.scouts))
        for area in sorted(set(areas(parts.probe)) - known):
            visitors = [it for it in parts.probe if it.areas is not None and area in it.areas]
            spare = sum(bool(rows.windows) for rows in parts.probe) > 1
            if area not in known and len(visitors) > 1 and (spare or not visitors[-1].windows):
                parts.probe.remove(visitors[-1])
                parts.scouts.append(visitors[-1])
                known.update(areas(visitors[-1:]))

    def _deck(self, corpus: Corpus | None) -> list[Rows]:
        """Shuffled, those with the scene first, so that dealing gives every part some."""
        if corpus is None:
            return []
        new = list({it.sha256: it for it in corpus if it.sha256 not in self._met}.values())
        self._met.update(episode.sha256 for episode in new)
        if repeats := len(corpus) - len(new):
            self._parts.warnings.append(f"{repeats} episodes were given twice, and count once.")
        order = np.random.default_rng(self._seed).permutation(len(new))
        with ThreadPoolExecutor(self._workers) as pool:
            deck = pool.map(self.roles, (new[i] for i in order))
            return sorted(deck, key=lambda rows: not rows.windows)

    def _check_enough(self, deck: list[Rows], episodes_needed: int) -> None:
        count = sum(len(rows.windows) for rows in deck)
        showing = sum(bool(rows.windows) for rows in deck)
        if count < FEWEST_OCCURRENCES or showing < episodes_needed:
            raise TooRare(
                f"{self.roles.positive.text!r} selects {count} occurrences in {showing} of "
                f"{len(deck)} episodes; a verdict needs {FEWEST_OCCURRENCES} in at least "
                f"{episodes_needed}. {self._values_seen(deck)}",
                "Collect more, or loosen the selector (a scene shorter than four decisions needs "
                "--stack newest).",
                never=not count,
            )
        if count < COMFORTABLE_OCCURRENCES:
            self._parts.warnings.append(f"Only {count} occurrences were selected, which is few.")

    def _values_seen(self, deck: list[Rows]) -> str:
        seen: dict[str, set[float]] = {
            name: set() for name, _, _ in self.roles.positive.comparisons
        }
        for rows in deck:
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

    def _finish(self) -> Parts:
        parts = self._parts
        if not any(rows.windows for rows in parts.probe):
            raise TooRare(
                f"The probe has no occurrence of {self.roles.positive.text!r} outside the corpus, "
                "so a blind trigger would pass.",
                "Give --probe other episodes, in which it happens.",
            )
        self._check_negatives(parts.probe, "probe")
        everything = (*parts.training, *parts.tuning, *parts.scouts, *parts.probe)
        if unseen := sum(rows.unseen for rows in everything):
            parts.warnings.append(f"The gate stayed shut through {unseen} occurrences, not judged.")
        return parts
