"""Keeping a teaching's landmarks, and trying them on the teacher's and the student's arrivals."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from gb_pixel_env.jobs.stages import Result, StageCache, digest
from gb_pixel_env.teaching.demonstrated.arrivals import Study, study_arrivals
from gb_pixel_env.teaching.demonstrated.landmarks import Landmark
from gb_pixel_env.teaching.demonstrated.route import Refinement
from gb_pixel_env.teaching.drivers import NamedDriver
from gb_pixel_env.teaching.taught import Draft

_SEED, _RUNS, _STRAY = 800_000, 20, 0.02


class Refiner:
    """``understood`` is the folder that has a landmark for each of those ``links``."""

    def __init__(
        self, stages: StageCache, draft: Draft, understood: Path, links: Sequence[int],
        size: tuple[int, int], seed: int, workers: int,
    ) -> None:  # fmt: skip
        self._stages, self._draft, self._size = stages, draft, size
        self._seeds, self._workers = range(seed + _SEED, seed + _SEED + _RUNS), workers
        self._landmarks = {int(it): Landmark.load(understood, int(it)) for it in links}
        self._last = len(draft.profile.links) - 1

    def finish(self) -> bytes | None:
        """The file to judge runs by. There is none if the last link is the user's own."""
        landmark = self._landmarks.get(self._last)
        return landmark.finish.pack() if landmark else None

    def study(self, who: str) -> list[Refinement]:
        """Drop the marks that its arrivals disprove, and return what would part unlike arrivals.

        The student is followed only to the finish, since it is slow to teach again.
        """
        draft, student = self._draft, who == "student"
        links = range(self._last * student, len(draft.profile.links))
        if not (landmarks := {it: self._landmarks[it] for it in links if it in self._landmarks}):
            return []

        def job(folder: Path) -> Result:
            setup = draft.setup(NamedDriver(who, _STRAY), goals=student)
            studies = study_arrivals(
                setup.open(), landmarks, self._size, self._seeds, self._workers
            )
            refinements = []
            for link, it in studies.items():
                it.landmark.save(folder, link)
                refinements += _refinements(it, who)
            counts = {link: it[1:3] for link, it in studies.items()}
            return {"refinements": refinements, "arrivals": counts}

        marks = [it.finish.pack().hex() for it in landmarks.values()]
        key = digest(draft.key, student and draft.hashes() | {"game.toml": None}, marks)
        folder, result = self._stages.stage(f"the {who}'s arrivals", key, job)
        self._landmarks |= {it: Landmark.load(folder, it) for it in landmarks}
        return [Refinement(*it) for it in result["refinements"]]


def _refinements(study: Study, who: str) -> list[Refinement]:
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
