"""The teacher's practice: play from moments of the demonstrations, and count where actions lead.

All of that play is a lesson for the student too, with the advice of the latest plan.
"""

from __future__ import annotations

import copy
import functools
import statistics
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from gb_pixel_env.corpus import Corpus
from gb_pixel_env.evaluation.plan import Plan
from gb_pixel_env.evaluation.runs import Record
from gb_pixel_env.evaluation.setup import Setup
from gb_pixel_env.games.catalogue import TEACHER
from gb_pixel_env.games.labels import GAME_OVER, LIVES, OFFSETS
from gb_pixel_env.games.profile import Profile
from gb_pixel_env.games.profile_file import ROUTE
from gb_pixel_env.jobs.stages import Result, digest
from gb_pixel_env.rollout.collecting import collect
from gb_pixel_env.starts import Starter
from gb_pixel_env.teaching.course import Curriculum, Expert
from gb_pixel_env.teaching.demonstrated.walkthrough import Walkthrough
from gb_pixel_env.teaching.draft import Draft
from gb_pixel_env.teaching.drivers import NamedDriver
from gb_pixel_env.teaching.progress import DECISION
from gb_pixel_env.teaching.screening import failed_stages
from gb_pixel_env.teaching.teachers.policy_iteration import solve
from gb_pixel_env.teaching.teachers.survey import try_route
from gb_pixel_env.teaching.teachers.tabular_policy import advice_on
from gb_pixel_env.teaching.teachers.transition_model import STAGE, TransitionModel

PRACTISING = "practising"
_SEED, _SEEDS_A_ROUND, _TRIAL_RUNS = 200_000, 5000, 8
_LEAST_ROUNDS, _MOST_ROUNDS, _MAY_FAIL = 3, 16, 2  # the last, of the trial runs
_EPISODE, _LESSON = 60, 200  # decisions
_NOISY_TEACHER = NamedDriver("teacher", stray=0.04)
_A_ROW, _LEAST, _MOST = 10, 3000, 20_000  # decisions of a round
_SEEKING = 3000  # a route of this many decisions is as much to learn as targets all over a screen
_FOCUS = 0.6  # of the starts go to where the trouble is, if there is any


class Experience:
    """A transition model of all the play that it has been shown, and the demonstrations' starts."""

    def __init__(self, draft: Draft, walkthrough: Walkthrough) -> None:
        self._profile, self._spots = draft.profile, walkthrough.spots(draft.profile)
        self._model = TransitionModel(draft.profile, walkthrough.plan.size)
        self._walkthrough = walkthrough
        self._learnt: set[str] = set()
        self._solved: tuple[object, Plan] = None, walkthrough.plan
        for trip in walkthrough.trips:
            self._model.follow(trip.labels)

    def learn(self, corpus: Corpus) -> None:
        """Count the transitions of those episodes that have not been counted."""
        for episode in corpus:
            if episode.sha256 not in self._learnt:
                ending = episode.ending
                lost = bool(ending and ending.terminated and not ending.success)
                self._model.learn(episode.labels(), lost=lost)
                self._learnt.add(episode.sha256)

    def plan(self, *, wary: bool) -> Plan:
        """The plan for all that is known now."""
        key = len(self._learnt), wary and bool(self._profile.source.pieces)
        if self._solved[0] != key and self._profile.source.aim == ROUTE:
            problem, sticky = self._model.problem(wary=wary), self._profile.controls.sticky
            self._solved = key, solve(self._solved[1], problem, self._spots, sticky)
        return self._solved[1]

    def teacher(self, draft: Draft, *, wary: bool = False) -> Draft:
        """The draft, with that plan as its teacher's."""
        return draft.with_files({TEACHER: replace(self.plan(wary=wary), cuts=draft.cuts).pack()})

    def starts(self, trouble: Counter[int], goals: Mapping[str, int]) -> list[Starter]:
        """A pool of starts, in which those at a stage with more ``trouble`` come more often."""
        starts = self._walkthrough.starts(self._profile.links, goals)
        each = Counter(stage for stage, _ in starts)
        extra = len(starts) * _FOCUS / (1 - _FOCUS) / max(trouble.total(), 1)
        copies = {stage: 1 + round(extra * trouble[stage] / each[stage]) for stage in each}
        return [start for stage, start in starts for _ in range(copies[stage])]


def needs_timing(profile: Profile) -> bool:
    """Whether the player can be hurt, or glides with no pieces to plan over, or has no route."""
    glides = "x" in profile.labels and not profile.moves_in_steps
    return glides or bool({LIVES, GAME_OVER} & {*profile.labels}) or profile.source.aim != ROUTE


