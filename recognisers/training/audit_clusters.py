"""Do the positives fall into groups that have nothing to do with each other?"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.corpus.select import Mask
from gb_pixel_env.observation import Pixels
from gb_pixel_env.recognisers.training.audit_finding import AuditFinding
from gb_pixel_env.recognisers.training.pictures import distances
from gb_pixel_env.recognisers.training.sample import Sample
from gb_pixel_env.recognisers.training.scene import EpisodeRows, Scene

SMALLEST_SHARE = 0.12  # a rarer look, such as a flash, is part of the scene
APART = 1.75  # the groups' centres, in the sum of their spreads
UNRELATED = 0.6  # of the usual distance between a positive and a negative
TIGHT = 1.3  # the distance between the groups, in the usual distance within the tighter
_SHOWN, _SCROLL = 8, 8


def clusters(
    scene: Scene,
    episodes: Sequence[EpisodeRows],
    positives: Sample,
    negatives: Sample,
    marked: bool,
) -> Iterator[AuditFinding]:
    if len(positives) < 10:
        return
    frames = scene.crop(positives.stacks[:, -1])
    usual = np.median(distances(frames[::4], scene.crop(negatives.stacks[::10, -1])))
    # Scrolling changes every pixel of a place, but not its mix of greys.
    for features in (_greys(frames), frames.reshape(len(frames), -1)):
        odd = _two_groups(features.astype(np.float32))
        if odd is None:
            continue
        # A scrolling place or a mark on varied backgrounds also splits, but into loose groups.
        spread = min(np.median(distances(group, group)) for group in (frames[odd], frames[~odd]))
        if _apart_even_scrolled(frames[odd], frames[~odd]) < max(UNRELATED * usual, TIGHT * spread):
            continue
        label = _telling_label(episodes, positives, odd)
        fix = f'--ignore-select "{label}"' if label else "--ignore-select"
        yield AuditFinding(
            "clusters",
            f"The positives fall into unrelated clusters, as when a menu covers the place: "
            f"{odd.sum()} of {len(odd)} sampled look nothing like the rest. Leave them out with "
            f"{fix}, or --crop to what all of them share.",
            [
                (caption, stack)
                for caption, group in (("most", ~odd), ("the odd ones", odd))
                for stack in positives.stacks[group][:: max(1, group.sum() // _SHOWN)][:_SHOWN]
            ],
            poison=not marked,  # with a mark in common, there is still something to learn
        )
        return


def _greys(frames: Pixels) -> NDArray[Any]:
    return np.stack([(frames >> 5 == band).mean(axis=(1, 2)) for band in range(8)], axis=1)


def _two_groups(features: NDArray[Any]) -> Mask | None:
    """The smaller side of the best cut along the main axis, if it is a real cut."""
    centred = features - features.mean(axis=0)
    along = np.linalg.eigh(centred @ centred.T)[1][:, -1]
    order, count = np.sort(along), len(along)
    sizes = np.arange(1, count)
    sums = np.cumsum(order)[:-1]
    between = sizes * (count - sizes) * (sums / sizes - (order.sum() - sums) / (count - sizes)) ** 2
    low = along <= order[between.argmax()]
    odd: Mask = low if low.mean() < 0.5 else ~low
    if odd.mean() < SMALLEST_SHARE or not centred.any():
        return None
    gap = abs(along[odd].mean() - along[~odd].mean())
    return odd if gap >= APART * (along[odd].std() + along[~odd].std()) else None


def _apart_even_scrolled(these: Pixels, those: Pixels) -> float:
    """How far the groups' most typical frames are from each other, at the best offset."""
    a, b = (
        side[distances(side, side).sum(axis=1).argmin()].astype(float) for side in (these, those)
    )
    height, width = a.shape
    down, across = min(_SCROLL, height // 4), min(_SCROLL, width // 4)

    def overlap(frame: NDArray[Any], y: int, x: int) -> NDArray[Any]:
        return frame[max(y, 0) : height + min(y, 0), max(x, 0) : width + min(x, 0)]

    return min(
        float(np.sqrt(((overlap(a, y, x) - overlap(b, -y, -x)) ** 2).mean()))
        for y in range(-down, down + 1)
        for x in range(-across, across + 1)
    )


def _telling_label(episodes: Sequence[EpisodeRows], positives: Sample, odd: Mask) -> str | None:
    """The comparison that best picks out the odd group, if one does it well."""
    labels = {number: episodes[number].episode.labels() for number in set(positives.episodes)}
    best, selector = 0.85, None
    for name in labels[positives.episodes[0]]:
        if all(name in columns for columns in labels.values()):
            places = zip(positives.episodes, positives.rows, strict=True)
            values = np.array([labels[number][name][row] for number, row in places])
            for sign, group in (("!=", ~odd), ("=", odd)):
                kinds, counts = np.unique(values[group], return_counts=True)
                commonest = kinds[counts.argmax()]
                picked = (values == commonest) == (sign == "=")
                if (skill := (picked[odd].mean() + (~picked[~odd]).mean()) / 2) > best:
                    best, selector = skill, f"{name}{sign}{commonest}"
    return selector
