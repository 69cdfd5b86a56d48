"""What a source gives the pipeline: a profile, and then a teacher for it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from gb_pixel_env.evaluation.runs import Record
from gb_pixel_env.evaluation.setup import Setup
from gb_pixel_env.jobs.stages import Result
from gb_pixel_env.teaching.causes import Explainer
from gb_pixel_env.teaching.demonstrated.link_chain import Refinement
from gb_pixel_env.teaching.demonstrated.refining import Landmarks
from gb_pixel_env.teaching.draft import Draft
from gb_pixel_env.teaching.efforts import Effort
from gb_pixel_env.teaching.teachers.progress_reward import Distances


class Curriculum:
    """Chooses how each round of lessons is played. This one always plays whole runs.

    Attributes:
        failures: How many failed runs it needs to see, before a screening may end.
    """

    failures = 1

    def lessons(
        self, draft: Draft, setup: Setup, earlier: Sequence[Path], screened: Sequence[Record]
    ) -> Setup:
        """The setup for a round, given the earlier lessons' folders and the last screening."""
        return setup

    def in_parts(self, draft: Draft, setup: Setup) -> Setup:
        """A setup of short episodes from all along the route, if there are starts there."""
        return setup


@dataclass(frozen=True)
class Expert:
    """A teacher, and how far it gets.

    Attributes:
        draft: With the teacher's file.
        decisions: Those that a run of the route takes.
        runs: The folder of its trial runs.
        failure: The first link that it does not finish reliably, if there is one.
        distances: What PPO is rewarded by, in a game where timing matters as well as place.
        outgrown: Whether PPO must teach the student a link that the teacher cannot finish.
    """

    draft: Draft
    decisions: float
    runs: Path
    failure: Result | None
    curriculum: Curriculum = field(default_factory=Curriculum)
    distances: Distances | None = None
    outgrown: bool = False

    def effort(self, planned: Effort) -> Effort:
        """The planned effort, sized to the route.

        A teacher that PPO will outgrow is cloned for only one round.
        """
        sized = planned.for_route(self.decisions)
        return replace(sized, rounds=sized.rounds[:1], screen=0) if self.outgrown else sized


@dataclass(frozen=True)
class Course:
    """What is to be taught.

    Attributes:
        effort: The one that was asked for, as it suits this kind of teacher.
        check: The report of trying the profile on the ROM.
        causes: Reasons to refuse it before any training.
        doubts: Causes that count only if the student fails.
        evidence: The folder and the result of analysing demonstrations, if it comes from some.
    """

    draft: Draft
    effort: Effort
    check: Result
    make_expert: Callable[[Draft], Expert]
    causes: Sequence[Result] = ()
    doubts: Sequence[Result] = ()
    landmarks: Landmarks = field(default_factory=Landmarks)
    explainer: Explainer = field(default_factory=Explainer)
    evidence: tuple[Path, Result] | None = None


# A written route, demonstrations or the explorer. It is asked again whenever a link is refined.
Source = Callable[[Sequence[Refinement]], Course]
