"""The same network in torch, for training. Its parameter names are the weights file's."""

from __future__ import annotations

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn

from gb_pixel_env.files import Arrays
from gb_pixel_env.network.crop import Crop
from gb_pixel_env.network.weights import (
    CONVOLUTIONS,
    HIDDEN,
    INPUT_CENTRE,
    INPUT_SCALE,
    layer_shapes,
)


class Twin(nn.Module):
    """With ``adapters``, goal ``g`` above 0 uses adapter ``g - 1``; goal 0 is the bare base."""

    def __init__(self, crop: Crop, outputs: int, *, adapters: int = 0, seed: int = 0) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList(
            nn.Conv2d(inputs, channels, kernel, stride=2, padding=kernel // 2)
            for inputs, channels, kernel in CONVOLUTIONS
        )
        self.dense = nn.Linear(layer_shapes(crop, outputs)["dense.weight"][1], HIDDEN)
        self.head = nn.Linear(HIDDEN, outputs)
        generator = torch.Generator().manual_seed(seed)
        for name, parameter in self.named_parameters():
            spread = 0.0 if name.endswith("bias") else math.sqrt(2 / parameter[0].numel())
            nn.init.normal_(
                parameter, std=spread / (8 if "head" in name else 1), generator=generator
            )
        sizes = {"shift": HIDDEN, "gain": HIDDEN, "bias": outputs} if adapters else {}
        self.adapters = nn.ParameterDict(
            {name: nn.Parameter(torch.zeros(adapters, size)) for name, size in sizes.items()}
        )

    def forward(self, cropped: Tensor, goals: Tensor | None = None) -> Tensor:
        x = (cropped.contiguous(memory_format=torch.channels_last) - INPUT_CENTRE) * INPUT_SCALE
        for convolution in self.convolutions:
            x = torch.relu(convolution(x))
        x = self.dense(x.flatten(1))
        if goals is None or not self.adapters:
            return self.head(torch.relu(x))  # type: ignore[no-any-return]
        chosen = nn.functional.one_hot(goals, len(self.adapters["bias"]) + 1)[:, 1:].float()
        shift, gain, bias = (chosen @ self.adapters[name] for name in ("shift", "gain", "bias"))
        return self.head(torch.relu(x + shift) * (1 + gain)) + bias  # type: ignore[no-any-return]

    def to_arrays(self) -> Arrays:
        return {
            name: value.contiguous().numpy().copy() for name, value in self.state_dict().items()
        }

    def load_arrays(self, arrays: Arrays) -> None:
        self.load_state_dict({name: torch.tensor(value) for name, value in arrays.items()})


def fit(
    twin: Twin,
    loss: Callable[[], Tensor],
    *,
    steps: int,
    rate: float,
    adapter_rate: float = 0.0,
    on_step: Callable[[float], None] = lambda _: None,
) -> None:
    """Minimise ``loss``, which draws its own batches. The rate warms up, then falls to zero."""
    base = [value for name, value in twin.named_parameters() if not name.startswith("adapters")]
    groups = [
        {"params": base, "lr": rate, "weight_decay": 0.02},
        {"params": list(twin.adapters.values()), "lr": adapter_rate, "weight_decay": 0.0},
    ]
    optimiser = torch.optim.AdamW(groups, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min(1, (step + 1) / 50) * (1 + math.cos(math.pi * step / steps)) / 2
    )
    torch.set_flush_denormal(True)  # a confident network's tiny gradients slow a CPU severalfold
    try:
        for _ in range(steps):
            value = loss()
            optimiser.zero_grad()
            value.backward()  # type: ignore[no-untyped-call]
            nn.utils.clip_grad_norm_(twin.parameters(), 1.0, foreach=True)
            optimiser.step()
            schedule.step()
            on_step(value.item())
    finally:
        torch.set_flush_denormal(False)
