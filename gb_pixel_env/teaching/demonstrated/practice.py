"""The teacher's practice: play from moments of the demonstrations, and count where actions lead."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gb_pixel_env.common.files import make_folder
from gb_pixel_env.corpus import Corpus
from gb_pixel_env.discovery.label_set import FREE
from gb_pixel_env.discovery.trips import unsqueezed
from gb_pixel_env.evaluation.runs import Record
from gb_pixel_env.evaluation.setup import Setup
from gb_pixel_env.games.catalogue import TEACHER
from gb_pixel_env.games.labels import AREA
from gb_pixel_env.jobs.stages import Result, StageCache, digest
from gb_pixel_env.rollout.collecting import collect
from gb_pixel_env.starts import Start
from gb_pixel_env.teaching.demonstrated.walkthrough import Walkthrough
from gb_pixel_env.teaching.drivers import NamedDriver
from gb_pixel_env.teaching.taught import Draft
from gb_pixel_env.teaching.teachers.progress_reward import Distances
from gb_pixel_env.teaching.teachers.survey import try_route
from gb_pixel_env.teaching.teachers.transition_model import GOT, STAGE, TransitionModel
from gb_pixel_env.teaching.teachers.value_iteration import distances, solve

_READ = AREA, "x", "y", FREE, STAGE, GOT
_SEEDS_A_ROUND, _WALKS = 5000, 12
_LEAST_ROUNDS, _ACTION_ROUNDS, _MOST_ROUNDS = 3, 5, 10
_EPISODE, _LESSON, _STRAY = 80, 200, 0.04  # decisions; and the chance of a burst of random ones
_A_ROW, _A_ROW_SIDE_ON, _LEAST, _MOST = 8, 60, 4000, 40_000  # decisions of a round
_FOCUS = 0.6  # of the starts go to where the trouble is, if there is any


class Practice:
    """It keeps the teacher's file in ``draft`` up to date with all the play that it has heard of.

    Attributes:
        decisions: Those of one round.
        is_action: Whether buttons stay down between decisions. Timing may then matter as well as
            place, so the student may learn what the teacher cannot.
    """

    def __init__(self, draft: Draft, walkthrough: Walkthrough) -> None:
        self._draft, self._table = draft, walkthrough.table
        links = draft.profile.links
        self._counts = TransitionModel(draft.profile.controls, self._table.size, links)
        self._starts: list[tuple[int, Start]] = []
        for trip in walkthrough.trips:
            # One that stops short of the finish shows the way only as far as its last link.
            stages = trip.labels[STAGE]
            shown = int(np.searchsorted(stages, stages[-1])) + 1
            self._counts.follow({key: it[:shown] for key, it in _columns(trip.labels).items()})
            self._starts += [(stages[row], it) for row, it in trip.starts.items()]
        self._starts = [it for it in self._starts if it[0] < len(links)]
        rate = _A_ROW if self._counts.walks else _A_ROW_SIDE_ON
        self.is_action, self.rows = not draft.profile.controls.release, len(walkthrough.trips[0])
        self.decisions = int(np.clip(rate * self.rows, _LEAST, _MOST))
        self._glides = self.is_action and self._counts.walks
        self._heard: set[Path] = set()
        self._names: Sequence[str] = ()

    def run(
        self, stages: StageCache, seed: int, workers: int, on_work: Callable[[int, int], None]
    ) -> tuple[Path, Result]:
        """Rounds, until the teacher finishes every walk. Returns the last round's ``try_route``."""
        draft, key, trouble = self._draft, self._draft.key, Counter[int]()

        def practise(number: int, folder: Path) -> Result:
            self._solve(final=False)
            first = seed + number * _SEEDS_A_ROUND
            setup = draft.setup(NamedDriver("teacher", _STRAY))
            setup = replace(setup, state=self._pool(trouble), budget=_EPISODE, jitter=False)
            collect(
                setup.open(), folder / "play", decisions=self.decisions, seed=first,
                workers=workers, on_progress=functools.partial(on_work, number),
            )  # fmt: skip
            self._hear(folder / "play")
            if number + 1 < _LEAST_ROUNDS:
                return {}
            self._solve(final=True)
            stuck = self._wander(folder / "whole", first, workers) if self._glides else []
            result = try_route(
                draft.setup(NamedDriver("teacher")), range(first, first + _WALKS), folder, workers
            )
            return result | {"failed_after": result["failed_after"] + stuck}

        for number in range(_MOST_ROUNDS):
            key, job = digest(key, number), functools.partial(practise, number)
            folder, result = stages.stage(f"practice {number + 1}", key, job)
            self._hear(folder / "play")
            if result and self._glides:
                self._hear(folder / "whole")
            if result and not (trouble := Counter(result["failed_after"])):
                break
            if self.is_action and number + 1 >= _ACTION_ROUNDS and result["failure"]:
                break  # it is timing that it lacks, which more counts would not give
        self._solve(final=True)
        self._proven, self._walks = self._table.stages, (range(seed, seed + _WALKS), workers)
        return folder, result

    def _wander(self, folder: Path, seed: int, workers: int) -> list[int]:
        """Learn from whole runs with noise, and return the stages at which they stuck.

        A wall stops a gliding player in mid-cell, and from then on a door that the demonstration
        passed may be missed by half a cell. Short episodes seldom show that.
        """
        setup = replace(self._draft.setup(NamedDriver("teacher", _STRAY)), budget=2 * self.rows)
        runs = collect(
            setup.open(), folder, decisions=self.decisions, episodes=_WALKS, seed=seed,
            workers=workers,
        )  # fmt: skip
        self._hear(folder)
        self._solve(final=True)
        ends = (int(it.labels()[STAGE][-1]) for it in runs)
        return [it for it in ends if it < len(self._counts.links)]

    def set_goals(self, names: Sequence[str], cuts: Sequence[int]) -> None:
        self._names, self._table = names, replace(self._table, cuts=tuple(cuts))
        self._draft.put({TEACHER: self._table.pack()})

    def prepare(self, setup: Setup, lessons: Sequence[Path], screened: Sequence[Record]) -> Setup:
        """For a round of lessons: learn from those so far, and go to the links that fail.

        Every other round has whole runs, which alone show all that the game may bring.
        """
        if lessons:
            for folder in lessons:
                self._hear(folder)
            self._solve_if_sound(make_folder(lessons[-1].with_name("walks")))
        trouble = Counter(len(it["links"]) for it in screened if not it["crossed"])
        return setup if len(lessons) % 2 or not trouble else self.in_parts(setup, trouble)

    def in_parts(self, setup: Setup, trouble: Counter[int] | None = None) -> Setup:
        """Short episodes from all along the route, unless the goals there are not known."""
        if self._draft.goals and not self._names:
            return setup
        return replace(setup, state=self._pool(trouble or Counter()), budget=_LESSON)

    def distances(self) -> Distances:
        return distances(self._counts)

    def _hear(self, folder: Path) -> None:
        for episode in () if folder in self._heard else Corpus(folder):
            ended = bool(episode.ending and episode.ending.terminated)
            self._counts.learn(_columns(episode.labels()), ended=ended)
        self._heard.add(folder)

    def _solve(self, *, final: bool) -> None:
        self._table = replace(self._table, stages=solve(self._counts, final=final))
        self._draft.put({TEACHER: self._table.pack()})

    def _solve_if_sound(self, folder: Path) -> None:
        """More counts can mislead: two rooms that share a scene's number lend each other ways
        through walls. A teacher that no longer finishes gives way to the one from practice."""
        self._solve(final=True)
        (seeds, workers), setup = self._walks, self._draft.setup(NamedDriver("teacher"))
        if try_route(setup, seeds, folder, workers)["failure"]:
            self._table = replace(self._table, stages=self._proven)
            self._draft.put({TEACHER: self._table.pack()})

    def _pool(self, trouble: Counter[int]) -> list[Callable[[], Start]]:
        """Starts, of which those at a stage with more trouble come more often."""
        each = Counter(stage for stage, _ in self._starts)
        extra = len(self._starts) * _FOCUS / (1 - _FOCUS) / max(trouble.total(), 1)
        pool: list[Callable[[], Start]] = []
        for stage, start in self._starts:
            cuts = zip(self._names, self._table.cuts, strict=True)
            latches = [{"outline": [name], "state": [True]} for name, cut in cuts if cut <= stage]
            noted = replace(start, progress=start.progress | {"goals": latches})
            pool += [functools.partial(unsqueezed, noted)] * (
                1 + round(extra * trouble[stage] / each[stage])
            )
        return pool


def _columns(labels: Mapping[str, Any]) -> dict[str, Any]:
    return {name: labels[name] for name in _READ if name in labels}
