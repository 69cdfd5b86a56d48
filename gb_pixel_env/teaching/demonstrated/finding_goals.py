"""The fewest goals that settle the conflicts, and what on the screen announces each.

Every goal is a latch that the one before it arms, so its trigger need only be silent from there on.
"""

from __future__ import annotations

import contextlib
import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.common.files import file_stem, write_whole
from gb_pixel_env.corpus import Corpus
from gb_pixel_env.games.goals import GoalEntry
from gb_pixel_env.games.labels import AREA, FREE
from gb_pixel_env.games.profile_file import ROUTE, Link
from gb_pixel_env.jobs.folders import inside
from gb_pixel_env.jobs.stages import Result, digest
from gb_pixel_env.network import Weights
from gb_pixel_env.observation import STACK
from gb_pixel_env.recognisers import Recogniser
from gb_pixel_env.recognisers.strips import STRIPS
from gb_pixel_env.recognisers.training.scene import Scene
from gb_pixel_env.recognisers.training.shipping import write_verdict
from gb_pixel_env.recognisers.training.splits import TooRare
from gb_pixel_env.recognisers.training.strip_search import StripMatch, StripSearch
from gb_pixel_env.recognisers.training.verdict import Verdict, probe_phrase, train_scene
from gb_pixel_env.reports.montage import png
from gb_pixel_env.teaching import causes
from gb_pixel_env.teaching.course import Expert
from gb_pixel_env.teaching.demonstrated.conflicts import Conflict, find_conflicts
from gb_pixel_env.teaching.draft import Draft
from gb_pixel_env.teaching.drivers import NamedDriver
from gb_pixel_env.teaching.efforts import CorpusSpec
from gb_pixel_env.teaching.goal_plan import recogniser_file
from gb_pixel_env.teaching.progress import TRIGGER
from gb_pixel_env.teaching.teachers.tabular_policy import TO_NOTICE
from gb_pixel_env.teaching.teachers.transition_model import STAGE
from gb_pixel_env.teaching.triggers import collect_corpus, figures_of

_ROLE = "teacher_role"
_UNARMED, _EARLY, _DUE, _AFTER = range(4)
_MISSED = 0.05  # a door or a talk that is missed is gone back to, so a few may be
_PROBED = 3  # every third episode is kept for the verdict
_FINDING, _RUNS = "finding the goals", 42
_ALIKE = (
    "Nothing on the screen tells the way to {!r} from the way to {!r}, though they need "
    "different actions. {} shows both. Leave out a link, or play a route that shows the change."
)


@dataclass(frozen=True)
class FoundGoals:
    """The goals that were found, with their stages and triggers.

    ``unsettled`` are the conflicts for which no trigger was found.
    """

    goals: Sequence[Result] = ()
    unsettled: Sequence[Result] = ()

    def doubts(self) -> list[Result]:
        words = (_ALIKE.format(*alike["between"], alike["picture"]) for alike in self.unsettled)
        return [causes.cause(causes.TRIGGER, detail) for detail in words]


def find_goals(draft: Draft, expert: Expert) -> tuple[Draft, FoundGoals]:
    """Returns the draft with the goals' latches and triggers, and what was found."""
    job, links = draft.job, draft.profile.links
    decisions = int(1.2 * _RUNS * max(round(expert.decisions), 1))
    runs = CorpusSpec("runs", NamedDriver("teacher", 0.02), decisions, 0)

    def work(folder: Path) -> Result:
        trials = [path for path in expert.curriculum.head_start(draft)[-1:] if not expert.outgrown]
        no_route = len(links) == 1 or draft.source.aim != ROUTE
        if no_route or (trials and not find_conflicts(Corpus(*trials))):
            return {"goals": [], "unsettled": []}
        corpus = Corpus(collect_corpus(draft, runs, episodes=0 if expert.outgrown else _RUNS))
        job.meter.note(_FINDING, _FINDING)
        return GoalFinder(corpus, links, folder, job.seed, job.workers).find()

    job.meter.expect(_FINDING, TRIGGER)
    folder, result = job.stages.stage(_FINDING, digest(draft.key, runs), work)
    for entry in (*result["goals"], *result["unsettled"]):
        entry |= {key: str(inside(folder, entry[key])) for key in {"picture", "page"} & {*entry}}
    found = FoundGoals(result["goals"], result["unsettled"])
    for doubt in found.doubts():
        job.warn(doubt["detail"])
    names, cuts = ([goal[key] for goal in found.goals] for key in ("name", "stage"))
    weights = {name: folder / recogniser_file(name) for name in names}
    draft = replace(draft.with_triggers(weights, _latches(names)), cuts=cuts)
    return expert.curriculum.teacher(draft), found


