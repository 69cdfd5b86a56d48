"""From a student's weights to one plain network for each of its goals."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from gb_pixel_env.common.files import Arrays, damage
from gb_pixel_env.controls import Controls
from gb_pixel_env.network import Crop, Inference, Weights
from gb_pixel_env.network.weights import HIDDEN, layer_shapes

_NEVER = -1e9  # the logit of an action that a chapter lacks. No back-off makes up for it


def networks_of(weights: Weights, goals: Sequence[str], controls: Controls) -> list[Inference]:
    """A network for each goal. An index says which chapter plays which, under what names."""
    if not weights.chapters:
        return [Inference(arrays, Crop()) for arrays in _by_goal(weights, len(goals), controls)]
    networks = {}
    for entry, chapter in zip(weights.header["chapters"], weights.chapters, strict=True):
        with damage(chapter.path, "student"):
            own, count = Controls.stored_in(chapter.header), len(chapter.header["goals"])
            rows = [controls.actions.index(action) for action in own.actions]
        # A chapter that was cut short has goals that it no longer plays.
        for goal, arrays in zip(entry["goals"], _by_goal(chapter, count, own), strict=False):
            networks[goal] = Inference(_spread(arrays, rows, len(controls.actions)), Crop())
    with damage(weights.path, "student"):
        return [networks[goal] for goal in goals]


def _by_goal(weights: Weights, goals: int, controls: Controls) -> list[Arrays]:
    actions = len(controls.actions)
    sizes = {"shift": HIDDEN, "gain": HIDDEN, "bias": actions} if goals > 1 else {}
    adapters = {f"adapters.{name}": (goals - 1, size) for name, size in sizes.items()}
    weights.check(layer_shapes(Crop(), actions) | adapters)
    return [_with_adapter(weights.arrays, goal) for goal in range(goals)]


def _with_adapter(base: Arrays, goal: int) -> Arrays:
    """The weights of a plain network that acts as the base does with that goal's adapter."""
    arrays = dict(base)
    if goal:
        arrays["dense.bias"] = arrays["dense.bias"] + arrays["adapters.shift"][goal - 1]
        arrays["head.weight"] = arrays["head.weight"] * (1 + arrays["adapters.gain"][goal - 1])
        arrays["head.bias"] = arrays["head.bias"] + arrays["adapters.bias"][goal - 1]
    return arrays


def _spread(arrays: Arrays, rows: Sequence[int], actions: int) -> Arrays:
    """The same network, with its outputs at those rows of so many."""
    weight, bias = np.zeros((actions, HIDDEN), np.float32), np.full(actions, _NEVER, np.float32)
    weight[rows], bias[rows] = arrays["head.weight"], arrays["head.bias"]
    return {**arrays, "head.weight": weight, "head.bias": bias}
