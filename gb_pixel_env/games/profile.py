"""A game's profile, checked as a whole and ready to use."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gb_pixel_env.common.files import PathLike, sha256_of
from gb_pixel_env.common.models import Place, blame, labels_used
from gb_pixel_env.controls import Controls
from gb_pixel_env.emulators.rom import load_rom
from gb_pixel_env.errors import BadInput, one_of
from gb_pixel_env.games import catalogue, packs
from gb_pixel_env.games.labels import make_labels
from gb_pixel_env.games.profile_file import FORMAT, Link, ProfileFile
from gb_pixel_env.games.route import Route
from gb_pixel_env.games.script import parse_script

__all__ = ["Profile", "load_profile"]

_UNKNOWN, _BUILT_IN = "this cartridge", Path(__file__).resolve().parent
_SPELT_OUT = re.compile(rb'(?m)^sound = false\n(harmless = \["b"\]\n)?')


class Profile:
    """What is known about a game. With no arguments, it is the profile of an unknown cartridge.

    Attributes:
        source: Its file and those that it extends, as one model. Most attributes are its keys.
        where: What to call it in a complaint.
        folders: The profile's own folder, then those of the profiles that it extends.
        pack: The one that it is in, if any.
        sha256: Covers the text of them all.
        links: ``all_links`` as far as the ``last_link``.
    """

    def __init__(
        self,
        source: ProfileFile | None = None,
        paths: Sequence[Path] = (),
        where: object = _UNKNOWN,
        pack: packs.Pack | None = None,
    ) -> None:
        self.source = source = source or ProfileFile(format=FORMAT)
        self.where, self.pack = where, pack
        self.name = source.name or (paths[0].stem if paths else _UNKNOWN)
        self.folders = tuple(path.parent for path in paths)
        texts = b"".join(map(_hashed_text, paths))
        self.sha256 = sha256_of(texts) if paths else None
        self.rom = None if source.rom is None else Path(source.rom)
        self.state = None if source.state is None else Path(source.state)
        self.battery = None if source.battery is None else Path(source.battery)
        self.sha1, self.caveat, self.budget = source.sha1, source.caveat, source.budget
        self.hold, self.release, self.lost = source.hold, source.release, source.lost
        with blame(where):
            self.controls = Controls(
                source.actions, source.hold, source.release, source.sticky, source.blend
            )
        self.harmless, self.wait = source.harmless, source.wait
        self.says_what_is_harmless = "harmless" in source.model_fields_set
        self.sound = source.sound
        self.started, self.sane, self.in_battle = source.started, source.sane, source.in_battle
        self.text, self.oracle = source.text, source.oracle
        self.explore = tuple(map(str, source.explore))
        self.labels = make_labels(source.labels, source.text, where)
        for key, value in source.given().items():
            if key not in ("labels", "scenes"):  # scenes are checked when they are to be taught
                self.check_labels(value, [key])
        with blame(where, "start"):
            self.start = parse_script(source.start)
        with blame(where, "route"):
            self.route = Route(source.route, self.labels) if source.route else None
        self.links = self.all_links = source.links
        names = [link.name for link in self.links]
        for i, name in enumerate(names):
            with blame(where, "links", i):
                if names.index(name) != i:
                    raise BadInput(f"two links are called {name!r}. Rename one.")
        with blame(where, "chapters"):
            for name in source.chapters or ():
                one_of("link", name, names)
        if source.last_link is not None:
            with blame(where, "last_link"):
                self.links = links_until(self.all_links, source.last_link)

    def __getstate__(self) -> dict[str, Any]:
        """Labels are closures, which plain ``pickle`` refuses, so a copy makes its own."""
        return {**vars(self), "labels": None}

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        vars(self).update(attributes)
        self.labels = make_labels(self.source.labels, self.source.text, self.where)

    @property
    def moves_in_steps(self) -> bool:
        """Whether a press makes one move, as on a board. Otherwise the player glides."""
        return bool(self.controls.release or self.source.pieces)

    def file(self, name: str) -> Path | None:
        """The game's student, goal file or the like, from the nearest folder that has one."""
        return next((f / name for f in self.folders if (f / name).is_file()), None)

    def check_labels(self, value: Any, place: Place) -> None:
        """Refuse any label that ``value``, a part of the file, names and the profile lacks."""
        for name, at in labels_used(value, place):
            if name not in self.labels:
                with blame(self.where, *at):
                    one_of("label", name, self.labels)

    def label_dependencies(self, *parts: Any) -> dict[str, Any]:
        """For a cache key: the labels that those parts of the file use, however indirectly."""
        used: set[str] = set()
        unread = [name for name, _ in labels_used(parts)]
        while unread:
            if (name := unread.pop()) not in used:
                used.add(name)
                unread += self.labels[name].needs
        keys = (self.labels[name].entry for name in used)
        entries = {key: self.source.labels[key] for key in keys}
        reads_text = any(entry.says for entry in entries.values())
        return {"labels": entries, "text": self.text if reads_text else None}


def _hashed_text(path: Path) -> bytes:
    """The part of a profile's text that its hash covers.

    Stored runs and corpora name a built-in profile by its hash, which must therefore not change.
    So it leaves out the lines that only spell out what release 0.1 took for granted.
    """
    text = path.read_bytes()
    return _SPELT_OUT.sub(b"", text) if path.is_relative_to(_BUILT_IN) else text


def load_profile(game: PathLike | Profile | None) -> Profile:
    """Load a profile by a built-in name, its path, a folder or a pack. None is an empty one."""
    if game is None or isinstance(game, Profile):
        return game or Profile()
    path = catalogue.locate(game, catalogue.PROFILE, "game profile")
    pack = packs.open_pack(Path(game).expanduser()) if packs.is_pack(game) else None
    return Profile(*ProfileFile.load(path), where=path, pack=pack)


def game_and_rom(
    game: PathLike | None, rom: PathLike | None
) -> tuple[PathLike | None, PathLike | None]:
    """Resolve a command's GAME. If it is a ROM, its profile is the built-in one of its hash."""
    if game is None:
        return catalogue.default_game(), rom
    if Path(game).suffix.lower() not in (".gb", ".gbc", ".zip") or packs.is_pack(game):
        return game, rom
    if rom:
        raise BadInput(f"GAME, {game}, is itself a ROM. Give a profile, or leave out --rom.")
    return catalogue.name_of(load_rom(game).sha1), game


def links_until(links: tuple[Link, ...], last: str) -> tuple[Link, ...]:
    """The links up to and including the one called ``last``."""
    names = [link.name for link in links]
    return links[: names.index(one_of("link", last, names)) + 1]
