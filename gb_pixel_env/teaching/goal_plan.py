"""What a profile asks to be taught: its ``[scenes]``, and the ``goals`` that they switch."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gb_pixel_env.common.files import as_path, as_text, file_stem
from gb_pixel_env.common.models import blame
from gb_pixel_env.errors import BadInput, choices
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.goals import ON_A_RECOGNISER, ConditionEntry, GoalEntry
from gb_pixel_env.games.profile import Profile
from gb_pixel_env.observation import DEFAULT_GOAL
from gb_pixel_env.recognisers import Font, Phrase, Recogniser
from gb_pixel_env.recognisers.training.scene import Scene
from gb_pixel_env.wrappers import GoalMachine
from gb_pixel_env.wrappers.goal_file import make_rules


class PlannedScene(NamedTuple):
    """A scene to train, and the name of the earlier scene that gates it."""

    scene: Scene
    gate: str | None


class GoalPlan:
    """A profile's scenes and goals, checked against each other before any is trained.

    Attributes:
        all_goals: Every goal, whether or not its trigger can be built.
        given: Recognisers that the goals name, and that lie ready beside the profile.
        phrases: The printed words that the goals look for.
    """

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self.scenes: dict[str, PlannedScene] = {}
        self.given: dict[str, Path] = {}
        for name, entry in profile.source.scenes.items():
            profile.check_labels(entry, ["scenes", name])
            with blame(profile.where, "scenes", name):
                if name != as_text(file_stem(name)) or name in (
                    DEFAULT_GOAL,
                    Path(catalogue.STUDENT).stem,
                ):
                    raise BadInput(f"{name!r} cannot name a scene. Try {file_stem(name)}-scene.")
                if (gate := entry.gate) is not None and gate not in self.scenes:
                    raise BadInput(
                        f"no earlier scene is called {gate!r}. {choices(gate, self.scenes)}"
                    )
            self.scenes[name] = PlannedScene(Scene.from_entry(name, entry), gate)
        self.all_goals = profile.source.all_goals()
        rules = make_rules(self.all_goals, self._stand_in, self._blank_font, profile.where)
        used = GoalMachine(rules).thresholds()
        self.phrases = [
            test.recogniser.text for test in used if isinstance(test.recogniser, Phrase)
        ]

    def goals(self, built: Collection[str], *, font: bool = True) -> list[GoalEntry]:
        """The goals that can fire with just those scenes.

        A scene that is not built never fires, and with no font, nor does a phrase.
        """
        goals = self.all_goals
        while True:
            pruner = _Pruner({*built, *self.given}, {goal.name for goal in goals}, font)
            kept = [goal for goal in map(pruner.goal, goals) if goal]
            if len(kept) == len(goals):
                return kept
            goals = kept

    def _stand_in(self, file: str) -> Any:
        name = scene_name(file)
        if name in self.scenes:
            return _UntrainedRecogniser(release=(0.5, 2) if self.scenes[name].scene.latch else None)
        if (path := self._profile.file(as_path(f"{name}.npz"))) is None:
            raise BadInput(f"there is no scene or file {file!r}. {choices(name, self.scenes)}")
        self.given[name] = path
        return Recogniser.load(path)

    def _blank_font(self) -> Font:
        if (text := self._profile.text) is None:
            raise BadInput("'says' needs to know where text is. Add a [text] table to the profile.")
        glyphs = {letter: np.full((8, 8), code, np.uint8) for letter, code in text.codes.items()}
        return Font(glyphs, rows=text.rows)


@dataclass(frozen=True)
class _UntrainedRecogniser:
    release: tuple[float, int] | None
    threshold = 0.5

    def __call__(self, _: Any) -> float:
        return 0.0


def scene_name(file: str) -> str:
    return file.removesuffix(".npz")


def recogniser_file(name: str) -> str:
    return f"{file_stem(name)}.npz"


@dataclass
class _Pruner:
    """Simplifies conditions, given that missing recognisers and goals are always silent."""

    recognisers: set[str]
    goals: set[str]
    font: bool

    def goal(self, goal: GoalEntry) -> GoalEntry | None:
        when = self.condition(goal.when)
        until = self.condition(goal.until) if goal.until else False
        if isinstance(when, bool) or until is True:  # it has lost what it was about
            return None
        return goal.model_copy(update={"when": when, "until": until or None})

    def condition(self, condition: ConditionEntry) -> ConditionEntry | bool:
        gate = self.condition(condition.gate) if condition.gate else True
        changes = self._bare(condition)
        if gate is False or changes is False:
            return False
        if changes is True:
            return gate
        return condition.model_copy(update=changes | {"gate": None if gate is True else gate})

    def _bare(self, condition: ConditionEntry) -> dict[str, Any] | bool:
        """The condition's answer if that is now fixed, and otherwise the changes that it needs."""
        for kind in ON_A_RECOGNISER:
            if (file := getattr(condition, kind)) is not None:
                if (name := scene_name(file)) in self.recognisers:
                    return {kind: as_text(recogniser_file(name))}
                return kind != "above"
        if condition.holding is not None:
            return {} if condition.holding in self.goals else False
        if condition.opposite is not None:
            inner = self.condition(condition.opposite)
            return not inner if isinstance(inner, bool) else {"opposite": inner}
        for kind, settled_by in (("any", True), ("all", False)):
            if (given := getattr(condition, kind)) is not None:
                parts = list(map(self.condition, given))
                if any(part is settled_by for part in parts):
                    return settled_by
                left = tuple(part for part in parts if not isinstance(part, bool))
                return {kind: left} if left else not settled_by
        return {} if condition.says is None or self.font else False
