"""From demonstrations to a profile: the start, the controls, the labels and the links."""

from __future__ import annotations

import contextlib
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gb_pixel_env.common.files import write_whole
from gb_pixel_env.common.models import blame
from gb_pixel_env.common.selector import Selector
from gb_pixel_env.common.toml_files import read_toml
from gb_pixel_env.controls import FRAMES_A_SECOND, MOST_ACTIONS, Controls
from gb_pixel_env.demos.demo_file import Demo
from gb_pixel_env.demos.replaying import read_demo_for
from gb_pixel_env.discovery.chords import missing_chords, needs_start, with_chords
from gb_pixel_env.discovery.demo_replay import DemoReplay
from gb_pixel_env.discovery.findings import Findings
from gb_pixel_env.discovery.flicker import find_flicker
from gb_pixel_env.discovery.found_profile import FoundProfile, profile_text
from gb_pixel_env.discovery.input_prober import DIRECTIONS
from gb_pixel_env.discovery.label_set import LabelSet
from gb_pixel_env.discovery.memory import Equals
from gb_pixel_env.discovery.positions import AXES
from gb_pixel_env.discovery.surroundings import Surroundings, look_around
from gb_pixel_env.discovery.takeover import Takeover, at_power_on, take_over, try_buttons
from gb_pixel_env.discovery.trips import TripLog
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.errors import BadInput, CannotTeach, Damaged
from gb_pixel_env.evaluation.finish import RESTS, wait_out_fade
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.labels import AREA, FREE, GAME_OVER, LIVES
from gb_pixel_env.games.profile_file import FORMAT, LONGEST_JITTER, ROUTE
from gb_pixel_env.games.script import Press, frames_in, write_script
from gb_pixel_env.jobs.stages import Result, digest, fingerprint
from gb_pixel_env.reports.montage import png, screens
from gb_pixel_env.teaching.demonstrated import disabling
from gb_pixel_env.teaching.demonstrated.links import settled_rows
from gb_pixel_env.teaching.demonstrated.outline import Outliner
from gb_pixel_env.teaching.demonstrated.verifying import first_lost
from gb_pixel_env.teaching.demonstrated.walkthrough import Walkthrough, link_pictures, rows_met
from gb_pixel_env.teaching.teachers.transition_model import STAGE
from gb_pixel_env.teaching.verdict import STICKY

MOST_DEMOS, MOST_DECISIONS = 8, 360_000  # for all of them together: ten hours at 6 frames each
LINKS, FINISH_PICTURE = "links.png", "finish.png"
PATIENCE = 4  # the budget is this many times the longest demonstration
_STALL = 8  # a run has stalled after this many times the longest way from link to link
_RESTING = Press(None, 0, RESTS[0])  # so that a door at a demonstration's end is passed
_OF_THE_ROUTE = ("route", "goals", "scenes", "oracle")


