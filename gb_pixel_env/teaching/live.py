"""The live check: a candidate trigger runs silently beside new cold boots."""

from __future__ import annotations

import functools
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gb_pixel_env.corpus import Episode
from gb_pixel_env.corpus.folder import add_episode
from gb_pixel_env.evaluation.setup import Setup
from gb_pixel_env.jobs.pool import in_order
from gb_pixel_env.jobs.worker import Lost
from gb_pixel_env.recognisers import Phrase, Recogniser
from gb_pixel_env.recognisers.training.scene import Roles, Scene
from gb_pixel_env.recognisers.training.verdict import Verdict
from gb_pixel_env.rollout.collecting import record_episode
from gb_pixel_env.rollout.loop import TimeStep
from gb_pixel_env.wrappers import Above, Condition, Gated, GoalMachine, Rule

ROUNDS = 3


class _LiveRun:
    """Plays a seed. Returns the episode, and whether the candidate fired on each row."""

    def __init__(self, setup: Setup, scene: Scene, candidate: Recogniser | Phrase) -> None:
        when: Condition = Above(candidate)
        if scene.gate is not None:
            when = Gated(when, by=Above(scene.gate))
        self._machine = GoalMachine([Rule("candidate", priority=0, when=when, latch=False)])
        self._rollout = setup.open()

    def __call__(self, seed: int) -> tuple[bytes, list[bool]]:
        fired = []

        def watch(moment: TimeStep) -> None:
            fired.append(self._machine.step(moment.observation["pixels"]) == "candidate")

        self._machine.reset()
        return record_episode(self._rollout, seed, watch)[0], fired


def live_check(
    setup: Setup,
    scene: Scene,
    candidate: Recogniser | Phrase,
    seeds: Sequence[int],
    mistakes: Path,
    workers: int,
) -> dict[str, Any]:
    """Count the candidate's false fires and catches. Episodes with one wrong join ``mistakes``."""
    totals = dict.fromkeys(["false_fires", "probed", "caught", "occurrences"], 0)
    watcher = _LiveRun(setup, scene, candidate)
    roles = functools.cache(functools.partial(Roles, scene))
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "episode.npz")
        results = in_order(watcher, seeds, workers)
        for packed, fires in (result for result in results if not isinstance(result, Lost)):
            path.write_bytes(packed)
            episode, fired = Episode(path), np.array(fires)
            rows = roles(episode.label_names)(episode)
            false_fires = int((fired & rows.negative).sum())
            caught = sum(bool(fired[window].any()) for window in rows.windows)
            counts = (false_fires, int(rows.negative.sum()), caught, len(rows.windows))
            totals = {key: totals[key] + n for key, n in zip(totals, counts, strict=True)}
            if false_fires or caught < len(rows.windows):
                add_episode(mistakes, packed)
    return {"episodes": len(seeds), "first_seed": seeds[0], **totals}


def with_live_check(
    build: Callable[[list[Path]], Verdict],
    setup: Setup,
    *,
    first_seed: int,
    episodes: int,
    mistakes: Path,
    workers: int,
    on_stage: Callable[[str], None],
) -> Verdict:
    """Build, check live, and while it errs, build again with its mistakes and check on new seeds.

    ``build`` is given the corpora of mistakes so far.
    """
    earlier: list[str] = []
    for attempt in range(ROUNDS):
        verdict = build([mistakes] if attempt else [])
        verdict.warnings += earlier
        if verdict.probe is None or not verdict.ships:
            break
        on_stage("playing live")
        scene, start = verdict.scene, first_seed + attempt * episodes
        seeds = range(start, start + episodes)
        live = live_check(setup, scene, verdict.probe.recogniser, seeds, mistakes, workers)
        verdict.figures["live"] = live
        missed = live["occurrences"] - live["caught"]
        if not live["occurrences"]:
            verdict.warnings.append("The scene never happened in the live episodes.")
        if live["false_fires"] <= scene.tolerate_false_fires and missed <= scene.tolerate_misses:
            break
        erred = f"fired falsely {live['false_fires']:,} times, and missed {missed} occurrences"
        verdict.reasons.append(f"In live play it {erred}.")
        earlier.append(f"In live play an earlier candidate {erred}. This one learnt from those.")
        if not scene.patch:
            break
    if mistakes.exists():
        verdict.figures["mistakes"] = str(mistakes)
    return verdict
