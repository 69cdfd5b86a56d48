"""A cloned student learns from its own attempts, by PPO, what places alone cannot teach.

It needs torch. While it learns, the network has one more output: how well play goes from there.
"""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from gb_pixel_env.evaluation.runs import play_runs
from gb_pixel_env.evaluation.setup import Setup
from gb_pixel_env.games.catalogue import STUDENT
from gb_pixel_env.jobs.stages import Result, StageCache, digest
from gb_pixel_env.jobs.worker import Lost
from gb_pixel_env.jobs.workers import in_order
from gb_pixel_env.network import Crop, Weights
from gb_pixel_env.network.torch_network import TorchNetwork, fit
from gb_pixel_env.teaching.drivers import NamedDriver
from gb_pixel_env.teaching.efforts import Reinforcement
from gb_pixel_env.teaching.rollouts import DECISIONS, RolloutBatch, RolloutCollector
from gb_pixel_env.teaching.teachers.progress_reward import Distances

_LEARNER = "learner"
_OUTPUTS = {"head.weight": 0, "head.bias": 0, "adapters.bias": 1}  # each one's axis of outputs
_BATCHES, _STEPS, _SHARE, _SHARES = 4, 40, 128, 2  # to an update; rows of a share; shares of a step
_DISCOUNT, _TRACE, _CLIP, _RATE = 0.97, 0.85, 0.2, 7e-4
_UNIT = 30.0  # decisions, for the value
_DEATH, _CURIOSITY = (45.0, 120.0), (0.02, 0.004)  # in the first round and in the last
_SOFTER = 0.5  # a clone is too sure of itself to try anything else
_FAILURES_THAT_SETTLE_IT = 15  # a failed run often lasts the whole budget
_SEEDS_A_ROUND = 10_000


def reinforce(
    student: Path,
    whole: Callable[[NamedDriver], Setup],
    parts: Setup,
    distances: Distances,
    folder: Path,
    plan: Reinforcement,
    *,
    key: str,
    seed: int,
    workers: int,
    on_work: Callable[[int, int], None],
) -> Result:
    """Returns the best ``student``, which may be the one given, and each round's ``crossed``.

    Args:
        whole: Runs of the whole route, on which each round's student is judged.
        parts: Short episodes from all along it, to learn from.
        key: Covers all that those and ``distances`` come from.
        on_work: Hears the round's number, and its decisions so far.
    """
    stages, cloned = StageCache(folder), Weights.load(student, "student")
    job = RolloutCollector(parts.open(), distances)

    def judge(file: Path, stage: Path) -> Result:
        rollout, seeds = whole(NamedDriver(str(file))).open(), range(seed, seed + plan.screen)
        runs = crossed = links = 0
        with contextlib.closing(play_runs(rollout, stage / "screen", seeds, workers)) as records:
            while runs - crossed < _FAILURES_THAT_SETTLE_IT and (record := next(records, None)):
                runs, crossed = runs + 1, crossed + record["crossed"]
                links += len(record["links"])
        return {"runs": runs, "crossed": crossed, "links": links}

    def learn(number: int, before: Path, stage: Path) -> Result:
        learner = _Learner(cloned, before / f"{_LEARNER}.npz" if number > 1 else None)
        share = (number - 1) / max(plan.rounds - 1, 1)
        on_decisions = functools.partial(on_work, number)
        learner.learn(
            job, plan.decisions, share, seed + number * _SEEDS_A_ROUND, workers, on_decisions
        )
        learner.save(stage)
        return judge(stage / STUDENT, stage)

    recipe = {"rounds": plan.rounds, "decisions": plan.decisions, "screen": plan.screen}
    key = digest(key, cloned.sha256, recipe, seed)
    stage, result = stages.stage("clone", key, functools.partial(judge, student))
    rounds = [(student, result)]
    while True:
        crossed, links = ([it[name] for _, it in rounds] for name in ("crossed", "links"))
        if plan.is_done(crossed) or plan.is_hopeless(crossed, links):
            break
        work = functools.partial(learn, len(rounds), stage)
        stage, result = stages.stage(f"round {len(rounds)}", key, work)
        rounds.append((stage / STUDENT, result))
    best, _ = max(reversed(rounds), key=lambda it: (it[1]["crossed"], it[1]["links"]))
    return {"student": best, "crossed": crossed}


