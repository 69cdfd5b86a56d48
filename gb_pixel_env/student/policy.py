"""The student."""

from __future__ import annotations

import zlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.errors import BadInput, choices, whole_number
from gb_pixel_env.files import PathLike
from gb_pixel_env.games import catalogue
from gb_pixel_env.network import Crop, Inference, Weights
from gb_pixel_env.network.weights import HIDDEN, layer_shapes
from gb_pixel_env.observation import BUTTONS, DEFAULT_GOAL, Pixels, as_stacks

State = tuple[NDArray[Any], ...]

SURE = 0.8  # a button above this is taken; below it, buttons are sampled
BACK_OFF = 1.0  # what a button's logit loses each time it brings nothing new to the screen


class Student:
    """A frozen base network with one small adapter a goal.

    Args:
        goals: The names behind the observation's goal index, if the environment numbers
            them differently from :attr:`goals`.
    """

    def __init__(
        self, weights: Weights, *, seed: int = 0, goals: Sequence[str] | None = None
    ) -> None:
        self.weights = weights
        self.seed = whole_number("seed", seed, least=0)
        self.sha256 = weights.sha256
        self.goals: tuple[str, ...] = tuple(weights.header.get("goals", [DEFAULT_GOAL]))
        sizes = {"shift": HIDDEN, "gain": HIDDEN, "bias": len(BUTTONS)}
        count = len(self.goals) - 1
        adapters = {f"adapters.{name}": (count, size) for name, size in sizes.items() if count}
        weights.check(layer_shapes(Crop(), len(BUTTONS)) | adapters)
        shown = self.goals if goals is None else goals
        for goal in shown:
            if goal not in self.goals:
                raise BadInput(
                    f"The student {weights.path} was not taught the goal {goal!r}. "
                    f"{choices(goal, self.goals)}"
                )
        order = [self.goals.index(goal) for goal in shown]
        self._shift, self._gain, self._bias = (
            np.vstack([np.zeros(size, np.float32), *weights.arrays.get(f"adapters.{name}", ())])[
                order
            ]
            for name, size in sizes.items()
        )
        self._base = Inference(weights.arrays, Crop(), head=False)

    @classmethod
    def load(
        cls, source: PathLike, seed: int = 0, *, goals: Sequence[str] | None = None
    ) -> Student:
        """``source`` is a built-in name, a weights file or a taught folder."""
        path = catalogue.locate(source, catalogue.STUDENT, "student")
        return cls(Weights.load(path, "student"), seed=seed, goals=goals)

    def logits(self, stacks: Pixels, goals: NDArray[Any]) -> NDArray[np.float32]:
        """Each button's logit, before any back-off, for a batch of stacks and goal indices."""
        if goals.min() < 0 or goals.max() >= len(self._bias):
            raise BadInput(
                f"The observation shows a goal index outside 0 to {len(self._bias) - 1}. "
                "Pass the environment's goal names to Student.load(..., goals=)."
            )
        hidden = np.maximum(self._base(stacks) + self._shift[goals], 0) * (1 + self._gain[goals])
        head, bias = self.weights.arrays["head.weight"], self.weights.arrays["head.bias"]
        # Not a matrix product, whose rounding depends on the size of the batch.
        return (hidden[:, None] * head).sum(axis=2) + bias + self._bias[goals]  # type: ignore[no-any-return]

    def predict(
        self,
        observation: Any,
        state: State | None = None,
        episode_start: Any = None,
        deterministic: bool = False,
    ) -> tuple[NDArray[np.int64], State]:
        """Choose a button, as Stable-Baselines3's ``predict`` does, for one or many environments.

        Pass back the returned state on the next decision: it holds the back-off and the place
        in the seed's stream. Play is always repeatable, so ``deterministic`` changes nothing.
        Bare pixels are played under the first goal.
        """
        shown = observation if isinstance(observation, Mapping) else {"pixels": observation}
        stacks = as_stacks(shown["pixels"])
        count = len(stacks)
        goals = np.broadcast_to(np.asarray(shown.get("goal", 0), np.int64).reshape(-1), count)
        if state is None:
            state = np.zeros(count, int), np.zeros(count, int), np.zeros((count, len(BUTTONS)))
        decisions, buttons, penalties = (part.copy() for part in state)
        if episode_start is not None:
            decisions[np.asarray(episode_start, bool).reshape(-1)] = 0
        for i, logits in enumerate(self.logits(stacks, goals)):
            newest = stacks[i, -1].tobytes()
            # Tiles animate, so "nothing new" means any earlier frame, not just the last.
            if decisions[i] and any(newest == frame.tobytes() for frame in stacks[i, :-1]):
                penalties[i, buttons[i]] += BACK_OFF
            else:
                penalties[i] = 0
            buttons[i] = self._choose(logits - penalties[i], int(decisions[i]), newest)
        actions = buttons.astype(np.int64).reshape(np.shape(shown["pixels"])[:-3])
        return actions, (decisions + 1, buttons, penalties)

    def _choose(self, logits: NDArray[Any], decision: int, frame: bytes) -> int:
        odds = np.exp(logits - logits.max())
        chances = odds / odds.sum()
        if chances.max() > SURE:
            return int(chances.argmax())
        # The frame keeps draws varied for a caller who never passes the state back.
        dice = np.random.default_rng([self.seed, decision, zlib.crc32(frame)])
        return int(dice.choice(len(BUTTONS), p=chances))
