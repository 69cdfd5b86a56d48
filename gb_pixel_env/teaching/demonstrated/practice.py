"""The teacher's practice: play from moments of the demonstrations, and count where actions lead."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from gb_pixel_env.common.files import make_folder
from gb_pixel_env.corpus import Corpus
from gb_pixel_env.discovery.label_set import FREE
from gb_pixel_env.discovery.trips import decompressed
from gb_pixel_env.evaluation.runs import Record
from gb_pixel_env.evaluation.setup import Setup
from gb_pixel_env.games.catalogue import TEACHER
from gb_pixel_env.games.labels import AREA
from gb_pixel_env.jobs.stages import Result, digest
from gb_pixel_env.rollout.collecting import collect
from gb_pixel_env.starts import Start
from gb_pixel_env.teaching.course import Curriculum, Expert
from gb_pixel_env.teaching.demonstrated.walkthrough import Walkthrough
from gb_pixel_env.teaching.draft import Draft
from gb_pixel_env.teaching.drivers import NamedDriver
from gb_pixel_env.teaching.progress import DECISION
from gb_pixel_env.teaching.teachers.survey import try_route
from gb_pixel_env.teaching.teachers.tabular_policy import TabularPolicy
from gb_pixel_env.teaching.teachers.transition_model import GOT, STAGE, TransitionModel
from gb_pixel_env.teaching.teachers.value_iteration import distances, solve

PRACTISING = "practising"
_COLUMNS = AREA, "x", "y", FREE, STAGE, GOT
_SEED, _SEEDS_A_ROUND, _TRIAL_RUNS = 200_000, 5000, 12
_LEAST_ROUNDS, _USUAL_ROUNDS, _ACTION_ROUNDS, _MOST_ROUNDS = 3, 4, 5, 10
_EPISODE, _LESSON = 80, 200  # decisions
_NOISY_TEACHER = NamedDriver("teacher", stray=0.04)
_A_ROW, _A_ROW_SIDE_ON, _LEAST, _MOST = 8, 60, 4000, 40_000  # decisions of a round
_FOCUS = 0.6  # of the starts go to where the trouble is, if there is any


class Experience:
    """A transition model of all the play that it has been shown, and the demonstrations' starts."""

    def __init__(self, draft: Draft, walkthrough: Walkthrough) -> None:
        links = draft.profile.links
        self.model = TransitionModel(draft.profile.controls, walkthrough.policy.size, links)
        self._starts: list[tuple[int, Start]] = []
        self._learnt: set[Path] = set()
        for trip in walkthrough.trips:
            # One that stops short of the finish shows the way only as far as its last link.
            stages = trip.labels[STAGE]
            shown = int(np.searchsorted(stages, stages[-1])) + 1
            self.model.follow({key: rows[:shown] for key, rows in _columns(trip.labels).items()})
            self._starts += [
                (stages[row], start)
                for row, start in trip.starts.items()
                if stages[row] < len(links)
            ]

    def learn(self, corpus: Path) -> None:
        """Count the corpus's transitions, unless they have been counted."""
        for episode in () if corpus in self._learnt else Corpus(corpus):
            ended = bool(episode.ending and episode.ending.terminated)
            self.model.learn(_columns(episode.labels()), ended=ended)
        self._learnt.add(corpus)

    def teacher(self, draft: Draft, policy: TabularPolicy, *, final: bool = True) -> Draft:
        """The draft, with the policy's advice solved afresh as its teacher."""
        solved = replace(policy, stages=solve(self.model, final=final))
        return draft.with_files({TEACHER: solved.pack()})

    def starts(self, trouble: Counter[int], goals: Mapping[str, int]) -> list[Callable[[], Start]]:
        """A pool of starts, in which those at a stage with more ``trouble`` come more often.

        Args:
            goals: The stage at which each goal's latch comes on.
        """
        each = Counter(stage for stage, _ in self._starts)
        extra = len(self._starts) * _FOCUS / (1 - _FOCUS) / max(trouble.total(), 1)
        pool: list[Callable[[], Start]] = []
        for stage, start in self._starts:
            latches = [
                {"outline": [name], "state": [True]} for name, cut in goals.items() if cut <= stage
            ]
            noted = replace(start, progress=start.progress | {"goals": latches})
            copies = 1 + round(extra * trouble[stage] / each[stage])
            pool += [functools.partial(decompressed, noted)] * copies
        return pool


