"""The evaluation that ends a teaching, and the rule by which its student ships.

Each evaluation plays ``files``, a game as it would be published, from a copy in its own folder.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gb_pixel_env.common import interrupts
from gb_pixel_env.common.files import write_whole
from gb_pixel_env.errors import BadInput
from gb_pixel_env.evaluation.replaying import OWN_GAME
from gb_pixel_env.evaluation.reporting import OUTPUTS, report_runs
from gb_pixel_env.evaluation.runs import KIND, RECORDS, play_runs
from gb_pixel_env.evaluation.setup import Setup
from gb_pixel_env.evaluation.statistics import failures_that_settle_it, summarise
from gb_pixel_env.games.catalogue import CHAPTERS, GOALS, PROFILE, STUDENT
from gb_pixel_env.games.profile import load_profile
from gb_pixel_env.jobs.folders import claim_folder
from gb_pixel_env.jobs.stages import Result, digest
from gb_pixel_env.network import Weights
from gb_pixel_env.teaching.draft import Draft, game_alone, hashes
from gb_pixel_env.teaching.drivers import NamedDriver
from gb_pixel_env.teaching.efforts import EVALUATION_SEED

STICKY = 0.25
EVALUATING, RANDOM_PLAY, _EARLIER = "evaluating", "random play", "evaluating the earlier student"
FIGURES = ("runs", "crossed", "blind", "distinct_runs", "median_decisions", "links", "failures")
_SIGNIFICANT = 0.05
Files = Mapping[str, bytes]


def crosses_enough(crossed: int, runs: int) -> bool:
    return 2 * crossed >= runs


def beats_random(crossed: int, runs: int, by_chance: int, tries: int) -> bool:
    """Whether it crossed at least twice as often as random play, and by more than luck.

    Luck is ruled out by Fisher's exact test.
    """
    with interrupts.held():
        from scipy.stats import fisher_exact  # which is slow to import

    table = [[crossed, runs - crossed], [by_chance, tries - by_chance]]
    is_double = crossed * tries >= 2 * by_chance * runs
    return is_double and bool(fisher_exact(table, "greater").pvalue < _SIGNIFICANT)


@dataclass(frozen=True)
class Evaluation:
    """A finished batch of runs: its folder, its figures, and what plays them again."""

    folder: Path
    summary: Result
    setup: Setup

    @property
    def rate(self) -> dict[str, int]:
        return {key: self.summary[key] for key in ("runs", "crossed")}

    @property
    def merit(self) -> tuple[int, int]:
        """For comparing two students on the same runs: crossings, and then links."""
        return self.summary["crossed"], sum(link["reached"] for link in self.summary["links"])

    @property
    def furthest(self) -> Result | None:
        """The last link that at least half of the runs reach."""
        runs = self.summary["runs"]
        links = [link for link in self.summary["links"] if crosses_enough(link["reached"], runs)]
        return {"link": links[-1]["name"], "reached": links[-1]["reached"]} if links else None

    def works(self, chance: Evaluation) -> bool:
        """Whether the student may ship, given random play's evaluation."""
        crossed, runs = self.summary["crossed"], self.summary["runs"]
        by_chance, tries = chance.summary["crossed"], chance.summary["runs"]
        return crosses_enough(crossed, runs) and beats_random(crossed, runs, by_chance, tries)


def evaluate_student(draft: Draft, files: Files, runs: int) -> Evaluation:
    """Evaluate the new student, with a film, a timeline and a blind replay."""
    return _evaluate(draft, EVALUATING, files, runs, {"driver": NamedDriver("student")})


def evaluate_random(
    draft: Draft, files: Files, runs: int, begun: Evaluation | None = None
) -> Evaluation:
    """Random play is spared the buttons of a recovery, which would mostly pause the game.

    Args:
        begun: The same with fewer runs, which are not played again.
    """
    controls = draft.profile.controls.without(draft.source.recovery or ())
    changes = {"controls": {"actions": controls.actions, "sticky": _sticky(draft)}}
    return _evaluate(draft, RANDOM_PLAY, game_alone(files), runs, changes, begun=begun)


