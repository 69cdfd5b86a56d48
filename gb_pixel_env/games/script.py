"""Start scripts, such as ``500 start:150 a:100*5``."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gb_pixel_env.controls import NONE, chord
from gb_pixel_env.errors import BadInput

TAP, IDLE_AFTER_HOLD = 8, 4
HOUR, MOST_HOURS = 216_000, 10  # frames, and hours of play
FRAME_LIMIT = MOST_HOURS * HOUR
_WORD = re.compile(r"(?:([a-z&]+)([:+=]))?([0-9]{1,9})(?:\*([0-9]{1,9}))?")


class Press(NamedTuple):
    """``button``, or several joined by ``&``, held for ``hold`` frames, then none for ``idle``."""

    button: str | None
    hold: int
    idle: int


def parse_script(text: str) -> tuple[Press, ...]:
    """The presses that a script's words stand for."""
    presses: list[Press] = []
    total = 0
    for word in text.split():
        match = _WORD.fullmatch(word.lower())
        if match is None:
            raise BadInput(
                f"Cannot read {word!r}. Write 500 to wait, a:100 to tap A within 100 frames, "
                "up+40 to hold up for 40, right&a=12 to hold both for exactly 12, and *5 after "
                "any of them to repeat it."
            )
        button, sign, frames, times = match[1], match[2], int(match[3]), int(match[4] or 1)
        least = TAP + 1 if sign == ":" else 1
        if frames < least or times < 1:
            raise BadInput(f"{word!r} is too short. Give it {least} or more frames, at least once.")
        if button is None or (button := chord(button)) == NONE:
            press = Press(None, 0, frames)
        elif sign == ":":
            press = Press(button, TAP, frames - TAP)
        else:
            press = Press(button, frames, IDLE_AFTER_HOLD if sign == "+" else 0)
        total += (press.hold + press.idle) * times
        if total > FRAME_LIMIT:
            raise BadInput(f"The script runs over {FRAME_LIMIT:,} frames. Start from a state.")
        presses += [press] * times
    return tuple(presses)


def frames_in(presses: Iterable[Press]) -> int:
    return sum(press.hold + press.idle for press in presses)


def write_script(presses: Iterable[Press]) -> str:
    """The fewest words that play those presses."""
    joined: list[Press] = []
    for press in presses:
        last = joined[-1] if joined else None
        if last and press.button is None:
            joined[-1] = last._replace(idle=last.idle + press.idle)
        elif last and last.button == press.button and not last.idle:
            joined[-1] = press._replace(hold=last.hold + press.hold)
        else:
            joined.append(press)
    words = (word for press in joined for word in _words(*press))
    runs = ((word, len(list(same))) for word, same in itertools.groupby(words))
    return " ".join(f"{word}*{times}" if times > 1 else word for word, times in runs)


def _words(button: str | None, hold: int, idle: int) -> list[str]:
    if button is None:
        return [str(idle)]
    if hold == TAP and idle:
        return [f"{button}:{hold + idle}"]
    if idle == IDLE_AFTER_HOLD:
        return [f"{button}+{hold}"]
    return [f"{button}={hold}", *[str(idle)] * bool(idle)]


def frame_by_frame(presses: Iterable[Press]) -> list[str | None]:
    """The button or chord that is down on each frame, or None."""
    return [down for button, hold, idle in presses for down in [button] * hold + [None] * idle]


PressWindow = list[Press]  # all that is pressed in the time of one decision


def windows_of(presses: Iterable[Press], frames: int, *, filled: bool = True) -> list[PressWindow]:
    """Cut presses into windows of that many frames. The last is ``filled`` up by waiting.

    Each press in a window is held or idle, never both.
    """
    each = frame_by_frame(presses)
    each += [None] * (-len(each) % frames * filled)

    def window(at: int) -> Iterator[Press]:
        for button, same in itertools.groupby(each[at : at + frames]):
            count = len(list(same))
            yield Press(button, count, 0) if button else Press(None, 0, count)

    return [list(window(at)) for at in range(0, len(each), frames)]
