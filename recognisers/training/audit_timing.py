"""Does the label switch on and off when the picture does?"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.corpus.select import Mask, occurrences
from gb_pixel_env.observation import STACK, Pixels
from gb_pixel_env.recognisers.training.audit_finding import AuditFinding, Pictures
from gb_pixel_env.recognisers.training.pictures import blank
from gb_pixel_env.recognisers.training.sample import Sample, common_mark, draw
from gb_pixel_env.recognisers.training.scene import EpisodeRows, Scene

REACH = 12  # decisions examined on each side of a label's edge
_MOST_OCCURRENCES, _SHOWN = 60, 4
_COMMON = 0.1  # of the occurrences; one kind of occurrence may be late while the others are not


@dataclass
class _Offsets:
    """How far label and picture are apart at one edge, in each occurrence where they are."""

    gaps: list[int] = field(default_factory=list)
    harmful: int = 0  # occurrences in which that gives a row the wrong role
    pictures: Pictures = field(default_factory=list)

    def add(self, gap: int, wrong_roles: Mask, caption: str, stack: Pixels) -> None:
        if gap:
            self.gaps.append(gap)
            self.harmful += bool(wrong_roles.any())
            if len(self.pictures) < _SHOWN:
                self.pictures.append((caption, stack.copy()))

    @property
    def usual(self) -> int:
        return round(float(np.median(self.gaps)))


class _NeighbourJudge:
    """Judges frames by their nearest neighbours in other episodes."""

    def __init__(
        self, scene: Scene, episodes: Sequence[EpisodeRows], far: Sample, seed: int
    ) -> None:
        self._crop, self._far = scene.crop, far
        wanted = [(lambda rows: rows.positive, 1000), (_middles, 1000)]
        self._positives, self._middles = draw(episodes, wanted, seed)
        # If the scene is a mark on a changing background, compare only the mark.
        self._cells = common_mark(scene.crop, self._middles, far, 0.97)
        self._has_blanks = blank(self._positives.stacks[:, -1]).any()
        self._usual_outside, self._usual_positive, self._usual_middle = (
            np.quantile(
                np.nan_to_num(side.nearest(side[:: 1 + len(side) // 200], self._newest)), 0.9
            )
            for side in (far, self._positives, self._middles)
        )

    def _newest(self, stacks: Pixels) -> Pixels:
        frames = self._crop(stacks[:, -1])
        return frames if self._cells is None else frames[:, self._cells]

    def __call__(self, frames: Sample) -> tuple[Mask, Mask]:
        """Which look like the positives, and which look like play far from the scene."""
        outside, positive, middle = (
            side.nearest(frames, self._newest)
            for side in (self._far, self._positives, self._middles)
        )
        flat = blank(frames.stacks[:, -1])
        ordinary = (outside <= self._usual_outside + 1) & (outside < middle - 1)
        ordinary &= middle > 2 * self._usual_middle
        like = (positive <= 1.5 * self._usual_positive + 1) & (positive < outside / 2 - 1)
        return np.where(flat, self._has_blanks, like), ordinary | flat


def _middles(rows: EpisodeRows) -> Mask:
    """The part of each occurrence that is the scene even if the label is early or late."""
    middles = np.zeros_like(rows.matched)
    for start, end in occurrences(rows.matched):
        third = (end - start) // 3
        middles[(start + end) // 2 : end - third] = True
    return middles


def timing(
    scene: Scene, episodes: Sequence[EpisodeRows], far: Sample, seed: int
) -> Iterator[AuditFinding]:
    edges = [
        (number, start, end)
        for number, rows in enumerate(episodes)
        for start, end in occurrences(rows.matched)
        if rows.positive[start:end].any()
    ][:_MOST_OCCURRENCES]

    def around(rows: EpisodeRows) -> Mask:
        mask = np.zeros_like(rows.matched)
        for number, *pair in edges:
            for edge in pair if episodes[number] is rows else ():
                mask[max(0, edge - REACH) : edge + REACH] = True
        return mask

    (near,) = draw(episodes, [(around, 4 * REACH * len(edges))], seed)  # which is all of them
    looks = np.array(_NeighbourJudge(scene, episodes, far, seed)(near))
    late, early, cut_short = _Offsets(), _Offsets(), _Offsets()
    for number in dict.fromkeys(number for number, _, _ in edges):
        rows, stacks = episodes[number], episodes[number].episode.observations()
        own = [(start, end) for owner, start, end in edges if owner == number]
        like, ordinary = judged = np.zeros((2, len(stacks)), bool)
        judged[:, near.rows[near.episodes == number]] = looks[:, near.episodes == number]
        like &= ~rows.matched
        for start, end in own:
            gap = _run(like[:start][::-1])
            if blank(stacks[start - gap : start, -1]).any():
                gap = max(gap, _since_the_big_change(stacks[max(0, start - REACH) : start, -1]))
            wrong = (like & rows.negative)[start - gap : start]
            late.add(gap, wrong, "just before the label", stacks[start - 1])
            gap = _run(ordinary[start:end])
            wrong = rows.positive[start : start + gap] & ~blank(stacks[start : start + gap, -1])
            early.add(gap, wrong, "the label's first row", stacks[start])
            gap = _run(like[end:]) if scene.first is None else 0
            after = stacks[min(end + STACK - 1, len(stacks) - 1)]
            cut_short.add(gap, rows.negative[end : end + gap], "just after the label", after)
    yield from _report(scene, len(edges), late, early, cut_short)


def _run(flags: Mask) -> int:
    return int(np.append(flags[:REACH], False).argmin())


def _since_the_big_change(frames: Pixels) -> int:
    """A transition through blank frames begins with the first change of about its full size."""
    changes: NDArray[Any] = np.sqrt((np.diff(frames.astype(float), axis=0) ** 2).mean(axis=(1, 2)))
    return len(changes) - int((changes >= 0.8 * changes.max()).argmax()) if len(changes) else 0


def _report(
    scene: Scene, examined: int, late: _Offsets, early: _Offsets, cut_short: _Offsets
) -> Iterator[AuditFinding]:
    enough = max(2, _COMMON * examined)
    wording = (
        (late, "lags the picture by"),
        (early, "leads the picture by"),
        (cut_short, "ends ahead of the picture by"),
    )
    common = [(offsets, words) for offsets, words in wording if len(offsets.gaps) >= enough]
    harmful = [offsets for offsets, _ in common if offsets.harmful >= enough]
    if not harmful:
        return
    faults = "; it ".join(
        f"{words} {offsets.usual} decision{'s' * (offsets.usual > 1)} "
        f"in {len(offsets.gaps)} of {examined} occurrences"
        for offsets, words in common
    )
    fixes = []
    if margins := [max(offsets.gaps) for offsets in harmful if offsets is not early]:
        fixes.append(f"--margin {max(margins)}")
    if any(offsets is early for offsets in harmful):
        fixes.append(f"--skip {max(1, early.usual - (STACK - 1) * (scene.stack == 'all'))}")
    yield AuditFinding(
        "timing",
        f"The label {faults} examined. Add {' and '.join(fixes)}, or better, select a label that "
        "follows the screen.",
        [picture for offsets, _ in common for picture in offsets.pictures],
        poison=any(offsets.usual > 1 for offsets in harmful),
    )
