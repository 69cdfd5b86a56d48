"""Writing a corpus as a Minari dataset, with every pixel kept."""

from __future__ import annotations

import re
import shutil
import warnings
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from gb_pixel_env import interrupts
from gb_pixel_env.corpus.episode import Ending, Episode
from gb_pixel_env.corpus.folder import Corpus, shared_controls
from gb_pixel_env.errors import BadInput, require
from gb_pixel_env.observation import DEFAULT_GOAL, SHAPE

_ID = re.compile(r"(?:[\w-]{2,60}/){0,4}[\w-]{1,100}-v\d{1,9}", re.ASCII)


class Story(NamedTuple):
    """The goal on each of an episode's rows, if that is known, and how the episode ended."""

    goals: Sequence[str] | None
    ending: Ending | None


def recorded_story(episode: Episode) -> Story:
    goals = None if episode.goals is None else [episode.goal_names[it] for it in episode.goals]
    return Story(goals, episode.ending)


def export_minari(
    corpus: Corpus,
    dataset_id: str,
    *,
    goals: Sequence[str] = (),
    story_of: Callable[[Episode], Story] = recorded_story,
    on_episode: Callable[[int], None] = lambda _: None,
) -> tuple[int, int, Path]:
    """Returns the dataset's episodes, its steps and its folder. It is written whole or not at all.

    Args:
        goals: The names of any goals that ``story_of`` gives and the episodes do not have.
    """
    for module in ("minari", "h5py"):
        require(module, "Exporting a dataset", extra="minari")
    with interrupts.held():
        import minari
        from minari.storage import get_dataset_path

    if not _ID.fullmatch(dataset_id):
        raise BadInput(f"{dataset_id!r} is no Minari id. Write one like mine/forest-v0.")
    if (folder := Path(get_dataset_path(dataset_id))).exists():
        raise BadInput(f"{folder} already holds {dataset_id}. Give another name, or a new version.")
    episodes = [episode for episode in corpus if len(episode.buttons)]
    if not episodes:
        raise BadInput(
            "No episode of the corpus has a decision. Record inside any wrapper that skips."
        )
    controls = shared_controls(episodes)
    recorded = (goal for episode in episodes for goal in episode.goal_names)
    names = list(dict.fromkeys([DEFAULT_GOAL, *recorded, *goals]))
    labels = corpus.label_names
    try:
        with warnings.catch_warnings(action="ignore"):  # of an author and a link, which we lack
            dataset = minari.create_dataset_from_buffers(
                dataset_id,
                [],
                observation_space=gym.spaces.Box(0, 255, SHAPE, np.uint8),
                action_space=gym.spaces.Discrete(len(controls.actions)),
                description="Game Boy play, as four stacked 36×40 grey frames, from gb-pixel-env.",
                data_format="hdf5",
                jpeg_encoding=False,
            )
        dataset.storage.update_metadata(
            {"goals": names, "controls": controls.content(), "corpus_sha256": corpus.sha256}
        )
        for number, episode in enumerate(episodes, 1):
            buffer = _buffer(episode, story_of(episode), names, labels)
            dataset.storage.update_episodes([buffer])
            on_episode(number)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    return len(episodes), sum(len(episode.buttons) for episode in episodes), folder


def _buffer(episode: Episode, story: Story, names: Sequence[str], labels: Iterable[str]) -> Any:
    """Minari has an info for every row, so the last row's ``noise`` is False."""
    from minari.data_collector import EpisodeBuffer

    ending, last = story.ending or Ending(False, True), np.arange(len(episode)) == len(episode) - 1
    numbers, columns = {name: i for i, name in enumerate(names)}, episode.labels()
    infos: dict[str, Any] = {
        "goal": np.array(
            [numbers[it] for it in story.goals] if story.goals else [-1] * len(episode)
        ),
        "is_success": last & bool(ending.success),
        "noise": np.append(episode.noise, False),
    }
    if kept := {name: columns[name] for name in labels}:
        infos["labels"] = kept
    return EpisodeBuffer(
        seed=episode.seed,
        observations=np.ascontiguousarray(episode.observations()),
        actions=episode.buttons.astype(np.int64),
        rewards=np.zeros(len(episode.buttons)),
        terminations=last[1:] & ending.terminated,
        truncations=last[1:] & ending.truncated,
        infos=infos,
    )
