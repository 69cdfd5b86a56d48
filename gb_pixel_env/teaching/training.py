"""The pipeline's stages that train the student: DAgger, and then PPO where timing matters."""

from __future__ import annotations

import functools
import re
from pathlib import Path

from gb_pixel_env.common import interrupts
from gb_pixel_env.common.files import sha256_of, write_whole
from gb_pixel_env.games.catalogue import STUDENT, TEACHER
from gb_pixel_env.jobs.folders import inside
from gb_pixel_env.jobs.stages import Result, digest
from gb_pixel_env.teaching.course import Curriculum, Expert
from gb_pixel_env.teaching.draft import Draft
from gb_pixel_env.teaching.drivers import NamedDriver
from gb_pixel_env.teaching.efforts import LESSON_SEED, Effort, Reinforcement
from gb_pixel_env.teaching.goal_plan import recogniser_file, scene_name
from gb_pixel_env.teaching.progress import DECISION, PPO_DECISION, STEP, cost_of

CLONING, REINFORCING = "cloning", "reinforcing"
_PPO_SEED = 300_000
_MEANING = ("positive", "hold", "stack", "first", "skip")  # the rest of a scene is how it is learnt


def train_student(draft: Draft, expert: Expert, effort: Effort) -> Draft:
    """Clone the teacher, go on by PPO if that is planned, and add the student to the draft."""
    plan = effort.reinforcement
    if plan and expert.outgrown:  # otherwise the clone is often good enough
        draft.job.meter.expect(REINFORCING, _cost(plan))
    student, is_enough = draft.job.corrected, False
    if effort.rounds or student is None:
        student, draft, is_enough = _clone(draft, expert, effort)
    if plan and expert.reinforces and not is_enough:
        student = _reinforce(draft, expert.curriculum, plan, student)
    return draft.with_files({STUDENT: student.read_bytes()})


def _key(draft: Draft) -> str:
    """The student's cache key.

    A student is kept when a scene is only trained differently, since its goals mean the same.
    """
    conditions = (condition for goal in draft.goals for condition, _ in goal.walk())
    used = {scene_name(condition.recogniser) for condition in conditions if condition.recogniser}
    scenes = [
        [getattr(planned.scene, field) for field in _MEANING]
        for name, planned in draft.plan.scenes.items()
        if name in used
    ]
    others = [draft.hash_of(recogniser_file(name)) for name in sorted(used - {*draft.plan.scenes})]
    return digest(draft.key, draft.goals, scenes, draft.profile.label_dependencies(scenes), others)


def _clone(draft: Draft, expert: Expert, effort: Effort) -> tuple[Path, Draft, bool]:
    """The student, the draft with what its teacher has learnt, and whether it is good enough."""
    job, meter, curriculum = draft.job, draft.job.meter, expert.curriculum

    def on_work(number: int, decisions: int, steps: int) -> None:
        meter.expect(CLONING, cost_of(effort.likely_rounds(begun=number + 1)))
        done = cost_of(effort.rounds[:number]) + decisions * DECISION + steps * STEP
        doing = f"correcting, round {number}" if number else CLONING
        meter.note(CLONING, f"{doing}: {'training' if steps else 'lessons'}", done)

    def work(folder: Path) -> Result:
        with interrupts.held():
            from gb_pixel_env.teaching.cloning import clone  # which imports torch

        rounds: list[str] = []
        student = clone(
            draft.folder,
            draft.folder,
            folder,
            effort.rounds,
            rom=draft.original.rom.path,
            emulator=draft.original.emulator,
            first=job.corrected,
            screen=effort.screen,
            enough=effort.enough,
            spare=effort.spare,
            seed=job.seed + LESSON_SEED,
            workers=job.workers,
            report=rounds.append,
            on_work=on_work,
            prepare=functools.partial(curriculum.lessons, draft),
            place=draft.from_entries,
            head_start=curriculum.head_start(draft),
            advised=functools.partial(curriculum.advised, draft),
            failures=curriculum.failures,
        )
        meter.finish(CLONING)
        if teacher := curriculum.teacher(draft).files.get(TEACHER):
            write_whole(folder / TEACHER, teacher)
        return {"student": student.name, "rounds": rounds}

    corrected = job.corrected and sha256_of(job.corrected.read_bytes())
    key = digest(_key(draft), effort.rounds, effort.screen, effort.enough, corrected)
    folder, result = job.stages.stage(CLONING, key, work)
    learnt = {TEACHER: (folder / TEACHER).read_bytes()} if TEACHER in draft.files else {}
    rate = re.search(r"crossed (\d+)/(\d+)$", result["rounds"][-1])
    is_enough = rate is not None and int(rate[2]) - int(rate[1]) <= effort.spare
    return inside(folder, result["student"]), draft.with_files(learnt), is_enough


def _reinforce(draft: Draft, curriculum: Curriculum, plan: Reinforcement, clone: Path) -> Path:
    job = draft.job

    def on_work(number: int, decisions: int) -> None:
        done = ((number - 1) * plan.decisions + decisions) * PPO_DECISION
        job.meter.note(REINFORCING, f"{REINFORCING}, round {number}", done)

    def work(folder: Path) -> Result:
        with interrupts.held():
            from gb_pixel_env.teaching.ppo import reinforce  # which imports torch

        whole = draft.setup(NamedDriver("random"), goals=True)
        parts, seed = functools.partial(curriculum.in_parts, draft, whole), job.seed + _PPO_SEED
        best = reinforce(clone, whole, parts, folder, plan, seed, job.workers, on_work)
        job.meter.finish(REINFORCING)
        return {"student": None if best == clone else str(best.relative_to(folder))}

    job.meter.expect(REINFORCING, _cost(plan))
    key = digest(_key(draft), sha256_of(clone.read_bytes()), plan)
    folder, result = job.stages.stage(REINFORCING, key, work)
    return inside(folder, result["student"]) if result["student"] else clone


def _cost(plan: Reinforcement) -> float:
    return plan.rounds * plan.decisions * PPO_DECISION
