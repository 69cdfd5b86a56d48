"""Joining chapters into one agent: a goal file that chooses among them, and an index of weights."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from gb_pixel_env.common.files import pack_arrays, sha256_of
from gb_pixel_env.evaluation.plan import Plan
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.catalogue import STUDENT, TEACHER
from gb_pixel_env.games.goals import GoalEntry
from gb_pixel_env.network.weights import INDEX_FORMAT
from gb_pixel_env.observation import DEFAULT_GOAL
from gb_pixel_env.teaching.chapters.chapter import Chapter
from gb_pixel_env.teaching.demonstrated.finding_goals import latch
from gb_pixel_env.teaching.draft import Draft


def bind(draft: Draft, chapters: Sequence[Chapter]) -> Draft:
    """The whole draft, as far as those chapters go. Their weights' files stay as they are.

    A chapter's goal is a latch that the goal of the chapter before arms.
    """
    goals, files, plays = list[GoalEntry](), {}, plays_of(chapters)
    begun = None  # the goal of the chapter before
    for number, (chapter, names) in enumerate(zip(chapters, plays.values(), strict=True), 1):
        files[catalogue.chapter_file(number)] = chapter.files[STUDENT]
        plan = replace(Plan.of(chapter.files[TEACHER], Path(TEACHER)), first=chapter.stages.start)
        files[catalogue.teacher_file(number)] = plan.pack()
        files |= {name: chapter.files[name] for name in chapter.files.keys() - {STUDENT, TEACHER}}
        for name, before in zip(names, [begun, *names], strict=False):
            if name != DEFAULT_GOAL:
                armed_by = None if before == DEFAULT_GOAL else before
                goals.append(latch(name, len(goals) + 1, armed_by))
        begun = names[0]
    links, taught = draft.profile.links, chapters[-1].stages.stop
    last = links[taught - 1].name if taught < len(links) else draft.last_link
    bound = draft.with_triggers({}, goals).with_files(dict(sorted(files.items())))
    return with_index(replace(bound, last_link=last), plays)


def plays_of(chapters: Sequence[Chapter]) -> dict[str, list[str]]:
    """Each chapter's file, with the goals that it plays: its own, and then those within it."""
    own = [DEFAULT_GOAL, *(chapter.handover["name"] for chapter in chapters if chapter.handover)]
    return {
        catalogue.chapter_file(number): [name, *(goal["name"] for goal in chapter.goals)]
        for number, (name, chapter) in enumerate(zip(own, chapters, strict=False), 1)
    }


def stages_of(chapters: Sequence[Chapter]) -> dict[str, int]:
    """The stage of the whole route at which each goal but the default begins."""
    return {
        goal["name"]: chapter.stages.start + goal["stage"]
        for chapter in chapters
        for goal in (chapter.goals if chapter is chapters[-1] else chapter.triggers)
    }


def with_index(draft: Draft, plays: Mapping[str, Sequence[str]]) -> Draft:
    """The draft, with a student that is an index of those files, each with the goals it plays."""
    chapters = [
        {"file": name, "sha256": sha256_of(draft.files[name]), "goals": goals}
        for name, goals in plays.items()
    ]
    names = [DEFAULT_GOAL, *(goal.name for goal in draft.goals)]
    header = {"goals": names, "controls": draft.profile.controls.content(), "chapters": chapters}
    return draft.with_files({STUDENT: pack_arrays("student", INDEX_FORMAT, header, {})})
