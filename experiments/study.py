"""What the experiments share: their flags, a working folder, and Markdown tables."""

from __future__ import annotations

import argparse
import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gb_pixel_env import api
from gb_pixel_env.corpus import Corpus
from gb_pixel_env.games.profile import load_profile
from gb_pixel_env.recognisers import Recogniser
from gb_pixel_env.recognisers.training import AUDIT_KINDS, Scene, train_scene

THICKET = load_profile("thicket").folders[0]


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    add = parser.add_argument
    add("--seed", type=int, default=1_000_000, help="the first seed that is measured")
    add("--quick", action="store_true", help="a small version, to check the script")
    add("--work", type=Path, default=Path("runs/experiments"), help="keeps corpora and weights")
    return parser


def work_folder(options: argparse.Namespace) -> Path:
    folder: Path = options.work / f"{'quick' if options.quick else 'full'}-{options.seed}"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


class Study:
    """Play by a straying teacher: a corpus to learn from, and a probe on the measured seeds."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.folder, self._shorter = work_folder(options), {"steps": 10} if options.quick else {}
        self._patching = not options.quick
        self._sizes = (11_000, 1_500) if options.quick else (50_000, 100_000)
        self._seed, self._given = options.seed, options.corpus

    @staticmethod
    def arguments(description: str | None) -> argparse.ArgumentParser:
        parser = arguments(description)
        parser.add_argument("--corpus", type=Path, help="to learn from; use a new --work for each")
        return parser

    @functools.cached_property
    def corpus(self) -> Corpus:
        if self._given:
            return Corpus(self._given)
        return self._collect("corpus", self._sizes[0], 300_000)

    @functools.cached_property
    def probe(self) -> Corpus:
        return self._collect("probe", self._sizes[1], self._seed)

    def _collect(self, name: str, decisions: int, seed: int) -> Corpus:
        folder = self.folder / name
        api.collect(decisions=decisions, seed=seed, out=folder)
        return Corpus(folder)

    def train(
        self, scene: Scene, *, patch: bool = False, corpus: Corpus | None = None
    ) -> Recogniser:
        """The candidate, whatever the audit and the verdict say of it."""
        patch = patch and self._patching
        path = self.folder / f"{scene.name}{'-patched' * patch}.npz"
        if not path.exists():
            scene = scene.replace(patch=patch, allow=AUDIT_KINDS, **self._shorter)
            probe: Any = train_scene(scene, corpus or self.corpus, workers=2).probe
            probe.recogniser.weights.save(path)
        return Recogniser.load(path)

    @staticmethod
    def shipped(name: str) -> Recogniser:
        return Recogniser.load(THICKET / f"{name}.npz")


def table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    rule = ["---", *["--:"] * (len(headings) - 1)]
    for row in (headings, rule, *rows):
        cells = (f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |")
    print(flush=True)
