"""What a trigger is meant to notice, and the role that this gives each row of an episode."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from gb_pixel_env.corpus import Episode, Selector, occurrences, selected_rows
from gb_pixel_env.corpus.select import Mask, Stack
from gb_pixel_env.errors import BadInput
from gb_pixel_env.network import Crop
from gb_pixel_env.recognisers.recogniser import Recogniser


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
    margin: int = 0
    crop: Crop = field(default_factory=Crop)
    gate: Recogniser | None = None
    latch: bool = False
    patch: bool = True

    def __post_init__(self) -> None:
        if self.latch and self.hold is None:
            raise BadInput("--latch needs the rows to hold through. Name them with --hold-select.")

    @classmethod
    def of(cls, recogniser: Recogniser, *, gate: Recogniser | None = None) -> Scene:
        """The scene that a recogniser was trained on. Its file knows its gate only by hash."""
        recipe = recogniser.weights.header["recipe"]
        flags = {it.name: recipe[it.name] for it in fields(cls)}
        flags |= {key: tuple(value) for key, value in flags.items() if isinstance(value, list)}
        if flags["gate"] != (gate and gate.sha256):
            raise BadInput(
                f"{recogniser.name} was trained with the gate {flags['gate']}. Give that."
            )
        return cls(**flags | {"crop": recogniser.crop, "gate": gate})

    def flags(self) -> dict[str, Any]:
        plain = {it.name: getattr(self, it.name) for it in fields(self)}
        return {**plain, "crop": str(self.crop), "gate": self.gate and self.gate.sha256}


class Rows:
    """One episode's rows under a scene. A row in no mask is ignored: it may fire or not.

    Attributes:
        positive: Rows to learn as the scene.
        negative: Rows on which firing is a false fire.
        named: The negatives that ``Scene.negatives`` picks out.
        held: Rows that a latch must hold through.
        open: Rows on which the gate, if there is one, lets the recogniser be read.
        windows: For each occurrence, the rows within which a fire catches it.
        unseen: Occurrences left out of ``windows`` because the gate never opened on them.
    """

    def __init__(self, scene: Scene, episode: Episode, label_names: Collection[str]) -> None:
        self.episode = episode
        labels = episode.labels()
        self.areas = labels.get("map")

        def matching(*texts: str | None) -> Mask:
            found = np.zeros(len(episode), bool)
            for text in filter(None, texts):
                found |= Selector.parse(text, label_names).mask(labels)
            return found

        ignored = matching(*scene.ignore)
        self.held = matching(scene.hold)
        self.open = np.ones(len(episode), bool)
        selected = selected_rows(Selector.parse(scene.positive, label_names), labels, scene.stack)
        if scene.gate is not None:
            self.open = scene.gate.scores(episode.observations()) >= scene.gate.threshold

        self.positive = np.zeros(len(episode), bool)
        self.windows: list[slice] = []
        self.unseen = 0
        for start, end in occurrences(selected & ~ignored):
            kept = end if scene.first is None else min(end, start + scene.first)
            self.positive[start:kept] = True
            window = slice(max(0, start - scene.margin), kept + scene.margin)
            if self.open[window].any():
                self.windows.append(window)
            else:
                self.unseen += 1

        self.negative = ~widened(matching(scene.positive), scene.margin) & ~ignored & ~self.held
        self.negative &= self.open
        self.named = self.negative & matching(*scene.negatives)


def widened(rows: Mask, margin: int) -> Mask:
    wide = rows.copy()
    for start, end in occurrences(rows):
        wide[max(0, start - margin) : end + margin] = True
    return wide
