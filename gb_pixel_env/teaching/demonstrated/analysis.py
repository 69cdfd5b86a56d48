"""From demonstrations to a profile: the start, the controls, the labels and the links."""

from __future__ import annotations

import contextlib
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gb_pixel_env.common.files import write_whole
from gb_pixel_env.common.models import blame
from gb_pixel_env.common.selector import Selector
from gb_pixel_env.common.toml_files import read_toml
from gb_pixel_env.controls import MOST_ACTIONS
from gb_pixel_env.demos.replaying import read_demo_for
from gb_pixel_env.discovery.chords import missing_chords, with_chords
from gb_pixel_env.discovery.demo_replay import DemoReplay
from gb_pixel_env.discovery.findings import GAME_OVER, FoundLabel, FoundLabels
from gb_pixel_env.discovery.flicker import find_flicker
from gb_pixel_env.discovery.found_profile import FoundProfile, profile_text
from gb_pixel_env.discovery.label_set import FREE
from gb_pixel_env.discovery.surroundings import find_labels
from gb_pixel_env.discovery.takeover import Takeover, at_power_on, take_over
from gb_pixel_env.discovery.trips import TripLog
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.errors import BadInput, CannotTeach, Damaged
from gb_pixel_env.evaluation.finish import RESTS
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.labels import AREA
from gb_pixel_env.games.profile_file import FORMAT
from gb_pixel_env.games.script import Press, frames_in, write_script
from gb_pixel_env.jobs.stages import Result, digest
from gb_pixel_env.reports.montage import png, screens
from gb_pixel_env.teaching.demonstrated import disabling
from gb_pixel_env.teaching.demonstrated.link_chain import LinkChain, Refinement
from gb_pixel_env.teaching.demonstrated.links import LinkFinder
from gb_pixel_env.teaching.demonstrated.verifying import first_lost
from gb_pixel_env.teaching.demonstrated.walkthrough import Walkthrough
from gb_pixel_env.teaching.teachers.progress_reward import leapt
from gb_pixel_env.teaching.verdict import STICKY

MOST_DEMOS, MOST_DECISIONS = 8, 20_000  # the second is for all of them together
LINKS, FINISH_PICTURE = "links.png", "finish.png"
PATIENCE = 4  # the budget is this many times the longest demonstration
_SAVES, _LAST_ROWS, _ARRIVING = 40, 3, Press(None, 0, 60)
_RESTING = Press(None, 0, RESTS[0])
_OF_THE_ROUTE = ("route", "goals", "scenes", "oracle")
_NO_POSITION = (
    "The teacher needs the player's position, and nothing in memory was seen to follow the "
    "directions along {}. That is usual where the player moves without being steered, or where "
    "there is a board and no player, and teach cannot learn such a game. If this one has a player "
    "who walks, add the labels x and y to the profile."
)


