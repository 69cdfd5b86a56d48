"""Cloning the teacher, then correcting the student on its own mistakes (DAgger). Needs torch."""

from __future__ import annotations

import contextlib
import functools
import itertools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from gb_pixel_env.controls import Controls
from gb_pixel_env.corpus import Corpus
from gb_pixel_env.errors import BadInput
from gb_pixel_env.evaluation.runs import Record, play_runs
from gb_pixel_env.evaluation.setup import Setup
from gb_pixel_env.evaluation.statistics import Tally
from gb_pixel_env.files import PathLike, make_folder, replace_keeping
from gb_pixel_env.games.catalogue import STUDENT
from gb_pixel_env.games.profile import load_profile
from gb_pixel_env.jobs.stages import Result, StageCache, digest
from gb_pixel_env.network import Crop, Weights
from gb_pixel_env.network.torch_network import TorchNetwork, fit
from gb_pixel_env.observation import DEFAULT_GOAL, Pixels
from gb_pixel_env.reports.curves import Curves
from gb_pixel_env.rollout.collecting import collect
from gb_pixel_env.student import Student
from gb_pixel_env.teaching.drivers import NamedDriver
from gb_pixel_env.teaching.efforts import Round
from gb_pixel_env.teaching.lessons import Lessons, MakeCoach
from gb_pixel_env.wrappers import GoalMachine, load_goals

__all__ = ["Round", "clone"]

_LESSONS = "lessons"
BATCH, SHARES = 256, 4
_SEEDS_PER_ROUND = 10_000
_FAILURES_THAT_SETTLE_IT = 4
# Most rows are soon easy, so rows are drawn in proportion to their last loss, capped at 1,
# plus this floor. The cap stops a picture with two right answers from taking over.
_EASY_WEIGHT, _REDRAW_EVERY = 0.06, 100


def clone(
    game: PathLike,
    goals: PathLike,
    folder: Path,
    rounds: Sequence[Round],
    *,
    rom: PathLike | None = None,
    emulator: str | None = None,
    onto: PathLike | None = None,
    screen: int = 0,
    enough: int | None = None,
    seed: int = 0,
    workers: int = 1,
    report: Callable[[str], None] = lambda _: None,
    on_work: Callable[[int, int, int], None] = lambda *_: None,
    prepare: Callable[[Setup, Sequence[Path], Sequence[Record]], Setup] = lambda it, *_: it,
) -> Path:
    """Return the last round's weights file. Work already in ``folder`` is not done again.

    Each round is a stage, so one is made afresh if its inputs differ, and the earlier one is kept.

    Args:
        onto: A student to add goals to. Only the new goals' adapters are trained, so its base
            and its own goals' outputs stay the same to the bit.
        screen: Runs to play after each round, for TensorBoard curves against training steps.
        enough: After this many rounds, stop at the first whose student crosses in every run.
        on_work: Hears the round's number, and its decisions and training steps so far.
        prepare: It may change how a round's lessons are played, given the earlier lessons and
            the runs of the last screening.
    """
    shown = GoalMachine(load_goals(goals)).goals
    pupil = _Pupil(
        shown, load_profile(game).controls, None if onto is None else Student.load(onto), seed
    )
    setup = functools.partial(Setup, game, rom=rom, goals=goals, emulator=emulator)
    stages, lessons = StageCache(make_folder(folder)), list[Path]()
    screened: list[Record] = []
    unseen = seed + len(rounds) * _SEEDS_PER_ROUND  # the first seed that no lesson has

    def learn(number: int, plan: Round, last: Path | None, stage: Path) -> Result:
        if not pupil.adopts(folder, number, stage):
            new = collect(
                prepare(setup(MakeCoach(last, plan.stray)), lessons, screened).open(),
                stage / _LESSONS,
                decisions=plan.decisions,
                seed=seed + number * _SEEDS_PER_ROUND,
                workers=workers,
                on_progress=lambda done: on_work(number, min(done, plan.decisions), 0),
            )
            report(f"round {number}: {new.decisions:,} decisions in {len(new)} episodes")
            corpus, network = Corpus(*lessons, stage / _LESSONS), pupil.network(last)
            on_step = functools.partial(on_work, number, plan.decisions)
            loss = _train(network, pupil.lessons(corpus), plan, seed + number, workers, on_step)
            report(f"round {number}: loss {loss:.4f}")
            pupil.weights(network, {"seed": seed, "lessons": corpus.sha256}).save(stage / STUDENT)
        return {}

    key, student = digest(setup(MakeCoach(None, 0)).open().describe(), seed, pupil.onto), None
    with Curves(folder) as curves:
        for number, plan in enumerate(rounds):
            key, job = digest(key, plan), functools.partial(learn, number, plan, student)
            stage, _ = stages.stage(f"round {number}", key, job)
            lessons.append(stage / _LESSONS)
            student, made = folder / f"student-{number}.npz", (stage / STUDENT).read_bytes()
            if not student.exists() or student.read_bytes() != made:
                replace_keeping(student, made)
            if not screen:
                continue
            rollout = setup(NamedDriver(str(student))).open()
            tally = Tally([link.name for link in rollout.game.profile.links])
            runs = play_runs(rollout, stage / "screen", range(unseen, unseen + screen), workers)
            screened.clear()
            with contextlib.closing(runs):
                for record in runs:
                    screened.append(record)
                    scalars = tally.add(record)
                    if enough and tally.runs - tally.crossed == _FAILURES_THAT_SETTLE_IT:
                        break
            curves.add(sum(it.steps for it in rounds[: number + 1]), scalars)
            report(f"round {number}: crossed {tally.crossed}/{tally.runs}")
            if enough and number + 1 >= enough and tally.crossed == screen:
                break
    if student is None:
        raise BadInput("There are no rounds to clone with. Give at least one Round.")
    return student


