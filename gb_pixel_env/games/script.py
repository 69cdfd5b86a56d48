"""Start scripts, such as ``500 start:150 a:100*5``."""

from __future__ import annotations

import re
from typing import NamedTuple

from gb_pixel_env.errors import BadInput, choices
from gb_pixel_env.observation import CONSOLE_BUTTONS

TAP, IDLE_AFTER_HOLD = 8, 4
FRAME_LIMIT = 216_000  # an hour of play
_WORD = re.compile(r"(?:([a-z]+)([:+]))?([0-9]{1,9})(?:\*([0-9]{1,9}))?")


class Press(NamedTuple):
    """``button`` held for ``hold`` frames, then ``idle`` frames with nothing held."""

    button: str | None
    hold: int
    idle: int


def console_button(name: str, among: tuple[str, ...] = CONSOLE_BUTTONS) -> str:
    if name.lower() not in among:
        raise BadInput(f"There is no button {name!r}. {choices(name.lower(), among)}")
    return name.lower()


def parse_script(text: str) -> tuple[Press, ...]:
    presses: list[Press] = []
    total = 0
    for word in text.split():
        match = _WORD.fullmatch(word.lower())
        if match is None:
            raise BadInput(
                f"Cannot read {word!r}. Write 500 to wait, a:100 to tap A within 100 frames, "
                "up+40 to hold up for 40, and *5 after any of them to repeat it."
            )
        button, sign, frames, times = match[1], match[2], int(match[3]), int(match[4] or 1)
        least = TAP + 1 if sign == ":" else 1
        if frames < least or times < 1:
            raise BadInput(f"{word!r} is too short. Give it {least} or more frames, at least once.")
        if button is None:
            press = Press(None, 0, frames)
        elif sign == ":":
            press = Press(console_button(button), TAP, frames - TAP)
        else:
            press = Press(console_button(button), frames, IDLE_AFTER_HOLD)
        total += (press.hold + press.idle) * times
        if total > FRAME_LIMIT:
            raise BadInput(f"The script runs over {FRAME_LIMIT:,} frames. Start from a state.")
        presses += [press] * times
    return tuple(presses)
