"""``--device``. No GPU is needed: torch's lazy device stands for one that is not the CPU."""

import subprocess
import sys

import pytest

from helpers import gbpixel

ELSEWHERE = """
import torch, torch._lazy.ts_backend
from gb_pixel_env.network import Crop
from gb_pixel_env.network.devices import training_on
from gb_pixel_env.network.torch_network import TorchNetwork, fit

torch._lazy.ts_backend.init()
stacks, goals = torch.arange(192, dtype=torch.uint8).reshape(3, 4, 4, 4), torch.tensor([0, 1, 1])
for device in ("cpu", "lazy"):
    network, places = TorchNetwork(Crop(0, 4, 0, 4), 2, adapters=1), set()

    def loss():
        places.add(network.head.weight.device.type)
        return torch.nn.functional.cross_entropy(network(stacks, goals), goals)

    with training_on(device):
        fit(network, lambda: [loss], steps=3, rate=0.1, adapter_rate=0.1, muon=True)
    print(*places, network.head.weight.device, f"{network.to_arrays()['adapters.bias'][0, 0]:.5f}")
"""


@pytest.mark.slow
def test_training_happens_on_the_device_and_its_weights_come_back():
    here, there = subprocess.check_output([sys.executable, "-c", ELSEWHERE], text=True).splitlines()

    assert here.startswith("cpu cpu -0.00") and there == here.replace("cpu", "lazy", 1)


@pytest.mark.parametrize(
    ("command", "device"),
    [("teach", "gpu"), ("teach", "meta"), ("benchmark --games thicket --policy teach", "cuda:99")],
)
def test_a_device_that_is_not_here_is_refused_before_any_work(command, device, tmp_path):
    code, _, errors = gbpixel(*command.split(), "--device", device, "--out", tmp_path / "out")

    assert code == 2 and "Use --device cpu" in errors and errors.count("\n") == 1
    assert not (tmp_path / "out").exists()
