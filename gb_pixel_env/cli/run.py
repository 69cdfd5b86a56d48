"""What ``gbpixel run`` prints."""

from __future__ import annotations

import shlex

from gb_pixel_env.cli import common
from gb_pixel_env.evaluation.runs import RECORDS
from gb_pixel_env.evaluation.statistics import CERTIFYING_RUNS


def show(result: common.Result) -> None:
    runs, (low, high), out = result["runs"], result["interval"], shlex.quote(result["out"])
    _show_tables(result)
    if result["links"]:
        preliminary = f" This is preliminary: certifying takes {CERTIFYING_RUNS:,} runs."
        print(
            f"Crossed {result['crossed']}/{runs} (95% interval {_percent(low)} to "
            f"{_percent(high)}). The median run took {result['median_decisions']:,.0f} decisions."
            + (preliminary if result["standing"] == "screen" else "")
        )
        print(common.beside_the_rate(result))
        if result["caveat"]:
            print(result["caveat"])
    else:
        print(f"Played {runs} runs. The profile has no links, so they are not graded.")
    if result["film"]:
        print(f"Film:     {result['film']}")
    print(f"Timeline: {result['timeline']}")
    print(f"Records:  {result['out']}/{RECORDS}")
    print(f"Curves:   tensorboard --logdir {out}")
    if filmable := [group["seeds"][0] for group in result["failures"] if group["goal"]]:
        print(f"To watch a failure: gbpixel replay {out} --seed {filmable[0]}")


def _percent(rate: float) -> str:
    return f"{rate:.2%}" if 0.99 < rate < 1 else f"{rate:.1%}"


def _show_tables(result: common.Result) -> None:
    common.print_table(
        ["link", "reached", "median decision"],
        [
            [name, f"{reached}/{result['runs']}", f"{middle:,.0f}" if reached else "-"]
            for name, reached, middle in (link.values() for link in result["links"])
        ],
    )
    common.print_table(
        ["goal", "fired", "pre-empted", "resumed", "released", "fired most on maps"],
        [_goal_row(goal, events) for goal, events in result["goals"].items()],
    )
    common.print_table(
        ["failure", "runs", "map", "goal", "should be", "first seed"],
        [_failure_row(group) for group in result["failures"]],
    )


def _goal_row(goal: str, events: common.Result) -> list[object]:
    counts = [f"{events[event]:,}" for event in events["where"]]
    return [goal, *counts, ", ".join(list(events["where"]["fired"])[:4])]


def _failure_row(group: common.Result) -> list[object]:
    seeds = group["seeds"]
    return [
        group["class"],
        len(seeds),
        group["map"],
        group["goal"],
        group["expected_goal"],
        seeds[0],
    ]
