"""Playing a recorded run again from its seed and buttons, to film it."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from PIL import Image

from gb_pixel_env.errors import BadInput
from gb_pixel_env.evaluation.finish import wait_out_fade
from gb_pixel_env.evaluation.runs import Record, actions_of, read_records, read_settings
from gb_pixel_env.evaluation.setup import GradedRollout, MakeDriver, Setup
from gb_pixel_env.games import catalogue
from gb_pixel_env.reports.film import MOST_FRAMES, write_film
from gb_pixel_env.reports.panel import Panel
from gb_pixel_env.rollout.drivers import RandomDriver

OWN_GAME = "./game"
_SAME_GAME = ("rom_sha1", "state_sha256", "battery_sha256", "jitter_frames", "wait")
_HELD = 20  # the finish is shown for that many pictures


def film_run(
    rollout: GradedRollout,
    seed: int,
    actions: Sequence[int],
    path: Path,
    *,
    shown: Container[int] | None = None,
    most: int = MOST_FRAMES,
) -> None:
    """Replay a record's seed and buttons into a GIF of the decisions ``shown``.

    By default that is all of them, or of a run with over ``most``, every second or third.
    """
    if shown is None:
        shown = range(len(actions), -1, -(1 + len(actions) // most))
    write_film(_frames(rollout, seed, actions, shown), path, rollout.game.controls.frames)


def caption_of(rollout: GradedRollout, decision: int, *, action: bool = True) -> str:
    """The decision's number, the action that led to it, and the last link that was reached."""
    caption, grader = f"Decision {decision:,}", rollout.grader
    if (pressed := rollout.game.last_action) is not None and decision and action:
        caption += f" ({rollout.game.controls.actions[pressed]})"
    if grader and (reached := len(grader.reached)):
        caption += f", link {reached} of {len(grader.links)}: {grader.links[reached - 1].name}"
    return caption


def _frames(
    rollout: GradedRollout, seed: int, actions: Sequence[int], shown: Container[int]
) -> Iterator[Image.Image]:
    panel, grader = Panel(rollout.goals.machine), rollout.grader
    for decision, (observation, *_) in enumerate(rollout.replay(seed, actions)):
        if decision in shown:
            caption = caption_of(rollout, decision)
            yield panel.paint(rollout.game.emulator.rgb(), observation["pixels"], caption)
    if grader and len(grader.reached) == len(grader.links) and len(actions) in shown:
        stack = wait_out_fade(rollout.game)  # the last link is often at a door, in its fade
        yield from [panel.paint(rollout.game.emulator.rgb(), stack, "The finish")] * _HELD


def replay(
    folder: Path,
    seed: int | None,
    decisions: str | None,
    moved: Mapping[str, Any],
    out: Path,
    guide: MakeDriver,
) -> dict[str, Any]:
    """Film one of a folder's runs. ``moved`` has the paths that have changed.

    ``guide`` plays the way to a link that the run started at.
    """
    record, settings = _chosen(folder, seed), read_settings(folder)
    places = {"game": catalogue.default_game(), **settings.get("paths", {})}
    # An evaluation by teach keeps its game within it.
    places |= {key: folder / path for key, path in places.items() if path == OWN_GAME}
    places |= moved
    if places.get("goals") == "none":
        del places["goals"]
    if settings:  # whatever the profile or the defaults now say
        places["jitter"] = "waits" if settings.get("jitter") == "waits" else "presses"
        places["sound"] = bool(settings.get("sound"))
    controls = record.get("controls") or settings.get("controls")
    places["controls"] = {"blend": 1, **controls} if controls else {}
    if link := settings.get("start_at"):
        places["start_at"] = link, guide
    rollout = Setup(
        driver=lambda *_: RandomDriver(), emulator=settings.get("emulator"), **places
    ).open()
    now = rollout.describe()
    for key in _SAME_GAME if settings else ():
        if settings.get(key) != now.get(key):
            raise BadInput(
                f"The run had {key} = {settings.get(key)}, and this game has {now.get(key)}, so "
                "the buttons would not replay. Give its own --game, --rom, --state or --battery."
            )
    path = out / f"film-{record['seed']}.gif"
    film_run(rollout, record["seed"], actions_of(record), path, shown=_span(decisions, record))
    warnings = [
        f"The run's {part} changed since, so the film may differ from it."
        for part in ("profile", "goals")
        if settings and settings.get(f"{part}_sha256") != now[f"{part}_sha256"]
    ]
    return {
        "seed": record["seed"],
        "failure": record.get("failure"),
        "film": str(path),
        "warnings": warnings,
    }


def _chosen(folder: Path, seed: int | None) -> Record:
    records = sorted(read_records(folder), key=lambda run: run["crossed"])
    record = next((run for run in records if seed in (None, run["seed"])), None)
    if record is None:
        seeds = [run["seed"] for run in records]
        has = f"Its seeds run from {min(seeds)} to {max(seeds)}." if seeds else "It is empty."
        raise BadInput(f"{folder} has no run with that seed. {has}")
    actions_of(record)  # which refuses damaged buttons
    return record


def _span(decisions: str | None, record: Record) -> range | None:
    if decisions is None:
        return None
    match = re.fullmatch(r"(\d{0,9}):(\d{0,9})", "".join(decisions.split()))
    last = len(record["buttons"])
    span = match and range(int(match[1] or 0), min(int(match[2] or last), last) + 1)
    if not span:
        raise BadInput(f"--decisions needs FROM:TO within 0:{last}, not {decisions!r}.")
    return span
