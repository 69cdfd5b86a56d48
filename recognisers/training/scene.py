"""What a trigger is meant to notice, and the role that this gives each row of an episode."""

from __future__ import annotations

from collections.abc import Collection
from typing import Annotated, Any, Self

import numpy as np
from pydantic import ConfigDict, Field, PlainSerializer, ValidationError, model_validator

from gb_pixel_env import errors
from gb_pixel_env.common.models import (
    Many,
    Model,
    Parsed,
    SelectorText,
    explain,
    labels_used,
    one_of,
)
from gb_pixel_env.common.selector import Selector
from gb_pixel_env.corpus import Episode
from gb_pixel_env.corpus.select import Mask, Stack, occurrences, selected_rows
from gb_pixel_env.errors import BadInput
from gb_pixel_env.games.labels import AREA
from gb_pixel_env.games.scenes import AUDIT_KINDS, AUTO, STEPS, SceneEntry
from gb_pixel_env.network import Crop
from gb_pixel_env.observation import DEFAULT_GOAL, STACK
from gb_pixel_env.recognisers.recogniser import Recogniser
from gb_pixel_env.recognisers.training.pictures import Scorer, blank

NEARBY = 12  # decisions on each side of a scene that hold its natural negatives
_Count = Annotated[int, Field(ge=0)]


class Scene(Model):
    """What a trigger should notice, and how to learn it.

    The fields mean what ``gbpixel trainscene``'s flags do. Selectors and the crop may be given as
    text: ``Scene(name="shop", positive="map=6", first=2)``.
    """

    model_config = ConfigDict(arbitrary_types_allowed=True, strict=False)

    name: str
    positive: SelectorText
    ignore: Many[SelectorText] = ()
    hold: SelectorText | None = None
    negatives: Many[SelectorText] = ()
    stack: Stack = "all"
    first: Annotated[int, Field(ge=1)] | None = None
    skip: _Count = 0
    margin: _Count = 0
    drop_blank: bool = False
    crop: Annotated[Crop, Parsed(Crop.parse)] = Crop()
    auto_crop: bool = False
    gate: Annotated[Recogniser, PlainSerializer(lambda gate: gate.sha256)] | None = None
    latch: bool = False
    steps: Annotated[int, Field(ge=1)] = STEPS
    patch: bool = True
    allow: Many[Annotated[str, one_of("kind of finding", AUDIT_KINDS)]] = ()
    tolerate_false_fires: _Count = 0
    tolerate_misses: _Count = 0

    def __init__(self, **flags: Any) -> None:
        try:
            super().__init__(**flags)
        except ValidationError as error:
            raise BadInput(explain(error, "The scene")) from None

    @model_validator(mode="after")
    def _can_ship(self) -> Self:
        if self.name in ("", DEFAULT_GOAL):
            raise BadInput(
                f"{self.name!r} cannot name a scene, since its goal would take that name, and "
                f"{DEFAULT_GOAL!r} is the goal when no other is active. Choose another."
            )
        if self.latch and self.hold is None:
            raise BadInput("--latch needs the rows to hold through. Name them with --hold-select.")
        return self

    @classmethod
    def of(cls, recogniser: Recogniser, *, gate: Recogniser | None = None) -> Scene:
        """The scene that a recogniser was trained on. Its file knows its gate only by hash."""
        recipe = recogniser.weights.header["recipe"]
        if recipe["gate"] != (gate and gate.sha256):
            raise BadInput(
                f"{recogniser.name} was trained with the gate {recipe['gate']}. Give it."
            )
        flags = {key: value for key, value in recipe.items() if key in cls.model_fields}
        return cls(**flags | {"crop": recogniser.crop, "gate": gate})

    @classmethod
    def from_entry(cls, name: str, entry: SceneEntry) -> Scene:
        """A profile's scene, less its gate, which has yet to be trained."""
        apart = "select", "gate", "crop"
        flags = {key: value for key, value in entry.given().items() if key not in apart}
        crop = {"auto_crop": True} if entry.crop == AUTO else {"crop": entry.crop}
        return cls(name=name, positive=entry.select, latch=entry.hold is not None, **crop, **flags)

    def replace(self, **changes: Any) -> Scene:
        """A copy with those flags changed."""
        return Scene(**self.given() | changes)

    def flags(self) -> dict[str, Any]:
        """Every flag, as plain data for the weights' recipe, a report or a cache key."""
        return self.model_dump(mode="json")


class Roles:
    """Sorts each episode that it is called on into positive, negative and ignored rows.

    Args:
        labels: Those that the scene's selectors may use.
    """

    def __init__(self, scene: Scene, labels: Collection[str]) -> None:
        for name, _ in labels_used(scene):
            errors.one_of("label", name, labels)
        self.scene = scene
        self.gate = Scorer(scene.gate) if scene.gate else None

    def __call__(self, episode: Episode) -> EpisodeRows:
        return EpisodeRows(self, episode)


class EpisodeRows:
    """One episode's rows under a scene. A row in no mask is ignored: it may fire or not.

    Attributes:
        matched: Rows whose newest frame matches the scene's selector, and that are not ignored.
        positive: Rows to learn as the scene.
        negative: Rows on which firing is a false fire.
        named: The negatives that ``Scene.negatives`` picks out.
        held: Rows that a latch must hold through.
        open: Rows on which the gate, if there is one, lets the recogniser be read.
        windows: For each occurrence, the rows within which a fire catches it.
        unseen: Occurrences left out of ``windows`` because the gate never opened on them.
    """

    def __init__(self, roles: Roles, episode: Episode) -> None:
        scene, labels = roles.scene, episode.labels()
        self.episode = episode
        self.areas = labels[AREA].copy() if AREA in labels else None
        nothing = np.zeros(len(episode), bool)

        def matching(*selectors: Selector | None) -> Mask:
            masks = [selector.mask(labels) for selector in selectors if selector]
            return np.asarray(np.any([nothing, *masks], axis=0))

        ignored, in_scene = matching(*scene.ignore), matching(scene.positive)
        self.held = matching(scene.hold)
        if episode.midway:  # what its first stacks show, and since when, is not known
            under_way = occurrences(in_scene | self.held)[:1]
            ends = [end for start, end in under_way if start < STACK - 1]
            ignored[: max(STACK - 1, *(end + scene.margin for end in ends), 0)] = True
        self.matched = in_scene & ~ignored
        self.open = ~nothing
        if roles.gate is not None:
            self.open = roles.gate(episode, self.open)[0] >= roles.gate.threshold
        usable = ~blank(episode.frames()[STACK - 1 :]) if scene.drop_blank else ~nothing

        self.positive = nothing.copy()
        self.windows: list[slice] = []
        self.unseen = 0
        selected = selected_rows(scene.positive, labels, scene.stack) & ~ignored
        for start, end in occurrences(selected):
            rows = np.arange(start + scene.skip, end)
            kept = rows[usable[rows]][: scene.first]
            if len(kept):
                self.positive[kept] = True
                window = slice(max(0, kept[0] - scene.margin), kept[-1] + 1 + scene.margin)
                if self.open[window].any():
                    self.windows.append(window)
                else:
                    self.unseen += 1

        self.negative = ~widened(in_scene, scene.margin) & ~ignored & ~self.held & self.open
        self.named = self.negative & matching(*scene.negatives)


def widened(rows: Mask, margin: int) -> Mask:
    wide = rows.copy()
    for start, end in occurrences(rows):
        wide[max(0, start - margin) : end + margin] = True
    return wide