class DemoAnalysis:
    """Finds a profile from demonstrations.

    Building one reads the demonstrations, and refuses a bad one before any long work.

    Args:
        actions: They replace the profile's, and those that are found.
        parts: More demonstrations, which begin on the way, each with its state.
        until: The last link that is to be taught.
        keep_detours: Whether rooms that the finish does not depend on are links too.
        disabled: Findings to switch off, beside those that the profile names.

    Attributes:
        paths: The demonstrations, longest first, so that the order that they came in is no matter.
            Takeovers and parts come last. Beside a whole one, they only show more of its way.
        unpressable: What the demonstrations need to press, and the user's actions leave out.
        decisions: The length of them all.
        demos_key: Covers the demonstrations alone.
    """

    def __init__(
        self,
        game: GBPixelEnv,
        paths: Sequence[Path],
        actions: Sequence[str] | None,
        seed: int,
        *,
        parts: Mapping[Path, Path] = {},
        until: str | None = None,
        keep_detours: bool = False,
        disabled: Sequence[str] = (),
    ) -> None:
        if (count := len(paths) + len(parts)) > MOST_DEMOS:
            raise BadInput(f"There are {count} demonstrations. Give at most {MOST_DEMOS}.")
        self._game, self._seed, self._until = game, seed, until
        self._found = FoundProfile(game)
        with blame(game.profile.where, "disabled"):
            self.disabled = disabling.checked([*game.profile.source.disabled, *disabled])
        read = {path: read_demo_for(path, game) for path in paths}
        self.paths = sorted(read, key=lambda path: _rank(read[path]))
        self._whole = sum(demo.takeover_frame is None for demo in read.values()) or len(read)
        longest, self._keep_detours = read[self.paths[0]], keep_detours
        _refuse_if_long(
            sum(frames_in(demo.presses) for demo in read.values()),
            max(game.controls.frames, Controls().frames),
        )
        with at_power_on(game, longest.start or ()) as prober:
            self._steering, controls = try_buttons(
                prober, game.profile, longest.presses, shown=True
            )
        self._demos = [take_over(game, read[path], path, self._steering) for path in self.paths]
        self._content, self._why = self._first_content(self._demos[0], controls, actions)
        with self._found.open(self._content) as opened:
            self._controls = opened.controls
        self.unpressable = self._add_chords()
        self._add_blend()
        self._states: dict[str | None, dict[str, Any]] = {None: {}}
        for path, part in sorted(self._read_parts(parts).items(), key=lambda pair: digest(pair[1])):
            self.paths.append(path)
            self._demos.append(part)
        _refuse_if_long(sum(frames_in(demo.presses) for demo in self._demos), self._controls.frames)
        self.decisions = sum(map(self._rows, self._demos))
        self._known: tuple[Any, ...] = self._content, self._why, (), ()
        self.demos_key = digest(self._demos)
        start = game.state_sha256 or game.rom.battery_sha256
        inputs = self._content, start, self.demos_key, game.emulator.name
        self.key = digest(*inputs, seed, until, keep_detours)

    def _read_parts(self, parts: Mapping[Path, Path]) -> dict[Path, Takeover]:
        read = {}
        for path, state in parts.items():
            with self._found.open(
                self._content, **(start := {"state": state, "battery": None})
            ) as game:
                read[path] = Takeover((), read_demo_for(path, game).whole, 0, game.state_sha256)
                self._states[game.state_sha256] = start
        return read

    def _first_content(
        self, demo: Takeover, controls: Mapping[str, Any], actions: Sequence[str] | None
    ) -> tuple[dict[str, Any], dict[str, str]]:
        own = disabling.without(_without_route(self._found.portable_content()), self.disabled)
        for key in ("last_link", "finish"):  # an earlier teaching's
            own.pop(key, None)
        if recovery := own.pop("recovery", None):
            own["actions"] = list(self._game.controls.without(recovery).actions)
        own["sound"] = self._game.sound
        own |= {"disabled": sorted(self.disabled)} if self.disabled else {}
        keys = {"sticky": STICKY} | self._found.unless_given(controls)
        keys = disabling.without(keys, self.disabled)
        why = {key: reason for key, reason in controls["why"].items() if key in keys}
        keys |= {} if self._game.from_state else {"start": write_script(demo.start)}
        if actions is not None:
            own["actions"] = list(actions)
            why.pop("actions", None)
        return own | {key: value for key, value in keys.items() if key not in own}, why

    def _add_chords(self) -> list[str]:
        """Give found actions all that the demonstrations need. Returns what is still missing."""
        missing: list[str] = []
        for demo in () if disabling.CHORDS in self.disabled else self._demos:
            with at_power_on(self._game, demo.start) as prober:
                missing += missing_chords(prober, demo.presses, self._controls.actions)
            missing += ["start"] * (needs_start(demo.presses) and "actions" in self._why)
        missing = list(dict.fromkeys(missing))
        ways = [
            way
            for way in (AXES["x"] if self._steering.jump else DIRECTIONS)
            if way in self._controls.actions
        ]
        if not missing or "actions" not in self._why:
            return missing
        if len(actions := with_chords(self._controls.actions, missing, ways)) > MOST_ACTIONS:
            raise CannotTeach(
                f"The actions cannot do it: with {', '.join(missing)}, there would be over "
                f"{MOST_ACTIONS}. Choose those that the game needs, with --actions."
            )
        self._content["actions"] = actions
        self._why["actions"] += f" The demonstration also needs {', '.join(missing)}."
        return []

    def _add_blend(self) -> None:
        """Something may blink only later in the game, as a player does who is hurt."""
        for demo in () if disabling.BLEND in self.disabled else self._demos:
            if "blend" in self._content:
                return
            with at_power_on(self._game, demo.start) as prober:
                state = prober.emulator.save()
                if found := find_flicker(prober, state, demo.presses, self._controls.frames):
                    self._content["blend"], self._why["blend"] = found

    def work(self, folder: Path, workers: int) -> Result:
        """Analyse, and write the profile, each link's picture, the landmark and the walkthrough."""
        content, why = dict(self._content), dict(self._why)
        with contextlib.ExitStack() as opened:

            def retrace(demo: Takeover, more: Mapping[str, Any] = {}) -> DemoReplay:
                keys = _merged(content, more) | {"start": write_script(demo.start)}
                game = self._found.open(keys, sticky=0, **self._states[demo.state])
                opened.enter_context(game)
                return DemoReplay(
                    game, (*demo.presses, _RESTING), Walkthrough.SAVES, demo.shown_from
                )

            order, demos, around = self._look_around(list(map(retrace, self._demos)), workers)
            findings, notes = self._hold_lost(content, around.findings)
            self._known = content, why, findings.found, notes
            main, motion = self._demos[order[0]], findings.label_set.motion(around.log)
            settled = settled_rows(demos[0], findings, motion)
            outliner = Outliner(
                demos[0],
                self._rows(main),
                self.paths[order[0]],
                around._replace(findings=findings),
                motion,
                settled,
                content,
                lambda more: retrace(main, more),
                self._until,
                self._keep_detours,
                self.disabled,
            )
            outline, demo, landmark = outliner.outline()
            findings, taught = outline.findings, outliner.taught(outline)
            played = [(demo, settled, outline.on_the_way)]
            for index, plain in zip(order[1:], demos[1:], strict=True):
                rows = settled_rows(
                    plain, findings, around.findings.label_set.motion(TripLog([plain.trip]))
                )
                played.append((retrace(self._demos[index], outline.content), rows, rows | True))
            end = rows_met(demo, taught, outline.on_the_way)[-1]
            walkthrough = Walkthrough.of(played, taught, findings.label_set.size)
            pictures = link_pictures(demo, taught)
            demo.go_to(max(end, self._rows(main) * (len(taught) == len(outline.keys["links"]))))
            if outline.keys["aim"] == ROUTE:
                wait_out_fade(demo.game)
            write_whole(folder / FINISH_PICTURE, png(demo.game.emulator.rgb()))
            idle = retrace(
                main._replace(presses=(Press(None, 0, LONGEST_JITTER),)), outline.content
            )
            if (safe := _safe_frames(idle)) < LONGEST_JITTER and "jitter_frames" not in content:
                content["jitter_frames"] = safe // 2
                why["jitter_frames"] = f"A player who waits at the start fails in {safe} frames."
        longest = max(frames_in(demo.presses) for demo in self._demos[: self._whole])
        budget = math.ceil(PATIENCE * longest / self._controls.frames)
        if "budget" not in content or outline.extended:
            content["budget"] = max(budget, content.get("budget", 0))
        stall = _STALL * int(np.bincount(walkthrough.trips[0].labels[STAGE]).max())
        if outline.extended or "aim" not in content:  # or else the user may have chosen
            stall = max(stall, content.pop("patience", 0))
            content |= {"patience": stall} if stall < content["budget"] else {}
        content, why = (
            content | {k: v for k, v in outline.content.items() if k != "labels"},
            why | outline.why,
        )
        if outline.restart and "actions" in why:
            content["actions"] = [*content["actions"], outline.restart]
            why["actions"] += (
                f" {outline.restart.upper()} restarts a level, to get out of a dead end."
            )
            walkthrough = walkthrough.with_action(outline.restart)
        missing = [
            f"Not found: {name}, since {reason}." for name, reason in findings.missing.items()
        ]
        notes += outline.notes
        self._known = content, why, outline.found, notes + missing
        write_whole(folder / catalogue.PROFILE, self.text_so_far())
        walkthrough.save(folder)
        if landmark:
            landmark.save(folder)
        write_whole(folder / LINKS, screens(pictures))
        for number, (_, screen) in enumerate(pictures, 1):
            write_whole(picture_of(folder, number), png(screen))
        return {
            "aim": outline.why["aim"],
            "labels": {label.name: label.evidence for label in outline.found},
            "demos": [fingerprint(self._demos[index]) for index in order],
            "notes": notes,
            "missing": missing,
            "seconds": end * self._controls.frames / FRAMES_A_SECOND,
        }

    def _rows(self, demo: Takeover) -> int:
        return math.ceil(frames_in(demo.presses) / self._controls.frames)

    def _look_around(
        self, demos: Sequence[DemoReplay], workers: int
    ) -> tuple[list[int], list[DemoReplay], Surroundings]:
        """The demonstrations' indices and replays, the furthest first, and the labels."""
        game, order = demos[0].game, list(range(len(demos)))
        given = replace(LabelSet.given(game.profile), cell=())
        findings = Findings(
            given,
            set(game.profile.labels),
            disabling.label_set_fields(self.disabled),
            game.rom.colour,
        )

        def look() -> Surroundings:
            trips, rows = (
                [demos[i].trip for i in order],
                [self._rows(self._demos[i]) for i in order],
            )
            return look_around(
                game, findings.with_steering(self._steering), trips, rows, self._seed, workers
            )

        around = look()
        scenes = [around.findings.label_set.scenes(demo.trip) for demo in demos[: self._whole]]
        passes = [[other[-1] in visited for other in scenes] for visited in scenes]
        order[: self._whole] = sorted(range(self._whole), key=lambda index: -sum(passes[index]))
        if not all(passed := passes[order[0]]):
            raise BadInput(
                f"{self.paths[passed.index(False)]} ends in a scene that {self.paths[order[0]]} "
                "never enters, so they have different finishes. Leave one out, or play it further."
            )
        return order, [demos[i] for i in order], look() if order[0] else around

    def _hold_lost(self, content: dict[str, Any], findings: Findings) -> tuple[Findings, list[str]]:
        """Drop a found game over that a demonstration plays on after, on any of its frames."""
        lost = findings.label_set.lost
        if lost is None:
            return findings, []
        text = f"{findings.name_of(lost)}=1" if isinstance(lost, Equals) else content["lost"]
        found, whole = (
            re.fullmatch(f"({GAME_OVER}|failed)_*=1", text),
            _merged(content, {"labels": findings.entries}),
        )
        for demo, path in zip(self._demos[: self._whole], self.paths, strict=False):
            with self._found.open(whole | {"start": write_script(demo.start)}) as game:
                second = first_lost(
                    game, demo.presses, Selector.parse(text), () if found else game.profile.links
                )
            if second is None:
                continue
            fault = (
                f"{text} holds {second:.0f} seconds into {path.name}, which goes on to its finish"
            )
            if not found:
                raise CannotTeach(
                    f"Runs would end as lost: {fault}. Correct or delete the profile's 'lost'."
                )
            kept = disabling.without(content, [disabling.LOST])
            content.clear()
            content.update(kept)
            dropped = replace(findings, label_set=replace(findings.label_set, lost=None))
            return dropped, [
                f"No run ends as lost. The best sign of a game over is wrong: {fault}."
            ]
        return findings, []

    def text_so_far(self, **more: str) -> bytes:
        """The profile, as far as it is known. It gets those ``more`` keys too."""
        content, why, found, notes = self._known
        text = profile_text(content | more, why, found, notes, "teach", self._found.own_text())
        return text.encode()

    def open(self, folder: Path) -> GBPixelEnv:
        """The game under the profile that :meth:`work` wrote there, which names no other file."""
        content = read_toml(path := folder / catalogue.PROFILE, "game profile", FORMAT)
        goals = content.get("goals", [])
        if content.keys() & {"extends", "state", "battery", "finish"} or not (
            isinstance(goals, list) and all(isinstance(goal, dict) for goal in goals)
        ):
            raise Damaged(f"{path} is not as teach wrote it. Delete {folder}.")
        return self._found.open(path)


