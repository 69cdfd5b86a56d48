"""Compare start-up with another checkout's: python scripts/start_up.py CHECKOUT

It times ``import gb_pixel_env`` and the first ``gym.make`` together, in new processes that take
turns. Times are the processor's, and include the programs that PyBoy starts in order to find SDL.
"""

from __future__ import annotations

import argparse
import os
import statistics
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parents[1]
IDS = ("GBPixel/Thicket-v0", "GBPixel/ThicketGoals-v0")
TIMED = """
import resource, sys

def used():
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(it.ru_utime + it.ru_stime for it in usages)

began = used()
import gb_pixel_env, gymnasium
gymnasium.make(sys.argv[1])
print(used() - began, gb_pixel_env.__file__)
"""


def milliseconds(checkout: Path, name: str) -> float:
    variables = os.environ | {"PYTHONPATH": str(checkout), "PYTHONDONTWRITEBYTECODE": ""}
    command = [sys.executable, "-P", "-c", TIMED, name]
    seconds, file = subprocess.check_output(command, env=variables, text=True).split(maxsplit=1)
    if Path(file).parents[1] != checkout:
        sys.exit(f"The package came from {file.strip()}, not {checkout}. Give a checkout's root.")
    return 1000 * float(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="the baseline")
    parser.add_argument("--pairs", type=int, default=15, help="(default: 15)")
    options = parser.parse_args()
    checkouts = HERE, options.checkout.resolve()
    print("| Id | This checkout | Baseline | Cost ÷ baseline |\n|---|--:|--:|--:|")
    for name in IDS:
        pairs = [[milliseconds(it, name) for it in checkouts] for _ in range(options.pairs + 1)]
        ours, theirs = map(statistics.median, zip(*pairs[1:], strict=True))  # one warms the caches
        print(f"| {name} | {ours:.0f} ms | {theirs:.0f} ms | {ours / theirs:.2f} |")


if __name__ == "__main__":
    main()
