"""A scene's report as one HTML page that needs no other file."""

from __future__ import annotations

import math
from collections.abc import Mapping
from html import escape
from typing import Any

from gb_pixel_env.reports.figures import plot
from gb_pixel_env.reports.pages import document, embedded, table

Report = Mapping[str, Any]


def summary(report: Report) -> list[tuple[str, str]]:
    """The report's figures in words, for the page and the terminal."""
    lines = [
        ("Crop", report["crop"]),
        ("Positives", "{positives:,} rows, {distinct_positives:,} distinct".format(**report)),
    ]
    if report["threshold"] is None:
        return lines
    low, high = (show_score(report[side]) for side in ("loudest_negative", "weakest_catch"))
    doors = sum(door["count"] for door in report["transitions"])
    lines += [
        ("Threshold", show_score(report["threshold"])),
        ("Margins", f"loudest negative {low}, weakest catch {high}"),
        (
            "Probe",
            f"{report['rows']:,} rows, {doors:,} transitions of {len(report['transitions'])} kinds",
        ),
        (
            "False fires",
            "{false_fires:,} in {probed:,} negatives ({distinct_negatives:,} distinct); "
            "the rate is under {false_fire_bound:.2g}, at 95% confidence".format(**report),
        ),
        ("Caught", "{caught:,} of {occurrences:,} occurrences".format(**report)),
    ]
    if release := report["release"]:
        words = (
            "for {patience} running; longest dropout {longest_dropout}, {early} early, {late} late"
        )
        lines.append(
            ("Release", f"under {show_score(release['threshold'])} {words.format(**release)}")
        )
    if live := report.get("live"):
        words = "{episodes} episodes: {false_fires} false fires, {caught} of {occurrences} caught"
        lines.append(("Live", words.format(**live)))
    flags = report["flags"]
    if flags["tolerate_false_fires"] or flags["tolerate_misses"]:
        words = "{tolerate_false_fires} false fires and {tolerate_misses} misses"
        lines.append(("Tolerated", words.format(**flags)))
    return lines


def page(report: Report, montages: Mapping[str, bytes]) -> str:
    """``montages`` are PNGs by their headings. All text is escaped."""
    name, verdict = escape(report["flags"]["name"]), report["verdict"]
    parts = [
        f'<h1>{name}: <span class="{verdict}">{verdict}</span></h1>',
        *(f'<p class="refuse">{escape(reason)}</p>' for reason in report["reasons"]),
        *(f"<p><b>Warning.</b> {escape(warning)}</p>" for warning in report["warnings"]),
        table(summary(report)),
    ]
    if report["threshold"] is not None:
        parts += ["<h2>Sweep</h2>", _sweep_plot(report)]
    for heading, png in montages.items():
        source = embedded(png)
        parts.append(f'<h2>{escape(heading)}</h2><img alt="{escape(heading)}" src="{source}">')
    if doors := report.get("transitions"):
        listed = (f"{door['from']} → {door['to']} ({door['count']:,})" for door in doors)
        areas = (f"{area} ({rows:,})" for area, rows in report["areas"].items())
        rows = [("Rows by map", ", ".join(areas)), ("Transitions", ", ".join(listed))]
        parts += ["<h2>Coverage</h2>", table(rows)]
    flags = [(key, str(value)) for key, value in report["flags"].items() if value]
    return document(report["flags"]["name"], [*parts, "<h2>Flags</h2>", table(flags)])


def _sweep_plot(report: Report) -> str:
    """False fires and misses against the threshold, in log odds across and log counts up."""
    sweep = report["sweep"]
    thresholds = [min(max(row["threshold"], 1e-6), 1 - 1e-6) for row in sweep]
    chosen = min(max(report["threshold"], 1e-6), 1 - 1e-6)
    lines = {
        ("false fires", "#b3261e"): [row["false_fires"] for row in sweep],
        ("missed occurrences", "#1d5fa8"): [report["occurrences"] - row["caught"] for row in sweep],
    }

    def draw(axes: Any) -> None:
        axes.set(xscale="logit", yscale="symlog", xlabel="threshold")
        for (label, colour), counts in lines.items():
            axes.plot(thresholds, counts, color=colour, label=label, clip_on=False)
            for at, count in zip(thresholds, counts, strict=True):
                if count:
                    axes.text(at, count, f" {count:,}", color=colour, va="bottom")
        axes.axvline(chosen, color="#333", linestyle="--", label=f"chosen: {show_score(chosen)}")
        ticks = [tick for tick in thresholds if tick != chosen]
        axes.set_xticks(ticks, list(map(show_score, ticks)))
        axes.set(ylim=(0, 3 * max(4, *map(max, lines.values()))), yticks=[])
        axes.minorticks_off()
        axes.figure.legend(loc="outside upper left", ncols=3)

    drawing = plot(draw, (8, 2.8), "svg").decode()
    return drawing[drawing.index("<svg") :]


def show_score(score: float) -> str:
    """A score in a few digits, and never as 0 or 1 unless it is exactly that."""
    if 1 - 1e-9 < score < 1:
        return f"1 - {1 - score:.0e}"
    if 0.5 < score < 1:
        return f"{score:.{2 + math.ceil(-math.log10(1 - score))}f}".rstrip("0")
    return f"{score:.3g}"
