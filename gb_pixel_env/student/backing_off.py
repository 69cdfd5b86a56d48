"""Backing off from a button that gets nowhere. It goes by the student's own pictures alone."""

from __future__ import annotations

import math
import struct
import zlib
from collections.abc import Callable, Sequence

from gb_pixel_env.controls import NONE, Controls
from gb_pixel_env.observation import FRAME_BYTES, STACK

BACK_OFF = 1.0  # what a button's logit loses each time it brings nothing new to the screen
_REMEMBERED, _IN_CIRCLES = 512, 24  # decisions
_UNLIKELY = math.log(10)  # below the favourite button's logit
_NOT_BY_CHANCE = 6 * BACK_OFF  # so many presses in a row are seldom all lost to stickiness
_CODE = 4  # bytes, for a frame
_FRAMES = [slice(i * FRAME_BYTES, (i + 1) * FRAME_BYTES) for i in range(STACK)]
Choose = Callable[[Sequence[float], int, int], int]  # given logits, the decision and a frame's code


class BackOff:
    """Lowers the logits of buttons that lead to nothing new.

    A picture that stands still tells against the last button at once. But a scene may be
    animated, or the player may go to and fro. So after a while with no new frame, each button
    loses for every time that it has lately been pressed on this very frame.

    Where actions are sticky, the right press is often lost, and a wrong one may be final. So there
    no unlikely button is tried until the favourite has failed too often for that to be the cause.

    Attributes:
        blank: The memory of an episode that has just begun. A memory holds the last frames' codes,
            each with its button; the decisions so far; how many frames in a row were not new; and
            each button's penalty since the picture last changed.
    """

    def __init__(self, controls: Controls) -> None:
        self._layout = f"<{(_CODE + 1) * _REMEMBERED}sqq{len(controls.actions)}d"
        presses = [i for i, action in enumerate(controls.actions) if action != NONE]
        self._sticky_presses = presses if controls.sticky else []
        self.blank = bytes(struct.calcsize(self._layout))

    def decide(
        self, memory: bytes, stack: bytes, logits: Sequence[float], choose: Choose
    ) -> tuple[int, bytes]:
        """The button, and the next memory."""
        recent, decision, stale, *penalties = struct.unpack(self._layout, memory)
        *earlier, newest = map(stack.__getitem__, _FRAMES)
        code = (number := zlib.crc32(newest)).to_bytes(_CODE)
        if decision and newest in earlier:
            penalties[recent[-1]] += BACK_OFF
        else:
            penalties = [0.0] * len(penalties)
        losses, stale = penalties, (stale + 1) * (code in recent)
        if stale > _IN_CIRCLES:
            times = (recent.count(code + bytes([button])) for button in range(len(logits)))
            losses = [max(loss, BACK_OFF * n) for loss, n in zip(penalties, times, strict=True)]
        elif self._sticky_presses:
            losses = self._barring_unlikely(logits, penalties)
        if any(losses):
            logits = [logit - loss for logit, loss in zip(logits, losses, strict=True)]
        button = choose(logits, decision, number)
        recent = recent[_CODE + 1 :] + code + bytes([button])
        return button, struct.pack(self._layout, recent, decision + 1, stale, *penalties)

    def _barring_unlikely(self, logits: Sequence[float], penalties: list[float]) -> list[float]:
        favourite, losses = max(self._sticky_presses, key=logits.__getitem__), penalties.copy()
        if penalties[favourite] < _NOT_BY_CHANCE:
            least = logits[favourite] - _UNLIKELY
            for button in self._sticky_presses:
                if logits[button] < least:
                    losses[button] = math.inf
        return losses