def _latches(names: Sequence[str]) -> list[GoalEntry]:
    goals = []
    for i, name in enumerate(names):
        shows = {"above": recogniser_file(name)}
        when = {"all": [{"holding": names[i - 1]}, shows]} if i else shows
        goal = {"name": name, "kind": "latch", "priority": 10 * (i + 1), "when": when}
        goals.append(GoalEntry.parse(goal, name))
    return goals


class GoalFinder:
    """Finds a goal and its trigger for each conflict.

    ``corpus`` has whole runs by the teacher. Each trigger's files are written to ``folder``.
    """

    def __init__(
        self, corpus: Corpus, links: Sequence[Link], folder: Path, seed: int, workers: int
    ) -> None:
        self._corpus, self._links, self._folder = corpus, links, folder
        self._seed, self._workers = seed, workers
        self._labels = [episode.labels() for episode in corpus]
        self._learnt = [i for i in range(len(corpus)) if i % _PROBED]

    def find(self) -> Result:
        """The fields of a ``FoundGoals``."""
        goals: list[Result] = []
        unsettled: list[Result] = []
        conflicts, armed = find_conflicts(self._corpus), 0
        if conflicts:
            episodes = self._corpus.episodes
            self._search = StripSearch(episodes[i].frames()[STACK - 1 :] for i in self._learnt)
        failed: set[tuple[int, int]] = set()
        for conflict in conflicts:
            if conflict.earlier < armed:
                continue
            cuts = range(conflict.later, conflict.earlier, -1)
            untried = [cut for cut in cuts if (armed, cut) not in failed]
            shipped = (tried for tried in self._verdicts(armed, untried) if tried[1].ships)
            if (found := next(shipped, None)) is None:
                failed.update((armed, cut) for cut in cuts)
                unsettled += [self._unsettled(conflict)] * bool(untried)
                continue
            armed, verdict = found
            report = write_verdict(verdict, self._folder, portable=True)
            goals.append(
                {
                    "name": verdict.scene.name,
                    "stage": armed,
                    "picture": self._picture(verdict),
                    "between": [self._links[stage].name for stage in conflict[:2]],
                    **figures_of(report),
                }
            )
        return {"goals": goals, "unsettled": unsettled}

    def _verdicts(self, armed: int, cuts: Sequence[int]) -> Iterator[tuple[int, Verdict]]:
        """Candidate triggers, each with the stage at which its goal would begin.

        Strips come first, since they cost nothing, and the surest first. Then comes a trained
        network.
        """
        strips = [(cut, match) for cut in cuts if (match := self._strips(armed, cut))]
        for cut, found in sorted(
            strips, key=lambda pair: (-pair[1].share, len(pair[1].strips), -pair[1].rows)
        ):
            if found.share >= 1 - _MISSED:
                with contextlib.suppress(TooRare):
                    yield cut, self._probe(armed, cut, found)
        for cut in cuts[-1:]:
            with contextlib.suppress(TooRare):
                scene = self._scene(cut).replace(drop_blank=True, allow=["previous-room"])
                marked = self._marked(armed, cut, range(len(self._corpus)))
                yield cut, train_scene(scene, marked, seed=self._seed, workers=self._workers)

    def _roles(self, episode: int, armed: int, cut: int) -> NDArray[Any]:
        """Each row's role for the trigger of the goal that begins at stage ``cut``.

        The trigger is due from when the player was last free before the link, until soon after it.
        """
        stages = self._labels[episode][STAGE]
        free = np.flatnonzero(self._labels[episode].get(FREE, np.ones(len(stages))))
        roles = np.where(stages < armed, _UNARMED, np.where(stages < cut, _EARLY, _AFTER))
        if (link := int(np.searchsorted(stages, cut))) < len(stages):
            before, after = free[free < link], free[free >= link][:TO_NOTICE]
            roles[max(before, default=-1) + 1 : max(after, default=len(stages)) + 1] = _DUE
        # The goal before may have come on as early as it was due.
        if armed and len(before := free[free < np.searchsorted(stages, armed)]):
            roles[before[-1] + 1 :][roles[before[-1] + 1 :] == _UNARMED] = _EARLY
        return roles

    def _strips(self, armed: int, cut: int) -> StripMatch | None:
        windows, never, elsewhere = [], [], []
        for episode, numbers in zip(self._learnt, self._search.numbers, strict=True):
            roles, labels = self._roles(episode, armed, cut), self._labels[episode]
            windows += [numbers[roles == _DUE]] * (_DUE in roles)
            never.append(numbers[roles == _EARLY])
            held_up = labels.get(FREE, np.ones(len(roles))) == 0
            other_talks = held_up & (np.abs(labels[STAGE] - cut + 0.5) > 1)
            # What the player can see by just standing there is no proof that a talk took place.
            in_a_room = ~held_up & (self._links[cut - 1].done.labels != [AREA])
            elsewhere.append(numbers[other_talks | in_a_room])
        if not windows:
            return None
        others = (np.unique(np.concatenate(frames)) for frames in (never, elsewhere))
        return self._search.find(windows, *others)

    def _scene(self, cut: int) -> Scene:
        return Scene(
            name=file_stem(f"after-{self._links[cut - 1].name}"),
            positive=f"{_ROLE}={_DUE}",
            ignore=[f"{_ROLE}={role}" for role in (_UNARMED, _AFTER)],
            stack="newest",
            tolerate_misses=int(_MISSED * len(self._corpus) / _PROBED + 0.5),
        )

    def _marked(self, armed: int, cut: int, episodes: Sequence[int]) -> Corpus:
        marked = copy.copy(self._corpus)
        marked.episodes = [
            marked.episodes[i].with_labels({_ROLE: self._roles(i, armed, cut)}) for i in episodes
        ]
        return marked

    def _probe(self, armed: int, cut: int, found: StripMatch) -> Verdict:
        scene = self._scene(cut)
        header = {"name": scene.name, "crop": str(found.crop)}
        recogniser = Recogniser(Weights.create("recogniser", header, {STRIPS: found.strips}))
        unseen = self._marked(armed, cut, range(0, len(self._corpus), _PROBED))
        return probe_phrase(scene, recogniser, unseen, workers=self._workers)

    def _picture(self, verdict: Verdict) -> str:
        """Draw a frame on which the trigger fires, dimmed outside its crop."""
        assert verdict.probe is not None
        frame, crop = verdict.probe.weakest(len(self._corpus))[-1][1][-1], verdict.scene.crop
        shown = frame // 3 + 40
        crop(shown)[:] = crop(frame)
        return self._write(f"{verdict.scene.name}.fires.png", shown)

    def _unsettled(self, conflict: Conflict) -> Result:
        name = f"alike-{conflict.earlier + 1}-{conflict.later + 1}.png"
        both = np.hstack([np.pad(frame, 1, constant_values=128) for frame in conflict.frames])
        links = [self._links[stage].name for stage in conflict[:2]]
        return {"between": links, "picture": self._write(name, both)}

    def _write(self, name: str, frame: NDArray[Any]) -> str:
        write_whole(self._folder / name, png(frame, zoom=4))
        return name
