"""A benchmark's result as a Markdown table and as a plot."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from gb_pixel_env.reports.figures import plot

_DARK = "#1f5c99"


def table(result: Mapping[str, Any]) -> tuple[list[str], list[list[Any]]]:
    """The headings, and a row for each game."""
    rows = list(map(_cells, result["games"]))
    return list(rows[0]), [list(row.values()) for row in rows]


def _cells(game: Mapping[str, Any]) -> dict[str, str]:
    cells = {"Game": game["name"], "Links reached": f"{game['share']:.1%}", "Crosses": _rate(game)}
    if len(game["seeds"]) > 1:
        cells["By seed"] = ", ".join(str(trial["crossed"]) for trial in game["seeds"])
    cells["Blind replay"] = _rate(game["blind"])
    if "seconds" in game:
        cells["Claimed"] = _rate(game["claimed"])
        cells["Minutes to teach"] = f"{game['seconds'] / 60:.0f}"
    return cells


def _rate(counts: Mapping[str, Any] | None) -> str:
    return "{crossed}/{runs}".format(**counts) if counts else "-"


def summary(result: Mapping[str, Any]) -> list[str]:
    """The score, what each interval is an interval of, and the figures beside it."""
    count, seeds = len(result["games"]), len(result["games"][0]["seeds"])
    games, these = (f"{count} games", "these games") if count > 1 else ("one game", "this game")
    of = {
        "runs_interval": f"more runs of {these}",
        "seeds_interval": f"more than these {seeds} training seeds",
        "interval": "other such games",
    }
    *first, last = (
        f"{result[key][0]:.3f} to {result[key][1]:.3f} for {words}"
        for key, words in of.items()
        if result[key]
    )
    return [
        f"The score is {result['score']:.3f}, the mean crossing rate on {games}.",
        f"Its 95% interval is {', '.join(first)}, and {last}.",
        f"The interquartile mean of the rates is {result['iqm']:.3f}, and the share of links "
        f"reached is {result['share']:.1%}.",
    ]


def markdown(result: Mapping[str, Any]) -> str:
    headings, rows = table(result)
    rule = ["---", *["--:"] * (len(headings) - 1)]
    plain = (list(map(_plain, row)) for row in rows)
    lines = [f"| {' | '.join(row)} |" for row in (headings, rule, *plain)]
    games = result["games"]
    notes = [_plain(f"{game['name']}: {game['note']}") for game in games if game.get("note")]
    parts = f"# {_plain(result['policy'])}", "\n".join(lines), "\n".join(summary(result)), *notes
    return "\n\n".join(parts) + "\n"


def _plain(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|#&]", r"\\\g<0>", " ".join(text.split()))


def picture(result: Mapping[str, Any]) -> bytes:
    """Each game's rate, and below that the performance profile."""
    heights = 0.6 + 0.35 * len(result["games"]), 1.6

    def draw(panels: Any) -> None:
        _draw_games(panels[0], result)
        rates, shares = zip(*result["performance"], strict=True)
        panels[1].stairs(shares, [0, *rates], fill=True, color=_DARK)
        panels[1].set(ylim=(0, 1), xlabel="Crossing rate", ylabel="Share that reach it")
        panels[1].figure.legend(loc="outside lower center", ncols=3)

    return plot(draw, (7, sum(heights) + 1.3), "png", heights)


def _draw_games(axes: Any, result: Mapping[str, Any]) -> None:
    games, near = result["games"], "seeds" if result["seeds_interval"] else "runs"
    places = range(len(games))
    axes.axvspan(*result["interval"], color="0.94", label="95% interval, other games")
    axes.axvspan(*result[f"{near}_interval"], color="0.8", label=f"95% interval, more {near}")
    axes.axvline(result["score"], color="0.1", label=f"Score: {result['score']:.3f}")
    axes.axvline(
        result["iqm"], color="0.1", ls=":", label=f"Interquartile mean: {result['iqm']:.3f}"
    )
    shares, reached = [game["share"] for game in games], f"Links reached: {result['share']:.1%}"
    axes.barh(places, shares, 0.7, color="#9ec5e8", label=reached)
    rates = [game["crossed"] / game["runs"] for game in games]
    axes.barh(places, rates, 0.3, color=_DARK, label="Runs that cross")
    if near == "seeds":
        _mark(axes, [game["seeds"] for game in games], "o", "Each training seed")
    if any(claims := [[game["claimed"]] if game.get("claimed") else [] for game in games]):
        _mark(axes, claims, "x", "Claimed by teach")
    axes.set_yticks(places, [game["name"] for game in games])
    axes.set(xlim=(0, 1.005), ylim=(len(games) - 0.5, -0.5), title=result["policy"])


def _mark(axes: Any, counts: list[list[Mapping[str, int]]], marker: str, label: str) -> None:
    dots = [(one["crossed"] / one["runs"], y) for y, row in enumerate(counts) for one in row]
    axes.scatter(*zip(*dots, strict=True), 20, "#c2571a", marker=marker, label=label, clip_on=False)
