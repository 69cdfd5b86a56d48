"""Finding where a demonstration turns aside to heal."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import numpy as np

from gb_pixel_env.discovery.memory import Values
from gb_pixel_env.discovery.motion import Motion


def refills(lives: Values, rows: Values, scenes: Values, motion: Motion) -> Iterator[int]:
    """Those of the settled ``rows`` on which health has just been made whole.

    A death refills it too, but moves the player. And one heart that is picked up is not enough for
    a player who has lost more.
    """
    steps, whole = np.diff(lives), lives[rows].max()
    least = -steps[steps < 0].max(initial=-whole)
    fulls = np.flatnonzero(lives[rows] == whole)
    for last, full in itertools.pairwise(fulls):
        hurt = rows[last:full][::-1]
        lowest, row = hurt[lives[hurt].argmin()], rows[full]
        stayed = scenes[lowest] == scenes[row] and motion.near(lowest, row)
        if stayed and lives[lowest:row].all() and whole - lives[lowest] > least:
            yield int(row)


def turning_for(
    healed: int, onward: int, lives: Values, rows: Values, scenes: Values, motion: Motion
) -> int | None:
    """The row on which the player turned aside for that refill, if it was a detour.

    Its gain must last until the row ``onward``. It began at the last place before ``onward`` that
    the player had already come to, hurt.
    """
    fell = rows[(rows < healed) & (lives[rows] == lives[healed])][-1]
    hurt = rows[(rows > fell) & (rows < healed)]
    for row in rows[(rows >= healed) & (rows < onward)][::-1]:
        if len(earlier := hurt[(scenes[hurt] == scenes[row]) & motion.near(hurt, row)]):
            turned = int(earlier[-1])
            aside = scenes[turned] != scenes[healed] or not motion.near(turned, healed)
            lasts = lives[onward] > lives[turned]
            return turned if aside and lasts else None
    return None
