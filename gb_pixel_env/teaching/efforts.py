"""How much play and training ``teach`` spends. Seeds count from its ``--seed``."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from gb_pixel_env.teaching.drivers import NamedDriver

LESSON_SEED, EVALUATION_SEED = 100_000, 1_000_000
_DEMO_SCREEN, _REPAIR_ROUNDS = 40, 4  # runs; rounds
_GOOD_ENOUGH, _LITTLE_GAIN = 0.95, 0.04  # of a screen's runs


@dataclass(frozen=True)
class Round:
    """One round of DAgger.

    It records ``decisions`` of lessons, and then trains for ``steps`` on all lessons so far.

    The teacher drives the first round, and the latest student each one after.

    Attributes:
        muon: The hidden layers learn by Muon, which needs about a third of AdamW's steps.
        sticky: Its lessons are played at least this stickily, with a budget that is longer to suit.
            A step too far leads to places that random bursts seldom reach.
        review: This many of its decisions begin where runs failed in the last screening.
            The next screening has the same seeds, so its rate flatters the student.
    """

    decisions: int
    steps: int
    stray: float
    rate: float = 2e-3
    muon: bool = False
    sticky: float = 0.0
    review: int = 0


@dataclass(frozen=True)
class Reinforcement:
    """How much PPO to do.

    There are at most ``rounds``, each with ``decisions`` to learn from and ``screen`` runs to judge
    by.

    Attributes:
        content_with: A crossing rate from which a round that gains little is the last.
        patience: Rounds in a row that may get no further, while no run has ever crossed.
        least: Rounds to do, however well the first student does.
    """

    rounds: int
    decisions: int
    screen: int
    content_with: float = 1.0
    patience: int | None = None
    least: int = 0

    def is_done(self, crossed: Sequence[int]) -> bool:
        """Whether to stop, given how many runs crossed for the clone and after each round."""
        *earlier, rate = (count / self.screen for count in crossed)
        levelled = rate >= self.content_with and rate - max(earlier, default=0) < _LITTLE_GAIN
        is_enough = len(earlier) >= self.least and (rate >= _GOOD_ENOUGH or levelled)
        return len(earlier) >= self.rounds or is_enough

    def is_hopeless(self, crossed: Sequence[int], reach: Sequence[float]) -> bool:
        """Whether to give up, given also how far each round's own attempts got.

        The links that are met would not do, since one may be a whole level.
        """
        if self.patience is None or any(crossed) or len(reach) <= self.patience:
            return False
        return max(reach[-self.patience :]) <= (1 + _LITTLE_GAIN) * max(reach[: -self.patience])


@dataclass(frozen=True)
class CorpusSpec:
    """A corpus to collect."""

    name: str
    driver: NamedDriver
    decisions: int
    seed: int


@dataclass(frozen=True)
class Effort:
    """How much play and training each stage of a teaching gets.

    Attributes:
        corpora: What the triggers learn from. Part of it is held out, to judge them.
        reserves: One more is added each time that a trigger is refused, or is too rare.
        enough: Rounds after which a student is done, if it fails at most ``spare`` screened runs.
        final_corpora: With ``probes``, what the triggers are built again from, and judged on,
            once there is a student.
        sized_for: The route's length in decisions that these figures suit, if they may be scaled.
        reinforcement: For a student from demonstrations that cloning leaves short.
    """

    corpora: tuple[CorpusSpec, ...]
    reserves: tuple[CorpusSpec, ...]
    rounds: tuple[Round, ...]
    screen: int
    enough: int | None = None
    spare: int = 0
    final_corpora: tuple[CorpusSpec, ...] = ()
    probes: tuple[CorpusSpec, ...] = ()
    runs: int = 30
    sized_for: int | None = None
    reinforcement: Reinforcement | None = None

    def likely_rounds(self, begun: int = 0) -> tuple[Round, ...]:
        """The rounds to estimate time by: one more than is enough, or all that were begun."""
        return self.rounds[: max(self.enough + 1, begun)] if self.enough else self.rounds

    def for_demonstrations(self) -> Effort:
        """A copy for a teacher that does not know where the doors are.

        Its practice is already many lessons, so the first round may be enough.
        """
        plays = ("corpora", "reserves", "final_corpora", "probes")
        kept: dict[str, Any] = {
            key: tuple(spec for spec in getattr(self, key) if not spec.driver.doors)
            for key in plays
        }
        return replace(
            self, **kept, screen=min(self.screen, _DEMO_SCREEN), enough=self.enough and 1, spare=1
        )

    def for_repair(self, *, reinforced: bool) -> Effort:
        """A copy that goes on from a chapter's student, by the means that last trained it.

        Its first round of cloning changes nothing, and so screens the student as it is.
        """
        plan = self.reinforcement
        plan = plan and replace(plan, rounds=_REPAIR_ROUNDS, least=_REPAIR_ROUNDS // 2)
        if reinforced:
            return replace(self, rounds=(), reinforcement=plan)
        rounds = Round(decisions=0, steps=10, stray=0, rate=0), *self.rounds[2:][:_REPAIR_ROUNDS]
        return replace(self, rounds=rounds, enough=2, spare=0, reinforcement=plan)

    def for_route(self, decisions: float) -> Effort:
        """The effort for a route that takes the teacher that long."""
        if self.sized_for is None:
            return self
        scale = min(max(round((decisions / self.sized_for) ** 0.6, 1), 0.1), 2)

        def plays(these: tuple[CorpusSpec, ...]) -> tuple[CorpusSpec, ...]:
            return tuple(replace(spec, decisions=round(scale * spec.decisions)) for spec in these)

        def scaled(plan: Round) -> Round:
            decisions, steps, review = (
                round(scale * count) for count in (plan.decisions, plan.steps, plan.review)
            )
            return replace(plan, decisions=decisions, steps=steps, review=review)

        rounds = tuple(map(scaled, self.rounds))
        return replace(
            self,
            corpora=plays(self.corpora),
            reserves=plays(self.reserves),
            rounds=rounds,
        )


_TEACHER = NamedDriver("teacher", stray=0.04)
_DOORS = NamedDriver("teacher", stray=0.04, doors=True)
_RANDOM = NamedDriver("random")
_RESERVES = (
    CorpusSpec("doors-2", _DOORS, 60_000, 30_000),
    CorpusSpec("teacher-2", _TEACHER, 100_000, 40_000),
)
_FULL_CORPORA = (
    CorpusSpec("teacher", _TEACHER, 200_000, 0),
    CorpusSpec("random", _RANDOM, 20_000, 10_000),
)
_correcting = functools.partial(Round, stray=0.03, muon=True, sticky=0.25)
# The first student fails in many places, and ordinary lessons find those.
_reviewing = functools.partial(_correcting, review=2_400)

EFFORTS = {
    "quick": Effort(
        corpora=(
            CorpusSpec("teacher", _TEACHER, 60_000, 0),
            CorpusSpec("random", _RANDOM, 10_000, 10_000),
            CorpusSpec("doors", _DOORS, 20_000, 20_000),
        ),
        reserves=_RESERVES,
        rounds=(
            Round(decisions=50_000, steps=500, stray=0.04, rate=4e-3, muon=True),
            _correcting(decisions=40_000, steps=1_200, rate=3e-3),
            _reviewing(decisions=40_000, steps=1_500),
            _reviewing(decisions=50_000, steps=2_000, rate=1.5e-3),
            _reviewing(decisions=60_000, steps=3_000, rate=1.5e-3),
            _reviewing(decisions=60_000, steps=4_000, rate=1.5e-3),
        ),
        screen=60,
        enough=2,
        sized_for=1000,
        reinforcement=Reinforcement(
            rounds=12, decisions=140_000, screen=40, content_with=0.9, patience=4
        ),
    ),
    "full": Effort(
        corpora=_FULL_CORPORA,
        reserves=_RESERVES,
        rounds=(
            Round(decisions=80_000, steps=4_000, stray=0.04),
            Round(decisions=80_000, steps=4_000, stray=0.03),
            Round(decisions=100_000, steps=6_000, stray=0.03),
            Round(decisions=120_000, steps=8_000, stray=0.03, rate=1.5e-3),
        ),
        screen=30,
        reinforcement=Reinforcement(rounds=16, decisions=400_000, screen=100),
        final_corpora=(*_FULL_CORPORA, CorpusSpec("doors", _DOORS, 100_000, 20_000)),
        probes=(
            CorpusSpec("probe-teacher", _TEACHER, 1_020_000, 3_000_000),
            CorpusSpec("probe-doors", _DOORS, 150_000, 3_100_000),
            CorpusSpec("probe-student", NamedDriver("student", stray=0.02), 250_000, 3_200_000),
            CorpusSpec("probe-random", _RANDOM, 400_000, 3_300_000),
        ),
    ),
}
