"""The package's errors, and the wording that their messages share."""

from __future__ import annotations

import difflib
import importlib.util
import numbers
from collections.abc import Collection, Iterable


class BadInput(ValueError):
    """A file or argument from the user is wrong. The message gives the cause and the fix."""


class Damaged(BadInput):
    """A stored file cannot be taken apart."""


class CannotTeach(BadInput):
    """The files are sound, but the game is beyond the method."""


class MissingExtra(ImportError):
    """An optional dependency is not installed. The message gives the install command."""


def require(module: str, job: str, *, extra: str) -> None:
    """Raise ``MissingExtra`` unless ``module`` is installed."""
    if importlib.util.find_spec(module) is None:
        raise MissingExtra(
            f"{job} needs {module}, which is not installed. "
            f'In the gb-pixel-env folder, run: pip install ".[{extra}]"'
        )


def choices(given: object, known: Iterable[str]) -> str:
    """Sentences that offer the nearest of ``known`` to a misspelt name, and list them all."""
    names = list(known)
    if not names:
        return "There are none to choose from."
    nearest = difflib.get_close_matches(str(given), names, n=1)
    hint = f"Did you mean {nearest[0]!r}? " if nearest else ""
    return f"{hint}Choose from: {', '.join(names)}."


def whole_number(
    name: str, value: object, *, least: int | None = None, most: int | None = None
) -> int:
    """Check that ``value`` is an integer in range. NumPy's pass; booleans and floats do not."""
    if not isinstance(value, bool) and hasattr(value, "__index__"):
        number = int(value.__index__())
        if (least is None or number >= least) and (most is None or number <= most):
            return number
    bound = ""
    if least is not None:
        bound = f", {least} or more" if most is None else f" from {least} to {most}"
    raise BadInput(f"{name} must be a whole number{bound}, not {value!r}.")


def chance(name: str, value: object, most: float = 1.0) -> float:
    """Check that ``value`` is a probability, and return it as a float."""
    if (
        isinstance(value, numbers.Real)
        and not isinstance(value, bool)
        and 0 <= float(value) <= most
    ):
        return float(value)
    raise BadInput(f"{name} must be a chance from 0 to {most:g}, not {value!r}.")


def ordered(name: str, value: object) -> None:
    """Refuse a set, whose order differs from one process to the next."""
    if isinstance(value, set | frozenset):
        raise BadInput(
            f"{name} must be in order, and a set has none: each process would read it "
            "differently. Give a list."
        )


def one_of(what: str, given: str, known: Collection[str]) -> str:
    """Check that ``given`` is among ``known``, and return it."""
    if given not in known:
        raise BadInput(f"There is no {what} {given!r}. {choices(given, known)}")
    return given
