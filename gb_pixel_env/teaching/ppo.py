"""PPO, by which a cloned student learns the timing that its teacher lacks. It needs torch."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from gb_pixel_env.evaluation.progress import SCALE
from gb_pixel_env.evaluation.runs import read_records
from gb_pixel_env.evaluation.setup import Setup
from gb_pixel_env.games.catalogue import STUDENT
from gb_pixel_env.games.labels import LIVES
from gb_pixel_env.games.profile_file import ROUTE, SCORING
from gb_pixel_env.jobs.pool import in_order
from gb_pixel_env.jobs.stages import Result, StageCache, digest
from gb_pixel_env.jobs.worker import Lost
from gb_pixel_env.network import Crop, Weights
from gb_pixel_env.network.torch_network import TorchNetwork, fit
from gb_pixel_env.teaching.drivers import NamedDriver
from gb_pixel_env.teaching.efforts import Reinforcement
from gb_pixel_env.teaching.rollouts import DECISIONS, RolloutBatch, RolloutCollector
from gb_pixel_env.teaching.screening import failed_stages, screen_runs

_CRITIC = "learner"  # the kind and the stem of the file that has the value's output too
_OUTPUTS = {"head.weight": 0, "head.bias": 0, "adapters.bias": 1}  # each one's axis of outputs
_BATCHES, _STEPS, _SHARE, _SHARES = 4, 40, 128, 2  # to an update; rows of a share; shares of a step
_GAMMA, _GAE_LAMBDA, _CLIP_RANGE = 0.97, 0.85, 0.2
# In the first round and in the last. With a high penalty from the first, it only learns to hide.
_DEATH_PENALTY, _ENTROPY_COEF, _LEARNING_RATE = (30.0, 90.0), (0.02, 0.004), (1.2e-3, 4e-4)
_LOGIT_SCALE = 0.5  # a clone is too sure of itself to try anything else
_FIRST_FAILURES, _SCREEN_FAILURES = 5, 15  # that end a screening: until a run has crossed, and then
_AS_WELL, _LUCK = (
    0.95,
    5,
)  # of the best merit; and links, by which two screenings may differ
_TALLIES = "crossed", "links", "lives", "reach"
_SEEDS_A_ROUND = 10_000


def reinforce(
    student: Path,
    whole: Setup,
    parts: Callable[[Sequence[int]], Setup],
    folder: Path,
    plan: Reinforcement,
    seed: int,
    workers: int,
    on_work: Callable[[int, int], None] = lambda *_: None,
) -> Path:
    """Train by PPO, and return the best student of all rounds, which may be the one given.

    Args:
        whole: Runs of the whole route, on which each round's student is screened.
        parts: Gives short episodes from all along it to learn from, given the stages that fail.
        folder: For these inputs alone. Rounds that are finished there are not done again.
        on_work: Hears the round's number, and its decisions so far.
    """
    stages, cloned, results = StageCache(folder), Weights.load(student, "student"), list[Result]()

    def screen(file: Path, stage: Path) -> Result:
        setup, seeds = (
            replace(whole, driver=NamedDriver(str(file))),
            range(seed, seed + plan.screen),
        )
        play = functools.partial(screen_runs, setup, stage / "screen", seeds, workers)
        runs = play(_FIRST_FAILURES)
        if any(each["crossed"] for each in (*runs, *results[1:])):
            runs = play(_SCREEN_FAILURES)
        return {
            "crossed": sum(run["crossed"] for run in runs),
            "links": sum(len(run["links"]) for run in runs),
            "lives": sum(run["last_labels"].get(LIVES, 0) for run in runs if run["crossed"]),
        }

    def learn(number: int, before: Path, stage: Path) -> Result:
        model = _ActorCritic(cloned, before / f"{_CRITIC}.npz" if number > 1 else None)
        progress, round_seed = (
            (number - 1) / max(plan.rounds - 1, 1),
            seed + number * _SEEDS_A_ROUND,
        )
        on_decisions = functools.partial(on_work, number)
        collector = RolloutCollector(parts(failed_stages(read_records(before / "screen"))), whole)
        reach = model.learn(collector, plan.decisions, progress, round_seed, workers, on_decisions)
        model.save(stage)
        return screen(stage / STUDENT, stage) | {"reach": reach}

    key = digest(cloned.sha256)
    stage, result = stages.stage("clone", key, functools.partial(screen, student))
    students, folders = [student], [stage]
    results.append(result)
    while True:
        crossed, links, lives, reach = ([each.get(key, 0) for each in results] for key in _TALLIES)
        if plan.is_done(crossed) or plan.is_hopeless(crossed, reach):
            break
        work = functools.partial(learn, len(students), folders[to_go_on_from(links)])
        stage, result = stages.stage(f"round {len(students)}", key, work)
        students.append(stage / STUDENT)
        folders.append(stage)
        results.append(result)
    # Where the route goes on, the next chapter needs the health that this one leaves.
    merits = lives if whole.linger and any(lives) else crossed if any(crossed) else links
    return students[to_keep(merits)]


def to_keep(merits: Sequence[int]) -> int:
    """The latest round that screens about as well as the best, whose lead is mostly luck."""
    return max(i for i, merit in enumerate(merits) if merit >= _AS_WELL * max(merits))


def to_go_on_from(links: Sequence[int]) -> int:
    """The latest round, or the best if the latest has lost half of that one's links.

    A link that is met in a wrong way shows only as a failure at the next, where the next round
    would then begin, and so make it worse. The clone is left out, as the first rounds may fall.
    """
    latest = len(links) - 1
    best = max(range(1, latest + 1), key=links.__getitem__, default=0)
    return best if 2 * links[latest] + _LUCK < links[best] else latest


class _ActorCritic:
    """The student's network with one more output, which is the value."""

    def __init__(self, cloned: Weights, saved: Path | None) -> None:
        self._header = {**cloned.header, "reinforced": True}
        actions = len(cloned.arrays["head.bias"])
        self._network = TorchNetwork(Crop(), actions + 1, adapters=len(cloned.header["goals"]) - 1)
        arrays = dict(Weights.load(saved, _CRITIC).arrays if saved else cloned.arrays)
        for name in () if saved else _OUTPUTS.keys() & arrays.keys():
            blank = np.zeros_like(arrays[name].take([0], _OUTPUTS[name]))
            arrays[name] = np.concatenate([_LOGIT_SCALE * arrays[name], blank], _OUTPUTS[name])
        self._network.load_arrays(arrays)

    def student(self) -> Weights:
        arrays = self._network.to_arrays()
        for name in _OUTPUTS.keys() & arrays.keys():
            arrays[name] = np.delete(arrays[name], -1, _OUTPUTS[name])
        return Weights.create("student", self._header, arrays)

    def save(self, folder: Path) -> None:
        Weights.create(_CRITIC, {}, self._network.to_arrays()).save(folder / f"{_CRITIC}.npz")
        self.student().save(folder / STUDENT)

    def learn(
        self,
        collector: RolloutCollector,
        decisions: int,
        progress: float,
        seed: int,
        workers: int,
        on_decisions: Callable[[int], None],
    ) -> float:
        """One round, ``progress`` of the way from the first to the last.

        Returns what an episode gained, on average.

        The workers play each update's batches while the update before is learnt from. So they
        are always one update behind, however many there are.
        """
        updates, rng = max(decisions // (_BATCHES * DECISIONS), 1), np.random.default_rng(seed)
        death_penalty, entropy_coef, rate = (
            first + progress * (last - first)
            for first, last in (_DEATH_PENALTY, _ENTROPY_COEF, _LEARNING_RATE)
        )
        if collector.aim == SCORING:  # or it would hide from the last few foes
            death_penalty = _DEATH_PENALTY[0]
        students, reaches = dict.fromkeys((0, 1), self.student()), list[float]()
        orders = ((students[i // _BATCHES], seed + i) for i in range(updates * _BATCHES))

        def steps(played: Iterator[RolloutBatch | Lost]) -> Iterator[Sequence[Any]]:
            for update in range(updates):
                students[update + 1] = self.student()
                students.pop(update - 1, None)
                batches = [next(played) for _ in range(_BATCHES)]
                kept = [batch for batch in batches if not isinstance(batch, Lost)]
                joined = RolloutBatch(*map(np.concatenate, zip(*kept, strict=True)))
                columns = self._targets(joined, death_penalty, collector.aim == ROUTE)
                reaches.append(joined.gains.sum() / np.count_nonzero(joined.actions < 0))
                on_decisions((update + 1) * _BATCHES * DECISIONS)
                drawn = np.resize(rng.permutation(len(columns[0])), (_STEPS, _SHARES, _SHARE))
                for shares in torch.from_numpy(drawn):
                    yield [
                        functools.partial(self._loss, entropy_coef, [c[rows] for c in columns])
                        for rows in shares
                    ]

        with contextlib.closing(in_order(collector, orders, workers, ahead=_BATCHES + 1)) as played:
            batch, count = functools.partial(next, steps(played)), updates * _STEPS
            fit(self._network, batch, steps=count, rate=rate, adapter_rate=rate, muon=True, decay=0)
        return float(np.mean(reaches))

    def _targets(
        self, batch: RolloutBatch, death_penalty: float, timed: bool
    ) -> list[torch.Tensor]:
        """The columns that ``_loss`` takes, with advantages by generalised advantage estimation.

        Args:
            timed: Whether time is a cost, as on a route. Elsewhere that would make dying pay.
        """
        stacks, goals = torch.from_numpy(batch.stacks), torch.from_numpy(batch.goals)
        with torch.no_grad():
            pieces = torch.split(stacks, 256), torch.split(goals, 256)
            outputs = torch.cat(list(map(self._network, *pieces)))
        values, acted = outputs[:, -1].numpy(), batch.actions >= 0
        # As deaths grow dearer, so does hiding from them. For good, it always costs about as much.
        hiding = 2 * batch.stalled * (death_penalty - _DEATH_PENALTY[0]) * (1 - _GAMMA)
        rewards = (batch.gains - timed - hiding - death_penalty * batch.died) / SCALE
        discounts = _GAMMA * ~batch.ended
        advantages = (rewards + discounts * np.roll(values, -1) - values) * acted
        for row in reversed(range(len(advantages) - 1)):
            advantages[row] += _GAE_LAMBDA * discounts[row] * advantages[row + 1]
        actions = torch.from_numpy(np.maximum(batch.actions, 0))[:, None]
        log_probs = outputs[:, :-1].log_softmax(1).gather(1, actions)[:, 0]
        # The network has moved on since it drew these actions.
        weights = np.minimum(log_probs.exp().numpy() / batch.chances, 2)
        mean, spread = advantages[acted].mean(), advantages[acted].std() + 1e-6
        scaled, returns = (
            torch.tensor(column, dtype=torch.float32)
            for column in (weights * (advantages - mean) / spread, values + advantages)
        )
        columns = stacks, goals, actions, log_probs, scaled, returns
        return [column[torch.from_numpy(acted)] for column in columns]

    def _loss(self, entropy_coef: float, columns: Sequence[torch.Tensor]) -> torch.Tensor:
        stacks, goals, actions, old_log_probs, advantages, returns = columns
        outputs = self._network(stacks, goals)
        log_probs = outputs[:, :-1].log_softmax(1)
        ratios = (log_probs.gather(1, actions)[:, 0] - old_log_probs).exp()
        clipped = ratios.clamp(1 - _CLIP_RANGE, 1 + _CLIP_RANGE)
        gain = torch.minimum(ratios * advantages, clipped * advantages)
        entropy = -(log_probs.exp() * log_probs).sum(1)
        losses = (outputs[:, -1] - returns) ** 2 - gain - entropy_coef * entropy
        return losses.mean() / _SHARES  # type: ignore[no-any-return]
