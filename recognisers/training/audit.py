"""Checking the positive rows before any training, since mislabelled ones can still score well."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Sequence

import numpy as np

from gb_pixel_env.corpus.select import occurrences
from gb_pixel_env.games.labels import AREA
from gb_pixel_env.network import Crop
from gb_pixel_env.observation import STACK, Pixels
from gb_pixel_env.recognisers.training.audit_clusters import clusters
from gb_pixel_env.recognisers.training.audit_finding import AuditFinding, Pictures
from gb_pixel_env.recognisers.training.audit_timing import REACH, timing
from gb_pixel_env.recognisers.training.pictures import blank, distances, stack_keys
from gb_pixel_env.recognisers.training.sample import Sample, common_mark, draw
from gb_pixel_env.recognisers.training.scene import EpisodeRows, Scene, widened

SHOWN = 12
NEARLY_THE_SAME = 8.0  # grey levels, root mean square: an animated tile, or a passer-by
# Shares of the positives. A label that is a frame ahead of the screen makes a few true twins,
# and a scene with a fine edge, like a bar's length, a few near ones.
TWINS, NEAR_TWINS = 0.03, 0.2
LONG_STAY = 12  # decisions


def audit(scene: Scene, episodes: Sequence[EpisodeRows], seed: int) -> list[AuditFinding]:
    """Each kind of fault that a seeded sample of the episodes shows."""
    positives, far, near = draw(
        episodes,
        [
            (lambda rows: rows.positive, 600),
            (lambda rows: rows.negative & ~widened(rows.matched, REACH), 5000),
            (lambda rows: rows.negative & widened(rows.matched, REACH), 1500),
        ],
        seed,
    )
    positives_seen = positives[~blank(positives.stacks[:, -1])]
    negatives = far if len(far) else near
    marked = common_mark(scene.crop, positives_seen, negatives, 0.85) is not None
    return [
        *_blanks_and_twins(scene, episodes, positives_seen, [far, near]),
        *_previous_room(episodes),
        *timing(scene, episodes, negatives, seed),
        *clusters(scene, episodes, positives_seen, negatives, marked),
        *_place(scene, episodes, positives_seen, marked),
    ]


def _blanks_and_twins(
    scene: Scene, episodes: Sequence[EpisodeRows], sample: Sample, negatives: list[Sample]
) -> Iterator[AuditFinding]:
    blanks: Pictures = []
    count = total = 0
    positive_keys, negative_keys, sample_keys = [], [], []
    for number, rows in enumerate(episodes):
        frames = rows.episode.frames()
        flat = np.flatnonzero(rows.positive & blank(frames[STACK - 1 :]))
        blanks += [("", frames[row : row + STACK].copy()) for row in flat[: SHOWN - len(blanks)]]
        count, total = count + len(flat), total + rows.positive.sum()
        keys = stack_keys(scene.crop.cut(frames))
        positive_keys.append(np.delete(keys, flat)[np.delete(rows.positive, flat)])
        negative_keys.append(np.unique(keys[rows.negative]))
        sample_keys.append(keys[sample.rows[sample.episodes == number]])
    if count:
        yield AuditFinding(
            "blank",
            f"{count:,} of {total:,} positives are blank frames, which every fade also has. "
            "Add --drop-blank, or select a moment that shows something.",
            blanks,
        )

    on_both_sides = np.concatenate(negative_keys)
    twins = int(np.isin(np.concatenate(positive_keys), on_both_sides).sum())
    to_negative = np.min([side.nearest(sample, scene.crop) for side in negatives], axis=0)
    close = np.isin(np.concatenate(sample_keys), on_both_sides) | (
        (to_negative < NEARLY_THE_SAME)
        & (to_negative < 1.2 * sample.nearest(sample, scene.crop) + 0.01)
    )
    if twins > max(1, TWINS * total) or close.sum() > max(1, NEAR_TWINS * len(sample)):
        yield AuditFinding(
            "twins",
            f"The same picture is on both sides: {twins:,} of {total:,} positives are identical to "
            f"a negative, and {close.sum()} of {len(sample)} sampled are identical or nearly so. "
            "Select something that the screen shows, or leave the look-alikes out with "
            "--ignore-select. If there is a --crop, it may hide the difference.",
            _pairs(scene, sample[close][:: max(1, close.sum() // SHOWN)].stacks, negatives),
        )


def _pairs(scene: Scene, stacks: Pixels, negatives: list[Sample]) -> Pictures:
    others = np.concatenate([side.stacks for side in negatives])
    nearest = (
        distances(scene.crop(stacks), scene.crop(others)).argmin(axis=1) if len(stacks) else []
    )
    pairs = zip(stacks, others[nearest], strict=True)
    return [entry for a, b in pairs for entry in (("positive", a), ("negative", b))]


def _previous_room(episodes: Sequence[EpisodeRows]) -> Iterator[AuditFinding]:
    pictures: Pictures = []
    count = total = spoilt = seen = 0
    for rows in episodes:
        if rows.areas is None:
            continue
        dragged = np.zeros_like(rows.positive)
        for age in range(1, STACK):
            dragged[age:] |= rows.positive[age:] & (rows.areas[age:] != rows.areas[:-age])
        count, total = count + int(dragged.sum()), total + int(rows.positive.sum())
        spoilt += sum(bool(dragged[window].any()) for window in rows.windows)
        seen += len(rows.windows)
        if dragged.any() and len(pictures) < SHOWN:
            pictures += [("", stack) for stack in rows.episode.observations()[dragged][:SHOWN]]
    if spoilt > seen / 2:  # a scene may happen to follow a door; one that mostly does is a room
        yield AuditFinding(
            "previous-room",
            f"{count:,} of {total:,} positives carry the previous room in their older frames. "
            "Use --stack all, with the map in the selector.",
            pictures[:SHOWN],
        )


def _place(
    scene: Scene, episodes: Sequence[EpisodeRows], sample: Sample, marked: bool
) -> Iterator[AuditFinding]:
    stays = [end - start for rows in episodes for start, end in occurrences(rows.positive)]
    stay = np.median(stays)
    distinct = len({frame.tobytes() for frame in scene.crop(sample.stacks[:, -1])})
    is_an_area = scene.crop == Crop() and any(
        (name, compare) == (AREA, operator.eq) for name, compare, _ in scene.positive.comparisons
    )
    if stay >= LONG_STAY and distinct > SHOWN and (is_an_area or not marked):
        yield AuditFinding(
            "place",
            f"This is a place, where an event is needed: a stay lasts {stay:,.0f} decisions, and "
            f"{len(sample)} sampled positives hold {distinct} different pictures, so unseen ones "
            "would fire it too. Add --first 2 to learn the arrival, and latch on that.",
            [("", stack) for stack in sample.stacks[:: max(1, len(sample) // SHOWN)]],
            poison=not marked,
        )
