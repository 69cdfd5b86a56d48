"""Choosing the source to teach from: demonstrations, a written route, or the explorer."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

from gb_pixel_env.common.files import PathLike
from gb_pixel_env.controls import Controls
from gb_pixel_env.demos.demo_file import parse_demo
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


def demos_for(profile: Profile, given: Sequence[PathLike], kept: Sequence[Path]) -> list[Path]:
    """The demonstrations to teach from.

    They are those that are ``given``. With none and no route, they are a folder's ``kept``, or the
    game's own. Takeovers alone are added to those.
    """
    paths = [catalogue.locate(demo, catalogue.DEMO, "demonstration") for demo in given]
    if (paths or profile.route) and not are_takeovers(given):
        return paths
    own = kept or filter(None, [profile.file(catalogue.DEMO)])
    return list({parse_demo(path): path for path in (*own, *paths)}.values())


def are_takeovers(given: Sequence[PathLike]) -> bool:
    paths = (catalogue.locate(demo, catalogue.DEMO, "demonstration") for demo in given)
    return bool(given) and all(parse_demo(path).takeover_frame for path in paths)


def choose_source(
    job: Job,
    game: GBPixelEnv,
    effort: Effort,
    demos: Sequence[Path],
    actions: str | Sequence[str] | None,
    on_links: Callable[[Path], None],
) -> tuple[Source, tuple[str, ...]]:
    """The source, and patterns for the files that it adds to those of every taught folder."""
    if not demos and (game.profile.route or game.profile.links):
        if actions is not None:
            raise BadInput("--actions needs --demo. For a route, set 'actions' in the profile.")
        return route_source(job, game, effort), ()
    if actions is not None:
        ordered("actions", actions)
        words = [actions] if isinstance(actions, str) else actions
        actions = Controls(tuple(" ".join(words).replace(",", " ").split())).actions

    def from_demos(paths: Sequence[Path]) -> Source:
        return demo_source(job, game, effort, paths, actions, on_links)

    return from_demos(demos) if demos else explorer_source(job, game, from_demos), OUTPUTS