def random_unless_it_fails(draft: Draft, files: Files, first: int, runs: int) -> Evaluation:
    """Random play on so many seeds, or only on the ``first`` if it fails in all of those."""
    begun = evaluate_random(draft, files, first)
    return evaluate_random(draft, files, runs, begun) if begun.rate["crossed"] else begun


def random_beside(student: Evaluation, draft: Draft, files: Files) -> Evaluation:
    first = failures_that_settle_it(**student.rate)
    return random_unless_it_fails(draft, files, first, student.rate["runs"])


def evaluate_earlier(draft: Draft, files: Files, runs: int) -> Evaluation | None:
    """Evaluate the folder's present student on the same test, with its own goals and controls.

    None if there is no other student there, or it can no longer play.
    """
    folder = draft.job.taught.path
    if (
        not draft.job.taught.has_student
        or (path := folder / STUDENT).read_bytes() == files[STUDENT]
    ):
        return None
    try:
        weights = Weights.load(path, "student")
        kept = {part.data for part in weights.chapters or [weights]} <= {*files.values()}
        if kept and len(load_profile(folder).links) < len(draft.profile.links):
            return None  # the new one is that one, taught further
        own, new = load_profile(folder).controls, draft.profile
        changes: dict[str, Any] = {
            "driver": NamedDriver(str(path)),
            "goals": folder,
            "controls": own.content() | {"sticky": _sticky(draft)},
            "budget": new.budget * new.controls.frames // own.frames,
        }
        rollout = replace(draft.setup(NamedDriver("random")), **changes).open()
        with rollout.env:
            player = rollout.describe() | {"profile_sha256": None}
    except BadInput:
        return None
    return _evaluate(draft, _EARLIER, game_alone(files), runs, changes, player)


def _sticky(draft: Draft) -> float:
    return max(STICKY, draft.profile.controls.sticky)


def _evaluate(
    draft: Draft,
    stage: str,
    files: Files,
    runs: int,
    changes: Mapping[str, Any],
    player: object = None,
    begun: Evaluation | None = None,
) -> Evaluation:
    """Play the runs as a stage.

    Its folder becomes a run folder, which names its game by a path within it.

    Args:
        changes: To the setup, which is otherwise random play under the goals in ``files``.
        player: Identifies whoever plays, if ``files`` do not.
    """
    job = draft.job
    seeds = range(first := job.seed + EVALUATION_SEED, first + runs)

    def setup_in(folder: Path) -> Setup:
        setup = draft.setup(NamedDriver("random"), goals=GOALS in files, at=folder / OWN_GAME)
        return replace(setup, **{"controls": {"sticky": _sticky(draft)}, **changes})

    def work(folder: Path) -> Result:
        for name, data in files.items():
            write_whole(folder / OWN_GAME / name, data)
        rollout = setup_in(folder).open()
        paths = {"game": OWN_GAME} | ({"goals": OWN_GAME} if GOALS in files else {})
        recipe = rollout.describe() | {"seed": first}
        notes = {"paths": paths, "profile_sha256": recipe.pop("profile_sha256")}
        claim_folder(folder, KIND, recipe, *OUTPUTS, notes=notes)
        if begun and not (folder / RECORDS).exists():
            write_whole(folder / RECORDS, (begun.folder / RECORDS).read_bytes())
        if stage == EVALUATING:
            summary = report_runs(
                rollout, folder, seeds, job.workers, film=True, brief=True, within=folder
            )
        else:
            records = list(play_runs(rollout, folder, seeds, job.workers))
            summary = summarise(records, [link.name for link in rollout.game.profile.links])
        return {key: summary.get(key) for key in (*FIGURES, "caveat")}

    # A comment in the profile changes nothing, and nor do the demonstrations' own files.
    played = {name: files[name] for name in files.keys() - {PROFILE, CHAPTERS, *draft.demos}}
    key = digest(draft.source_key, job.until, hashes(played), runs, player)
    folder, summary = job.stages.stage(stage, key, work)
    return Evaluation(folder, summary, setup_in(folder))
