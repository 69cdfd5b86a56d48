"""The base of the pydantic models behind users' files, whose errors name the file and the key."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator
from pydantic_core import core_schema

from gb_pixel_env import errors
from gb_pixel_env.common.selector import Selector
from gb_pixel_env.errors import BadInput, choices

T = TypeVar("T")
Place = Sequence[str | int]  # keys, and places in lists counted from 0
_EXPECTED = {
    "int_type": "a whole number",
    "float_type": "a number",
    "string_type": "text in quotes",
    "bool_type": "true or false",
    "tuple_type": "a [list]",
    "dict_type": "a { table }",
    "model_type": "a { table }",
}


class Model(BaseModel):
    """One TOML table. No value is converted: ``"5"`` is not a number.

    Attributes:
        kinds: For a table that is one of several things, the key that says so, and the other
            keys that may go with it.
    """

    model_config = ConfigDict(strict=True, frozen=True, extra="forbid", defer_build=True)
    kinds: ClassVar[Mapping[str, tuple[str, ...]]] = {}

    @classmethod
    def parse(cls, content: Mapping[str, Any], where: object) -> Self:
        """Raises ``BadInput`` for the first fault. ``where`` names the file."""
        try:
            return cls.model_validate(content)
        except ValidationError as error:
            raise BadInput(explain(error, where)) from None

    def content(self) -> dict[str, Any]:
        """The keys that were given, as plain data for a file or a cache key."""
        return self.model_dump(mode="json", by_alias=True, exclude_unset=True, exclude_none=True)

    def given(self) -> dict[str, Any]:
        """The values that were given, by key."""
        return {
            field.alias or name: value
            for name, field in type(self).model_fields.items()
            if name in self.model_fields_set and (value := getattr(self, name)) is not None
        }

    @model_validator(mode="before")
    @classmethod
    def _has_known_keys(cls, content: Any) -> Any:
        if isinstance(content, dict):
            cls.check_keys(content)
        return content

    @classmethod
    def check_keys(cls, content: Mapping[str, Any]) -> None:
        allowed = [field.alias or name for name, field in cls.model_fields.items()]
        if cls.kinds:
            found = [key for key in cls.kinds if key in content]
            if len(found) > 1:
                raise BadInput(f"{found[0]!r} and {found[1]!r} cannot go together. Keep one.")
            if not found:
                nearest = choices(" ".join(content), cls.kinds)
                raise BadInput(f"one key must say what this is. {nearest}")
            allowed = [found[0], *cls.kinds[found[0]]]
        for key in content:
            if key not in allowed:
                raise BadInput(f"unknown key {key!r}. {choices(key, allowed)}")


def explain(error: ValidationError, where: object) -> str:
    """The first fault, as a sentence that names the file and the key."""
    fault = error.errors()[0]
    place, kind = [part for part in fault["loc"] if part != "[key]"], fault["type"]
    if kind == "value_error":
        return f"{_locate(where, place)}: {fault['ctx']['error']}"
    key = _keys(place)[-1] if place else "it"
    table = _locate(where, _keys(place)[:-1])
    if kind == "missing":
        return f"{table}: {key!r} is missing. Add it."
    expected = _EXPECTED.get(kind, fault["msg"].removeprefix("Input should be "))
    return f"{table}: {key!r} must be {expected}, not {fault['input']!r}."


def _keys(place: Place) -> list[str]:
    keys: list[str] = []
    for part in place:
        keys.append(f"{keys.pop()} {part + 1}" if isinstance(part, int) else part)
    return keys


def _locate(where: object, place: Place) -> str:
    return ", ".join([str(where), *_keys(place)])


@contextlib.contextmanager
def blame(where: object, *place: str | int) -> Iterator[None]:
    """Add the file and key to the message of a ``BadInput``, unless it has them already."""
    try:
        yield
    except BadInput as error:
        if str(error).startswith((f"{where}:", f"{where},")):
            raise
        raise BadInput(f"{_locate(where, place)}: {error}") from None


@dataclass(frozen=True)
class Between:
    """Marks a whole number's limits."""

    least: int
    most: int

    def __get_pydantic_core_schema__(self, *_: Any) -> core_schema.CoreSchema:
        bounded = core_schema.custom_error_schema(
            core_schema.int_schema(ge=self.least, le=self.most),
            "range",
            custom_error_message=f"from {self.least} to {self.most}",
        )
        return core_schema.chain_schema([core_schema.int_schema(strict=True), bounded])

    def __get_pydantic_json_schema__(self, *_: Any) -> dict[str, Any]:
        return {"type": "integer", "minimum": self.least, "maximum": self.most}


@dataclass(frozen=True)
class Parsed:
    """Marks a value that is text in the file. ``str`` of it gives the text back."""

    parse: Callable[[str], Any]
    examples: tuple[str, ...] = ()

    def __get_pydantic_core_schema__(self, kind: type, _: Any) -> core_schema.CoreSchema:
        def read(value: Any, as_text: Callable[[Any], str]) -> Any:
            parsed_already = not isinstance(value, str) and isinstance(value, kind)
            return value if parsed_already else self.parse(as_text(value))

        return core_schema.no_info_wrap_validator_function(
            read,
            core_schema.str_schema(strict=True),
            serialization=core_schema.plain_serializer_function_ser_schema(str),
        )

    def __get_pydantic_json_schema__(self, *_: Any) -> dict[str, Any]:
        return {"type": "string"} | ({"examples": list(self.examples)} if self.examples else {})


def one_of(what: str, words: Sequence[str]) -> Parsed:
    """Marks text that must be one of ``words``, in any case."""

    return Parsed(lambda text: errors.one_of(what, text.lower(), words), tuple(words))


class _OrAlone:
    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> dict[str, Any]:
        as_list = handler(schema)
        return {"anyOf": [as_list, as_list["items"]]}


class LabelName(str):
    """Text that must name one of the profile's labels."""


class CountedLabelName(str):
    """Text that must name a label with a ``count``."""


def _listed(value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, list | tuple) else (value,)


# A list, or a lone value that stands for a list of one.
Many = Annotated[tuple[T, ...], BeforeValidator(_listed), _OrAlone()]
SelectorText = Annotated[Selector, Parsed(Selector.parse, ("map=10,battle=0",))]
LabelText = Annotated[LabelName, Parsed(LabelName)]


def labels_used(value: Any, place: Place = ()) -> Iterator[tuple[str, Place]]:
    """Every label that a model names, however deep, and where it does."""
    if isinstance(value, Selector):
        yield from ((name, place) for name in value.labels)
    elif isinstance(value, LabelName | CountedLabelName):
        yield str(value) if isinstance(value, LabelName) else f"{value}_0", place
    elif isinstance(value, Model | dict):
        for key, part in (value.given() if isinstance(value, Model) else value).items():
            yield from labels_used(key, place)
            yield from labels_used(part, (*place, key))
    elif isinstance(value, tuple | list):
        for i, part in enumerate(value):
            yield from labels_used(part, (*place, i))
