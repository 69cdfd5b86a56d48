"""Loading a game's profile."""

from __future__ import annotations

import hashlib
import re
from dataclasses import dataclass, field
from pathlib import Path

from gb_pixel_env.errors import BadInput
from gb_pixel_env.files import PathLike
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.labels import Label, parse_labels, selector
from gb_pixel_env.games.route import Route, parse_route
from gb_pixel_env.games.script import Press, console_button, parse_script
from gb_pixel_env.games.text import TextLayout, parse_text
from gb_pixel_env.selector import Selector
from gb_pixel_env.tables import REQUIRED, Table, read_toml

FORMAT = 1
_KEYS = (
    "format", "name", "id", "default", "extends", "rom", "sha1", "start", "budget", "hold",
    "release", "harmless", "labels", "text", "links", "route", "in_battle", "oracle",
)  # fmt: skip


@dataclass(frozen=True)
class Link:
    """One stretch of the route, finished when ``done`` holds."""

    name: str
    done: Selector


@dataclass(frozen=True)
class OracleGoal:
    """Active while any of ``when`` holds, or with ``until``, from then until any of those does."""

    goal: str
    when: tuple[Selector, ...]
    until: tuple[Selector, ...]


@dataclass(frozen=True)
class Profile:
    """What is known about a game. The defaults serve a cartridge of which nothing is.

    ``folders`` holds the profile's own folder, then those of the profiles that it extends.
    ``sha256`` covers the text of them all.
    """

    name: str = "this cartridge"
    folders: tuple[Path, ...] = ()
    sha256: str | None = None
    rom: Path | None = None
    sha1: tuple[str, ...] = ()
    start: tuple[Press, ...] = ()
    budget: int = 2000
    hold: int = 8
    release: int = 16
    harmless: tuple[str, ...] = ("b",)
    labels: dict[str, Label] = field(default_factory=dict)
    text: TextLayout | None = None
    links: tuple[Link, ...] = ()
    route: Route | None = None
    in_battle: Selector | None = None
    oracle: tuple[OracleGoal, ...] = ()

    def file(self, name: str) -> Path | None:
        """The game's student, goal file or the like, from the nearest folder that has one."""
        return next((f / name for f in self.folders if (f / name).is_file()), None)


def load_profile(game: PathLike) -> Profile:
    """``game`` is a built-in name, a profile's path or a taught folder."""
    table, paths = _read(catalogue.locate(game, catalogue.PROFILE, "game profile"), ())
    text = parse_text(table.table("text")) if "text" in table else None
    labels = parse_labels(table.table("labels", {}), text)
    sha1 = tuple(value.strip().lower() for value in table.items("sha1", str))
    for value in sha1:
        if not re.fullmatch("[0-9a-f]{40}", value):
            raise table.error(f"the sha1 {value!r} is not 40 hex digits. Copy it from sha1sum.")
    names = table.items("harmless", str, Profile.harmless)
    try:
        harmless = tuple(map(console_button, names))
    except BadInput as error:
        raise table.error(f"harmless: {error}") from None
    return Profile(
        name=table.get("name", str, paths[0].stem),
        folders=tuple(path.parent for path in paths),
        sha256=hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest(),
        rom=Path(table.get("rom", str)) if "rom" in table else None,
        sha1=sha1,
        start=table.parsed("start", parse_script, ""),
        budget=table.number("budget", 1, 10**9, Profile.budget),
        hold=table.number("hold", 1, 600, Profile.hold),
        release=table.number("release", 1, 600, Profile.release),
        harmless=harmless,
        labels=labels,
        text=text,
        links=tuple(_link(link, list(labels)) for link in table.tables("links")),
        route=parse_route(table.table("route"), list(labels)) if "route" in table else None,
        in_battle=selector(table, "in_battle", list(labels)) if "in_battle" in table else None,
        oracle=tuple(_oracle_goal(goal, list(labels)) for goal in table.tables("oracle")),
    )


def _link(table: Table, labels: list[str]) -> Link:
    table.only("name", "done")
    return Link(table.get("name", str), selector(table, "done", labels))


def _oracle_goal(table: Table, labels: list[str]) -> OracleGoal:
    table.only("goal", "when", "until")

    def selectors(key: str, default: object = REQUIRED) -> tuple[Selector, ...]:
        texts = table.items(key, str, default)
        return tuple(selector(Table({key: it}, table.where), key, labels) for it in texts)

    return OracleGoal(table.get("goal", str), selectors("when"), selectors("until", ()))


def _read(path: Path, children: tuple[Path, ...]) -> tuple[Table, tuple[Path, ...]]:
    """The profile laid over those that it extends, and all their paths, nearest first."""
    whole_path = path.resolve()
    if whole_path in children:
        raise BadInput(f"{path} ends up extending itself. Remove one 'extends' from the circle.")
    table = read_toml(path, "game profile", FORMAT)
    table.only(*_KEYS)
    if "rom" in table:
        table.content["rom"] = str(whole_path.parent / Path(table.get("rom", str)).expanduser())
    if "extends" not in table:
        return table, (whole_path,)
    base_path = table.parsed(
        "extends",
        lambda name: catalogue.locate(name, catalogue.PROFILE, "game profile", beside=path.parent),
    )
    base, paths = _read(base_path, (*children, whole_path))
    merged = {**base.content, **table.content}
    for key in ("labels", "text", "route"):
        if key in base and key in table:
            merged[key] = {**base.get(key, dict), **table.get(key, dict)}
    return Table(merged, table.where), (whole_path, *paths)
