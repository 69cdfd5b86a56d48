"""A taught chapter, and the part of a draft that it plays."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from gb_pixel_env.games.catalogue import STUDENT
from gb_pixel_env.jobs.stages import Result
from gb_pixel_env.network import Weights
from gb_pixel_env.teaching.demonstrated.analysis import PATIENCE
from gb_pixel_env.teaching.demonstrated.finding_goals import latches
from gb_pixel_env.teaching.demonstrated.passages import Passage
from gb_pixel_env.teaching.draft import Draft
from gb_pixel_env.teaching.goal_plan import recogniser_file
from gb_pixel_env.teaching.teachers.tabular_policy import TO_NOTICE

_SLACK = 100  # decisions, for the talk or the fade after a chapter's last link


@dataclass(frozen=True)
class Chapter:
    """What was learnt of some links in a row.

    Attributes:
        stages: Those links' indices in the whole route.
        files: Its student, its teacher and its triggers, by their names in a folder of its own.
        goals: Those within it, each with its trigger's figures and its ``stage`` in the chapter.
        handover: The same for the goal of the next chapter, whose trigger marks this one's end.
        shown: The fingerprints of the demonstrations but the first that it learnt from.
        unsettled: Its conflicts for which no trigger was found.
        frozen: Whether it is kept from a teaching that shipped, and so is never trained again.
    """

    stages: range
    files: Mapping[str, bytes]
    goals: Sequence[Result]
    handover: Result | None
    shown: Sequence[str]
    unsettled: Sequence[Result] = ()
    frozen: bool = False

    @property
    def weights(self) -> Weights:
        return Weights.of(self.files[STUDENT], Path(STUDENT), "student")

    @property
    def triggers(self) -> list[Result]:
        return [*self.goals, *filter(None, [self.handover])]

    def cut_to(self, count: int) -> Chapter:
        """The same weights for only its first links, at whose end there is no trigger yet."""
        if count == len(self.stages):
            return self
        goals = [goal for goal in self.goals if goal["stage"] < count]
        return replace(self, stages=self.stages[:count], goals=goals, handover=None)

    def or_ending_as(self, earlier: Chapter) -> Chapter:
        """With the earlier one's trigger for its end, if none was found for this."""
        if self.handover:
            return self
        return replace(self, handover=earlier.handover, files={**earlier.files, **self.files})

    def within(self, draft: Draft) -> Draft:
        """Its own draft, with its goals and its student."""
        names, cuts = ([goal[key] for goal in self.goals] for key in ("name", "stage"))
        files = {name: self.files[name] for name in (STUDENT, *map(recogniser_file, names))}
        return replace(draft.with_triggers({}, latches(names)), cuts=cuts).with_files(files)


def draft_of(whole: Draft, shown: Passage, stages: range) -> Draft:
    """The draft of those stages alone, from where the demonstration begins them."""
    begin, links = shown.row_of(stages.start), whole.profile.links
    keys = {
        "links": links[stages.start : stages.stop],
        "budget": math.ceil(PATIENCE * (shown.row_of(stages.stop) - begin)) + _SLACK,
    }
    own = {key: value for key, value in whole.source.given().items() if key != "chapters"}
    return replace(
        whole,
        source=type(whole.source).parse(own | keys, whole.original.where),
        original=whole.original._replace(text=None),
        last_link=None,
        demos={},
        entries=[shown.entries[begin]] if stages.start else (),
        linger=TO_NOTICE * (stages.stop < len(links)),
    )
