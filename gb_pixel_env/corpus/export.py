"""Writing a corpus as a Minari dataset, with every pixel kept."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec

from gb_pixel_env.corpus.episode import Ending, Episode
from gb_pixel_env.corpus.folder import Corpus, shared_controls
from gb_pixel_env.corpus.minari_store import write_dataset
from gb_pixel_env.errors import BadInput
from gb_pixel_env.observation import DEFAULT_GOAL, SHAPE

UNKNOWN = -1


class GoalsAndEnding(NamedTuple):
    """The goal on each of an episode's rows, if that is known, and how the episode ended."""

    goals: Sequence[str] | None
    ending: Ending | None


def export_minari(
    corpus: Corpus,
    dataset_id: str,
    *,
    goals: Sequence[str],
    env_spec: EnvSpec | None,
    goals_and_ending: Callable[[Episode], GoalsAndEnding],
    on_episode: Callable[[int], None],
) -> tuple[int, int, Path]:
    """Write the dataset, whole or not at all, and return its episodes, its steps and its folder.

    Args:
        goals: The names of any goals that ``goals_and_ending`` gives and the episodes do not have.
        env_spec: How Minari is to make the environment again.
    """
    episodes = [episode for episode in corpus if len(episode.buttons)]
    if not episodes:
        raise BadInput(
            "No episode of the corpus has a decision. Record inside any wrapper that skips."
        )
    if inexact := [episode.path for episode in episodes if not episode.exact]:
        raise BadInput(
            f"{inexact[0]} was played in real time, so its actions are not just what was pressed. "
            "Record with gbpixel play --step, in a folder of its own."
        )
    controls = shared_controls(episodes)
    recorded = (goal for episode in episodes for goal in episode.goal_names)
    names = list(dict.fromkeys([DEFAULT_GOAL, *recorded, *goals]))
    labels = corpus.label_names
    options = {
        "observation_space": gym.spaces.Box(0, 255, SHAPE, np.uint8),
        "action_space": gym.spaces.Discrete(len(controls.actions)),
        "description": "Game Boy play, as four stacked 36×40 grey frames, from gb-pixel-env.",
        "data_format": "hdf5",
        "jpeg_encoding": False,
    }
    metadata = {"goals": names, "controls": controls.content(), "corpus_sha256": corpus.sha256}
    if env_spec:  # as an option, Minari would make the environment now, and so need the ROM
        metadata["env_spec"] = env_spec.to_json()

    def buffers() -> Iterator[dict[str, Any]]:
        for number, episode in enumerate(episodes, 1):
            yield _buffer(episode, goals_and_ending(episode), names, labels)
            on_episode(number)

    folder = write_dataset(dataset_id, options, metadata, buffers())
    return len(episodes), sum(len(episode.buttons) for episode in episodes), folder


def _buffer(
    episode: Episode, known: GoalsAndEnding, names: Sequence[str], labels: Iterable[str]
) -> dict[str, Any]:
    """An ``EpisodeBuffer``'s arguments. The last row has an info too, but no action."""
    pressed = [UNKNOWN] * len(episode.buttons) if episode.pressed is None else episode.pressed
    ending, last = known.ending or Ending(False, True), np.arange(len(episode)) == len(episode) - 1
    numbers, columns = {name: i for i, name in enumerate(names)}, episode.labels()
    infos: dict[str, Any] = {
        "goal": np.array(
            [numbers[goal] for goal in known.goals] if known.goals else [UNKNOWN] * len(episode)
        ),
        "is_success": last & bool(ending.success),
        "noise": np.append(episode.noise, False),
        "pressed": np.array([*pressed, UNKNOWN], np.int64),
    }
    if kept := {name: columns[name] for name in labels}:
        infos["labels"] = kept
    return {
        "seed": episode.seed,
        "observations": np.ascontiguousarray(episode.observations()),
        "actions": episode.buttons.astype(np.int64),
        "rewards": np.zeros(len(episode.buttons)),
        "terminations": last[1:] & ending.terminated,
        "truncations": last[1:] & ending.truncated,
        "infos": infos,
    }
