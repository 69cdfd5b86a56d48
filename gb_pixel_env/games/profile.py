"""Loading a game's profile."""

from __future__ import annotations

import hashlib
import re
from dataclasses import dataclass, field
from pathlib import Path

from gb_pixel_env.errors import BadInput, choices
from gb_pixel_env.files import PathLike, as_path
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.labels import Label, label_name, parse_labels, selector, selectors
from gb_pixel_env.games.route import Route, parse_route
from gb_pixel_env.games.script import Press, console_button, parse_script
from gb_pixel_env.games.text import TextLayout, parse_text
from gb_pixel_env.selector import Selector
from gb_pixel_env.tables import Table, read_toml

FORMAT = 1
MOST_EXTENDED = 16
LONGEST_WAIT = 36_000  # frames, which is ten minutes
_KEYS = (
    "format", "name", "id", "default", "extends", "caveat", "rom", "sha1", "start", "state",
    "started", "sane", "budget", "hold", "release", "harmless", "wait", "labels", "explore",
    "text", "links", "last_link", "route", "in_battle", "oracle", "scenes", "goals",
)  # fmt: skip


@dataclass(frozen=True)
class Link:
    """One stretch of the route, finished when ``done`` holds. If ``lasting``, it holds for good."""

    name: str
    done: Selector
    lasting: bool = False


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
    ``sha256`` covers the text of them all, and ``table`` is them all as one. ``links`` is
    ``all_links`` as far as the ``last_link``.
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
    wait: int = 0
    labels: dict[str, Label] = field(default_factory=dict)
    text: TextLayout | None = None
    all_links: tuple[Link, ...] = ()
    links: tuple[Link, ...] = ()
    route: Route | None = None
    in_battle: Selector | None = None
    oracle: tuple[OracleGoal, ...] = ()
    state: Path | None = None
    caveat: str | None = None
    started: Selector | None = None
    sane: tuple[Selector, ...] = ()
    explore: tuple[str, ...] = ()
    table: Table = field(default_factory=lambda: Table({"format": FORMAT}, "this cartridge"))

    def file(self, name: str) -> Path | None:
        """The game's student, goal file or the like, from the nearest folder that has one."""
        return next((f / name for f in self.folders if (f / name).is_file()), None)


def load_profile(game: PathLike | None) -> Profile:
    """``game`` is a built-in name, a profile's path, a taught folder, or None for no knowledge."""
    if game is None:
        return Profile()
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
    known = list(labels)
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
        wait=table.number("wait", 0, LONGEST_WAIT, Profile.wait),
        labels=labels,
        text=text,
        all_links=(links := _links(table, known)),
        links=table.parsed("last_link", lambda it: links_until(links, it))
        if "last_link" in table
        else links,
        route=parse_route(table.table("route"), known) if "route" in table else None,
        in_battle=selector(table, "in_battle", known) if "in_battle" in table else None,
        oracle=tuple(_oracle_goal(goal, known) for goal in table.tables("oracle")),
        state=Path(table.get("state", str)) if "state" in table else None,
        caveat=table.get("caveat", str, None),
        started=selector(table, "started", known) if "started" in table else None,
        sane=selectors(table, "sane", known, ()),
        explore=tuple(label_name(table, name, known) for name in table.items("explore", str)),
        table=table,
    )


def links_until(links: tuple[Link, ...], last: str) -> tuple[Link, ...]:
    names = [link.name for link in links]
    if last not in names:
        raise BadInput(f"There is no link {last!r}. {choices(last, names)}")
    return links[: names.index(last) + 1]


def _links(table: Table, labels: list[str]) -> tuple[Link, ...]:
    links: tuple[Link, ...] = ()
    for entry in table.tables("links"):
        entry.only("name", "done", "lasting")
        name, done = entry.get("name", str), selector(entry, "done", labels)
        if any(link.name == name for link in links):
            raise entry.error(f"two links are called {name!r}. Rename one.")
        links += (Link(name, done, entry.get("lasting", bool, False)),)
    return links


def _oracle_goal(table: Table, labels: list[str]) -> OracleGoal:
    table.only("goal", "when", "until")
    when, until = selectors(table, "when", labels), selectors(table, "until", labels, ())
    return OracleGoal(table.get("goal", str), when, until)


def _read(path: Path, children: tuple[Path, ...]) -> tuple[Table, tuple[Path, ...]]:
    """The profile laid over those that it extends, and all their paths, nearest first."""
    whole_path = path.resolve()
    if whole_path in children:
        raise BadInput(f"{path} ends up extending itself. Remove one 'extends' from the circle.")
    if len(children) > MOST_EXTENDED:
        raise BadInput(f"{children[0]} extends over {MOST_EXTENDED} profiles. Merge some of them.")
    table = read_toml(path, "game profile", FORMAT)
    table.only(*_KEYS)
    for key in ("rom", "state"):
        if key in table:
            table.content[key] = str(table.path(key, whole_path.parent))
    if isinstance(table.content.get("goals"), str):  # read only when it is to be taught
        table.content["goals"] = [str(table.path("goals", whole_path.parent))]
    if "extends" not in table:
        return table, (whole_path,)
    base_path = table.parsed(
        "extends",
        lambda name: catalogue.locate(
            as_path(name), catalogue.PROFILE, "game profile", beside=path.parent
        ),
    )
    base, paths = _read(base_path, (*children, whole_path))
    merged = {**base.content, **table.content}
    for key in ("labels", "text", "route", "scenes"):
        if key in base and key in table:
            merged[key] = {**base.get(key, dict), **table.get(key, dict)}
    if "goals" in base and "goals" in table:
        merged["goals"] = [*base.get("goals", list), *table.get("goals", list)]
    if "links" in table and "last_link" not in table:
        merged.pop("last_link", None)
    return Table(merged, table.where), (whole_path, *paths)
