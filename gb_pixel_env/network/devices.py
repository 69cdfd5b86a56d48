"""Where torch trains. Play and probes never use it, and are always on the CPU."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar
from typing import TYPE_CHECKING

from gb_pixel_env.common import interrupts
from gb_pixel_env.errors import BadInput, require

if TYPE_CHECKING:
    import torch

AUTO, CPU = "auto", "cpu"
_chosen = ContextVar("device", default=AUTO)


@contextlib.contextmanager
def training_on(device: str) -> Iterator[None]:
    """All training within it uses that device. One that is not here is refused at once."""
    token = _chosen.set(name := str(device).strip().lower())
    try:
        if name not in (AUTO, CPU):
            training_device()
        yield
    finally:
        _chosen.reset(token)


def chosen_device() -> str:
    """What to give ``training_on`` in another process."""
    return _chosen.get()


def training_device() -> torch.device:
    require("torch", "Training", extra="train")
    with interrupts.held():
        import torch

    if (name := _chosen.get()) == AUTO:
        return torch.accelerator.current_accelerator(check_available=True) or torch.device(CPU)
    try:
        torch.zeros(1, device=name).cpu()
    except Exception as error:  # each kind of device has its own way to be missing
        cause = str(error).partition("\n")[0].partition(". ")[0][:120]
        raise BadInput(
            f"Torch cannot train on the device {name!r} ({cause}). Use --device cpu, or install "
            "a torch that has it. A GPU is called cuda, cuda:1 or mps."
        ) from None
    return torch.device(name)