def picture_of(folder: Path, link: int) -> Path:
    return folder / f"link-{link:03}.png"


def _rank(demo: Demo) -> tuple[bool, int, str]:
    return demo.takeover_frame is not None, -frames_in(demo.whole), write_script(demo.whole)


def _safe_frames(idle: DemoReplay) -> int:
    """How long that replay goes before it fails, if it does."""
    labels, lost = idle.trip.labels, idle.game.profile.lost
    fails = np.diff(labels.get(LIVES, np.zeros(len(idle.trip)))) < 0
    fails |= np.diff(1 * lost.mask(labels)) > 0 if lost else False
    return (int(fails.argmax()) + 1 if fails.any() else len(fails)) * idle.game.controls.frames


def _refuse_if_long(frames: int, each: int) -> None:
    if frames // each > MOST_DECISIONS:
        raise BadInput(
            f"The play after the start lasts {frames // each:,} decisions of {each} frames, and "
            f"the most is {MOST_DECISIONS:,}. Give less, or move the word go further on."
        )


def _merged(content: Mapping[str, Any], more: Mapping[str, Any]) -> dict[str, Any]:
    return {**content, **more, "labels": content.get("labels", {}) | more.get("labels", {})}


def _without_route(content: dict[str, Any]) -> dict[str, Any]:
    """A profile's content without its route and that route's goals.

    What the route says of the position and of being free is kept, as labels.
    """
    if (route := content.get("route")) is None:
        return content
    formulas = dict(zip((AREA, "x", "y"), route.get("position", ()), strict=False))
    if "free" in route:
        formulas[FREE] = re.sub("(?<![<>!=])=(?!=)", "==", route["free"]).replace(",", " and ")
    labels = content.get("labels", {})
    labels = labels | {
        name: {"formula": formula} for name, formula in formulas.items() if name not in labels
    }
    return {key: value for key, value in content.items() if key not in _OF_THE_ROUTE} | {
        "labels": labels
    }
