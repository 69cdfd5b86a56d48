"""What a demonstration is after: somewhere to get to, a score, or staying alive."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gb_pixel_env.discovery.demo_replay import DemoReplay
from gb_pixel_env.discovery.findings import Findings, FoundLabel
from gb_pixel_env.discovery.memory import Equals, Mask, Values
from gb_pixel_env.discovery.motion import Motion
from gb_pixel_env.discovery.surroundings import Surroundings
from gb_pixel_env.discovery.targets import find_targets
from gb_pixel_env.errors import CannotTeach
from gb_pixel_env.games.labels import OFFSETS
from gb_pixel_env.games.profile_file import ROUTE, SCORING, SURVIVING
from gb_pixel_env.teaching.demonstrated.links import COUNT, END, Event, goes_somewhere

_STEPS = 5  # links, along a score or a time
_HEALTH_SLACK = 4  # a run may end with this part of its first health less than the demonstration
_WHY = {
    ROUTE: "The demonstration gets somewhere, so the agent must get there too.",
    SCORING: "The demonstration gets nowhere, but it scores, so the agent must score as much.",
    SURVIVING: "The demonstration gets nowhere, but it survives, so the agent must last as long.",
}
_NO_AIM = {
    None: "It passes no door, nothing was found to count its score, and random play was not seen "
    "to fail. So nothing tells what it is after. Play it further, or add to the profile a link, "
    "a label called score, or a 'lost'.",
    ROUTE: "A route needs a player or pieces, and nothing that the buttons steer was found. Add "
    "the labels x and y to the profile, or choose another aim.",
    SCORING: "No number only rises during it. Add a label called score to the profile.",
    SURVIVING: "Nothing was found that tells when the game is lost. Add a 'lost' to the profile.",
}


class Aim(NamedTuple):
    """One of a profile's aims, with the findings that it needs, and a sentence that says why."""

    kind: str
    findings: Findings
    why: str


def choose_aim(
    around: Surroundings, motion: Motion, settled: Mask, given: str | None, actions: Sequence[str]
) -> Aim:
    """The aim that is ``given``, or else the first that fits. With none, ``CannotTeach``."""
    findings = around.findings
    scoring = findings.without_pieces().with_label("score", around.counts.score)
    timed = findings.without_pieces().with_label("score", around.counts.clock)
    possible = {
        ROUTE: findings.label_set.placed,
        SCORING: bool(scoring.label_set.score),
        SURVIVING: bool(findings.label_set.lost or findings.label_set.lives or around.counts.clock),
    }
    order = [SCORING, SURVIVING, ROUTE]
    if possible[ROUTE] and goes_somewhere(motion, findings, settled):
        order = [ROUTE]
    if (kind := given or next(filter(possible.get, order), None)) is None or not possible[kind]:
        raise CannotTeach(f"The demonstration cannot be taught. {_NO_AIM[given]}")
    if kind == SCORING and (score := scoring.label_set.score):
        for axis, found in find_targets(around.log, score(around.log), actions).items():
            scoring = scoring.with_label(OFFSETS[axis], found)
    return Aim(kind, {SCORING: scoring, SURVIVING: timed}.get(kind, findings), _WHY[kind])


def counted_links(
    aim: Aim, demo: DemoReplay, last: int, taken: Any
) -> tuple[list[Event], list[FoundLabel]]:
    """Even steps up to the score or the time on the row ``last``, and any labels for the time."""
    label_set, labels = aim.findings.label_set, []
    if label_set.score:  # the game's own clock is best, since it stands still on a title
        name, values = aim.findings.name_of(label_set.score), label_set.score(demo.trip)[: last + 1]
    else:
        name, values = "time", np.arange(last + 1)
        entries: dict[str, Any] = {"always": {"formula": "1"}, name: {"age": "always"}}
        labels = [FoundLabel(name, entries, "The decisions so far.")] * (name not in taken)
    begin = _set_from(values)
    reached = np.unique(values[begin:][values[begin:] > values[begin]])
    steps = np.unique(
        reached[np.ceil(np.linspace(0, len(reached), _STEPS + 1)[1:]).astype(int) - 1]
    )
    rows = (begin + np.searchsorted(values[begin:], steps)).tolist()
    events = [Event(COUNT, f"{name}<={values[begin]}", begin, begin)] * bool(begin)
    events += [
        Event(COUNT, f"{name}>={step}", row, row) for step, row in zip(steps, rows, strict=True)
    ]
    events[-1] = events[-1]._replace(kind=END)
    return events, labels


def failure_label(aim: Aim, demo: DemoReplay, last: int, name: str) -> FoundLabel | None:
    """A label for the end of a run that has nowhere to get to, so that it gets no second try."""
    findings, label_set = aim.findings, aim.findings.label_set
    entries: dict[str, dict[str, Any]] = {}
    terms = [findings.name_of(label_set.lost)] if isinstance(label_set.lost, Equals) else []
    if label_set.lives:
        health = label_set.lives(demo.trip)[: last + 1]
        least = health.min() - health.max() // _HEALTH_SLACK if aim.kind == SURVIVING else 1
        terms += [f"{findings.name_of(label_set.lives)} < {max(least, 1)}"] * bool(health.min())
    if label_set.score and not terms:
        score, values = findings.name_of(label_set.score), label_set.score(demo.trip)[: last + 1]
        before, is_set, was_set = (f"{name}_part_{number}" for number in (1, 2, 3))
        entries[before] = {"before": score}
        entries[is_set] = {"since": f"{score}<={values[_set_from(values)]}"}
        entries[was_set] = {"before": is_set}
        terms.append(f"{score} < {before} and {was_set}")
    entries[name] = {"formula": " or ".join(terms)}
    return FoundLabel(name, entries, "A run fails when this holds.") if terms else None


def _set_from(values: Values) -> int:
    """The row from which a count only rises. Until the game has set it, it may hold anything."""
    return int(np.flatnonzero(np.diff(values) < 0).max(initial=-1)) + 1
