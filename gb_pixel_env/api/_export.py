"""The ``export`` command."""

from __future__ import annotations

import functools

from gb_pixel_env.api._arguments import OnProgress, Paths, ignore, listed
from gb_pixel_env.api.dataset_env import env_spec
from gb_pixel_env.api.results import ExportResult, Progress
from gb_pixel_env.common.files import PathLike
from gb_pixel_env.corpus import Corpus, Episode
from gb_pixel_env.corpus.episode import Ending
from gb_pixel_env.corpus.export import GoalsAndEnding, export_minari
from gb_pixel_env.corpus.minari_store import free_folder
from gb_pixel_env.corpus.origin import origin
from gb_pixel_env.corpus.select import rows_in_order
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.profile import Profile, game_and_rom, load_profile
from gb_pixel_env.wrappers import GoalMachine, load_goals


def export(
    corpus: Paths,
    *,
    minari: str,
    game: PathLike | None = None,
    goals: PathLike | None = None,
    on_progress: OnProgress = ignore,
) -> ExportResult:
    """Write a corpus as a lossless Minari dataset, in Minari's own folder of datasets.

    Args:
        corpus: One or more corpus folders.
        minari: The dataset's id, such as ``"mine/forest-v0"``.
        game: For episodes that were recorded without their ending, the game whose links grade
            them. By default, the corpus's own.
        goals: For episodes that were played without goals, a goal file to work them out with, or
            ``"none"``. By default, the game's own.
    """
    episodes = Corpus(*listed(corpus))
    free_folder(minari)  # before any work
    found = origin(episodes, frozenset(catalogue.built_in()))
    game = game_and_rom(game, None)[0] if game else found.game or catalogue.name_of(found.rom_sha1)
    profile = load_profile(game)
    source = None if goals == "none" else goals or profile.file(catalogue.GOALS)
    machine = GoalMachine(load_goals(source)) if source else None
    count, steps, folder = export_minari(
        episodes,
        minari,
        goals=machine.goals if machine else (),
        env_spec=env_spec(episodes, profile),
        goals_and_ending=functools.partial(_goals_and_ending, profile, machine),
        on_episode=lambda done: on_progress(Progress("episodes", done, len(episodes))),
    )
    return ExportResult(episodes=count, steps=steps, minari=minari, out=str(folder))


def _goals_and_ending(
    profile: Profile, machine: GoalMachine | None, episode: Episode
) -> GoalsAndEnding:
    """An episode's goals and its ending, as recorded or else worked out.

    Goals depend only on the pixels, and links only on the labels, and an episode has both.
    Nothing is worked out for one that begins in the middle of play, whose past is not known.
    """
    goals = None if episode.goals is None else [episode.goal_names[i] for i in episode.goals]
    if episode.midway:
        return GoalsAndEnding(goals, episode.ending)
    if goals is None and machine:
        goals = machine.replay(episode.observations())
    links = [link.done for link in profile.links]
    needed = {name for done in links for name in done.labels}
    if episode.ending is None and needed and needed <= set(episode.label_names):
        crossed = len(rows_in_order(links, episode.labels())) == len(links)
        return GoalsAndEnding(goals, Ending(crossed, not crossed, crossed))
    return GoalsAndEnding(goals, episode.ending)
