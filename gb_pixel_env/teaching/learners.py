"""What learns from a round of lessons. It needs torch."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from gb_pixel_env.controls import Controls
from gb_pixel_env.corpus import Corpus
from gb_pixel_env.errors import BadInput
from gb_pixel_env.games.catalogue import STUDENT
from gb_pixel_env.network import Crop, Weights
from gb_pixel_env.network.torch_network import TorchNetwork, fit
from gb_pixel_env.observation import DEFAULT_GOAL, Pixels
from gb_pixel_env.student import Student
from gb_pixel_env.teaching.efforts import Round
from gb_pixel_env.teaching.lessons import Lessons

LESSONS = "lessons"
BATCH, SHARES = 256, 4
# Most rows are soon easy, so rows are drawn in proportion to their last loss, capped at 1,
# plus this floor. The cap stops a picture with two right answers from taking over.
_EASY_WEIGHT, _REDRAW_EVERY = 0.06, 100
OnStep = Callable[[int], None]


class Learner:
    """The base of whatever ``clone`` trains on each round of lessons.

    Attributes:
        file: The name that it is saved under, whose suffix tells ``--policy`` how to play it.
        onto: The hash of the weights that it adds to, if it does.
    """

    file: str
    onto: str | None = None

    def adopts(self, folder: Path, number: int, stage: Path) -> bool:
        """Whether it found that round finished elsewhere in ``folder``, and has moved it."""
        return False

    def learn(
        self,
        corpus: Corpus,
        last: Path | None,
        out: Path,
        plan: Round,
        seed: int,
        workers: int,
        on_step: OnStep,
    ) -> float:
        """Carry on from the file ``last``, write ``out``, and return the loss."""
        raise NotImplementedError


def losses_of(logits: torch.Tensor, right: NDArray[np.bool_]) -> torch.Tensor:
    """Each row's cross-entropy loss.

    Any button that the teacher accepts will do, so ties between shortest ways cost nothing.
    """
    accepted = logits.masked_fill(~torch.from_numpy(right), -torch.inf)
    return logits.logsumexp(1) - accepted.logsumexp(1)


class StudentLearner(Learner):
    """Trains a whole student, or only the adapters of goals that are new to ``base``."""

    file = STUDENT

    def __init__(
        self, shown: Sequence[str], controls: Controls, base: Student | None, seed: int
    ) -> None:
        self._shown, self._base, self._seed = shown, base, seed
        self._controls = controls
        if base:
            base.require(controls)
            base.require_one_network("Adding goals")
        self._kept = base.goals if base else (DEFAULT_GOAL,)
        self._new = [goal for goal in shown if goal not in self._kept]
        self.onto = base.sha256 if base else None
        if base and not self._new:
            raise BadInput(f"{base.weights.path} knows all these goals. Add one to the goal file.")

    def adopts(self, folder: Path, number: int, stage: Path) -> bool:
        """Move a finished round into its stage, from a folder that the first release laid out.

        All that is known of such a round is in its student: its goals, its seed and its base.
        """
        student, lessons = folder / f"student-{number}.npz", folder / f"{LESSONS}-{number}"
        if not (student.exists() and lessons.is_dir()) or (stage / LESSONS).exists():
            return False
        weights = Weights.load(student, "student")
        recipe = weights.header.get("recipe", {})
        found = weights.header.get("goals"), recipe.get("seed"), recipe.get("onto")
        if found != ([*self._kept, *self._new], self._seed, self.onto):
            return False
        weights.save(stage / STUDENT)
        lessons.rename(stage / LESSONS)
        return True

    def learn(
        self,
        corpus: Corpus,
        last: Path | None,
        out: Path,
        plan: Round,
        seed: int,
        workers: int,
        on_step: OnStep,
    ) -> float:
        network = self._network(last)
        loss = _train(network, self._lessons(corpus), plan, seed, workers, on_step)
        self._weights(network, {"seed": self._seed, "lessons": corpus.sha256}).save(out)
        return loss

    def _network(self, latest: Path | None) -> TorchNetwork:
        network = TorchNetwork(
            Crop(), len(self._controls.actions), adapters=len(self._new), seed=self._seed
        )
        arrays = network.to_arrays()
        if latest is not None:
            saved = Weights.load(latest, "student").arrays
            arrays = {key: saved[key][-len(fresh) :] for key, fresh in arrays.items()}
        if self._base:
            for key, parameter in network.named_parameters():
                if not key.startswith("adapters"):
                    arrays[key], parameter.requires_grad = self._base.weights.arrays[key], False
        network.load_arrays(arrays)
        return network

    def _lessons(self, corpus: Corpus) -> Lessons:
        if self._base is None:
            return Lessons(corpus)
        lessons = Lessons(corpus, only=[self._shown.index(goal) for goal in self._new])
        if missing := [goal for i, goal in enumerate(self._new, 1) if i not in lessons.goals]:
            raise BadInput(
                f"The new goal {missing[0]!r} never drove in the lessons, so cannot be taught. "
                "Check its condition and priority, or record more decisions."
            )
        return lessons

    def _weights(self, network: TorchNetwork, recipe: dict[str, Any]) -> Weights:
        arrays = network.to_arrays()
        if self._base:
            recipe = {**recipe, "onto": self._base.sha256}
            for key, kept in self._base.weights.arrays.items():
                arrays[key] = np.vstack([kept, arrays[key]]) if key.startswith("adapters") else kept
        header = {
            "goals": [*self._kept, *self._new],
            "recipe": recipe,
            "controls": self._controls.content(),
        }
        return Weights.create("student", header, arrays)


def _train(
    network: TorchNetwork,
    lessons: Lessons,
    plan: Round,
    seed: int,
    workers: int,
    on_step: OnStep,
) -> float:
    """Train for one round. Returns the mean of the last loss of each row that was drawn."""
    rng = np.random.default_rng(seed)
    losses = np.full(len(lessons), np.nan, np.float32)
    batches: list[np.ndarray] = []
    steps = itertools.count(1)
    drawn, latest = np.zeros((0, 0), int), np.zeros((SHARES, BATCH // SHARES), np.float32)

    def shares() -> list[Callable[[], torch.Tensor]]:
        nonlocal drawn
        on_step(next(steps))
        if drawn.size:  # noted here, in one order, as a row may be in two shares
            losses[drawn] = latest
        if not batches:
            weights = _EASY_WEIGHT + np.minimum(np.nan_to_num(losses, nan=0.5), 1).astype(float)
            shape = (_REDRAW_EVERY, *latest.shape)
            batches.extend(rng.choice(len(weights), shape, p=weights / weights.sum()))
        drawn = batches.pop()
        return [
            functools.partial(loss, i, lessons.stacks(rows, rng)) for i, rows in enumerate(drawn)
        ]

    def loss(share: int, stacks: Pixels) -> torch.Tensor:
        rows = drawn[share]
        logits = network(torch.from_numpy(stacks), torch.from_numpy(lessons.goals[rows]))
        each = losses_of(logits, lessons.right[rows])
        latest[share] = each.detach().numpy()
        return each.sum() / BATCH

    # A goal must be able to reverse the base's choice, and has few parameters to do it with.
    fit(
        network,
        shares,
        steps=plan.steps,
        rate=plan.rate,
        adapter_rate=10 * plan.rate,
        workers=workers,
        muon=plan.muon,
    )
    losses[drawn] = latest
    return float(np.nanmean(losses))