def practise(draft: Draft, walkthrough: Walkthrough, demos_key: str, *, ppo: bool) -> Expert:
    """Play rounds, until the teacher finishes its trial runs or can get no better.

    Args:
        ppo: Whether the student may go on to learn from its own attempts.
    """
    job, profile, rows = draft.job, draft.profile, len(walkthrough.trips[0])
    experience, has_a_route = Experience(draft, walkthrough), profile.source.aim == ROUTE
    is_action = ppo and needs_timing(profile)
    decisions = int(np.clip(rows * _A_ROW, _LEAST, _MOST))
    job.meter.expect(PRACTISING, (_LEAST_ROUNDS + 1) * decisions * DECISION)

    def play_round(number: int, trouble: Counter[int], folder: Path) -> Result:
        def on_progress(done: int) -> None:
            cost = (number * decisions + done) * DECISION
            job.meter.note(PRACTISING, f"practice {number + 1}", cost)

        first = job.seed + _SEED + number * _SEEDS_A_ROUND
        record = functools.partial(collect, seed=first, workers=job.workers)
        setup = experience.teacher(draft).setup(_NOISY_TEACHER)
        parts = replace(setup, state=experience.starts(trouble, {}), budget=_EPISODE)
        experience.learn(
            record(parts.open(), folder / "play", decisions=decisions, on_progress=on_progress)
        )
        if number + 1 < _LEAST_ROUNDS or not has_a_route:
            return {}
        whole = experience.teacher(draft).setup(NamedDriver("teacher"))
        whole = replace(whole, budget=profile.budget // 2)  # the student will be slower
        runs = record(whole.open(), folder / "whole", decisions=1, episodes=_TRIAL_RUNS)
        ends = [(int(run.labels()[STAGE][-1]), len(run)) for run in runs]
        lengths = [length for stage, length in ends if stage == len(profile.links)]
        stopped = [stage for stage, _ in ends if stage < len(profile.links)]
        return {"failed_after": stopped, "decisions": statistics.median(lengths or [rows])}

    key, trouble, lessons = (
        digest(draft.key, demos_key, walkthrough.plan.size),
        Counter[int](),
        list[Path](),
    )
    furthest = list[int]()
    for number in range(_MOST_ROUNDS if has_a_route else 1):
        key, work = digest(key, number), functools.partial(play_round, number, trouble)
        folder, trial = job.stages.stage(f"practice {number + 1}", key, work)
        lessons += filter(Path.exists, (folder / "play", folder / "whole"))
        experience.learn(Corpus(*lessons))
        trouble = Counter(trial.get("failed_after", ()))
        if trial and trouble.total() <= min(number // _LEAST_ROUNDS, _MAY_FAIL):
            break  # it goes on learning from the student's lessons
        furthest += [sum(stage - len(profile.links) for stage in trouble.elements())] * bool(trial)
        stalls = furthest and len(furthest) - furthest.index(max(furthest)) > _LEAST_ROUNDS
        if stalls and is_action and not profile.source.pieces:
            break  # it is timing that it lacks, which more practice would not give
    job.meter.finish(PRACTISING)
    draft, failure = experience.teacher(draft), None
    seeks = not profile.labels.keys().isdisjoint(OFFSETS.values())
    # A puzzle's teacher that has begun to finish learns the rest from the student's lessons.
    may_fail = _MAY_FAIL if is_action or not profile.source.pieces else _TRIAL_RUNS - _MAY_FAIL
    fails = not (has_a_route or seeks) or trouble.total() > may_fail
    if fails and is_action and has_a_route:
        job.warn(
            f"The teacher fails the link {profile.links[trouble.most_common(1)[0][0]].name!r}, "
            "so the student must learn that from its own attempts."
        )
    elif fails and has_a_route:
        seeds, setup = (
            range(job.seed + _SEED, job.seed + _SEED + _TRIAL_RUNS),
            draft.setup(NamedDriver("teacher")),
        )
        folder, tried = job.stages.stage(
            "trying the teacher",
            draft.key,
            lambda folder: try_route(setup, seeds, folder, job.workers),
        )
        failure = tried["failure"]
    outgrown = fails and (is_action or not has_a_route)
    curriculum = DemoCurriculum(experience, lessons, whole_runs=not outgrown)
    length = _SEEKING if seeks else trial.get("decisions", rows)
    return Expert(draft, length, folder, failure, curriculum, is_action, outgrown)


@dataclass(frozen=True)
class DemoCurriculum(Curriculum):
    """The curriculum of a teacher from demonstrations.

    The teacher goes on learning from the lessons, and the lessons go to the links that fail.
    """

    experience: Experience
    practice: Sequence[Path]
    whole_runs: bool  # of no use where the teacher cannot finish one
    failures = 4  # since the next lessons begin near where they happened

    def head_start(self, draft: Draft) -> Sequence[Path]:
        return () if _has_own_goals(draft) else self.practice

    def lessons(
        self, draft: Draft, setup: Setup, earlier: Sequence[Path], screened: Sequence[Record]
    ) -> Setup:
        """On a route, every other round has whole runs, which alone show all that may come."""
        setup = replace(setup, game=self.teacher(draft).folder)
        in_parts = draft.source.aim == ROUTE and screened and not len(earlier) % 2
        whole = self.whole_runs and not in_parts
        return setup if whole else self.in_parts(draft, setup, failed_stages(screened))

    def in_parts(self, draft: Draft, setup: Setup, stages: Iterable[int]) -> Setup:
        if _has_own_goals(draft):
            return setup
        starts = self.experience.starts(Counter(stages), draft.latched)
        return replace(setup, state=starts, budget=_LESSON)

    def advised(self, draft: Draft, lessons: Corpus) -> Corpus:
        self.experience.learn(lessons)
        plan, advised = (
            replace(self.experience.plan(wary=True), cuts=draft.cuts),
            copy.copy(lessons),
        )
        advised.episodes = [
            episode.with_labels(advice_on(episode, plan, draft.profile)) for episode in lessons
        ]
        return advised

    def teacher(self, draft: Draft) -> Draft:
        return self.experience.teacher(draft, wary=True)


def _has_own_goals(draft: Draft) -> bool:
    """Whether its goals are the user's, so that which of them hold at a start is not known."""
    return bool(draft.goals) and not draft.cuts
