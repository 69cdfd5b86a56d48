"""Finding something that blinks in step with the decisions, so that a policy might never see it."""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from gb_pixel_env.discovery.input_prober import InputProber
from gb_pixel_env.emulators import EmulatorHung
from gb_pixel_env.games.script import Press
from gb_pixel_env.observation import Pixels

_PERIODS = (2, 3, 4, 6, 8)  # frames from one vanishing to the next
_PATCH = 4  # pooled pixels a side, which is a large sprite
_LEAST_JUMP = 240  # in a patch's sum: a black 8×8 sprite on white gives 1,020
_LEAST_BLINKS, _LEAST_FRAMES, _LEAST_DECISIONS = 6, 24, 2  # less than any of these is a mere flash
_BATCH = 600  # frames to look through at once


class Flicker(NamedTuple):
    """The ``blend`` that a game's profile needs, and a sentence of evidence for it."""

    blend: int
    why: str


def find_flicker(
    prober: InputProber, state: bytes, presses: Iterable[Press], frames: int
) -> Flicker | None:
    """Play the presses from ``state``, and give the blend that they show a need for, if any.

    Args:
        frames: Those of a decision. A blink that is out of step with that is seen often enough.
    """
    periods = [period for period in _PERIODS if frames % period == 0]
    if not periods:
        return None
    lasting = max(_LEAST_FRAMES, _LEAST_DECISIONS * frames)
    overlap = max(lasting, _LEAST_BLINKS * periods[-1]) + periods[-1]
    film: list[Pixels] = []
    evidence: Counter[int] = Counter()

    def look() -> None:
        if film:
            jumps = np.diff(_patches(np.stack(film)), axis=0)
            evidence.update({period: _blinking(jumps, period, lasting) for period in periods})
        del film[:-overlap]

    def each_frame() -> None:
        film.append(prober.frame())
        prober.frames += 1
        if len(film) == overlap + _BATCH:
            look()

    prober.emulator.load(state)
    with contextlib.suppress(EmulatorHung):  # what came before still counts
        for press in presses:
            prober.emulator.press(*press, each_frame)
    look()
    if not evidence.total():
        return None
    period = evidence.most_common(1)[0][0]
    return Flicker(
        period,
        f"Something blinks every {period} frames, so a decision of {frames} could miss it every "
        f"time. The policy sees the mean of the last {period}.",
    )


def _patches(film: Pixels) -> NDArray[np.int16]:
    """Each patch's sum. An animation or a step moves ink within a patch, and a blink removes it."""
    sums = film.astype(np.int16)
    for _ in range(2):
        last = sums.shape[1] - _PATCH + 1
        sums = np.add.reduce([sums[:, i : i + last] for i in range(_PATCH)], dtype=np.int16)
        sums = sums.swapaxes(1, 2)
    return sums.reshape(len(film), -1)


def _blinking(jumps: NDArray[np.int16], period: int, lasting: int) -> int:
    """How much blinks at that period: the jumps' sizes, summed over patches and frames.

    A patch blinks if it keeps darkening at one phase and lightening at another, and rests between.
    """
    blinks, whole = max(_LEAST_BLINKS, -(-lasting // period)), len(jumps) // period
    if whole < blinks:
        return 0
    cycles = jumps[: whole * period].reshape(whole, period, -1)
    cycles = cycles[:, :, (np.abs(jumps) >= _LEAST_JUMP).sum(axis=0) >= 2 * blinks]
    up, down = cycles.max(axis=1), -cycles.min(axis=1)
    smaller, between = np.minimum(up, down), np.abs(cycles).sum(axis=1) - up - down
    clean = (smaller >= _LEAST_JUMP) & (2 * between < smaller)
    phases = np.where(clean, cycles.argmax(axis=1) * period + cycles.argmin(axis=1), -1)
    runs = sliding_window_view(phases, blinks, axis=0)
    kept_up = (runs == runs[..., :1]).all(axis=-1) & (runs[..., 0] >= 0)
    return period * int(smaller[: len(runs)][kept_up].sum())
