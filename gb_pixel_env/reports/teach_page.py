"""The report of teaching from demonstrations: links, goals and triggers, rates, and the film."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

from gb_pixel_env.games.profile import Profile
from gb_pixel_env.reports.pages import document, embedded, table

Report = Mapping[str, Any]
_STYLE = """
img { image-rendering: pixelated } code { overflow-wrap: anywhere }
.cards { display: flex; flex-wrap: wrap; gap: 1rem } figure { margin: 0; width: 240px }
figure img { width: 100%; border: 1px solid #bbb } figure.both { width: 496px }
"""


def page(
    profile: Profile, result: Report, links: Sequence[Report], found: Report, evidence: Report
) -> str:
    """``found`` has the goals and the conflicts that none settles, and ``evidence`` the labels'."""
    rates = {it["name"]: it for it in result.get("links", ())}
    goals = [*map(_goal, found["goals"]), *map(_unsettled, found["unsettled"])]
    none = "<p>No goal was found: no picture needs different actions at different stages.</p>"
    start = [
        ("Start", profile.source.start or "A saved state."),
        ("Controls", str(profile.controls)),
    ]
    parts = [
        f"<h1>{escape(profile.name)}</h1>",
        *_summary(profile, result),
        "<h2>Links</h2>",
        _cards([_link(it, rates.get(it["name"])) for it in links]),
        "<h2>Goals</h2>",
        _cards(goals) if goals else none * bool(result["student"] and not result["goals"]),
        "<h2>What was found</h2>",
        table([*start, *evidence["labels"].items()]),
        *(f"<p>{escape(it)}</p>" for it in evidence["notes"]),
    ]
    return document(profile.name, parts, _STYLE)


def _summary(profile: Profile, result: Report) -> Iterator[str]:
    if failure := result["failed_link"]:
        yield (
            f'<p class="refuse">The teacher could not finish the link {escape(failure["link"])}, '
            "so the rest was not taught. It ended here:</p>"
            f'<img alt="Where the teacher ended" src="{_source(failure["screenshot"])}">'
        )
    if not result["student"]:
        return
    blind = result["blind"] and "Blind replay crossed {crossed}/{runs}.".format(**result["blind"])
    yield (
        f'<p class="{result["verdict"]}">The student crossed {result["crossed"]}/{result["runs"]} '
        f"on new seeds, under sticky {profile.controls.sticky}. {blind or ''}</p>"
    )
    yield from (f"<p><b>Warning.</b> {escape(it)}</p>" for it in result["warnings"])
    if (film := Path(result["evaluation"], "film.gif")).exists():
        yield f'<img alt="The student\'s best run" src="{_source(film, "gif")}">'


def _source(path: str | Path, kind: str = "png") -> str:
    return embedded(Path(path).read_bytes(), kind)


def _cards(figures: Sequence[str]) -> str:
    return f'<div class="cards">{"".join(figures)}</div>'


def _figure(picture: str | Path, title: str, words: str, style: str = "") -> str:
    return (
        f'<figure class="{style}"><img alt="{escape(title)}" src="{_source(picture)}">'
        f"<figcaption><b>{escape(title)}</b><br>{words}</figcaption></figure>"
    )


def _link(link: Report, rate: Report | None) -> str:
    reached = "Not taught." if rate is None else "Reached in {reached} runs.".format(**rate)
    return _figure(
        link["picture"], link["name"], f"<code>{escape(link['done'])}</code><br>{reached}"
    )


def _goal(goal: Report) -> str:
    words = (
        "It tells the way to {} from the way to {}. ".format(*goal["between"])
        + "The bright part is its trigger, which caught {caught} of {occurrences}, and fired "
        "falsely on {false_fires:,} of {probed:,} rows.".format(**goal)
    )
    return _figure(goal["picture"], goal["name"], escape(words))


def _unsettled(conflict: Report) -> str:
    words = "Nothing on the screen tells the way to {} from the way to {}."
    return _figure(
        conflict["picture"], "No trigger", escape(words.format(*conflict["between"])), "both"
    )
