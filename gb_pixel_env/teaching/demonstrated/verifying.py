"""Checking the links, and the selector for a lost game, against the demonstration."""

from __future__ import annotations

import itertools
import re
from collections import deque
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from gb_pixel_env.common.selector import Selector
from gb_pixel_env.controls import FRAMES_A_SECOND
from gb_pixel_env.corpus.select import rows_in_order
from gb_pixel_env.discovery.demo_replay import DemoReplay
from gb_pixel_env.discovery.memory import Mask
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.games.labels import LabelReader
from gb_pixel_env.games.profile_file import Link
from gb_pixel_env.games.script import Press, frame_by_frame

LinkEntry = dict[str, Any]  # as a profile has it
_FOUND = re.compile(r"[0-9]+-(scene|story|talk|finish|place)(-[0-9]+)?")
_LONG_SECONDS, _LONG_SHARE = 5, 0.25  # of the time that buttons are pressed
_AT_ONCE = 3  # rows


def is_found(link: LinkEntry) -> bool:
    """Whether its name is one that teach gives. Any other link is the user's, and is trusted."""
    return bool(_FOUND.fullmatch(link["name"]))


def rows_met(links: Sequence[LinkEntry], labels: Mapping[str, Any]) -> list[int]:
    """The row on which each is met, in order, as far as the first that never is."""
    return rows_in_order((Selector.parse(link["done"]) for link in links), labels)


def without_unmet(links: Sequence[LinkEntry], labels: Mapping[str, Any]) -> list[LinkEntry]:
    """The links, less any found one that those rows never meet."""
    kept = list(links)
    while (met := len(rows_met(kept, labels))) < len(kept) and is_found(kept[met]):
        del kept[met]
    return kept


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


def plays_long_after(demo: DemoReplay, row: int) -> bool:
    """Whether much of the pressing comes after that row."""
    pressing = [any(press.button for press in window) for window in demo.windows]
    later = sum(pressing[row:])
    return later > _LONG_SHARE * sum(pressing) and seconds(demo, later) > _LONG_SECONDS


def seconds(demo: DemoReplay, rows: int) -> float:
    return rows * demo.game.controls.frames / FRAMES_A_SECOND


def refined(
    links: Sequence[LinkEntry], name: str, label: str, value: int, holds: Mask, since: int
) -> list[LinkEntry]:
    """The links, with one more condition on the link of that name.

    If the demonstration meets that condition some way before the link, as on entering a look-alike
    room, it is a link of its own too, so that the teacher has a stage for each room.

    Args:
        holds: The demonstration's rows on which the label has the value, up to the link's own.
        since: The row of the link before.
    """
    at = [link["name"] for link in links].index(name)
    term, began = f"{label}={value}", np.flatnonzero(~holds).max(initial=-1) + 1
    new = [{"name": name, "done": f"{links[at]['done']},{term}"}]
    if since + _AT_ONCE < began < len(holds) - _AT_ONCE and not holds[since:began].any():
        stem = f"{name.partition('-')[0]}-place"
        new.insert(0, {"name": unused(stem, [link["name"] for link in links]), "done": term})
    return [*links[:at], *new, *links[at + 1 :]]


def unused(stem: str, taken: Collection[str]) -> str:
    names = itertools.chain([stem], (f"{stem}-{n}" for n in itertools.count(2)))
    return next(name for name in names if name not in taken)
