"""The same network in torch, for training. Its parameter names are the weights file's."""

from __future__ import annotations

import functools
import math
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.lr_scheduler import LambdaLR

from gb_pixel_env.common.files import Arrays
from gb_pixel_env.network.crop import Crop
from gb_pixel_env.network.devices import CPU, training_device
from gb_pixel_env.network.muon import Muon
from gb_pixel_env.network.weights import (
    CONVOLUTIONS,
    HIDDEN,
    INPUT_CENTRE,
    INPUT_SCALE,
    layer_shapes,
)

_HIDDEN_WEIGHT = re.compile(r"(convolutions[._]\d|dense)[._]weight$")  # here, or in an extractor


def features(
    greys: Tensor, layers: Sequence[Any], adapter: tuple[Tensor, Tensor] | None = None
) -> Tensor:
    """All of the network but its head. Stable-Baselines3's policies put their own heads on this.

    Args:
        greys: Stacks, from 0 to 255.
        layers: The weight and the bias of each convolution, and then of the dense layer.
        adapter: Each stack's shift and gain.
    """
    # Convolutions are fastest with the frames interleaved, and torch's own conversion is slow.
    x = torch.stack(greys.unbind(1), -1).to(layers[0][0].device).float()
    x = x.sub_(INPUT_CENTRE).mul_(INPUT_SCALE).permute(0, 3, 1, 2)
    for (weight, bias), (_, _, kernel) in zip(layers, CONVOLUTIONS, strict=False):
        x = torch.relu_(torch.conv2d(x, weight, bias, 2, kernel // 2))
    x = nn.functional.linear(x.flatten(1), *layers[-1])
    return torch.relu(x) if adapter is None else torch.relu(x + adapter[0]) * (1 + adapter[1])


class TorchNetwork(nn.Module):
    """The network as a torch module.

    With ``adapters``, goal ``g`` above 0 uses adapter ``g - 1``; goal 0 is the bare base.
    """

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
        """Wherever the network is, its inputs and outputs are on the CPU."""
        layers = [(layer.weight, layer.bias) for layer in (*self.convolutions, self.dense)]
        if goals is None or not self.adapters:
            return self.head(features(cropped, layers)).cpu()  # type: ignore[no-any-return]
        chosen = nn.functional.one_hot(goals, len(self.adapters["bias"]) + 1)[:, 1:]
        chosen = chosen.to(self.head.weight)
        shift, gain, bias = (chosen @ self.adapters[name] for name in ("shift", "gain", "bias"))
        outputs: Tensor = self.head(features(cropped, layers, (shift, gain))) + bias
        return outputs.cpu()

    def to_arrays(self) -> Arrays:
        return {
            name: value.cpu().contiguous().numpy().copy()
            for name, value in self.state_dict().items()
        }

    def load_arrays(self, arrays: Arrays) -> None:
        self.load_state_dict({name: torch.tensor(value) for name, value in arrays.items()})


def fit(
    network: nn.Module,
    batch: Callable[[], Sequence[Callable[[], Tensor]]],
    *,
    steps: int,
    rate: float,
    adapter_rate: float = 0.0,
    workers: int = 1,
    muon: bool = False,
    decay: float = 1.5,
) -> None:
    """Minimise a loss by AdamW, or with ``muon``, by that for the hidden layers' weights.
    The rate warms up, then falls to zero.

    ``batch`` draws a batch, and returns it as shares: functions whose results add up to the loss.
    Each share runs on one thread. Torch's own threads would make the rounding, and so the
    weights, depend on how many there are.

    ``decay`` is Muon's over all the steps. By default, about half of the first weights is lost.
    """
    device = training_device()
    fast = device.type in (CPU, "cuda")  # other devices may lack the fused routines
    named = dict(network.to(device).named_parameters())
    adapters = [named.pop(name) for name in list(named) if name.startswith("adapters")]
    hidden = [named.pop(name) for name in list(named) if muon and _HIDDEN_WEIGHT.search(name)]
    groups = [
        {"params": list(named.values()), "lr": rate, "weight_decay": 0.02},
        {"params": adapters, "lr": adapter_rate, "weight_decay": 0.0},
    ]
    optimisers: list[torch.optim.Optimizer] = [torch.optim.AdamW(groups, fused=fast)]
    if hidden := [weight for weight in hidden if weight.requires_grad]:
        optimisers.append(Muon(hidden, rate, rate and decay / (rate * steps)))

    def share_of_rate(step: int) -> float:
        return min(1, (step + 1) / 50) * (1 + math.cos(math.pi * step / steps)) / 2

    schedules = [LambdaLR(optimiser, share_of_rate) for optimiser in optimisers]
    learning = [value for value in network.parameters() if value.requires_grad]

    def gradients(share: Callable[[], Tensor]) -> tuple[Tensor, ...]:
        return torch.autograd.grad(share(), learning)

    threads = torch.get_num_threads()
    _prepare_thread()
    try:
        with ThreadPoolExecutor(workers, initializer=_prepare_thread) as pool:
            for _ in range(steps):
                shares = (pool.map if workers > 1 else map)(gradients, batch())
                for value, parts in zip(learning, zip(*shares, strict=True), strict=True):
                    value.grad = torch.empty_like(value).copy_(functools.reduce(torch.add, parts))
                nn.utils.clip_grad_norm_(learning, 1.0, foreach=fast)
                for optimiser, schedule in zip(optimisers, schedules, strict=True):
                    optimiser.step()
                    schedule.step()
    finally:
        network.cpu()
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)


def _prepare_thread() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # a confident network's tiny gradients slow a CPU severalfold
