"""From demonstrations to a profile: the start, the controls, the labels and the links."""

from __future__ import annotations

import contextlib
import hashlib
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PIL import Image

from gb_pixel_env.controls import MOST_ACTIONS
from gb_pixel_env.demos.demo_file import read_demo
from gb_pixel_env.discovery.findings import GAME_OVER, Findings
from gb_pixel_env.discovery.found_profile import FoundProfile, profile_text
from gb_pixel_env.discovery.lens import FREE
from gb_pixel_env.discovery.retracing import Retraced
from gb_pixel_env.discovery.surroundings import find_labels
from gb_pixel_env.discovery.takeover import Takeover, take_over
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.errors import BadInput, CannotTeach
from gb_pixel_env.files import png, write_whole
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.labels import AREA
from gb_pixel_env.games.script import Press, frames_in, write_script
from gb_pixel_env.jobs.stages import Result, digest
from gb_pixel_env.reports.montage import screens
from gb_pixel_env.teaching.demonstrated.links import LinkFinder
from gb_pixel_env.teaching.demonstrated.walkthrough import Walkthrough
from gb_pixel_env.teaching.teachers.headway import leapt

MOST_DEMOS, MOST_DECISIONS = 8, 20_000  # the second is for all of them together
LINKS = "links.png"
STICKY, PATIENCE = 0.25, 4  # the budget is this many times the longest demonstration
_SAVES, _LAST_ROWS, _ARRIVING = 40, 3, Press(None, 0, 60)
_OF_THE_ROUTE = ("route", "goals", "scenes", "oracle")


class Understanding:
    """Building one reads the demonstrations, and refuses a bad one before any long work.

    Args:
        actions: They replace the profile's, and those that are found.
    """

    def __init__(
        self, game: GBPixelEnv, paths: Sequence[Path], actions: Sequence[str] | None, seed: int
    ) -> None:
        if len(paths) > MOST_DEMOS:
            raise BadInput(f"There are {len(paths)} demonstrations. Give at most {MOST_DEMOS}.")
        self._game, self._paths, self._seed = game, paths, seed
        self._found = FoundProfile(game)
        self._demos = [take_over(game, read_demo(it, game.rom), it) for it in paths]
        self._content, self._why = self._first_content(self._demos[0], actions)
        with self._found.open(self._content) as opened:
            self._frames = opened.controls.frames
        decisions = sum(frames_in(it.presses) for it in self._demos) // self._frames
        if decisions > MOST_DECISIONS:
            raise BadInput(
                f"The play after the start lasts {decisions:,} decisions of {self._frames} frames, "
                f"and the most is {MOST_DECISIONS:,}. Give less, or move the word go further on."
            )
        state = game.from_state and hashlib.sha256(game.from_state.read_bytes()).hexdigest()
        anywhere = self._content | {"rom": None, "state": state}
        self.key = digest(anywhere, [it[:2] for it in self._demos], game.emulator.name, seed)

    def _first_content(
        self, demo: Takeover, actions: Sequence[str] | None
    ) -> tuple[dict[str, Any], dict[str, str]]:
        own = _without_route(self._found.own_content())
        own.pop("last_link", None)  # where an earlier teaching stopped
        keys = {"sticky": STICKY} | self._found.unless_given(demo.controls)
        why = {key: it for key, it in demo.controls["why"].items() if key in keys}
        keys |= {} if self._game.from_state else {"start": write_script(demo.start)}
        if actions is not None:
            own["actions"] = list(actions)
            why.pop("actions", None)
        return own | {key: it for key, it in keys.items() if key not in own}, why

    def _retrace(self, content: dict[str, Any], demo: Takeover, saves: int) -> Retraced:
        game = self._found.open(content | {"start": write_script(demo.start)}, sticky=0)
        return Retraced(game, demo.presses, saves)

    def work(self, folder: Path, workers: int) -> Result:
        """Writes the profile, each link's picture, and the walkthrough."""
        content = self._content
        with contextlib.ExitStack() as opened:
            with self._found.open(content) as game:
                actions = list(game.controls.actions)
            wider = content | {"actions": list(dict.fromkeys([*actions, "start"]))[:MOST_ACTIONS]}
            demos = [self._retrace(wider, it, _SAVES) for it in self._demos]
            for demo in demos:
                opened.enter_context(demo.game)
            findings, log = find_labels(
                demos[0].game, [it.trip for it in demos], self._seed, workers
            )
            if not (findings.lens.x or findings.lens.y):
                raise CannotTeach(
                    f"No player's position was found along {self._paths[0]}, and the teacher needs "
                    "one. Give a profile with the labels x and y, or a longer demonstration."
                )
            content = content | self._found_keys(findings, demos, actions)
            played = list(self._demos)
            for i, demo in enumerate(demos):
                if _ends_in_a_door(demo, findings):
                    played[i] = played[i]._replace(presses=(*played[i].presses, _ARRIVING))
                    demos[i] = self._retrace(wider, played[i], _SAVES)
                    opened.enter_context(demos[i].game)
            if "links" not in content:
                content["links"] = LinkFinder(findings, log).links(demos)
        notes = [f"Not found: {name}, since {why}." for name, why in findings.missing.items()]
        text = profile_text(content, self._why, findings.found, notes, "teach")
        write_whole(folder / catalogue.PROFILE, text.encode())
        whole = content | {"labels": content.get("labels", {}) | findings.entries}
        walkthrough, pictures = Walkthrough.of(
            (self._retrace(whole, it, Walkthrough.SAVES) for it in played),
            self._paths,
            findings.lens.size,
        )
        walkthrough.save(folder)
        write_whole(folder / LINKS, screens(pictures))
        for number, (_, screen) in enumerate(pictures, 1):
            write_whole(picture_of(folder, number), png(Image.fromarray(screen)))
        return {"labels": {it.name: it.evidence for it in findings.found}, "notes": notes}

    def _found_keys(
        self, findings: Findings, demos: Sequence[Retraced], actions: list[str]
    ) -> dict[str, Any]:
        longest = max(frames_in(it.presses) for it in self._demos)
        keys: dict[str, Any] = {"budget": math.ceil(PATIENCE * longest / self._frames)}
        if over := findings.name_of(GAME_OVER):
            keys["lost"] = f"{over}=1"
        keys = {key: it for key, it in keys.items() if key not in self._content}
        if "actions" in self._why and any(_waits_for_start(it, findings) for it in demos):
            keys["actions"] = list(dict.fromkeys([*actions, "start"]))
        return keys


