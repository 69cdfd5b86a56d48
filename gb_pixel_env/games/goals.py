"""Goal files, and a profile's ``goals``, as they are written."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, model_validator

from gb_pixel_env.common.models import Many, Model, one_of
from gb_pixel_env.common.toml_files import read_toml
from gb_pixel_env.errors import BadInput

FORMAT = 1
DEPTH_LIMIT = 32
ON_A_RECOGNISER = ("above", "below", "released")
_ANY_KIND = ("gate", "consecutive")


class ConditionEntry(Model):
    """A question about the observation and the goals' own state."""

    kinds: ClassVar = dict.fromkeys(("above", "below"), (*_ANY_KIND, "threshold")) | dict.fromkeys(
        ("released", "says", "blank", "holding", "any", "all", "not"), _ANY_KIND
    )

    above: str | None = Field(
        default=None, description="This recogniser scores its threshold or more."
    )
    below: str | None = Field(
        default=None, description="This recogniser scores under its threshold."
    )
    released: str | None = Field(
        default=None, description="This recogniser's measured release has come."
    )
    says: str | None = Field(default=None, description="The newest frame shows these words.")
    blank: int | None = Field(
        default=None, description="One of this many newest frames is a single grey."
    )
    holding: str | None = Field(
        default=None, description="This goal was active on the previous decision."
    )
    any: Many[ConditionEntry] | None = None
    all: Many[ConditionEntry] | None = None
    opposite: ConditionEntry | None = Field(default=None, alias="not")
    threshold: float | None = None
    gate: ConditionEntry | None = Field(default=None, description="Read it only while this holds.")
    consecutive: int | None = Field(
        default=None, description="It must have held for this many decisions."
    )

    @property
    def recogniser(self) -> str | None:
        """The file or scene that it names, if it is about a recogniser."""
        names = self.above, self.below, self.released
        return next((name for name in names if name is not None), None)

    def walk(self, depth: int = 0) -> Iterator[tuple[ConditionEntry, int]]:
        """Itself and every condition within it, each with its depth."""
        yield self, depth
        for part in (*(self.any or ()), *(self.all or ()), self.opposite, self.gate):
            if part is not None:
                yield from part.walk(depth + 1)


class GoalEntry(Model):
    """A trigger is active while ``when`` holds. A latch is active from then, until ``until``."""

    name: str
    kind: Annotated[str, one_of("kind", ("latch", "trigger"))]
    priority: int = Field(description="The active goal with the highest one drives.")
    when: ConditionEntry
    until: ConditionEntry | None = None

    def walk(self) -> Iterator[tuple[ConditionEntry, int]]:
        yield from self.when.walk()
        yield from self.until.walk() if self.until else ()

    @model_validator(mode="after")
    def _is_shallow(self) -> Self:
        if max(depth for _, depth in self.walk()) > DEPTH_LIMIT:
            raise BadInput(f"conditions nest over {DEPTH_LIMIT} deep. Flatten them.")
        return self


class GoalFile(Model):
    """A goal file. Goals are numbered in its order, after the default goal."""

    format: int
    font: str | None = Field(
        default=None, description="For phrases: a font file, or a built-in name."
    )
    goals: Many[GoalEntry] = ()

    @classmethod
    def load(cls, path: Path) -> Self:
        """Raises ``BadInput``, naming the file and the key."""
        return cls.parse(read_toml(path, "goal file", FORMAT), path)

    def dumps(self) -> str:
        """The file's text, with each condition on one line, as the manual writes them."""
        head = self.content()
        goals = head.pop("goals", ())
        return "\n[[goals]]\n".join(map(_lines, [head, *goals]))


def _lines(table: dict[str, Any]) -> str:
    return "".join(f"{key} = {_inline(value)}\n" for key, value in table.items())


def _inline(value: Any) -> str:
    import tomlkit  # which playing never needs

    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_inline(part)}" for key, part in value.items()) + " }"
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    return str(tomlkit.item(value).as_string())