class _Pupil:
    """The part of a student that learns: all of it, or the adapters of goals new to ``base``."""

    def __init__(
        self, shown: Sequence[str], controls: Controls, base: Student | None, seed: int
    ) -> None:
        self._shown, self._base, self._seed = shown, base, seed
        self._controls = controls
        if base:
            base.require(controls)
        self._kept = base.goals if base else (DEFAULT_GOAL,)
        self._new = [goal for goal in shown if goal not in self._kept]
        self.onto = base.sha256 if base else None
        if base and not self._new:
            raise BadInput(f"{base.weights.path} knows all these goals. Add one to the goal file.")

    def adopts(self, folder: Path, number: int, stage: Path) -> bool:
        """Move a finished round into its stage, from a folder that the first release laid out.

        All that is known of such a round is in its student: its goals, its seed and its base.
        """
        student, lessons = folder / f"student-{number}.npz", folder / f"{_LESSONS}-{number}"
        if not (student.exists() and lessons.is_dir()) or (stage / _LESSONS).exists():
            return False
        weights = Weights.load(student, "student")
        recipe = weights.header.get("recipe", {})
        found = weights.header.get("goals"), recipe.get("seed"), recipe.get("onto")
        if found != ([*self._kept, *self._new], self._seed, self.onto):
            return False
        weights.save(stage / STUDENT)
        lessons.rename(stage / _LESSONS)
        return True

    def network(self, latest: Path | None) -> TorchNetwork:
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

    def lessons(self, corpus: Corpus) -> Lessons:
        if self._base is None:
            return Lessons(corpus)
        lessons = Lessons(corpus, only=[self._shown.index(goal) for goal in self._new])
        if missing := [it for i, it in enumerate(self._new, 1) if i not in lessons.goals]:
            raise BadInput(
                f"The new goal {missing[0]!r} never drove in the lessons, so cannot be taught. "
                "Check its condition and priority, or record more decisions."
            )
        return lessons

    def weights(self, network: TorchNetwork, recipe: dict[str, Any]) -> Weights:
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
    on_step: Callable[[int], None],
) -> float:
    """Returns the mean of each row's last loss, over the rows that were drawn."""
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
        return [functools.partial(loss, i, lessons.stacks(it, rng)) for i, it in enumerate(drawn)]

    def loss(share: int, stacks: Pixels) -> torch.Tensor:
        rows = drawn[share]
        logits = network(torch.from_numpy(stacks), torch.from_numpy(lessons.goals[rows]))
        # Any button that the teacher accepts will do, so ties between shortest ways cost nothing.
        accepted = logits.masked_fill(~torch.from_numpy(lessons.right[rows]), -torch.inf)
        each: torch.Tensor = logits.logsumexp(1) - accepted.logsumexp(1)
        latest[share] = each.detach().numpy()
        return each.sum() / BATCH

    # A goal must be able to reverse the base's choice, and has few parameters to do it with.
    rates = {"rate": plan.rate, "adapter_rate": 10 * plan.rate}
    fit(network, shares, steps=plan.steps, workers=workers, **rates)
    return float(np.nanmean(losses))
