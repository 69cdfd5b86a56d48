"""The fewest goals that settle the conflicts, and what on the screen announces each.

Every goal is a latch that the one before it arms, so its trigger need only be silent from there on.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from gb_pixel_env.common.files import write_whole
from gb_pixel_env.corpus import Corpus
from gb_pixel_env.games.goals import GoalEntry
from gb_pixel_env.games.profile_file import ROUTE, Link
from gb_pixel_env.jobs.folders import inside
from gb_pixel_env.jobs.stages import Result, digest
from gb_pixel_env.reports.montage import png
from gb_pixel_env.rollout.collecting import collect
from gb_pixel_env.teaching import causes
from gb_pixel_env.teaching.course import Expert
from gb_pixel_env.teaching.demonstrated.conflicts import Conflict, find_conflicts
from gb_pixel_env.teaching.demonstrated.finding_triggers import Moment, TriggerFinder
from gb_pixel_env.teaching.draft import Draft
from gb_pixel_env.teaching.drivers import NamedDriver
from gb_pixel_env.teaching.efforts import CorpusSpec
from gb_pixel_env.teaching.goal_plan import recogniser_file
from gb_pixel_env.teaching.progress import TRIGGER
from gb_pixel_env.teaching.triggers import collect_corpus

_FINDING, _RUNS, _TEACHER = "finding the goals", 42, NamedDriver("teacher", 0.02)
_PART = 50  # decisions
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
    runs = CorpusSpec("runs", _TEACHER, int(1.2 * _RUNS * max(round(expert.decisions), 1)), 0)

    def work(folder: Path) -> Result:
        practice = expert.curriculum.head_start(draft)
        trials = () if expert.outgrown else practice[-1:]
        no_route = len(links) == 1 or draft.source.aim != ROUTE
        if no_route or (trials and not find_conflicts(Corpus(*trials))):
            return {"goals": [], "unsettled": []}
        if expert.outgrown:  # its whole runs would seldom come to the later links
            parts = expert.curriculum.in_parts(draft, draft.setup(_TEACHER), range(len(links)))
            rollout, count = replace(parts, budget=_PART).open(), _RUNS * len(links)
            corpus = collect(
                rollout,
                folder / "parts",
                decisions=1,
                episodes=count,
                seed=job.seed,
                workers=job.workers,
            )
        else:
            corpus = Corpus(collect_corpus(draft, runs, episodes=_RUNS))
        job.meter.note(_FINDING, _FINDING)
        others = Corpus(*practice[:1])  # the first round blunders most
        finder = TriggerFinder(corpus, others, folder, job.seed, job.workers, ahead=True)
        return settle(find_conflicts(corpus), finder, links, folder)

    job.meter.expect(_FINDING, TRIGGER)
    folder, result = job.stages.stage(_FINDING, digest(draft.key, runs), work)
    for entry in (*result["goals"], *result["unsettled"]):
        entry |= {key: str(inside(folder, entry[key])) for key in {"picture", "page"} & {*entry}}
    found = FoundGoals(result["goals"], result["unsettled"])
    for doubt in found.doubts():
        job.warn(doubt["detail"])
    names, cuts = ([goal[key] for goal in found.goals] for key in ("name", "stage"))
    weights = {name: folder / recogniser_file(name) for name in names}
    draft = replace(draft.with_triggers(weights, latches(names)), cuts=cuts)
    return expert.curriculum.teacher(draft), found


def latches(names: Sequence[str]) -> list[GoalEntry]:
    """A latch for each, which the one before it arms."""
    return [latch(name, i + 1, names[i - 1] if i else None) for i, name in enumerate(names)]


def latch(name: str, rank: int, armed_by: str | None) -> GoalEntry:
    shows = {"above": recogniser_file(name)}
    when = {"all": [{"holding": armed_by}, shows]} if armed_by else shows
    return GoalEntry.parse(
        {"name": name, "kind": "latch", "priority": 10 * rank, "when": when}, name
    )


def settle(
    conflicts: Sequence[Conflict], finder: TriggerFinder, links: Sequence[Link], folder: Path
) -> Result:
    """Find a goal and its trigger for each conflict. Returns the fields of a ``FoundGoals``."""
    goals, unsettled, armed = list[Result](), list[Result](), 0
    failed: set[tuple[int, int]] = set()
    for conflict in conflicts:
        cuts = range(conflict.later, conflict.earlier, -1)
        untried = [Moment.after(links, cut) for cut in cuts if (armed, cut) not in failed]
        if conflict.earlier < armed or not untried:
            continue
        between = {"between": [links[stage].name for stage in conflict[:2]]}
        if found := finder.find(armed, untried):
            goals.append(found | between)
            armed = found["stage"]
            continue
        failed.update((armed, cut) for cut in cuts)
        name = f"alike-{conflict.earlier + 1}-{conflict.later + 1}.png"
        both = np.hstack([np.pad(frame, 1, constant_values=128) for frame in conflict.frames])
        write_whole(folder / name, png(both, zoom=4))
        unsettled.append(between | {"picture": name})
    return {"goals": goals, "unsettled": unsettled}