class DemoAnalysis:
    """Finds a profile from demonstrations.

    Building one reads the demonstrations, and refuses a bad one before any long work.

    Args:
        actions: They replace the profile's, and those that are found.
        until: The last link that is to be taught.
        disabled: Findings to switch off, beside those that the profile names.

    Attributes:
        paths: The demonstrations, longest first, so that the order that they came in is no matter.
        unpressable: What the demonstrations need to press, and the user's actions leave out.
        demos_key: Covers the demonstrations alone.
    """

    def __init__(
        self,
        game: GBPixelEnv,
        paths: Sequence[Path],
        actions: Sequence[str] | None,
        seed: int,
        *,
        until: str | None = None,
        disabled: Sequence[str] = (),
    ) -> None:
        if len(paths) > MOST_DEMOS:
            raise BadInput(f"There are {len(paths)} demonstrations. Give at most {MOST_DEMOS}.")
        self._game, self._seed, self._until = game, seed, until
        self._found = FoundProfile(game)
        with blame(game.profile.where, "disabled"):
            self.disabled = disabling.checked([*game.profile.source.disabled, *disabled])
        read = {path: read_demo_for(path, game) for path in paths}
        self.paths = sorted(
            read, key=lambda path: (-frames_in(read[path].whole), write_script(read[path].whole))
        )
        self._demos = [take_over(game, read[path], path) for path in self.paths]
        self._content, self._why = self._first_content(self._demos[0], actions)
        with self._found.open(self._content) as opened:
            self._controls = opened.controls
        decisions = sum(frames_in(demo.presses) for demo in self._demos) // self._controls.frames
        if decisions > MOST_DECISIONS:
            raise BadInput(
                f"The play after the start lasts {decisions:,} decisions of "
                f"{self._controls.frames} frames, and the most is {MOST_DECISIONS:,}. "
                "Give less, or move the word go further on."
            )
        self.unpressable = self._add_chords()
        self._add_blend()
        self._known: tuple[Any, ...] = self._content, self._why, (), ()
        self.demos_key = digest([demo[:2] for demo in self._demos])
        inputs = self._content, game.state_sha256, self.demos_key, game.emulator.name
        self.key = digest(*inputs, seed, until)

    def _first_content(
        self, demo: Takeover, actions: Sequence[str] | None
    ) -> tuple[dict[str, Any], dict[str, str]]:
        own = disabling.without(_without_route(self._found.portable_content()), self.disabled)
        for key in ("last_link", "finish"):  # an earlier teaching's
            own.pop(key, None)
        own["sound"] = self._game.sound
        own |= {"disabled": sorted(self.disabled)} if self.disabled else {}
        keys = {"sticky": STICKY} | self._found.unless_given(demo.controls)
        keys = disabling.without(keys, self.disabled)
        why = {key: reason for key, reason in demo.controls["why"].items() if key in keys}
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
        missing = list(dict.fromkeys(missing))
        if not missing or "actions" not in self._why:
            return missing
        if len(actions := with_chords(self._controls, missing)) > MOST_ACTIONS:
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

    def work(self, folder: Path, workers: int, refinements: Sequence[Refinement] = ()) -> Result:
        """Analyse, and write the profile, each link's picture and landmark, and the walkthrough."""
        content, why = dict(self._content), dict(self._why)
        with contextlib.ExitStack() as opened:

            def retrace(keys: dict[str, Any], demo: Takeover, saves: int = _SAVES) -> DemoReplay:
                game = self._found.open(keys | {"start": write_script(demo.start)}, sticky=0)
                return DemoReplay(opened.enter_context(game), demo.presses, saves)

            actions = list(content.get("actions", self._controls.actions))
            wider = content | {"actions": list(dict.fromkeys([*actions, "start"]))[:MOST_ACTIONS]}
            demos = [retrace(wider, demo) for demo in self._demos]
            findings, log = self._labels(demos, workers)
            notes = self._hold_lost(content, why, findings)
            if "actions" in why and any(_waits_for_start(demo, findings) for demo in demos):
                content["actions"] = list(dict.fromkeys([*actions, "start"]))
            self._known = content, why, findings.found, notes
            played = list(self._demos)
            for i, demo in enumerate(demos):
                if _ends_in_a_door(demo, findings):
                    played[i] = _followed_by(played[i], _ARRIVING)
                    demos[i] = retrace(wider, played[i])
            finder = LinkFinder(findings, log, demos, self.paths)
            main, played = finder.order[0], [played[index] for index in finder.order]

            def seen(found: Sequence[FoundLabel], demo: Takeover) -> DemoReplay:
                entries = {name: entry for label in found for name, entry in label.entries.items()}
                keys: dict[str, Any] = content | {
                    "labels": content.get("labels", {}) | entries,
                    "links": [],
                }
                return retrace(keys, _followed_by(demo, _RESTING), Walkthrough.SAVES)

            route = LinkChain(
                lambda found: seen(found, played[0]),
                self.paths[main],
                findings,
                finder,
                log,
                last=len(demos[main].windows),
                until=self._until,
                disabled=self.disabled,
            )
            route.settle(content.get("links"), refinements)
            budget = math.ceil(
                PATIENCE
                * max(frames_in(demo.presses) for demo in self._demos)
                / self._controls.frames
            )
            if "budget" not in content or route.extended:
                content["budget"] = max(budget, content.get("budget", 0))
            content["links"], notes = route.links, notes + route.notes
            missing = [
                f"Not found: {name}, since {reason}." for name, reason in findings.missing.items()
            ]
            self._known = content, why, route.found, notes + missing
            write_whole(folder / catalogue.PROFILE, self.text_so_far())
            others = [seen(route.found, demo) for demo in played[1:]]
            walkthrough, pictures = Walkthrough.of(
                [route.demo, *others], route.taught, findings.label_set.size
            )
            write_whole(folder / FINISH_PICTURE, png(route.last_picture()))
        walkthrough.save(folder)
        for link, landmark in route.landmarks.items():
            landmark.save(folder, link)
        write_whole(folder / LINKS, screens(pictures))
        for number, (_, screen) in enumerate(pictures, 1):
            write_whole(picture_of(folder, number), png(screen))
        return {
            "labels": {label.name: label.evidence for label in route.found},
            "notes": notes,
            "missing": missing,
            "landmarks": list(route.landmarks),
            "seconds": route.seconds,
        }

    def _labels(self, demos: Sequence[DemoReplay], workers: int) -> tuple[FoundLabels, TripLog]:
        findings, log = find_labels(
            demos[0].game,
            [demo.trip for demo in demos],
            self._seed,
            workers,
            without=disabling.label_set_fields(self.disabled),
        )
        if not (findings.label_set.x or findings.label_set.y):
            raise CannotTeach(_NO_POSITION.format(self.paths[0]))
        return findings, log

    def _hold_lost(
        self, content: dict[str, Any], why: dict[str, str], findings: FoundLabels
    ) -> list[str]:
        """Put the found ``lost`` in ``content``, unless a demonstration plays on after it holds."""
        if (over := findings.name_of(GAME_OVER)) and "lost" not in content:
            content["lost"] = f"{over}=1"
            why["lost"] = 'A run fails when this holds. If it is wrong, add: disabled = ["lost"]'
        if "lost" not in content:
            return []
        whole = content | {"labels": content.get("labels", {}) | findings.entries}
        lost = Selector.parse(content["lost"])
        found = re.fullmatch(f"{GAME_OVER}_*=1", lost.text)
        for demo, path in zip(self._demos, self.paths, strict=True):
            with self._found.open(whole | {"start": write_script(demo.start)}) as game:
                second = first_lost(game, demo.presses, lost, () if found else game.profile.links)
            if second is None:
                continue
            fault = (
                f"{lost} holds {second:.0f} seconds into {path.name}, which goes on to its finish"
            )
            if not found:
                raise CannotTeach(
                    f"Runs would end as lost: {fault}. Correct or delete the profile's 'lost'."
                )
            del content["lost"]
            findings.drop(GAME_OVER, "lost")
            return [f"No run ends as lost. The best sign of a game over is wrong: {fault}."]
        return []

    def text_so_far(self, state: str | None = None) -> bytes:
        """The profile, as far as it is known. ``state`` names the game's, if it has one."""
        content, why, found, notes = self._known
        content = content | ({"state": state} if state and self._game.from_state else {})
        return profile_text(content, why, found, notes, "teach", self._found.own_text()).encode()

    def open(self, folder: Path) -> GBPixelEnv:
        """The game under the profile that :meth:`work` wrote there, which names no other file."""
        content = read_toml(path := folder / catalogue.PROFILE, "game profile", FORMAT)
        goals = content.get("goals", [])
        if content.keys() & {"extends", "state", "finish"} or not (
            isinstance(goals, list) and all(isinstance(goal, dict) for goal in goals)
        ):
            raise Damaged(f"{path} is not as teach wrote it. Delete {folder}.")
        return self._found.open(path)


def picture_of(folder: Path, link: int) -> Path:
    return folder / f"link-{link:03}.png"


def _followed_by(demo: Takeover, press: Press) -> Takeover:
    return demo._replace(presses=(*demo.presses, press))


def _ends_in_a_door(demo: DemoReplay, findings: FoundLabels) -> bool:
    """Whether the position has just leapt, and the scene has yet to follow.

    Such a place shows for a moment at most, so it would be a finish that runs can miss.
    """
    cells: list[Any] = [row.cell for row in findings.label_set.look(demo.trip)[-_LAST_ROWS:]]
    return cells[0][0] == cells[-1][0] and any(map(leapt, cells, cells[1:]))


def _waits_for_start(demo: DemoReplay, findings: FoundLabels) -> bool:
    """Whether START was pressed while the game held the player up, and not to pause it."""
    paused = False
    for row, label_row in enumerate(findings.label_set.look(demo.trip)[:-1]):
        if "start" in demo.begun(row):
            if not (label_row.free or paused):
                return True
            paused = True
        elif label_row.free and not (row and "start" in demo.begun(row - 1)):
            paused = False
    return False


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
