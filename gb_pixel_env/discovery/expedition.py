"""What ``explore`` does: get in, find the controls, explore, and write it down."""

from __future__ import annotations

import contextlib
import itertools
import shlex
import time
from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gb_pixel_env.common.files import replace_keeping, write_json, write_whole
from gb_pixel_env.controls import MOST_ACTIONS
from gb_pixel_env.demos.demo_file import pack_demo
from gb_pixel_env.demos.replaying import demo_of, keep_start
from gb_pixel_env.discovery import scene_demos, skip_title
from gb_pixel_env.discovery.explorer import Explorer
from gb_pixel_env.discovery.findings import Findings
from gb_pixel_env.discovery.found_profile import FoundProfile, profile_text
from gb_pixel_env.discovery.input_prober import DIRECTIONS
from gb_pixel_env.discovery.memory import Equals
from gb_pixel_env.discovery.steering import MOMENTS
from gb_pixel_env.discovery.takeover import at_power_on, try_buttons
from gb_pixel_env.discovery.trials import HOLD
from gb_pixel_env.discovery.trip_player import PlayedTrip
from gb_pixel_env.discovery.trips import Trip
from gb_pixel_env.emulators.diagnosis import why_it_stops
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.errors import Damaged
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.labels import AREA
from gb_pixel_env.games.script import Press, frames_in, write_script
from gb_pixel_env.jobs.outputs import replace_outputs
from gb_pixel_env.jobs.pool import Workers, in_order
from gb_pixel_env.jobs.stages import StageCache
from gb_pixel_env.jobs.worker import HUNG, Lost
from gb_pixel_env.reports import scene_map

KIND, ARCHIVE, SCENES, REPORT = "explore", "archive", "scenes", "report.html"
FINDINGS = "findings.json"
OUTPUTS = catalogue.PROFILE, ARCHIVE, SCENES, REPORT, FINDINGS
MOST_SCENES, MINUTES = 250, 7
_DECISIONS, _SHORT = 80_000, 12  # twice as many are played if each has fewer frames than this
_TO_WRITE = 130  # seconds after the time for exploring is up
_NOT_BEGUN = (
    "The directions do nothing where the start ends, so the game may not have begun. "
    "Try presses with gbpixel look, and give those that work as a profile's start."
)
_WHY_START = {
    skip_title.PLAYER: "After this, the directions move a player.",
    skip_title.CURSOR: "After this, the directions change the picture, but no player glides about.",
    skip_title.NOTHING: "The directions did nothing after this, or after any other presses tried.",
}


