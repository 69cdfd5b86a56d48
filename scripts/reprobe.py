"""Probe Thicket's shipped triggers, at their own thresholds, on 2,000,000 decisions of new play.

Nothing is trained. Run it again after an interruption, and it carries on.
"""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from gb_pixel_env import api
from gb_pixel_env.corpus import Corpus
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.profile import load_profile
from gb_pixel_env.jobs.pool import usable_cores
from gb_pixel_env.recognisers import Phrase, Recogniser
from gb_pixel_env.recognisers.training.judge import judge
from gb_pixel_env.recognisers.training.probe import Probe
from gb_pixel_env.recognisers.training.scene import Roles, Scene
from gb_pixel_env.reports.montage import montage
from gb_pixel_env.reports.scene_page import show_score
from gb_pixel_env.teaching.goal_plan import GoalPlan

SHIPPED = catalogue.built_in()["thicket"].profile.parent
PLAY: dict[str, dict[str, Any]] = {
    "teacher": {"driver": "teacher", "stray": 0.04, "decisions": 900_000},
    "doors": {"driver": "teacher", "stray": 0.04, "doors": True, "decisions": 200_000},
    "student": {"driver": "student", "stray": 0.02, "decisions": 300_000},
    "random": {"driver": "random", "decisions": 300_000},
    "explore": {"driver": "explore", "decisions": 300_000},
}


def triggers() -> list[tuple[Scene, Recogniser | Phrase]]:
    profile = load_profile("thicket")
    plan, found = GoalPlan(profile), list[tuple[Scene, Recogniser | Phrase]]()
    for name, planned in plan.scenes.items():
        recogniser = Recogniser.load(SHIPPED / f"{name}.npz")
        gate = Recogniser.load(SHIPPED / f"{planned.gate}.npz") if planned.gate else None
        found.append((Scene.of(recogniser, gate=gate), recogniser))
    labels = profile.source.labels
    printed = {label.says: f"{name}=1" for name, label in labels.items() if label.says}
    for number, (words, selector) in enumerate((printed | {"B: go back": "menu=3"}).items()):
        scene = Scene(name=f"phrase-{number}", positive=selector, stack="newest", margin=1)
        found.append((scene, Phrase(words, "thicket")))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, metavar="WORK")
    parser.add_argument("--seed", type=int, default=7_000_000, help="the first of 500,000")
    options = parser.parse_args()
    for number, (name, flags) in enumerate(PLAY.items()):
        api.collect(**flags, seed=options.seed + 100_000 * number, out=options.work / name)
    corpus = Corpus(*(options.work / name for name in PLAY))
    print(f"{sum(map(len, corpus)):,} rows")
    print("| Trigger | Threshold | False fires | Occurrences caught |\n|---|--:|--:|--:|")
    for scene, trigger in triggers():
        probe = Probe(trigger, list(map(Roles(scene, corpus.label_names), corpus)), usable_cores())
        figures, faults = judge(scene, probe)
        counts = "{false_fires}/{probed:,} | {caught:,}/{occurrences:,}".format(**figures)
        print(
            f"| {trigger.name} | {show_score(trigger.threshold)} | {counts} |", *faults, flush=True
        )
        missed = figures["occurrences"] - figures["caught"]
        if wrong := probe.loudest(trigger.threshold, 30) + probe.weakest(min(missed, 30)):
            pictures = [(show_score(score), stack) for score, stack in wrong]
            (options.work / f"{scene.name}.png").write_bytes(montage(pictures, trigger.crop))


if __name__ == "__main__":
    main()