def practise(draft: Draft, walkthrough: Walkthrough, demos_key: str, *, ppo: bool) -> Expert:
    """Play rounds, until the teacher finishes every trial run or can get no better.

    Args:
        ppo: Whether the student may go on to learn from its own attempts.
    """
    job, policy, rows = draft.job, walkthrough.policy, len(walkthrough.trips[0])
    experience = Experience(draft, walkthrough)
    # Where buttons stay down between decisions, timing may matter as well as place.
    is_action, walks = not draft.profile.controls.release, experience.model.walks
    decisions = int(np.clip(rows * (_A_ROW if walks else _A_ROW_SIDE_ON), _LEAST, _MOST))
    job.meter.expect(PRACTISING, _USUAL_ROUNDS * decisions * DECISION)

    def play_round(number: int, trouble: Counter[int], folder: Path) -> Result:
        def on_progress(done: int) -> None:
            cost = (number * decisions + done) * DECISION
            job.meter.note(PRACTISING, f"practice {number + 1}", cost)

        first = job.seed + _SEED + number * _SEEDS_A_ROUND
        record = functools.partial(collect, decisions=decisions, seed=first, workers=job.workers)
        setup = experience.teacher(draft, policy, final=False).setup(_NOISY_TEACHER)
        parts = replace(setup, state=experience.starts(trouble, {}), budget=_EPISODE, jitter=False)
        record(parts.open(), folder / "play", on_progress=on_progress)
        experience.learn(folder / "play")
        if number + 1 < _LEAST_ROUNDS:
            return {}
        stuck = []
        if is_action and walks:
            # A wall stops a gliding player in mid-cell, and from then on a door may be missed by
            # half a cell. Short episodes seldom show that.
            whole = replace(
                experience.teacher(draft, policy).setup(_NOISY_TEACHER), budget=2 * rows
            )
            runs = record(whole.open(), folder / "whole", episodes=_TRIAL_RUNS)
            experience.learn(folder / "whole")
            ends = (int(episode.labels()[STAGE][-1]) for episode in runs)
            stuck = [stage for stage in ends if stage < len(draft.profile.links)]
        trial = _try(experience.teacher(draft, policy), first, folder)
        return trial | {"failed_after": trial["failed_after"] + stuck}

    labels = draft.profile.label_dependencies(Walkthrough.labels_in(draft.profile))
    key, trouble = digest(draft.key, demos_key, labels, policy.size), Counter[int]()
    for number in range(_MOST_ROUNDS):
        key, work = digest(key, number), functools.partial(play_round, number, trouble)
        folder, trial = job.stages.stage(f"practice {number + 1}", key, work)
        for corpus in filter(Path.exists, (folder / "play", folder / "whole")):
            experience.learn(corpus)
        if trial and not (trouble := Counter(trial["failed_after"])):
            break
        if is_action and number + 1 >= _ACTION_ROUNDS and trial["failure"]:
            break  # it is timing that it lacks, which more practice would not give
    job.meter.finish(PRACTISING)
    reinforces = ppo and is_action
    if outgrown := bool(reinforces and trial["failure"]):
        job.warn(
            f"The teacher fails the link {trial['failure']['link']!r}, "
            "so the student must learn that from its own attempts."
        )
        trial |= {"decisions": rows, "failure": None}
    return Expert(
        experience.teacher(draft, policy),
        trial["decisions"],
        folder,
        trial["failure"],
        DemoCurriculum(experience, whole_runs=not outgrown),
        distances(experience.model) if reinforces else None,
        outgrown,
    )


@dataclass(frozen=True)
class DemoCurriculum(Curriculum):
    """The curriculum of a teacher from demonstrations.

    The teacher goes on learning from the lessons, and the lessons go to the links that fail.
    """

    experience: Experience
    whole_runs: bool  # of no use where the teacher cannot finish one
    failures = 4  # since the next lessons begin near where they happened

    def lessons(
        self, draft: Draft, setup: Setup, earlier: Sequence[Path], screened: Sequence[Record]
    ) -> Setup:
        """Every other round has whole runs, which alone show all that the game may bring."""
        if not self.whole_runs:
            return self.in_parts(draft, setup)
        if earlier:
            setup = replace(setup, game=self._improved(draft, earlier).folder)
        trouble = Counter(len(record["links"]) for record in screened if not record["crossed"])
        return setup if len(earlier) % 2 or not trouble else self.in_parts(draft, setup, trouble)

    def in_parts(self, draft: Draft, setup: Setup, trouble: Counter[int] | None = None) -> Setup:
        cuts = TabularPolicy.load(draft.folder / TEACHER).cuts
        if draft.goals and not cuts:  # they are the user's, so which hold at a start is not known
            return setup
        goals = {goal.name: cut for goal, cut in zip(draft.goals, cuts, strict=True)}
        starts = self.experience.starts(trouble or Counter(), goals)
        return replace(setup, state=starts, budget=_LESSON)

    def _improved(self, draft: Draft, lessons: Sequence[Path]) -> Draft:
        """The draft with a teacher that has learnt from the lessons, if that one still finishes.

        More transitions can mislead: two rooms that share a scene's number lend each other ways
        through walls.
        """
        for corpus in lessons:
            self.experience.learn(corpus)
        improved = self.experience.teacher(draft, TabularPolicy.load(draft.folder / TEACHER))
        trial = _try(improved, draft.job.seed + _SEED, make_folder(lessons[-1].with_name("walks")))
        return draft if trial["failure"] else improved


def _try(draft: Draft, first_seed: int, folder: Path) -> Result:
    seeds = range(first_seed, first_seed + _TRIAL_RUNS)
    return try_route(draft.setup(NamedDriver("teacher")), seeds, folder, draft.job.workers)


def _columns(labels: Mapping[str, Any]) -> dict[str, Any]:
    return {name: labels[name] for name in _COLUMNS if name in labels}
