"""What the first ``gym.make`` of a process costs, and leaves behind."""

import subprocess
import sys

import pytest

PROGRAM = """
import gc, sys, gymnasium, gb_pixel_env
during = []
loading = lambda: "pyboy" in sys.modules and "gb_pixel_env.wrappers" not in sys.modules
gc.callbacks.append(lambda *_: during.append(loading()))
gc.{switch}()
gymnasium.make("GBPixel/ThicketGoals-v0")
print(sum(during), gc.isenabled(), sorted({{"matplotlib", "torch"}} & set(sys.modules)))
"""


@pytest.mark.parametrize(("switch", "left"), [("enable", True), ("disable", False)])
def test_it_loads_without_collecting_garbage_and_leaves_the_collector_as_it_was(switch, left):
    command = [sys.executable, "-c", PROGRAM.format(switch=switch)]

    assert subprocess.check_output(command, text=True).strip() == f"0 {left} []"
