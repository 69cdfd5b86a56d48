"""What ``look`` does: press some words, and keep the screen and the labels after each."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gb_pixel_env.common.models import blame
from gb_pixel_env.demos.replaying import read_demo_for
from gb_pixel_env.discovery.takeover import at_power_on
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.errors import BadInput
from gb_pixel_env.games.labels import LabelReader, Labels
from gb_pixel_env.games.script import Press, parse_script, write_script
from gb_pixel_env.jobs.outputs import replace_outputs
from gb_pixel_env.reports.montage import png, screens

KIND, SHEET, PICTURES = "look", "sheet.png", "screen-[0-9][0-9][0-9].png"
MOST_PICTURES = 200
_PAST_THE_LOGOS = "500"
Word = tuple[str, Sequence[Press]]  # a picture's caption, and what is pressed before it


def words_of(
    game: GBPixelEnv, press: str | None, demo: Path | None
) -> tuple[list[Press], list[Word]]:
    """What to play unseen, and then what to take pictures of."""
    before = [] if game.from_state else list(game.profile.start)
    words: list[Word] = []
    if demo is not None:
        played = read_demo_for(demo, game).whole
        before, ends = [], np.linspace(0, len(played), min(len(played), 24) + 1).astype(int)
        pieces = map(played.__getitem__, map(slice, ends, ends[1:]))
        words = [(f"… {write_script(piece[-1:])}", piece) for piece in pieces]
    with blame("--press"):
        parse_script(press or "")  # for the limit on the whole
        words += [(word, parse_script(word)) for word in (press or "").split()]
    if len(words) > MOST_PICTURES:
        raise BadInput(
            f"That is {len(words)} pictures, one for each word. Give at most {MOST_PICTURES}: "
            "a:60*20 is one word."
        )
    if not (words or before or game.from_state):
        words = [(_PAST_THE_LOGOS, parse_script(_PAST_THE_LOGOS))]
    return before, words or [("the start", ())]


def look(
    game: GBPixelEnv, before: Sequence[Press], words: Sequence[Word], folder: Path
) -> dict[str, Any]:
    """Play ``before`` and each word, write the pictures, and return a ``LookResult``'s keys."""
    reader, shots, labels = LabelReader(game.profile.labels), list[Any](), list[Labels]()
    with at_power_on(game, before) as console:
        now = reader.read(console.emulator)
        for caption, presses in words:
            for press in presses:
                console.press(*press)
                now = reader.read(console.emulator)
            shots.append((f"{len(shots) + 1}: {caption}", console.emulator.rgb()))
            labels.append(now)
    pictures = {
        f"screen-{number:03}.png": png(screen) for number, (_, screen) in enumerate(shots, 1)
    }
    return {
        "warnings": replace_outputs(folder, pictures | {SHEET: screens(shots)}),
        "pictures": [str(folder / name) for name in pictures],
        "labels": labels,
        "words": [caption for caption, _ in words],
        "sheet": str(folder / SHEET),
    }
