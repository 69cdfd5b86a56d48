"""What a profile asks to be taught: its ``[scenes]``, and the ``goals`` that they switch."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gb_pixel_env.errors import BadInput, choices
from gb_pixel_env.files import as_path, as_text, file_stem
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.labels import selector, selectors
from gb_pixel_env.games.profile import Profile
from gb_pixel_env.network import Crop
from gb_pixel_env.observation import DEFAULT_GOAL
from gb_pixel_env.recognisers import Font, Phrase, Recogniser
from gb_pixel_env.recognisers.finding import KINDS
from gb_pixel_env.recognisers.scene import Scene
from gb_pixel_env.tables import Table, read_toml
from gb_pixel_env.wrappers import GoalMachine, goal_file

Content = dict[str, Any]
_ON_A_RECOGNISER = ("above", "below", "released")
_COUNTS = ("skip", "margin", "tolerate_false_fires", "tolerate_misses")
_SCENE_KEYS = (
    "select", "ignore", "hold", "stack", "first", "drop_blank", "crop", "gate", "steps", "allow",
    *_COUNTS,
)  # fmt: skip


@dataclass(frozen=True)
class PlannedScene:
    """``gate`` names an earlier scene. ``content`` is its table in the profile."""

    scene: Scene
    gate: str | None
    content: Content


class Plan:
    """Building one checks the scenes and goals, before any of them is trained.

    Attributes:
        all_goals: Each goal's table.
        given: Recognisers that the goals name, and that lie ready beside the profile.
        phrases: The printed words that the goals look for.
    """

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self.scenes: dict[str, PlannedScene] = {}
        self.given: dict[str, Path] = {}
        tables = profile.table.table("scenes", {})
        for name in tables.content:
            if name != as_text(file_stem(name)) or name in (
                DEFAULT_GOAL,
                Path(catalogue.STUDENT).stem,
            ):
                raise tables.error(f"{name!r} cannot name a scene. Try {file_stem(name)}-scene.")
            self.scenes[name] = self._scene(name, tables.table(name))
        self.all_goals = _merged_goals(profile.table)
        goals = Table({"goals": self.all_goals}, profile.table.where)
        used = GoalMachine(
            goal_file.parse_goals(goals, self._stand_in, self._blank_font)
        ).thresholds()
        self.phrases = [it.recogniser.text for it in used if isinstance(it.recogniser, Phrase)]

    def goals(self, built: Collection[str], *, font: bool = True) -> list[Content]:
        """The goals that can fire with just those scenes. One that is not built never fires,
        and with no font, nor does a phrase."""
        goals = self.all_goals
        while True:
            pruner = _Pruner({*built, *self.given}, {goal["name"] for goal in goals}, font)
            kept = [goal for goal in map(pruner.goal, goals) if goal]
            if len(kept) == len(goals):
                return kept
            goals = kept

    def _scene(self, name: str, table: Table) -> PlannedScene:
        table.only(*_SCENE_KEYS)
        labels, gate = list(self._profile.labels), table.get("gate", str, None)
        if gate is not None and gate not in self.scenes:
            raise table.error(f"no earlier scene is called {gate!r}. {choices(gate, self.scenes)}")
        for key, known in (("stack", ("all", "newest")), ("allow", KINDS)):
            for word in table.items(key, str):
                if word not in known:
                    raise table.error(f"{key!r} cannot be {word!r}. {choices(word, known)}")
        auto = table.get("crop", str, "") == "auto"
        counts: Content = {key: table.number(key, 0, 10**6, 0) for key in _COUNTS}
        scene = Scene(
            name=name,
            positive=selector(table, "select", labels).text,
            ignore=tuple(it.text for it in selectors(table, "ignore", labels, ())),
            hold=selector(table, "hold", labels).text if "hold" in table else None,
            latch="hold" in table,
            stack="newest" if table.get("stack", str, "all") == "newest" else "all",
            first=table.number("first", 1, 10**6, None),
            drop_blank=table.get("drop_blank", bool, False),
            crop=Crop() if auto else table.parsed("crop", Crop.parse, str(Crop())),
            auto_crop=auto,
            steps=table.number("steps", 1, 10**6, Scene.steps),
            allow=tuple(table.items("allow", str)),
            **counts,
        )
        return PlannedScene(scene, gate, table.content)

    def _stand_in(self, file: str) -> Any:
        name = _scene_name(file)
        if name in self.scenes:
            return _StandIn(release=(0.5, 2) if self.scenes[name].scene.latch else None)
        if (path := self._profile.file(as_path(f"{name}.npz"))) is None:
            raise BadInput(f"there is no scene or file {file!r}. {choices(name, self.scenes)}")
        self.given[name] = path
        return Recogniser.load(path)

    def _blank_font(self) -> Font:
        if (text := self._profile.text) is None:
            raise BadInput("'says' needs to know where text is. Add a [text] table to the profile.")
        glyphs = {letter: np.full((8, 8), code, np.uint8) for letter, code in text.codes.items()}
        return Font(glyphs, rows=text.rows)


def _merged_goals(profile: Table) -> list[Content]:
    """Those of the profile and of all that it extends. A later one replaces its namesake."""
    goals: list[Table] = []
    for entry in profile.get("goals", list, []):
        if isinstance(entry, str):
            goals += read_toml(Path(entry), "goal file", goal_file.FORMAT).tables("goals")
        else:
            goals += Table({"goals": [entry]}, profile.where).tables("goals")
    return list({goal.get("name", str): goal.content for goal in goals}.values())


@dataclass(frozen=True)
class _StandIn:
    release: tuple[float, int] | None
    threshold = 0.5

    def __call__(self, _: Any) -> float:
        return 0.0


def _scene_name(file: str) -> str:
    return file.removesuffix(".npz")


def recogniser_file(name: str) -> str:
    return f"{file_stem(name)}.npz"


@dataclass
class _Pruner:
    """Simplifies conditions, given that missing recognisers and goals are always silent."""

    recognisers: set[str]
    goals: set[str]
    font: bool

    def goal(self, goal: Content) -> Content | None:
        when = self.condition(goal["when"])
        until = self.condition(goal["until"]) if "until" in goal else False
        if isinstance(when, bool) or until is True:  # it has lost what it was about
            return None
        rest = {key: value for key, value in goal.items() if key != "until"}
        return rest | {"when": when} | ({"until": until} if until else {})

    def condition(self, condition: Content) -> Content | bool:
        gate = self.condition(condition["gate"]) if "gate" in condition else True
        bare = self._bare(condition)
        if gate is False or bare is False:
            return False
        if bare is True:
            return gate
        kept = {key: value for key, value in condition.items() if key != "gate"} | bare
        return kept if gate is True else kept | {"gate": gate}

    def _bare(self, condition: Content) -> Content | bool:
        for kind in _ON_A_RECOGNISER:
            if kind in condition:
                name = _scene_name(condition[kind])
                return (
                    {kind: as_text(recogniser_file(name))}
                    if name in self.recognisers
                    else kind != "above"
                )
        if "holding" in condition:
            return {} if condition["holding"] in self.goals else False
        if "not" in condition:
            inner = self.condition(condition["not"])
            return not inner if isinstance(inner, bool) else {"not": inner}
        for kind, settled_by in (("any", True), ("all", False)):
            if kind in condition:
                given = condition[kind] if isinstance(condition[kind], list) else [condition[kind]]
                parts = list(map(self.condition, given))
                if any(part is settled_by for part in parts):
                    return settled_by
                left = [part for part in parts if not isinstance(part, bool)]
                return {kind: left} if left else not settled_by
        if "says" in condition and not self.font:
            return False
        return {}
