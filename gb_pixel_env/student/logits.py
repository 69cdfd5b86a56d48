"""The student's network: from a stack and a goal's number to each button's logit."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from gb_pixel_env.common.files import Arrays
from gb_pixel_env.lockstep import Turn, in_a_batch, together
from gb_pixel_env.network import Crop, Inference, Weights
from gb_pixel_env.network.memo import Memo, memo_of
from gb_pixel_env.observation import Pixels

Question = tuple[Pixels, int]
_HEAD = "head.weight", "head.bias"


class Logits:
    """It gives the same bits for one stack as for many, and remembers its answers.

    Attributes:
        alone: For each goal, a plain network, which remembers nothing.
    """

    def __init__(self, weights: Weights, goals: int) -> None:
        folded = [_folded(weights.arrays, it) for it in range(goals)]
        self.alone = [Inference(it, Crop()) for it in folded]
        # For many goals at once, one network has every goal's head, and takes each stack's bias.
        heads = {it: np.concatenate([its[it] for its in folded]) for it in _HEAD}
        self._together = Inference({**weights.arrays, **heads}, Crop())
        self._biases = np.array([it["dense.bias"] for it in folded])
        self._name = weights.sha256
        self._memo: Memo[list[float]] = memo_of(self._name)

    def one(self, stack: Pixels, goal: int, picture: bytes) -> list[float]:
        """``picture`` is the stack's bytes."""
        if known := self._memo.get(key := (hash(picture), goal)):
            return known
        if in_a_batch():
            answer = together(Turn.STUDENT, self._name, self._work_out, (stack, goal))
            return self._memo.keep(key, answer)
        return self._memo.keep(key, self.alone[goal](stack))

    def many(self, questions: Sequence[Question], pictures: Sequence[bytes]) -> list[list[float]]:
        keys = [(hash(it), goal) for it, (_, goal) in zip(pictures, questions, strict=True)]
        known = {key: it for key in keys if (it := self._memo.get(key))}
        if new := {key: it for key, it in zip(keys, questions, strict=True) if key not in known}:
            for key, answer in zip(new, self._work_out(list(new.values())), strict=True):
                known[key] = self._memo.keep(key, answer)
        return [known[key] for key in keys]

    def _work_out(self, questions: Sequence[Question]) -> list[list[float]]:
        stacks, goals = map(list, zip(*questions, strict=True))
        outputs = self._together.many(stacks, self._biases[goals])
        by_goal = outputs.reshape(len(goals), len(self._biases), -1)
        return by_goal[range(len(goals)), goals].tolist()  # type: ignore[no-any-return]


def _folded(base: Arrays, goal: int) -> Arrays:
    """A plain network that acts as the base does with that goal's adapter."""
    arrays = dict(base)
    if goal:
        arrays["dense.bias"] = arrays["dense.bias"] + arrays["adapters.shift"][goal - 1]
        arrays["head.weight"] = arrays["head.weight"] * (1 + arrays["adapters.gain"][goal - 1])
        arrays["head.bias"] = arrays["head.bias"] + arrays["adapters.bias"][goal - 1]
    return arrays
