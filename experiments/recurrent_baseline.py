"""A student with an LSTM in place of goals: a baseline of the benchmark."""

from __future__ import annotations

import io
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sb3_contrib import RecurrentPPO

from gb_pixel_env import api
from gb_pixel_env.common.files import write_whole
from gb_pixel_env.corpus import Corpus
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.evaluation.plan import plans_of
from gb_pixel_env.games.profile import Profile, load_profile
from gb_pixel_env.network.torch_network import fit
from gb_pixel_env.sb3 import policy_kwargs
from gb_pixel_env.starts import Starter
from gb_pixel_env.teaching.chapters.cutting import CHAPTER
from gb_pixel_env.teaching.cloning import clone
from gb_pixel_env.teaching.demonstrated.walkthrough import Walkthrough
from gb_pixel_env.teaching.efforts import EFFORTS, LESSON_SEED, Round
from gb_pixel_env.teaching.learners import Learner, losses_of
from gb_pixel_env.teaching.lessons import Lessons
from gb_pixel_env.teaching.publishing import WORK

CELLS, EPISODES, WINDOW = 128, 8, 64  # of the LSTM; read side by side; decisions of each in a step
_EFFORT, _WALKS, _MOST_REPEATS = EFFORTS["quick"], 5, 40


def clone_without_goals(
    taught: Path,
    out: Path,
    has_time: Callable[[], bool],
    *,
    seed: int = 0,
    rounds: list[Round] | None = None,
    screen: int = _EFFORT.screen,
    workers: int = 1,
    report: Callable[[str], None] = lambda _: None,
) -> None:
    """Write an sb3-contrib model that has learnt from a taught folder's teacher, and sees no goal.

    It is the student's network with an LSTM before its head. It gets the student's rounds of
    lessons and corrections, and then the last of those again, for as long as it ``has_time``.
    Its work is kept in a folder beside ``out``. ``rounds`` and ``screen`` are as for ``clone``.

    Its lessons are whole runs. On a route of several chapters, few of those would come to the
    later ones, so there they begin all along the demonstration, as the chapters' own do.
    """
    work, profile = out.with_suffix(""), load_profile(taught)
    in_parts = len(plans_of(profile)) > 1
    starts = _starts(taught, profile) if in_parts else []
    if rounds is None:
        walks = api.run(
            taught, policy="teacher", runs=_WALKS, seed=seed, no_film=True, out=work / "teacher"
        )
        rounds = list(_EFFORT.for_route(walks.median_decisions).rounds)
        rounds += rounds[-1:] * _MOST_REPEATS
    with GBPixelEnv(game=taught, budget=CHAPTER if in_parts else None) as game:
        model = clone(
            taught,
            taught,
            work,
            rounds,
            screen=screen,
            enough=_EFFORT.enough,
            seed=seed + LESSON_SEED,
            workers=workers,
            report=report,
            prepare=lambda lesson, *_: (
                replace(lesson, state=starts, budget=CHAPTER) if in_parts else lesson
            ),
            place=lambda setup: replace(setup, goals=None),
            learner=RecurrentLearner(game, in_parts=in_parts),
            has_time=has_time,
        )
    write_whole(out, model.read_bytes())


def _starts(taught: Path, profile: Profile) -> list[Starter]:
    analysed = max((taught / WORK).glob("understanding-*"), key=os.path.getmtime)
    return [start for _, start in Walkthrough.load(analysed).starts(profile.links, {})]


class RecurrentLearner(Learner):
    """Trains the network of a RecurrentPPO model on the teacher's advice, with no reward.

    Args:
        in_parts: Whether episodes begin on the way. Its memory then mostly runs on from one into
            the next, since in a real run it would not be blank there.
    """

    file = "recurrent.zip"

    def __init__(self, game: GBPixelEnv, *, in_parts: bool = False) -> None:
        self._game, self._runs_on = game, 0.8 * in_parts

    def _new(self, seed: int) -> RecurrentPPO:
        shape = {"lstm_hidden_size": CELLS, "enable_critic_lstm": False, "ortho_init": False}
        model = RecurrentPPO(
            "CnnLstmPolicy",
            self._game,
            policy_kwargs=policy_kwargs() | shape,
            seed=seed,
            device="cpu",
        )
        # Half of the cells begin with memories of up to a whole episode (Tallec and Ollivier).
        spans = torch.logspace(0, np.log10(self._game.budget), CELLS // 2).log()
        policy: Any = model.policy
        opening, forgetting = policy.lstm_actor.bias_ih_l0.data.view(4, CELLS)[:2, : len(spans)]
        opening[:], forgetting[:] = -spans, spans
        return model

    def learn(
        self,
        corpus: Corpus,
        last: Path | None,
        out: Path,
        plan: Round,
        seed: int,
        workers: int,
        on_step: Callable[[int], None],
    ) -> float:
        model = RecurrentPPO.load(last, device="cpu") if last else self._new(seed)
        sequences = _SequenceLoss(model.policy, corpus, seed, self._runs_on)
        fit(sequences, lambda: [sequences], steps=plan.steps, rate=plan.rate, muon=plan.muon)
        model.save(saved := io.BytesIO())
        write_whole(out, saved.getvalue())
        return float(np.mean(sequences.losses[-100:]))


class _SequenceLoss(torch.nn.Module):
    """Each call gives the loss of the next window of several episodes. Memory carries over."""

    def __init__(self, policy: Any, corpus: Corpus, seed: int, runs_on: float) -> None:
        super().__init__()
        self.extractor, self.lstm = policy.features_extractor, policy.lstm_actor
        self.head, self._runs_on = policy.action_net, runs_on
        self._lessons, self._rng = Lessons(corpus), np.random.default_rng(seed)
        self._edges = np.cumsum([0, *(len(episode.buttons) for episode in corpus)])
        self._at, self._ends = np.zeros((2, EPISODES), int)
        self._memory = torch.zeros(2, 1, EPISODES, CELLS)
        self.losses: list[float] = []

    def forward(self) -> torch.Tensor:
        over = np.flatnonzero(self._at >= self._ends)
        drawn = self._rng.integers(len(self._edges) - 1, size=len(over))
        self._at[over], self._ends[over] = self._edges[drawn], self._edges[drawn + 1]
        self._memory[:, :, over[self._rng.random(len(over)) >= self._runs_on]] = 0
        window = self._at + np.arange(WINDOW)[:, None]
        rows, real = window[window < self._ends], torch.from_numpy(window < self._ends)
        self._at += WINDOW

        seen = self.extractor(torch.from_numpy(self._lessons.stacks(rows, self._rng)))
        inputs = seen.new_zeros(WINDOW, EPISODES, seen.shape[1])
        inputs[real] = seen
        outputs, memory = self.lstm(inputs, tuple(self._memory.to(seen)))
        self._memory = torch.stack(memory).detach()
        loss = losses_of(self.head(outputs[real]).cpu(), self._lessons.right[rows]).mean()
        self.losses.append(loss.item())
        return loss
