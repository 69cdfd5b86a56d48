"""What a trigger is meant to notice, and the role that this gives each row of an episode."""

from __future__ import annotations

import functools
from collections.abc import Collection
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from gb_pixel_env.corpus import Episode, Selector, occurrences, selected_rows
from gb_pixel_env.corpus.select import Mask, Stack
from gb_pixel_env.errors import BadInput
from gb_pixel_env.games.labels import AREA
from gb_pixel_env.network import Crop
from gb_pixel_env.observation import DEFAULT_GOAL, STACK
from gb_pixel_env.recognisers.pictures import Scorer, blank
from gb_pixel_env.recognisers.recogniser import Recogniser

NEARBY = 12  # decisions on each side of a scene that hold its natural negatives


@dataclass(frozen=True, kw_only=True)
class Scene:
    """The fields mean what ``gbpixel trainscene``'s flags do."""

    name: str
    positive: str
    ignore: tuple[str, ...] = ()
    hold: str | None = None
    negatives: tuple[str, ...] = ()
    stack: Stack = "all"
    first: int | None = None
    skip: int = 0
    margin: int = 0
    drop_blank: bool = False
    crop: Crop = field(default_factory=Crop)
    auto_crop: bool = False
    gate: Recogniser | None = None
    latch: bool = False
    steps: int = 1200
    patch: bool = True
    allow: tuple[str, ...] = ()
    tolerate_false_fires: int = 0
    tolerate_misses: int = 0

    def __post_init__(self) -> None:
        if self.name in ("", DEFAULT_GOAL):
            raise BadInput(
                f"{self.name!r} cannot name a scene, since its goal would take that name, and "
                f"{DEFAULT_GOAL!r} is the goal when no other is active. Choose another."
            )
        if self.latch and self.hold is None:
            raise BadInput("--latch needs the rows to hold through. Name them with --hold-select.")

    @classmethod
    def of(cls, recogniser: Recogniser, *, gate: Recogniser | None = None) -> Scene:
        """The scene that a recogniser was trained on. Its file knows its gate only by hash."""
        recipe = recogniser.weights.header["recipe"]
        flags = {it.name: recipe[it.name] for it in fields(cls) if it.name in recipe}
        flags |= {key: tuple(value) for key, value in flags.items() if isinstance(value, list)}
        if flags["gate"] != (gate and gate.sha256):
            raise BadInput(f"{recogniser.name} was trained with the gate {flags['gate']}. Give it.")
        flags.update(crop=recogniser.crop, gate=gate)
        return cls(**flags)

    def flags(self) -> dict[str, Any]:
        plain = {it.name: getattr(self, it.name) for it in fields(self)}
        return {**plain, "crop": str(self.crop), "gate": self.gate and self.gate.sha256}


class Roles:
    """Call it on an episode for its :class:`Rows`. ``labels`` are those that selectors may use."""

    def __init__(self, scene: Scene, labels: Collection[str]) -> None:
        self.scene = scene
        self.positive = Selector.parse(scene.positive, labels)
        self.ignore = [Selector.parse(text, labels) for text in scene.ignore]
        self.hold = [Selector.parse(scene.hold, labels)] if scene.hold else []
        self.named = [Selector.parse(text, labels) for text in scene.negatives]
        self.gate = Scorer(scene.gate) if scene.gate else None

    def __call__(self, episode: Episode) -> Rows:
        return Rows(self, episode)


class Rows:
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

        def matching(selectors: list[Selector]) -> Mask:
            return np.asarray(np.any([nothing, *(it.mask(labels) for it in selectors)], axis=0))

        ignored, in_scene = matching(roles.ignore), matching([roles.positive])
        if episode.midway:  # what its first stacks show, and since when, is not known
            under_way = occurrences(in_scene | matching(roles.hold))[:1]
            ends = [end for start, end in under_way if start < STACK - 1]
            ignored[: max(STACK - 1, *(end + scene.margin for end in ends), 0)] = True
        self.matched = in_scene & ~ignored
        self.held = matching(roles.hold)
        self.open, frames = ~nothing, functools.cache(episode.frames)
        if roles.gate is not None:
            self.open = roles.gate(frames(), self.open)[0] >= roles.gate.threshold
        usable = ~blank(frames()[STACK - 1 :]) if scene.drop_blank else ~nothing

        self.positive = nothing.copy()
        self.windows: list[slice] = []
        self.unseen = 0
        for start, end in occurrences(
            selected_rows(roles.positive, labels, scene.stack) & ~ignored
        ):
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
        self.named = self.negative & matching(roles.named)


def widened(rows: Mask, margin: int) -> Mask:
    wide = rows.copy()
    for start, end in occurrences(rows):
        wide[max(0, start - margin) : end + margin] = True
    return wide
