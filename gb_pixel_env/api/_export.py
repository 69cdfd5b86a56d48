"""The ``export`` command."""

from __future__ import annotations

from gb_pixel_env.api._arguments import OnProgress, Paths, ignore, listed
from gb_pixel_env.api.dataset_env import env_spec
from gb_pixel_env.api.results import ExportResult, Progress
from gb_pixel_env.common.files import PathLike
from gb_pixel_env.corpus import Corpus
from gb_pixel_env.corpus.export import export_minari
from gb_pixel_env.corpus.minari_store import free_folder
from gb_pixel_env.corpus.origin import origin
from gb_pixel_env.evaluation.hindsight import Hindsight
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.profile import game_and_rom, load_profile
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
        story_of=Hindsight(profile, machine),
        on_episode=lambda done: on_progress(Progress("episodes", done, len(episodes))),
    )
    return ExportResult(episodes=count, steps=steps, minari=minari, out=str(folder))
