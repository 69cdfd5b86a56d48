"""Keeping results that a job must not build on, where it would otherwise write over them."""

from __future__ import annotations

import itertools
import shutil
from collections.abc import Iterable
from pathlib import Path


def unused_earlier(folder: Path) -> Path:
    """The first ``earlier-N`` that is not yet in the folder."""
    numbered = (folder / f"earlier-{number}" for number in itertools.count(1))
    return next(path for path in numbered if not path.exists())


def set_aside(folder: Path, patterns: Iterable[str], recipe: Path) -> None:
    """Move what those glob patterns match into a new ``earlier-N``, with a copy of ``recipe``.

    ``recipe`` is the file that says how they were made. If nothing matches, no folder is made.
    """
    if not (entries := [entry for pattern in patterns for entry in folder.glob(pattern)]):
        return
    (earlier := unused_earlier(folder)).mkdir()
    if recipe.exists():
        shutil.copyfile(recipe, earlier / recipe.name)
    for entry in entries:
        entry.rename(earlier / entry.name)
