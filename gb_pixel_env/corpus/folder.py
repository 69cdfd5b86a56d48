"""A corpus is a folder of episode files."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from gb_pixel_env.common.files import PathLike, sha256_of, write_whole
from gb_pixel_env.controls import Controls
from gb_pixel_env.corpus.episode import Episode
from gb_pixel_env.errors import BadInput, Damaged

EPISODES = "episode-*.npz"
_next_numbers: dict[Path, tuple[int, int]] = {}  # when we last left a folder, and its next number


def episode_paths(folder: Path) -> list[Path]:
    return sorted(folder.glob(EPISODES))


def add_episode(folder: Path, packed: bytes) -> None:
    """Store an episode. Its number keeps the order, and its hash keeps two writers apart."""
    folder.mkdir(parents=True, exist_ok=True)
    changed, number = _next_numbers.get(folder.absolute(), (None, 0))
    if changed != folder.stat().st_mtime_ns:  # listing it every time would take quadratic time
        taken = re.findall(r"(?m)^episode-(\d+)-", "\n".join(os.listdir(folder)))  # noqa: PTH208
        number = 1 + max(map(int, taken), default=-1)
    name = f"episode-{number:06d}-{sha256_of(packed)[:8]}.npz"
    write_whole(folder / name, packed)
    _next_numbers[folder.absolute()] = folder.stat().st_mtime_ns, number + 1


def shared_labels(episodes: Sequence[Episode]) -> list[str]:
    """The labels that every episode has."""
    first = episodes[0].label_names if episodes else ()
    return [name for name in first if all(name in episode.label_names for episode in episodes)]


def shared_controls(episodes: Sequence[Episode], *, actions: bool = True) -> Controls:
    """The first episode's controls, which the rest must have too. Stickiness may differ."""
    first = episodes[0]
    for episode in episodes:
        if not first.controls.fits(episode.controls, actions=actions):
            raise BadInput(
                f"{first.path} was played with {first.controls}, and {episode.path} with "
                f"{episode.controls}. Use episodes of one kind."
            )
    return first.controls


class Corpus:
    """The episodes of one or more folders, in the order in which they were recorded.

    Args:
        skip_damaged: Leave damaged episodes out, and list them in ``damaged``, instead of raising.
    """

    def __init__(self, *folders: PathLike, skip_damaged: bool = False) -> None:
        self.episodes: list[Episode] = []
        self.damaged: list[Path] = []
        for folder in map(Path, folders):
            paths = episode_paths(folder)
            if not paths:
                raise BadInput(
                    f"There is no corpus at {folder}. Check the path, or record one: "
                    f'gbpixel collect --out "{folder}"'
                )
            for path in paths:
                try:
                    self.episodes.append(Episode(path))
                except Damaged:
                    self.damaged.append(path)
        if self.damaged and not (skip_damaged and self.episodes):
            first, more = self.damaged[0], len(self.damaged) - 1
            raise BadInput(
                f"{first} is damaged{f', as are {more} more' if more else ''}. Restore it, or move "
                f"it out: the other {len(self.episodes):,} episodes are whole, and open without it."
            )

    @classmethod
    def so_far(cls, folder: Path) -> Corpus:
        """What a folder that is being recorded into holds, which may be nothing."""
        return cls(folder) if episode_paths(folder) else cls()

    def __iter__(self) -> Iterator[Episode]:
        return iter(self.episodes)

    def __len__(self) -> int:
        return len(self.episodes)

    @property
    def decisions(self) -> int:
        return sum(len(episode.buttons) for episode in self)

    @property
    def label_names(self) -> list[str]:
        return shared_labels(self.episodes)

    @property
    def sha256(self) -> str:
        return sha256_of("".join(episode.sha256 for episode in self).encode())
