"""What ``gbpixel benchmark`` prints."""

from __future__ import annotations

import shlex

from gb_pixel_env.cli import common
from gb_pixel_env.reports import benchmark_table


def show(result: common.Result) -> None:
    headings, rows = benchmark_table.table(result)
    common.print_table(list(map(str.lower, headings)), rows)
    for game in result["games"]:
        if game.get("note"):
            print(f"{game['name']}: {game['note']}")
    print(*benchmark_table.summary(result), sep="\n")
    print(f"Table:  {result['table']}")
    print(f"Plot:   {result['plot']}")
    print(f"Curves: tensorboard --logdir {shlex.quote(result['out'])}")
