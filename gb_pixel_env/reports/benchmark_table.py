"""A benchmark's result as a Markdown table and as a plot."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from gb_pixel_env.reports.figures import plot

HEADINGS = ["Game", "Links reached", "Crosses", "Blind replay", "Minutes to teach"]


def cells(game: Mapping[str, Any]) -> list[str]:
    blind = "{crossed}/{runs}".format(**game["blind"]) if game["blind"] else "-"
    minutes = [f"{game['seconds'] / 60:.0f}"] if "seconds" in game else []
    crossed = "{crossed}/{runs}".format(**game)
    return [game["name"], f"{game['share']:.1%}", crossed, blind, *minutes]


def summary(result: Mapping[str, Any]) -> list[str]:
    """The score, what each interval is an interval of, and the figures beside it."""
    count = len(result["games"])
    games, these = (f"{count} games", "these games") if count > 1 else ("one game", "this game")
    same, others = (
        "{:.3f} to {:.3f}".format(*result[key]) for key in ("runs_interval", "interval")
    )
    return [
        f"The score is {result['score']:.3f}, the mean crossing rate on {games}.",
        f"Its 95% interval is {same} for more runs of {these}, and {others} for other such games.",
        f"The interquartile mean of the rates is {result['iqm']:.3f}, and the share of links "
        f"reached is {result['share']:.1%}.",
    ]


def markdown(result: Mapping[str, Any]) -> str:
    games = result["games"]
    rows = [list(map(_plain, cells(game))) for game in games]
    width = len(rows[0])
    rule = ["---", *["--:"] * (width - 1)]
    lines = [f"| {' | '.join(row)} |" for row in (HEADINGS[:width], rule, *rows)]
    notes = [_plain(f"{game['name']}: {game['note']}") for game in games if game.get("note")]
    parts = f"# {_plain(result['policy'])}", "\n".join(lines), "\n".join(summary(result)), *notes
    return "\n\n".join(parts) + "\n"


def _plain(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|#&]", r"\\\g<0>", " ".join(text.split()))


def picture(result: Mapping[str, Any]) -> bytes:
    games = result["games"]

    def draw(axes: Any) -> None:
        places = range(len(games))
        axes.axvspan(*result["interval"], color="0.94", label="95% interval, other games")
        axes.axvspan(*result["runs_interval"], color="0.8", label="95% interval, more runs")
        axes.axvline(result["score"], color="0.1", label=f"Score: {result['score']:.3f}")
        axes.axvline(
            result["iqm"], color="0.1", ls=":", label=f"Interquartile mean: {result['iqm']:.3f}"
        )
        shares, reached = [game["share"] for game in games], f"Links reached: {result['share']:.1%}"
        axes.barh(places, shares, 0.7, color="#9ec5e8", label=reached)
        rates = [game["crossed"] / game["runs"] for game in games]
        axes.barh(places, rates, 0.3, color="#1f5c99", label="Runs that cross")
        axes.set_yticks(places, [game["name"] for game in games])
        axes.set(xlim=(0, 1.005), ylim=(len(games) - 0.5, -0.5), title=result["policy"])
        axes.figure.legend(loc="outside lower center", ncols=3)

    return plot(draw, (7, 1.5 + 0.35 * len(games)), "png")
