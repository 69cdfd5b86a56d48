"""Probe Thicket's shipped recognisers, at their own thresholds, on corpora of new play."""

from __future__ import annotations

import argparse

from gb_pixel_env.corpus import Corpus
from gb_pixel_env.recognisers import Recogniser
from gb_pixel_env.recognisers.probe import Probe
from gb_pixel_env.recognisers.scene import Rows, Scene
from gb_pixel_env.wrappers import GoalMachine, load_goals


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="+")
    corpus = Corpus(*parser.parse_args().corpus)
    used = (it.recogniser for it in GoalMachine(load_goals("thicket")).thresholds())
    shipped = {it.sha256: it for it in used if isinstance(it, Recogniser)}
    names = corpus.label_names

    print("| Recogniser | Crop | Parameters | Threshold | False fires | Occurrences caught |")
    print("|---|---|--:|--:|--:|--:|")
    for it in sorted(shipped.values(), key=lambda it: it.name):
        scene = Scene.of(it, gate=shipped.get(it.weights.header["recipe"]["gate"]))
        probe = Probe(it, [Rows(scene, episode, names) for episode in corpus], workers=2)
        print(
            f"| `{it.name}` | {it.crop} | {it.weights.parameters:,} | {it.threshold:.4f} "
            f"| {probe.false_fires(it.threshold)}/{len(probe.negatives):,} "
            f"| {probe.caught(it.threshold):,}/{len(probe.peaks):,} |"
        )


if __name__ == "__main__":
    main()
