"""A teaching's landmarks, and trying them on the teacher's and the student's arrivals."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from gb_pixel_env.jobs.stages import Result, digest
from gb_pixel_env.teaching.demonstrated import disabling
from gb_pixel_env.teaching.demonstrated.arrivals import ArrivalStudy, study_arrivals
from gb_pixel_env.teaching.demonstrated.landmarks import Landmark
from gb_pixel_env.teaching.demonstrated.link_chain import Refinement
from gb_pixel_env.teaching.draft import Draft, hashes
from gb_pixel_env.teaching.drivers import NamedDriver

_SEED, _RUNS, _STRAY = 800_000, 20, 0.02


@dataclass(frozen=True)
class Landmarks:
    """The landmark of each link that was found. A written route has none.

    Attributes:
        at: By the link's index.
        size: A cell's, in the position's units.
        last: The index of the finish.
        disabled: The findings that the user has switched off.
    """

    at: Mapping[int, Landmark] = field(default_factory=dict)
    size: tuple[int, int] = (1, 1)
    last: int = 0
    disabled: Collection[str] = ()

    @property
    def found_the_finish(self) -> bool:
        """Whether the last link is a finding, and not the user's own."""
        return self.last in self.at

    @property
    def finish(self) -> bytes | None:
        """The file to judge runs by, if they are to be judged by more than the links."""
        judged = self.found_the_finish and disabling.FINISH not in self.disabled
        return self.at[self.last].finish.pack() if judged else None

    def study(self, draft: Draft, who: str) -> tuple[Landmarks, list[Refinement]]:
        """Play the "teacher" or the "student", and compare its arrivals with the demonstration's.

        Returns the landmarks without the marks that those disprove, and what would part unlike
        arrivals. The student is followed only to the finish, since it is slow to teach again.
        """
        job, student = draft.job, who == "student"
        links = range(self.last * student, len(draft.profile.links))
        if not (studied := {link: self.at[link] for link in links if link in self.at}):
            return self, []

        def work(folder: Path) -> Result:
            rollout = draft.setup(NamedDriver(who, _STRAY), goals=student).open()
            seeds = range(job.seed + _SEED, job.seed + _SEED + _RUNS)
            studies = study_arrivals(rollout, studied, self.size, seeds, job.workers)
            refinements = []
            for link, study in studies.items():
                study.landmark.save(folder, link)
                refinements += _refinements(study, who)
            counts = {link: (study.arrivals, study.elsewhere) for link, study in studies.items()}
            return {"refinements": refinements, "arrivals": counts}

        marks = [landmark.finish.pack().hex() for landmark in studied.values()]
        key = digest(draft.key, student and hashes(draft.files), marks)
        folder, result = job.stages.stage(f"the {who}'s arrivals", key, work)
        at = {**self.at, **{link: Landmark.load(folder, link) for link in studied}}
        wanted = () if disabling.REFINING in self.disabled else result["refinements"]
        return replace(self, at=at), [Refinement(*fields) for fields in wanted]


def _refinements(study: ArrivalStudy, who: str) -> list[Refinement]:
    landmark, link = study.landmark, study.landmark.finish.link
    if study.stalled:
        evidence = (
            f"The demonstration meets them by waiting after {link}, but {study.stalled} of the "
            f"{who}'s {study.arrivals} arrivals there did not, so they were a matter of chance."
        )
        return [Refinement(link, None, landmark.followers, evidence)]
    if study.column is None:
        return []
    evidence = (
        f"{study.elsewhere} of the {who}'s {study.arrivals} arrivals were unlike the "
        "demonstration's, and this byte parts them from the rest."
    )
    return [Refinement(link, study.column, int(landmark.memory[study.column]), evidence)]
