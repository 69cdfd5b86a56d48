"""Fitting a recogniser to piles of pictures. This module needs torch."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
import torch

from gb_pixel_env.corpus import occurrences
from gb_pixel_env.corpus.select import Mask
from gb_pixel_env.files import Arrays
from gb_pixel_env.network import Crop
from gb_pixel_env.network.twin import Twin, fit
from gb_pixel_env.observation import STACK, Pixels
from gb_pixel_env.recognisers.scene import Rows, Scene, widened

PILE_LIMIT = 12_000  # rows drawn for each pile, so that memory does not grow with the corpus
NEARBY = 12  # decisions on each side of a scene that hold its natural negatives
BATCH_PER_SIDE = 48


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
    """Draws evenly from each pile on a side. ``patches`` takes the negatives that fooled it."""

    def __init__(self, scene: Scene, episodes: Sequence[Rows], seed: int) -> None:
        self._dice = np.random.default_rng(seed)
        self._twin = Twin(scene.crop, 2, seed=seed)
        self.positives, self.patches = Pile(scene.crop), Pile(scene.crop)
        held, nearby, anywhere, named = (Pile(scene.crop) for _ in range(4))
        self._sides = ((nearby, anywhere, named, self.patches), (self.positives, held))
        sources = {
            self.positives: [rows.positive for rows in episodes],
            held: [_held_after_the_scene(rows) for rows in episodes],
            nearby: [r.negative & widened(r.positive | r.held, NEARBY) for r in episodes],
            anywhere: [rows.negative for rows in episodes],
            named: [rows.named for rows in episodes],
        }
        shares = {
            p: PILE_LIMIT / max(1, sum(m.sum() for m in masks)) for p, masks in sources.items()
        }
        for i, rows in enumerate(episodes):
            stacks = rows.episode.observations()
            for pile, masks in sources.items():
                drawn = stacks[masks[i] & (self._dice.random(len(stacks)) < shares[pile])]
                if pile is held:  # a blank frame belongs to no scene
                    drawn = drawn[np.ptp(drawn[:, -1], axis=(1, 2)) > 0]
                pile.add(drawn)

    def train(self, steps: int, rate: float) -> Arrays:
        """Carry on from the last call, and return the weights."""
        sides = [[pile.array() for pile in side if len(pile)] for side in self._sides]

        def loss() -> torch.Tensor:
            drawn = [
                (pile[self._dice.integers(len(pile), size=BATCH_PER_SIDE // len(piles))], answer)
                for answer, piles in enumerate(sides)
                for pile in piles
            ]
            pixels = torch.from_numpy(np.concatenate([stacks for stacks, _ in drawn]))
            answers = torch.tensor([answer for stacks, answer in drawn for _ in stacks])
            return torch.nn.functional.cross_entropy(self._twin(pixels), answers)

        fit(self._twin, loss, steps=steps, rate=rate)
        return self._twin.to_arrays()


def _held_after_the_scene(rows: Rows) -> Mask:
    """Held rows before the scene itself may still show whatever came before it."""
    clean = np.zeros_like(rows.held)
    for start, end in occurrences(rows.held):
        shown = np.flatnonzero(rows.positive[start:end])
        if len(shown):
            clean[start + shown[0] : end] = True
    return clean