def picture_of(folder: Path, link: int) -> Path:
    return folder / f"link-{link:03}.png"


def _ends_in_a_door(demo: Retraced, findings: Findings) -> bool:
    """Whether the position has just leapt, and the scene has yet to follow.

    Such a place shows for a moment at most, so it would be a finish that runs can miss.
    """
    cells: list[Any] = [it.cell for it in findings.lens.look(demo.trip)[-_LAST_ROWS:]]
    return cells[0][0] == cells[-1][0] and any(map(leapt, cells, cells[1:]))


def _waits_for_start(demo: Retraced, findings: Findings) -> bool:
    """Whether START was pressed while the game held the player up, and not to pause it."""
    paused = False
    for row, sight in enumerate(findings.lens.look(demo.trip)[:-1]):
        if "start" in demo.begun(row):
            if not (sight.free or paused):
                return True
            paused = True
        elif sight.free and not (row and "start" in demo.begun(row - 1)):
            paused = False
    return False


def _without_route(content: dict[str, Any]) -> dict[str, Any]:
    """A route's goals go with it. What it says of the position and of being free is kept."""
    if (route := content.get("route")) is None:
        return content
    formulas = dict(zip((AREA, "x", "y"), route.get("position", ()), strict=False))
    if "free" in route:
        formulas[FREE] = re.sub("(?<![<>!=])=(?!=)", "==", route["free"]).replace(",", " and ")
    labels = content.get("labels", {})
    labels = labels | {name: {"formula": it} for name, it in formulas.items() if name not in labels}
    return {key: it for key, it in content.items() if key not in _OF_THE_ROUTE} | {"labels": labels}