class _Learner:
    def __init__(self, cloned: Weights, saved: Path | None) -> None:
        self._header, actions = cloned.header, len(cloned.arrays["head.bias"])
        self._network = TorchNetwork(Crop(), actions + 1, adapters=len(cloned.header["goals"]) - 1)
        arrays = dict(Weights.load(saved, _LEARNER).arrays if saved else cloned.arrays)
        for name in () if saved else _OUTPUTS.keys() & arrays.keys():
            blank = np.zeros_like(arrays[name].take([0], _OUTPUTS[name]))
            arrays[name] = np.concatenate([_SOFTER * arrays[name], blank], _OUTPUTS[name])
        self._network.load_arrays(arrays)

    def student(self) -> Weights:
        arrays = self._network.to_arrays()
        for name in _OUTPUTS.keys() & arrays.keys():
            arrays[name] = np.delete(arrays[name], -1, _OUTPUTS[name])
        return Weights.create("student", self._header, arrays)

    def save(self, folder: Path) -> None:
        Weights.create(_LEARNER, {}, self._network.to_arrays()).save(folder / f"{_LEARNER}.npz")
        self.student().save(folder / STUDENT)

    def learn(
        self, job: RolloutCollector, decisions: int, share: float, seed: int, workers: int,
        on_decisions: Callable[[int], None],
    ) -> None:  # fmt: skip
        """One round, ``share`` of the way to the last.

        The workers play each update's batches while the update before is learnt from. So they
        are always one update behind, however many there are.
        """
        updates, rng = max(decisions // (_BATCHES * DECISIONS), 1), np.random.default_rng(seed)
        death, curiosity = (first + share * (last - first) for first, last in (_DEATH, _CURIOSITY))
        students = dict.fromkeys((0, 1), self.student())
        orders = ((students[i // _BATCHES], seed + i) for i in range(updates * _BATCHES))

        def steps(played: Iterator[RolloutBatch | Lost]) -> Iterator[Sequence[Any]]:
            for update in range(updates):
                students[update + 1] = self.student()
                students.pop(update - 1, None)
                batches = [next(played) for _ in range(_BATCHES)]
                kept = [it for it in batches if not isinstance(it, Lost)]
                rows = self._judged(
                    RolloutBatch(*map(np.concatenate, zip(*kept, strict=True))), death
                )
                on_decisions((update + 1) * _BATCHES * DECISIONS)
                drawn = np.resize(rng.permutation(len(rows[0])), (_STEPS, _SHARES, _SHARE))
                for shares in torch.from_numpy(drawn):
                    yield [
                        functools.partial(self._loss, curiosity, *(it[its] for it in rows))
                        for its in shares
                    ]

        with contextlib.closing(in_order(job, orders, workers, ahead=_BATCHES + 1)) as played:
            batch = functools.partial(next, steps(played))
            fit(self._network, batch, steps=updates * _STEPS, rate=_RATE, adapter_rate=_RATE)

    def _judged(self, attempts: RolloutBatch, death: float) -> list[torch.Tensor]:
        """For each decision, the arguments of ``_loss``."""
        stacks, goals = map(torch.from_numpy, attempts[:2])
        with torch.no_grad():
            parts = (torch.split(it, 256) for it in (stacks, goals))
            outputs = torch.cat(list(map(self._network, *parts)))
        values, chose = outputs[:, -1].numpy(), attempts.actions >= 0
        rewards = (attempts.gains - death * attempts.died) / _UNIT
        goes_on = _DISCOUNT * ~attempts.ended
        better = (rewards + goes_on * np.roll(values, -1) - values) * chose
        for row in reversed(range(len(better) - 1)):
            better[row] += _TRACE * goes_on[row] * better[row + 1]
        actions = torch.from_numpy(np.maximum(attempts.actions, 0))[:, None]
        now = outputs[:, :-1].log_softmax(1).gather(1, actions)[:, 0]
        # The network has moved on since it drew these actions.
        weights = np.minimum(now.exp().numpy() / attempts.chances, 2)
        advantages = weights * (better - better[chose].mean()) / (better[chose].std() + 1e-6)
        rest = (torch.tensor(it, dtype=torch.float32) for it in (advantages, values + better))
        return [it[torch.from_numpy(chose)] for it in (stacks, goals, actions, now, *rest)]

    def _loss(self, curiosity: float, *rows: torch.Tensor) -> torch.Tensor:
        stacks, goals, actions, before, advantages, values = rows
        outputs = self._network(stacks, goals)
        logs = outputs[:, :-1].log_softmax(1)
        ratios = (logs.gather(1, actions)[:, 0] - before).exp()
        gain = torch.minimum(ratios * advantages, ratios.clamp(1 - _CLIP, 1 + _CLIP) * advantages)
        entropy = -(logs.exp() * logs).sum(1)
        each = (outputs[:, -1] - values) ** 2 - gain - curiosity * entropy
        return each.mean() / _SHARES  # type: ignore[no-any-return]
