"""Fitting a recogniser to piles of pictures. This module needs torch."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterable

import numpy as np
import torch

from gb_pixel_env.common.files import Arrays
from gb_pixel_env.corpus.select import Mask, occurrences
from gb_pixel_env.network import Crop
from gb_pixel_env.network.torch_network import TorchNetwork, fit
from gb_pixel_env.observation import STACK, Pixels
from gb_pixel_env.recognisers.training.pictures import blank
from gb_pixel_env.recognisers.training.sample import draw
from gb_pixel_env.recognisers.training.scene import NEARBY, EpisodeRows, Scene, widened

PILE_LIMIT = 12_000  # rows drawn for each pile, so that memory does not grow with the corpus
BATCH_PER_SIDE, SHARES = 48, 2
FALSE_HISTORIES = 0.3
FEW_PIXELS = 128  # in a crop whose batch takes longer to share out than to work out
FIRST_TRY = 200  # steps, which are enough for most scenes
LEARNT, JUDGED_BY = 1e-3, 50  # a mean loss, over that many last steps


class Pile:
    """Distinct cropped stacks, so that a picture that lingers weighs no more than a brief one."""

    def __init__(self, crop: Crop) -> None:
        self._crop = crop
        self._pictures: dict[bytes, None] = {}

    def __len__(self) -> int:
        return len(self._pictures)

    def add(self, stacks: Iterable[Pixels]) -> None:
        self._pictures.update((self._crop(stack).tobytes(), None) for stack in stacks)

    def array(self) -> Pixels:
        pixels = np.frombuffer(b"".join(self._pictures), np.uint8)
        return pixels.reshape(-1, STACK, *self._crop.size)


class Trainer:
    """Trains a recogniser's network, on batches that draw evenly from each pile of a class.

    ``patches`` takes the negatives that fooled it, and ``misses`` the positives that it was unsure
    of. Of ``validation``, it learns only the rows that ``Scene.negatives`` names.
    """

    def __init__(
        self, scene: Scene, episodes: list[EpisodeRows], validation: list[EpisodeRows], seed: int
    ) -> None:
        self._rng = np.random.default_rng(seed)
        self._newest_only = scene.stack == "newest"
        self._network = TorchNetwork(scene.crop, 2, seed=seed)
        self._shares = SHARES if math.prod(scene.crop.size) > FEW_PIXELS else 1
        self._muon = scene.steps > FIRST_TRY  # AdamW gets further in a few dozen steps
        positives, held, nearby, anywhere, named = piles = [Pile(scene.crop) for _ in range(5)]
        self.patches, self.misses = Pile(scene.crop), Pile(scene.crop)
        self._sides = ((nearby, anywhere, named, self.patches), (positives, held, self.misses))
        masks = (
            lambda rows: rows.positive,
            _held_after_the_scene,
            lambda rows: rows.negative & widened(rows.positive | rows.held, NEARBY),
            lambda rows: rows.negative,
        )
        samples = draw(episodes, [(mask, PILE_LIMIT) for mask in masks], seed)
        samples += draw(episodes + validation, [(lambda rows: rows.named, PILE_LIMIT)], seed)
        samples[1] = samples[1][~blank(samples[1].stacks[:, -1])]  # blank belongs to no scene
        for pile, sample in zip(piles, samples, strict=True):
            pile.add(sample.stacks)
        self._outside = Pile(scene.crop)
        if scene.gate is not None and not self._newest_only:
            self._outside.add(
                draw(episodes, [(lambda rows: ~rows.open, PILE_LIMIT)], seed)[0].stacks
            )

    def train(self, steps: int, rate: float, workers: int, *, stop_early: bool = False) -> Arrays:
        """Carry on from the last call, and return the weights.

        With ``stop_early``, it stops after ``FIRST_TRY`` steps if the loss is low by then.
        """
        sides = [[pile.array() for pile in side if len(pile)] for side in self._sides]
        outside, losses = self._outside.array(), list[float]()

        def loss(pixels: torch.Tensor, answers: torch.Tensor) -> torch.Tensor:
            mean = torch.nn.functional.cross_entropy(self._network(pixels), answers)
            losses.append(mean.item())
            return mean / self._shares

        def shares() -> list[Callable[[], torch.Tensor]]:
            drawn = [
                (pile[self._rng.integers(len(pile), size=BATCH_PER_SIDE // len(piles))], answer)
                for answer, piles in enumerate(sides)
                for pile in piles
            ]
            batch = np.concatenate([stacks for stacks, _ in drawn])
            if self._newest_only:  # or it learns the scene's timing, and misses a slower showing
                swapped = self._rng.random(len(batch)) < FALSE_HISTORIES
                batch[swapped, :-1] = self._rng.permutation(batch)[swapped, :-1]
            answers = torch.tensor([answer for stacks, answer in drawn for _ in stacks])
            if len(outside):  # when a gate has just opened, the older frames may show anything
                rows = np.flatnonzero(self._rng.random(int((answers == 0).sum())) < FALSE_HISTORIES)
                older, others = (
                    self._rng.integers(1, STACK),
                    self._rng.integers(len(outside), size=len(rows)),
                )
                batch[rows, :older] = outside[others, :older]
            pixels = torch.from_numpy(batch)
            parts = zip(pixels.chunk(self._shares), answers.chunk(self._shares), strict=True)
            return [functools.partial(loss, *part) for part in parts]

        workers = min(workers, self._shares)
        learn = functools.partial(
            fit, self._network, shares, rate=rate, workers=workers, muon=self._muon
        )
        learn(steps=(first := min(steps, FIRST_TRY) if stop_early else steps))
        last = losses[-JUDGED_BY * self._shares :]  # fsum, since the threads append in any order
        if steps > first and math.fsum(last) / len(last) > LEARNT:
            learn(steps=steps - first)
        return self._network.to_arrays()


def _held_after_the_scene(rows: EpisodeRows) -> Mask:
    """Held rows before the scene itself may still show whatever came before it."""
    clean = np.zeros_like(rows.held)
    for start, end in occurrences(rows.held):
        shown = np.flatnonzero(rows.positive[start:end])
        if len(shown):
            clean[start + shown[0] : end] = True
    return clean
