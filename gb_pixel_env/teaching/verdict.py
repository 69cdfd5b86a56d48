"""The evaluation that ends a teaching, and the rule by which its student ships."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gb_pixel_env.common.files import write_whole
from gb_pixel_env.errors import BadInput
from gb_pixel_env.evaluation.replaying import OWN_GAME
from gb_pixel_env.evaluation.reporting import OUTPUTS, report_runs
from gb_pixel_env.evaluation.runs import KIND, play_runs
from gb_pixel_env.evaluation.setup import GradedRollout, Setup
from gb_pixel_env.evaluation.statistics import summarise
from gb_pixel_env.games.catalogue import GOALS, PROFILE, STUDENT
from gb_pixel_env.games.profile import load_profile
from gb_pixel_env.jobs.folders import claim_folder
from gb_pixel_env.jobs.stages import Result, StageCache, digest
from gb_pixel_env.teaching.drivers import NamedDriver
from gb_pixel_env.teaching.taught import Draft, game_alone

STICKY = 0.25
EVALUATE, RANDOM = "evaluating", "random play"
FIGURES = ("runs", "crossed", "blind", "distinct_runs", "median_decisions", "links", "failures")
_SIGNIFICANT = 0.05


def crosses_enough(crossed: int, runs: int) -> bool:
    return 2 * crossed >= runs


def beats_random(crossed: int, by_chance: int, runs: int) -> bool:
    """At least twice as many of as many runs, and too many for luck, by Fisher's exact test."""
    wins = crossed + by_chance
    as_uneven = sum(
        math.comb(runs, it) * math.comb(runs, wins - it) for it in range(crossed, wins + 1)
    )
    return crossed >= 2 * by_chance and as_uneven / math.comb(2 * runs, wins) < _SIGNIFICANT


def furthest(summary: Result) -> Result | None:
    """The last link that at least half of the runs reach."""
    links = [it for it in summary["links"] if crosses_enough(it["reached"], summary["runs"])]
    return {"link": links[-1]["name"], "reached": links[-1]["reached"]} if links else None


@dataclass(frozen=True)
class Trial:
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
        return self.summary["crossed"], sum(it["reached"] for it in self.summary["links"])


@dataclass(frozen=True)
class Examiner:
    """Each trial plays ``files``, a game as it would be published, from a copy of its own."""

    stages: StageCache
    draft: Draft
    seeds: range
    workers: int

    def student(self, files: Mapping[str, bytes]) -> Trial:
        def job(folder: Path) -> Result:
            rollout = self._open(folder, self._setup(folder, "student"), files)
            summary = report_runs(
                rollout, folder, self.seeds, self.workers, film=True, within=folder
            )
            return {key: summary[key] for key in (*FIGURES, "caveat")}

        folder, summary = self.stages.stage(EVALUATE, self._key(files), job)
        return Trial(folder, summary, self._setup(folder, "student"))

    def random(self, files: Mapping[str, bytes], runs: int | None = None) -> Trial:
        """The first ``runs`` of its seeds, or all."""
        files = game_alone(files)
        seeds = self.seeds[:runs]

        def job(folder: Path) -> Result:
            return self._play(
                self._open(folder, self._setup(folder, "random"), files), folder, seeds
            )

        folder, summary = self.stages.stage(RANDOM, digest(self._key(files), len(seeds)), job)
        return Trial(folder, summary, self._setup(folder, "random"))

    def incumbent(self, files: Mapping[str, bytes], taught: Path) -> Trial | None:
        """The student that is in ``taught`` now, with its own goals and controls, on the same test.

        None if there is no other student there, or it can no longer play.
        """
        if not (path := taught / STUDENT).exists() or path.read_bytes() == files[STUDENT]:
            return None
        files = game_alone(files)
        try:
            own, new = load_profile(taught).controls, self.draft.profile
            changes: dict[str, Any] = {
                "driver": NamedDriver(str(path)),
                "goals": taught,
                "controls": own.content() | {"sticky": self._sticky},
                "budget": new.budget * new.controls.frames // own.frames,
            }
            rollout = replace(self.draft.setup(NamedDriver("random")), **changes).open()
            with rollout.env:
                key = digest(self._key(files), rollout.describe() | {"profile_sha256": None})
        except BadInput:
            return None

        def job(folder: Path) -> Result:
            setup = replace(self._setup(folder, "random"), **changes)
            return self._play(self._open(folder, setup, files), folder, self.seeds)

        folder, summary = self.stages.stage("evaluating the earlier student", key, job)
        return Trial(folder, summary, replace(self._setup(folder, "random"), **changes))

    @property
    def _sticky(self) -> float:
        return max(STICKY, self.draft.profile.controls.sticky)

    def _key(self, files: Mapping[str, bytes]) -> str:
        """A comment in the profile changes nothing, and nor do the demonstrations' own files."""
        played = (it for it in files if it != PROFILE and not it.endswith(".demo"))
        hashes = {it: digest(files[it].hex()) for it in played}
        return digest(self.draft.source_key, self.draft.until, hashes, list(self.seeds))

    def _setup(self, folder: Path, driver: str) -> Setup:
        setup = self.draft.setup(
            NamedDriver(driver), goals=driver == "student", at=folder / OWN_GAME
        )
        return replace(setup, controls={"sticky": self._sticky})

    def _open(self, folder: Path, setup: Setup, files: Mapping[str, bytes]) -> GradedRollout:
        """The folder becomes a run folder, which names its game by a path within it."""
        for name, data in files.items():
            write_whole(folder / OWN_GAME / name, data)
        rollout = setup.open()
        paths = {"game": OWN_GAME} | ({"goals": OWN_GAME} if GOALS in files else {})
        recipe = rollout.describe() | {"seed": self.seeds[0]}
        del recipe["profile_sha256"]  # a stage resumes after a change to a comment
        notes = {"paths": paths, "profile_sha256": rollout.game.profile.sha256}
        claim_folder(folder, KIND, recipe, *OUTPUTS, notes=notes)
        return rollout

    def _play(self, rollout: GradedRollout, folder: Path, seeds: range) -> Result:
        records = list(play_runs(rollout, folder, seeds, self.workers))
        summary = summarise(records, [it.name for it in rollout.game.profile.links])
        return {key: summary.get(key) for key in (*FIGURES, "caveat")}
