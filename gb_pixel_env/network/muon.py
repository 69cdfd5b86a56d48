"""Muon (Keller Jordan and others, 2024): momentum, with each layer's update made orthogonal.

Game frames are much alike, so a few directions take up most of a gradient. This moves as far along
the rare ones. Torch's own Muon takes no convolutions, and works in bfloat16, which most CPUs lack.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Iterable

import torch
from torch import Tensor

_MOMENTUM = 0.9
_QUINTIC, _ROUNDS = (3.4445, -4.775, 2.0315), 5  # which take singular values to about 1
_SIZE = 0.5  # an update's root mean square, so that the rates that suit AdamW suit this


class Muon(torch.optim.Optimizer):
    """The optimiser, for hidden layers' weights."""

    def __init__(self, weights: Iterable[Tensor], rate: float, weight_decay: float) -> None:
        super().__init__(weights, {"lr": rate, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for weight in group["params"]:
            gradient = weight.grad.flatten(1)
            mean = self.state[weight].setdefault("mean", torch.zeros_like(gradient))
            update = orthogonal(gradient.lerp(mean.lerp_(gradient, 1 - _MOMENTUM), _MOMENTUM))
            stride = group["lr"] * _SIZE * math.sqrt(max(update.shape))
            weight.mul_(1 - group["lr"] * group["weight_decay"])
            weight.sub_(update.reshape_as(weight), alpha=stride)


def orthogonal(matrix: Tensor) -> Tensor:
    """Newton and Schulz's iteration, done on the Gram matrix of the shorter side."""
    if len(matrix) > matrix.shape[1]:
        return orthogonal(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    gram, (a, b, c) = matrix @ matrix.T, _QUINTIC
    factors = []
    for left in reversed(range(_ROUNDS)):
        factor = torch.addmm(gram, gram, gram, beta=b, alpha=c)
        factor.diagonal().add_(a)
        factors.append(factor)
        if left:
            gram = factor @ gram @ factor
    return functools.reduce(lambda product, factor: factor @ product, factors) @ matrix
