"""The report of teaching from demonstrations: links, goals and triggers, rates, and the film."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

from gb_pixel_env.games.profile import Profile
from gb_pixel_env.games.profile_file import SCORING, SURVIVING
from gb_pixel_env.reports.pages import document, embedded, table

Report = Mapping[str, Any]
_AIMS = {SCORING: "its score", SURVIVING: "staying alive"}
_STYLE = """
img { image-rendering: pixelated } code { overflow-wrap: anywhere }
.cards { display: flex; flex-wrap: wrap; gap: 1rem } figure { margin: 0; width: 240px }
figure img { width: 100%; border: 1px solid #bbb }
figure.shown img { border-color: #17753a; outline: 3px solid #17753a }
figure.both { width: 496px }
"""


def page(
    profile: Profile,
    result: Report,
    links: Sequence[Report],
    found: Report,
    evidence: Report,
    relative: Callable[[str], str],
) -> str:
    """The report as one HTML page.

    Args:
        found: The goals, and the conflicts that none settles.
        evidence: That of the labels, and the pictures of the finish and of the runs' endings.
        relative: Takes the folder's own path out of a sentence.
    """
    rates = {link["name"]: link for link in result.get("links", ())}
    used = (goal for goal in found["goals"] if goal["name"] in result.get("triggers", ()))
    used = (goal for goal in used if goal["picture"])  # a kept goal's may have been deleted
    goals = [*map(_goal, used), *map(_unsettled, found["unsettled"])]
    none = "<p>No goal was found: no picture needs different actions at different stages.</p>"
    start = [
        ("Aim", evidence["aim"]),
        ("Start", profile.source.start or "A saved state."),
        ("Controls", str(profile.controls)),
    ]
    finish = _figure(evidence["finish"], "The demonstration", "Where it ended, at rest.", "shown")
    endings = (
        _figure(ending["picture"], ending["title"], escape(ending["words"]))
        for ending in evidence["endings"]
    )
    parts = [
        f"<h1>{escape(profile.name)}</h1>",
        *_summary(result, relative),
        "<h2>The finish</h2>",
        _cards([finish, *endings]),
        *_chapters(result.get("chapters", ())),
        "<h2>Links</h2>",
        _cards([_link(link, rates.get(link["name"])) for link in links]),
        "<h2>Goals</h2>" * bool(result["student"]),
        _cards(goals) if goals else none * bool(result["student"] and not result["goals"]),
        "<h2>What was found</h2>",
        table([*start, *evidence["labels"].items()]),
        *(f"<p>{escape(note)}</p>" for note in evidence["notes"] + evidence["missing"]),
    ]
    return document(profile.name, parts, _STYLE)


def rate_in_words(result: Report) -> Iterator[str]:
    """Sentences that say how a teaching's student did, for the page and the terminal."""
    yield (
        "The student reached the finish in {crossed}/{runs} runs, on new seeds and with sticky "
        "actions. Random play did in {random[crossed]}/{random[runs]}."
    ).format(**result)
    if (aim := result.get("aim")) in _AIMS:
        yield f"The demonstration was taken to be about {_AIMS[aim]}."
    names, furthest = [link["name"] for link in result["links"]], result["furthest"]
    if furthest is None:
        yield "Most runs do not reach the first link."
    elif furthest["link"] != names[-1]:
        yield (
            f"It gets as far as {furthest['link']!r}, link {names.index(furthest['link']) + 1} of "
            f"{len(names)}, in {furthest['reached']}/{result['runs']}."
        )
    if (seconds := result.get("seconds")) and seconds["agent"] is not None:
        agent, shown = seconds["agent"], seconds["demonstration"]
        yield f"A run that crosses takes {agent:.0f} seconds, and the demonstration {shown:.0f}."
    if (levels := result.get("levels")) and levels["different"]:
        yield f"Different seeds meet different levels, after {', '.join(levels['different'])}."
    elif levels and levels["same"]:
        yield (
            f"Each scene looked the same in the {levels['runs']} runs that were compared, so the "
            "rate says nothing of other levels."
        )


def _summary(result: Report, relative: Callable[[str], str]) -> Iterator[str]:
    rate = list(rate_in_words(result)) if result["student"] else ["Nothing was taught."]
    if result.get("blind"):
        rate.append("Blind replay crossed {crossed}/{runs}.".format(**result["blind"]))
    title = "It works." if result["verdict"] == "ship" else "Refused."
    yield f'<p class="{result["verdict"]}"><b>{title}</b> {escape(" ".join(rate))}</p>'
    yield from (
        f"<p><b>Warning.</b> {escape(relative(warning))}</p>" for warning in result["warnings"]
    )
    for cause in result["causes"]:
        yield f"<p><b>Cause: {escape(cause['kind'])}.</b> {escape(relative(cause['detail']))}</p>"
        if cause["film"]:
            yield f'<img alt="A run that shows it" src="{_source(cause["film"], "gif")}">'
    if result["student"] and (film := Path(result["evaluation"], "film.gif")).exists():
        yield f'<h2>The best run</h2><img alt="The best run" src="{_source(film, "gif")}">'


def _chapters(chapters: Sequence[Report]) -> list[str]:
    words = "From {links[0]} to {last}. From where the one before ends, {crossed}/{runs} crossed."
    rows = [
        (f"Chapter {number}", words.format(**chapter, last=chapter["links"][-1]))
        for number, chapter in enumerate(chapters, 1)
    ]
    return ["<h2>Chapters</h2>", table(rows)] * bool(rows)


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
    reached = "" if rate is None else "Reached in {reached} runs.".format(**rate)
    return _figure(
        link["picture"], link["name"], f"<code>{escape(link['done'])}</code><br>{reached}"
    )


def _goal(goal: Report) -> str:
    words = (
        (
            goal.get("purpose")
            or "It tells the way to {} from the way to {}.".format(*goal["between"])
        )
        + " The bright part is its trigger, which caught {caught} of {occurrences}, and fired "
        "falsely on {false_fires:,} of {probed:,} rows.".format(**goal)
    )
    return _figure(goal["picture"], goal["name"], escape(words))


def _unsettled(conflict: Report) -> str:
    words = "Nothing on the screen tells the way to {} from the way to {}."
    return _figure(
        conflict["picture"], "No trigger", escape(words.format(*conflict["between"])), "both"
    )
