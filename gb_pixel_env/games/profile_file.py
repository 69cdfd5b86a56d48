"""A profile as it is written: reading it, laying it over those that it extends, and writing it."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field
from pydantic_core import core_schema

from gb_pixel_env.common.files import as_path, as_text, recipe_path
from gb_pixel_env.common.models import (
    Between,
    LabelText,
    Many,
    Model,
    Parsed,
    SelectorText,
    blame,
    one_of,
)
from gb_pixel_env.common.toml_files import path_in, read_toml
from gb_pixel_env.controls import MOST_FRAMES, NONE, Controls, chord
from gb_pixel_env.errors import BadInput
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.goals import GoalEntry, GoalFile
from gb_pixel_env.games.labels import LabelEntry
from gb_pixel_env.games.route import RouteEntry
from gb_pixel_env.games.scenes import SceneEntry
from gb_pixel_env.games.text import TextLayout
from gb_pixel_env.observation import BUTTONS, CONSOLE_BUTTONS

FORMAT = 1
ROUTE, SCORING, SURVIVING = AIMS = "route", "score", "survive"
MOST_EXTENDED = 16
LONGEST_JITTER, LONGEST_WAIT = 160, 36_000  # frames. The second is ten minutes
_MERGED_BY_KEY = ("labels", "text", "route", "scenes")
_AS_RELEASE_0_1_TAUGHT = {"sound": False, "harmless": ["b"]}  # which it took for granted


def _sha1(text: str) -> str:
    if not re.fullmatch("[0-9a-f]{40}", value := text.strip().lower()):
        raise BadInput(f"the sha1 {value!r} is not 40 hex digits. Copy it from sha1sum.")
    return value


class Link(Model):
    """One stretch of the route, finished when ``done`` holds. If ``lasting``, it holds for good."""

    name: str
    done: SelectorText
    lasting: bool = False


class OracleGoal(Model):
    """Active while any of ``when`` holds, or with ``until``, from then until any of those does."""

    goal: str
    when: Many[SelectorText]
    until: Many[SelectorText] = ()


class Origin(Model):
    """Whose game it is, and where its ROM lies: at ``path``, in a ``repository`` on GitHub."""

    title: str
    author: str
    licence: str
    kind: str
    repository: str
    commit: str
    path: str


class _GoalOrFile:
    """A goal's table, or the path of a goal file. A plain union would blur a fault's place."""

    def __get_pydantic_core_schema__(self, _: Any, handler: Any) -> Any:
        def either(value: Any, as_goal: Any) -> Any:
            return value if isinstance(value, str) else as_goal(value)

        return core_schema.no_info_wrap_validator_function(
            either,
            handler.generate_schema(GoalEntry),
            serialization=core_schema.wrap_serializer_function_ser_schema(either),
        )

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> dict[str, Any]:
        return {"anyOf": [handler(schema), {"type": "string"}]}


class ProfileFile(Model):
    """A game's profile. Only ``format`` is required."""

    format: int
    name: str | None = None
    id: str | None = Field(default=None, description="For a built-in game, its Gymnasium id.")
    default: bool = Field(
        default=False, description="Whether it is the command line's default game."
    )
    extends: str | None = Field(
        default=None, description="A built-in name, or another profile's path."
    )
    caveat: str | None = Field(default=None, description="A sentence that check and teach print.")
    origin: Origin | None = Field(default=None, description="For a game of the suite.")
    part: Annotated[str, one_of("part", catalogue.PARTS)] | None = Field(
        default=None, description="Its part of the suite, unless that is development."
    )
    rom: str | None = Field(default=None, description="The ROM, relative to the profile.")
    sha1: Many[Annotated[str, Parsed(_sha1)]] = Field(
        default=(), description="The ROMs that it fits."
    )
    start: str = Field(default="", description="The start script, such as 500 start:150 a:100*5.")
    state: str | None = Field(default=None, description="A state to start from instead.")
    battery: str | None = Field(default=None, description="A battery save to switch on with.")
    emulator: Annotated[str, one_of("emulator", ("pyboy", "gambatte"))] | None = Field(
        default=None, description="The emulator to play on, unless another is asked for."
    )
    sound: bool | None = Field(
        default=None, description="Whether PyBoy emulates sound. By default, if the game needs it."
    )
    started: SelectorText | None = Field(
        default=None, description="It holds after the start script."
    )
    sane: Many[SelectorText] = Field(default=(), description="These always hold.")
    budget: Annotated[int, Between(1, 10**9)] = Field(
        default=2000, description="Decisions an episode."
    )
    patience: Annotated[int, Between(1, 10**9)] | None = Field(
        default=None, description="Decisions with no new link, after which a graded run is ended."
    )
    actions: Many[Annotated[str, Parsed(chord, (NONE, "left", "right&a", "start"))]] = Field(
        default=BUTTONS, description="For each action, a button, buttons joined by &, or none."
    )
    hold: Annotated[int, Between(1, MOST_FRAMES)] = Field(
        default=Controls.hold, description="Frames with an action's buttons down."
    )
    release: Annotated[int, Between(0, MOST_FRAMES)] = Field(
        default=Controls.release, description="Frames with them up again. At 0 they stay down."
    )
    sticky: float = Field(
        default=0.0, description="The chance that the previous action is played again."
    )
    blend: Annotated[int, Between(1, 2 * MOST_FRAMES)] = Field(
        default=Controls.blend, description="How many of a decision's last frames are averaged."
    )
    lost: SelectorText | None = Field(
        default=None, description="The grader ends the episode as a failure when this holds."
    )
    recovery: Many[Annotated[str, one_of("button", (NONE, *CONSOLE_BUTTONS))]] | None = Field(
        default=None,
        description="If given, play goes on after lost. It lists the actions that serve only then.",
    )
    harmless: Many[Annotated[str, one_of("button", CONSOLE_BUTTONS)]] = Field(
        default=(), description="Buttons that the jitter may press. With none, it only waits."
    )
    jitter_frames: Annotated[int, Between(0, LONGEST_JITTER)] = Field(
        default=LONGEST_JITTER, description="The most frames that the jitter may last at a reset."
    )
    wait: Annotated[int, Between(0, LONGEST_WAIT)] = Field(
        default=0, description="The longest seeded wait after the jitter, in frames."
    )
    links: Many[Link] = ()
    last_link: str | None = None
    chapters: Many[str] | None = Field(
        default=None, description="The links at which chapters end. By default, teach chooses."
    )
    finish: str | None = Field(
        default=None, description="Teach's file of how the demonstration ended, to judge runs by."
    )
    aim: Annotated[str, one_of("aim", AIMS)] | None = Field(
        default=None, description="What a demonstration is after. By default, teach finds out."
    )
    pieces: Many[LabelText] = Field(
        default=(), description="The labels that the teacher plans over, beside map, x and y."
    )
    disabled: Many[str] = Field(
        default=(), description="The findings that teach must never make, such as lost."
    )
    explore: Many[LabelText] = Field(
        default=(), description="The labels that make the explorer's cell."
    )
    in_battle: SelectorText | None = None
    oracle: Many[OracleGoal] = Field(
        default=(), description="Goals from memory, lowest priority first."
    )
    goals: Many[Annotated[GoalEntry | str, _GoalOrFile()]] = Field(
        default=(), description="The goals to teach, or a goal file's path."
    )
    scenes: dict[str, SceneEntry] = Field(default_factory=dict)
    text: TextLayout | None = None
    labels: dict[str, LabelEntry] = Field(default_factory=dict)
    route: RouteEntry | None = None

    @classmethod
    def load(cls, path: Path) -> tuple[Self, tuple[Path, ...]]:
        """The profile laid over those that it extends, and all their paths, nearest first.

        Its own paths are made absolute. Raises ``BadInput``, naming the file and the key.
        """
        content, paths = _read(path, ())
        return cls.parse(content, path), paths

    def dumps(self) -> str:
        """The file's text."""
        import tomlkit  # which playing never needs

        return as_text(tomlkit.dumps(self.content()))

    def all_goals(self) -> list[GoalEntry]:
        """Its own goals and its goal files'. A later one replaces its namesake."""
        parts = (
            GoalFile.load(Path(entry)).goals if isinstance(entry, str) else [entry]
            for entry in self.goals
        )
        return list({goal.name: goal for goals in parts for goal in goals}.values())


