"""Telling found links from the user's, and checking a lost game against the demonstration."""

from __future__ import annotations

import itertools
import re
from collections import deque
from collections.abc import Collection, Sequence
from typing import Any

from gb_pixel_env.common.selector import Selector
from gb_pixel_env.controls import FRAMES_A_SECOND
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.games.labels import LabelReader
from gb_pixel_env.games.profile_file import Link
from gb_pixel_env.games.script import Press, frame_by_frame

LinkEntry = dict[str, Any]  # as a profile has it
_FOUND = re.compile(r"[0-9]+-(scene|story|talk|finish|place|count)(-[0-9]+)?")


def is_found(link: LinkEntry) -> bool:
    """Whether its name is one that teach gives. Any other link is the user's, and is trusted."""
    return bool(_FOUND.fullmatch(link["name"]))


def first_lost(
    game: GBPixelEnv, presses: Sequence[Press], lost: Selector, links: Sequence[Link]
) -> float | None:
    """The second at which ``lost`` first holds, if it does. With ``links``, only before their last.

    It looks at every frame, since an agent's decisions fall on other frames than a replay's do.
    """
    reader, ahead = LabelReader(game.profile.labels), deque(links)
    game.reset()
    for frame, button in enumerate(frame_by_frame(presses), 1):
        game.emulator.press(button, *((1, 0) if button else (0, 1)))
        labels = reader.read(game.emulator)
        while ahead and ahead[0].done(labels):
            ahead.popleft()
        if links and not ahead:
            break
        if lost(labels):
            return frame / FRAMES_A_SECOND
    return None


def unused(stem: str, taken: Collection[str], joiner: str = "-") -> str:
    names = itertools.chain([stem], (f"{stem}{joiner}{n}" for n in itertools.count(2)))
    return next(name for name in names if name not in taken)
