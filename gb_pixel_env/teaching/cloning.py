"""Cloning the teacher, then correcting the student on its own mistakes (DAgger). Needs torch."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from gb_pixel_env.corpus import Corpus
from gb_pixel_env.evaluation.playing import Setup
from gb_pixel_env.files import PathLike
from gb_pixel_env.network import Crop, Weights
from gb_pixel_env.network.twin import Twin, fit
from gb_pixel_env.observation import BUTTONS, Pixels
from gb_pixel_env.teaching.collecting import collect
from gb_pixel_env.teaching.lessons import Lessons, MakeCoach
from gb_pixel_env.wrappers import GoalMachine, load_goals

BATCH, SHARES = 256, 4
_SEEDS_PER_ROUND = 10_000
# Most rows are soon easy, so rows are drawn in proportion to their last loss, capped at 1,
# plus this floor. The cap stops a picture with two right answers from taking over.
_EASY_WEIGHT, _REDRAW_EVERY = 0.06, 100


@dataclass(frozen=True)
class Round:
    """Record ``decisions`` of lessons, then train for ``steps`` on all lessons so far.

    The teacher drives the first round, and the latest student each one after.
    """

    decisions: int
    steps: int
    stray: float
    rate: float = 2e-3


def clone(
    game: PathLike,
    goals: PathLike,
    folder: Path,
    rounds: Sequence[Round],
    *,
    rom: PathLike | None = None,
    seed: int = 0,
    workers: int = 1,
    report: Callable[[str], None] = lambda _: None,
) -> Path:
    """Return the last round's weights file. Work already in ``folder`` is not done again."""
    names = GoalMachine(load_goals(goals)).goals
    student: Path | None = None
    lessons = [folder / f"lessons-{number}" for number in range(len(rounds))]
    for number, plan in enumerate(rounds):
        trained = folder / f"student-{number}.npz"
        if not trained.exists():
            setup = Setup(game, MakeCoach(student, plan.stray), rom=rom, goals=goals)
            first_seed = seed + number * _SEEDS_PER_ROUND
            new = collect(
                setup, lessons[number], decisions=plan.decisions, seed=first_seed, workers=workers
            )
            report(f"round {number}: {new.decisions:,} decisions in {len(new)} episodes")
            twin = Twin(Crop(), len(BUTTONS), adapters=len(names) - 1, seed=seed)
            if student is not None:
                twin.load_arrays(Weights.load(student, "student").arrays)
            corpus = Corpus(*lessons[: number + 1])
            loss = _train(twin, Lessons(corpus), plan, seed + number, workers)
            report(f"round {number}: loss {loss:.4f} on {corpus.decisions:,} rows")
            header = {"goals": names, "recipe": {"seed": seed, "lessons": corpus.sha256}}
            Weights.create("student", header, twin.to_arrays()).save(trained)
        student = trained
    return folder / f"student-{len(rounds) - 1}.npz"


def _train(twin: Twin, lessons: Lessons, plan: Round, seed: int, workers: int) -> float:
    """Returns the mean of each row's last loss, over the rows that were drawn."""
    dice = np.random.default_rng(seed)
    losses = np.full(len(lessons), np.nan, np.float32)
    batches: list[np.ndarray] = []

    drawn, latest = np.zeros((0, 0), int), np.zeros((SHARES, BATCH // SHARES), np.float32)

    def shares() -> list[Callable[[], torch.Tensor]]:
        nonlocal drawn
        if drawn.size:  # noted here, in one order, as a row may be in two shares
            losses[drawn] = latest
        if not batches:
            weights = _EASY_WEIGHT + np.minimum(np.nan_to_num(losses, nan=0.5), 1).astype(float)
            shape = (_REDRAW_EVERY, *latest.shape)
            batches.extend(dice.choice(len(weights), shape, p=weights / weights.sum()))
        drawn = batches.pop()
        return [functools.partial(loss, i, lessons.stacks(it, dice)) for i, it in enumerate(drawn)]

    def loss(share: int, stacks: Pixels) -> torch.Tensor:
        rows = drawn[share]
        logits = twin(torch.from_numpy(stacks), torch.from_numpy(lessons.goals[rows]))
        # Any button that the teacher accepts will do, so ties between shortest ways cost nothing.
        accepted = logits.masked_fill(~torch.from_numpy(lessons.right[rows]), -torch.inf)
        each: torch.Tensor = logits.logsumexp(1) - accepted.logsumexp(1)
        latest[share] = each.detach().numpy()
        return each.sum() / BATCH

    # A goal must be able to reverse the base's choice, and has few parameters to do it with.
    rates = {"rate": plan.rate, "adapter_rate": 10 * plan.rate}
    fit(twin, shares, steps=plan.steps, workers=workers, **rates)
    return float(np.nanmean(losses))