class Expedition:
    """One run of ``explore``. It resumes by its cached way in, and by a file for each trip.

    Args:
        on_progress: Told what is being done, how much of it is, and out of how much.

    Attributes:
        recipe: What a folder must have been explored with, to be carried on.
    """

    def __init__(
        self,
        game: GBPixelEnv,
        *,
        seed: int,
        workers: Workers,
        on_progress: Callable[[str, int, int | None], None],
    ) -> None:
        self._given, self._seed, self._workers = game, seed, workers
        self._found = FoundProfile(game)
        self.name = self._found.name
        self.recipe = {
            "rom_sha1": game.rom.sha1,
            "profile_sha256": game.profile.sha256,
            "state_sha256": game.state_sha256,
            "battery_sha256": game.rom.battery_sha256,
            "emulator": game.emulator.name,
            "sound": game.sound or None,  # a folder that does not say had none
            "seed": seed,
        }
        self._tell = on_progress

    def run(self, folder: Path, decisions: int | None, minutes: int) -> dict[str, Any]:
        """Fill ``folder``, and return the keys of an ``ExploreResult``."""
        deadline = time.monotonic() + 60 * minutes
        self._tell("getting into the game", 0, None)
        _, way_in = StageCache(folder / ARCHIVE).stage("way", "in", lambda _: self._get_in())
        content = self._found.own_content() | way_in["keys"]
        actions = list(self._found.open(content).controls.actions)
        if "start" not in actions and len(actions) < MOST_ACTIONS:  # some games wait for it
            actions.append("start")
        with self._found.open(content, actions=actions) as game:
            usual = _DECISIONS * (2 if game.controls.frames < _SHORT else 1)
            explorer, warnings = self._explore(game, folder / ARCHIVE, decisions or usual, deadline)
            findings = explorer.findings
            explorer.sort_trips(replace(findings.label_set, cell=()))
            notes, profile = _notes(game, way_in["found"], findings), folder / catalogue.PROFILE
            warnings += _write_profile(profile, content, way_in["why"], findings, notes)
            scenes, frames, left_out = self._write_scenes(
                game, explorer, findings, profile, deadline + _TO_WRITE
            )
        shown = {scene[AREA] for scene in scenes}
        result = {
            "profile": str(profile),
            "scenes": scenes,
            "report": str(folder / REPORT),
            "in_play": way_in["found"],
            "start": content.get("start", ""),
            "controls": game.profile.controls.content(),
            "harmless": list(game.profile.harmless),
            "labels": {label.name: label.evidence for label in findings.found},
            "not_found": findings.missing,
            "notes": notes + warnings + left_out,
            "doors": [
                {"from": a, "to": b, "times": cells.total(), "at": _at(cells, findings)}
                for (a, b), cells in explorer.archive.doors.items()
                if findings.label_set.scene and {a, b} <= shown
            ],
            "cells": sum(map(len, explorer.archive.areas.values())),
            "decisions": explorer.decisions,
            "frames": way_in["frames"] + explorer.decisions * game.controls.frames + frames,
            "out": str(folder),
        }
        page = scene_map.page(self.name, result, way_in["why"], findings.found)
        write_whole(folder / REPORT, page.encode(errors="replace"))
        write_json(folder / FINDINGS, "findings", 1, result)
        return result

    def _get_in(self) -> dict[str, Any]:
        """The profile's keys for the start and the controls, with the evidence for them."""
        game, keys = self._given, dict[str, Any](sound=self._given.sound)
        with at_power_on(game) as prober:
            if not (game.profile.start or game.from_state):
                keys["start"] = write_script(skip_title.get_in(prober, self._seed).presses)
            with self._found.open(self._found.own_content() | keys) as started:
                started.reset()
                state = started.emulator.save()
            found = skip_title.what_moves(prober.respond(state))
            ways = np.random.default_rng([self._seed, 8]).choice(DIRECTIONS, MOMENTS).tolist()
            prober.emulator.load(state)
            walk = [Press(way, HOLD // 2, HOLD) for way in ways]
            _, controls = try_buttons(prober, game.profile, walk, shown=False)
        why = {"start": _WHY_START[found], **controls["why"]}
        keys |= self._found.unless_given(controls)
        if game.sound and game.profile.sound is None:
            why["sound"] = "Without the sound chip, the game stops dead."
        why = {key: reason for key, reason in why.items() if key in keys}
        return {"keys": keys, "why": why, "found": found, "frames": prober.frames}

    def _explore(
        self, game: GBPixelEnv, folder: Path, decisions: int, deadline: float
    ) -> tuple[Explorer, list[str]]:
        """Read back the folder's trips and play more. Returns the explorer, and any warnings."""
        explorer, stored, warnings = Explorer(game, self._seed), set(), []

        def path(number: int) -> Path:
            return folder / f"trip-{number:05}.npz"

        def earlier() -> Iterator[PlayedTrip | Lost]:
            with contextlib.suppress(Damaged):  # then it is played again, and those after it too
                for number in itertools.takewhile(lambda n: path(n).exists(), itertools.count()):
                    empty = not path(number).stat().st_size
                    result = Lost(HUNG) if empty else PlayedTrip(Trip.load(path(number)))
                    stored.add(number)
                    yield result

        lost = 0
        with contextlib.closing(explorer.travel(self._workers, earlier=earlier())) as results:
            for number, result in enumerate(results):
                lost += isinstance(result, Lost)
                if number not in stored:
                    packed = b"" if isinstance(result, Lost) else result.trip.pack()
                    write_whole(path(number), packed)
                self._tell("exploring", min(explorer.decisions, decisions), decisions)
                if explorer.decisions >= decisions and number >= lost:
                    break
                if number not in stored and time.monotonic() > deadline:
                    warnings.append(
                        f"Time ran out after {explorer.decisions:,} of {decisions:,} decisions. "
                        "Give the same command again to carry on, or more --minutes."
                    )
                    break
        if lost:
            warnings.append(f"{lost} trips crashed the emulator, and were left out.")
        explorer.finish()
        return explorer, warnings

    def _write_scenes(
        self,
        game: GBPixelEnv,
        explorer: Explorer,
        findings: Findings,
        profile: Path,
        deadline: float,
    ) -> tuple[list[dict[str, Any]], int, list[str]]:
        """Write each scene's files. Returns the scenes, the frames played, and any warnings."""
        archive, scene = explorer.archive, findings.label_set.scene
        label = findings.name_of(scene) if scene else None
        folder, frames, warnings = profile.with_name(SCENES), 0, []
        areas: list[Hashable] = [None]
        if scene and archive.arrivals:
            areas = sorted(archive.arrivals, key=lambda area: archive.arrivals[area].length)
        if len(areas) > MOST_SCENES:
            warnings.append(f"Of {len(areas):,} scenes, only the nearest {MOST_SCENES} are shown.")
            del areas[MOST_SCENES:]
        ways = (
            scene_demos.ways_to(area, archive, explorer.trips, game.controls, self._seed)
            for area in areas
        )
        files: dict[str, bytes] = {}
        scenes: list[dict[str, Any]] = []
        with self._found.open(profile) as found:
            results = in_order(scene_demos.DemoMaker(game, found, label), ways, self._workers)
            for done, (made, area) in enumerate(zip(results, areas, strict=True), 1):
                self._tell("writing the demonstrations", done, len(areas))
                if scenes and time.monotonic() > deadline:
                    warnings.append(
                        f"Time ran out with {len(areas) - done + 1} far scenes unwritten. For them "
                        f"all, give the same command with --decisions {explorer.decisions}."
                    )
                    results.close()
                    break
                if made is None or isinstance(made, Lost):
                    warnings.append(f"The way to map {area} did not replay, so it is left out.")
                    continue
                frames += made.frames
                demo = folder / f"scene-{len(scenes) + 1:03}.demo"
                start = () if game.from_state else game.profile.start
                about = "The start" if label is None else f"The way to {label} {area}"
                picture = demo.with_suffix(".png")
                files[demo.name] = pack_demo(demo_of(game, start, made.presses), about)
                files[picture.name] = made.picture
                scenes.append(
                    {
                        "demo": str(demo),
                        "picture": str(picture),
                        AREA: area,
                        "frames": frames_in(made.presses),
                        "look": shlex.join(["gbpixel", "look", str(profile), "--demo", str(demo)]),
                        "teach": shlex.join(
                            ["gbpixel", "teach", str(profile), "--demo", str(demo)]
                        ),
                    }
                )
        keep_start(game, folder)
        return scenes, frames, warnings + replace_outputs(folder, files)


def _notes(game: GBPixelEnv, found: str, findings: Findings) -> list[str]:
    """What was not found, and why."""
    notes = [f"Not found: {name}, since {why}." for name, why in findings.missing.items()]
    if not findings.label_set.placed:
        notes = [
            f"No player was found, so there is no label for {', '.join(findings.missing)}. "
            "The explorer went by the picture alone."
        ]
    if found == skip_title.NOTHING:
        start = game.profile.start
        cause = None if game.from_state else why_it_stops(game.emulator, game.rom, start)
        notes.append(cause or _NOT_BEGUN)
    return notes


def _write_profile(
    path: Path,
    content: dict[str, Any],
    why: dict[str, str],
    findings: Findings,
    notes: list[str],
) -> list[str]:
    """Write the profile, and return a warning if another had to be moved aside."""
    if isinstance(lost := findings.label_set.lost, Equals):
        content = content | {"lost": f"{findings.name_of(lost)}=1"}
    if pieces := findings.label_set.pieces:
        content = content | {"pieces": list(map(findings.name_of, pieces))}
    earlier = replace_keeping(
        path, profile_text(content, why, findings.found, notes, KIND).encode()
    )
    return [f"The profile that was there before is now {earlier}."] if earlier else []


def _at(cells: Any, findings: Findings) -> list[int] | None:
    """The commonest of a door's cells, in the position's units."""
    if not findings.label_set.placed:
        return None
    cell = cells.most_common(1)[0][0][1:3]
    return [index * size for index, size in zip(cell, findings.label_set.size, strict=True)]
