"""Recording a corpus with many workers."""

from __future__ import annotations

import contextlib
import functools
import itertools
import re
from collections.abc import Callable
from pathlib import Path

from gb_pixel_env.common.files import read_bytes, write_whole
from gb_pixel_env.corpus import Corpus
from gb_pixel_env.corpus.folder import add_episode
from gb_pixel_env.corpus.recorder import Recorder
from gb_pixel_env.jobs.pool import Workers, in_order
from gb_pixel_env.jobs.worker import Lost
from gb_pixel_env.rollout.loop import Rollout, TimeStep

LOST = "lost.txt"


def record_episode(
    rollout: Rollout, seed: int, watch: Callable[[TimeStep], None] = lambda _: None
) -> tuple[bytes, int]:
    """Play a seed, for as long as one file can hold. Returns that file, and its decisions."""
    files: list[bytes] = []
    recorder = Recorder(files.append)
    for moment in rollout.play(seed, recorder):
        watch(moment)
        if recorder.full:
            break
    decisions = recorder.decisions
    recorder.finish(moment.ending)
    return files[0], decisions


def collect(
    rollout: Rollout,
    folder: Path,
    *,
    decisions: int,
    seed: int,
    workers: Workers,
    episodes: int = 0,
    on_progress: Callable[[int], None] = lambda _: None,
) -> Corpus:
    """Add whole episodes until ``folder`` holds ``decisions``, in at least ``episodes``.

    Episode ``i`` has ``seed + i``. A seed that hangs the emulator, or keeps killing its worker, is
    noted in the folder's ``lost.txt`` and passed over.
    """
    kept = Corpus.so_far(folder)
    done, spent = kept.decisions, {*(episode.seed for episode in kept), *lost_seeds(folder)}
    episodes -= len(kept)
    on_progress(done)
    if done < decisions or episodes > 0:
        wanted, seeds = itertools.tee(
            fresh for fresh in itertools.count(seed) if fresh not in spent
        )
        with contextlib.closing(
            in_order(functools.partial(record_episode, rollout), wanted, workers)
        ) as work:
            while done < decisions or episodes > 0:
                result, played = next(work), next(seeds)
                if isinstance(result, Lost):
                    note_lost(folder, played, result)
                    continue
                add_episode(folder, result[0])
                done, episodes = done + result[1], episodes - 1
                on_progress(done)
    return Corpus(folder)


def lost_seeds(folder: Path) -> list[int]:
    return list(map(int, re.findall(rb"(?m)^seed (\d+):", _lost_lines(folder))))


def note_lost(folder: Path, seed: int, lost: Lost) -> None:
    if seed not in lost_seeds(folder):
        write_whole(folder / LOST, _lost_lines(folder) + f"seed {seed}: {lost.reason}\n".encode())


def _lost_lines(folder: Path) -> bytes:
    return read_bytes(folder / LOST, "list of lost seeds") if (folder / LOST).exists() else b""
