"""Choosing the source to teach from: demonstrations, a written route, or the explorer."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from gb_pixel_env.common.files import PathLike, read_bytes, sha256_of
from gb_pixel_env.controls import Controls
from gb_pixel_env.demos.demo_file import SOME_STATE, parse_demo
from gb_pixel_env.demos.notes import NO_STATE
from gb_pixel_env.demos.replaying import state_beside
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.errors import BadInput, ordered
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.profile import Profile
from gb_pixel_env.teaching.course import Source
from gb_pixel_env.teaching.demonstrated.exploring import explorer_source
from gb_pixel_env.teaching.demonstrated.source import OUTPUTS, demo_source
from gb_pixel_env.teaching.efforts import Effort
from gb_pixel_env.teaching.job import Job
from gb_pixel_env.teaching.written_route import route_source

_NO_HASH = None, NO_STATE, SOME_STATE


class Demos(NamedTuple):
    """The demonstrations to teach from.

    Attributes:
        whole: Those that begin where the game does.
        parts: Those that begin on the way, each with its state.
        adds: Whether those that were given only add to a folder's own.
    """

    whole: list[Path]
    parts: dict[Path, Path]
    adds: bool


def demos_for(
    profile: Profile, given: Sequence[PathLike], kept: Sequence[Path], *, anew: bool
) -> Demos:
    """Those that are ``given``, or with none and no route, a folder's ``kept`` or the game's own.

    Takeovers and parts alone are added to those.

    Args:
        anew: Whether the game is to begin from another state than the folder's.
    """
    paths = [catalogue.locate(demo, catalogue.DEMO, "demonstration") for demo in given]
    read = functools.cache(parse_demo)
    usual = sha256_of(read_bytes(profile.state, "state file")) if kept and profile.state else None

    def state_of(path: Path) -> Path | None:
        if anew or not kept or (wanted := read(path).state_sha256) in (*_NO_HASH, usual):
            return None
        if found := state_beside([path], str(wanted)):
            return found
        raise BadInput(
            f"{path} was played from the state whose SHA-256 is {wanted}. Put that file beside "
            "it, with a name that ends in .state."
        )

    adds = bool(paths) and all(read(path).takeover_frame or state_of(path) for path in paths)
    if adds or not (paths or profile.route):
        own = kept or filter(None, [profile.file(catalogue.DEMO)])
        paths = list({read(path): path for path in (*own, *paths)}.values())
    parts = {path: state for path in paths if (state := state_of(path))}
    return Demos([path for path in paths if path not in parts], parts, adds)


def choose_source(
    job: Job,
    game: GBPixelEnv,
    effort: Effort,
    demos: Demos,
    actions: str | Sequence[str] | None,
    on_links: Callable[[Path], None],
) -> tuple[Source, tuple[str, ...]]:
    """The source, and patterns for the files that it adds to those of every taught folder."""
    if not demos.whole and (game.profile.route or game.profile.links):
        if actions is not None:
            raise BadInput("--actions needs --demo. For a route, set 'actions' in the profile.")
        return route_source(job, game, effort), ()
    if actions is not None:
        ordered("actions", actions)
        words = [actions] if isinstance(actions, str) else actions
        actions = Controls(tuple(" ".join(words).replace(",", " ").split())).actions

    def from_demos(paths: Sequence[Path]) -> Source:
        return demo_source(job, game, effort, paths, demos.parts, actions, on_links)

    return from_demos(demos.whole) if demos.whole else explorer_source(
        job, game, from_demos
    ), OUTPUTS
