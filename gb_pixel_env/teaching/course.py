"""What a source gives the pipeline: a profile, and then a teacher for it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from gb_pixel_env.corpus import Corpus
from gb_pixel_env.evaluation.runs import Record
from gb_pixel_env.evaluation.setup import Setup
from gb_pixel_env.evaluation.states import Cell
from gb_pixel_env.jobs.stages import Result
from gb_pixel_env.teaching.demonstrated.landmarks import Landmark
from gb_pixel_env.teaching.demonstrated.walkthrough import Walkthrough
from gb_pixel_env.teaching.draft import Draft
from gb_pixel_env.teaching.efforts import Effort


class Curriculum:
    """Chooses how each round of lessons is played. This one always plays whole runs.

    Attributes:
        failures: How many failed runs it needs to see, before a screening may end.
    """

    failures = 1

    def head_start(self, draft: Draft) -> Sequence[Path]:
        """The folders of any play by the teacher that can serve as the first round's lessons."""
        return ()

    def lessons(
        self, draft: Draft, setup: Setup, earlier: Sequence[Path], screened: Sequence[Record]
    ) -> Setup:
        """The setup for a round, given the earlier lessons' folders and the last screening."""
        return setup

    def in_parts(self, draft: Draft, setup: Setup, stages: Iterable[int]) -> Setup:
        """A setup of short episodes from all along the route, if there are starts there.

        Most begin in those ``stages``, each as often as it is named.
        """
        return setup

    def advised(self, draft: Draft, lessons: Corpus) -> Corpus:
        """The lessons so far, with the best advice that the teacher now has."""
        return lessons

    def teacher(self, draft: Draft) -> Draft:
        """The draft, with a teacher that has learnt from those lessons, if it can."""
        return draft


@dataclass(frozen=True)
class Expert:
    """A teacher, and how far it gets.

    Attributes:
        draft: With the teacher's file.
        decisions: Those that a run of the route takes.
        runs: The folder of its trial runs.
        failure: The first link that it does not finish reliably, if there is one.
        reinforces: Whether the student may go on to learn from its own attempts, by PPO.
        outgrown: Whether PPO must teach the student a link that the teacher cannot finish.
    """

    draft: Draft
    decisions: float
    runs: Path
    failure: Result | None
    curriculum: Curriculum = field(default_factory=Curriculum)
    reinforces: bool = False
    outgrown: bool = False

    def effort(self, planned: Effort) -> Effort:
        """The planned effort, sized to the route.

        A teacher that PPO will outgrow is cloned for only two rounds.
        """
        sized = planned.for_route(self.decisions)
        return replace(sized, rounds=sized.rounds[:2], screen=0) if self.outgrown else sized


@dataclass(frozen=True)
class Course:
    """What is to be taught.

    Attributes:
        effort: The one that was asked for, as it suits this kind of teacher.
        check: The report of trying the profile on the ROM.
        causes: Reasons to refuse it before any training.
        doubts: Causes that count only if the student fails.
        landmark: What a run's end is judged by, if the last link is a finding.
        spots: For some links' indices, the cell from which a demonstration met them.
        evidence: The folder and the result of analysing demonstrations, if it comes from some.
        walkthrough: Those demonstrations, as the teacher starts from them.
        shown: A fingerprint of each of those.
    """

    draft: Draft
    effort: Effort
    check: Result
    make_expert: Callable[[Draft], Expert]
    causes: Sequence[Result] = ()
    doubts: Sequence[Result] = ()
    landmark: Landmark | None = None
    spots: Mapping[int, Cell] = field(default_factory=dict)
    evidence: tuple[Path, Result] | None = None
    walkthrough: Walkthrough | None = None
    shown: Sequence[str] = ()


Source = Callable[[], Course]  # a written route, demonstrations or the explorer
