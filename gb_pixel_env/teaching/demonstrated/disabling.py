"""The findings that a profile's ``disabled`` switches off."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from typing import Any

from gb_pixel_env.common.selector import Selector
from gb_pixel_env.errors import one_of
from gb_pixel_env.teaching.demonstrated.verifying import is_found

FINISH, REFINING, CHORDS, BLEND = "finish", "refining", "chords", "blend"
LOST, FLAGS, PIECES, RECOVERY = "lost", "flags", "pieces", "recovery"
# For each label that is found: its field of a LabelSet, and the names that it and its parts get.
_LABELS = {
    "map": ("scene", "map"),
    "free": ("free", "free"),
    FLAGS: ("flags", "(flag|story)_[0-9]+"),
    PIECES: ("pieces", "piece_[0-9]+"),
    "lives": ("lives", "lives"),
    LOST: ("lost", "game_over|failed"),
}
FINDINGS = (*_LABELS, FINISH, REFINING, CHORDS, BLEND, RECOVERY)
_NAMES_FOR = {"game_over": LOST}  # what game.toml calls it


def checked(names: Collection[str]) -> frozenset[str]:
    """Those names of findings in their usual spelling. An unknown one is refused."""
    typed = (name.strip().lower() for name in names)
    return frozenset(one_of("finding", _NAMES_FOR.get(name, name), FINDINGS) for name in typed)


def label_set_fields(disabled: Collection[str]) -> list[str]:
    """The fields of a ``LabelSet`` that must stay empty."""
    return [field for name, (field, _) in _LABELS.items() if name in disabled]


def without(content: Mapping[str, Any], disabled: Collection[str]) -> dict[str, Any]:
    """A profile's content without the disabled findings, or the found links that use them."""
    stems = "|".join(stem for name, (_, stem) in _LABELS.items() if name in disabled)
    gone = {
        name
        for name in content.get("labels", ())
        if re.fullmatch(f"({stems})_*(_part_.+|_unset)?", name)
    }
    kept = {
        key: value
        for key, value in content.items()
        if key not in {LOST, BLEND, PIECES} & set(disabled)
    }
    if gone:
        kept["labels"] = {
            name: entry for name, entry in content["labels"].items() if name not in gone
        }
    if gone and "links" in content:
        kept["links"] = [
            link
            for link in content["links"]
            if not is_found(link) or gone.isdisjoint(Selector.parse(link["done"]).labels)
        ]
    return kept