def _is_taught(path: Path) -> bool:
    return path.name == catalogue.PROFILE and recipe_path(path.parent, "teach").exists()


def _read(path: Path, children: tuple[Path, ...]) -> tuple[dict[str, Any], tuple[Path, ...]]:
    """Read a profile and merge in those that it extends, unchecked: each may hold half a table."""
    whole_path = path.resolve()
    if whole_path in children:
        raise BadInput(f"{path} ends up extending itself. Remove one 'extends' from the circle.")
    if len(children) > MOST_EXTENDED:
        raise BadInput(f"{children[0]} extends over {MOST_EXTENDED} profiles. Merge some of them.")
    content = read_toml(path, "game profile", FORMAT)
    with blame(path):
        ProfileFile.check_keys(content)
    for key in ("rom", "state", "battery", "goals", "finish"):
        if isinstance(content.get(key), str):
            content[key] = str(path_in(whole_path.parent, content[key]))
    if "sound" not in content and _is_taught(whole_path):
        content = _AS_RELEASE_0_1_TAUGHT | content
    if not isinstance(name := content.get("extends"), str):
        return content, (whole_path,)
    with blame(path, "extends"):
        base_path = catalogue.locate(
            as_path(name), catalogue.PROFILE, "game profile", beside=path.parent
        )
    base, paths = _read(base_path, (*children, whole_path))
    merged = base | content
    for key in _MERGED_BY_KEY:
        if isinstance(base.get(key), dict) and isinstance(content.get(key), dict):
            merged[key] = base[key] | content[key]
    if "goals" in base and "goals" in content:
        sides = base["goals"], content["goals"]
        merged["goals"] = [
            goal for side in sides for goal in (side if isinstance(side, list) else [side])
        ]
    for key in {"last_link", "finish", "chapters"} - content.keys() if "links" in content else ():
        merged.pop(key, None)  # it belongs to the other route
    return merged, (whole_path, *paths)
