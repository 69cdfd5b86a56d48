"""What the first ``gym.make`` of a process loads."""

import subprocess
import sys

PROGRAM = """
import sys, gymnasium, gb_pixel_env
gymnasium.make("GBPixel/ThicketGoals-v0")
print(sorted({"gb_pixel_env.teaching", "matplotlib", "tomlkit", "torch"} & set(sys.modules)))
"""


def test_it_loads_nothing_that_only_teaching_needs():
    assert subprocess.check_output([sys.executable, "-c", PROGRAM], text=True).strip() == "[]"
