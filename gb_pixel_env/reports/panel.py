"""Pictures of play: the screen beside the observation, the goal and every trigger's score."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from PIL import Image, ImageDraw

from gb_pixel_env.observation import Pixels
from gb_pixel_env.reports.lettering import typeface
from gb_pixel_env.wrappers import GoalMachine
from gb_pixel_env.wrappers.decision import Scorer

_GREYS = 16
_PAPER, _INK, _FAINT, _SKIPPED, _TRACK, _FIRING = range(_GREYS, _GREYS + 6)
PAPER, INK, FAINT, TRACK, AMBER = (
    (22, 30, 38),
    (236, 240, 244),
    (140, 156, 172),
    (54, 66, 80),
    (255, 190, 60),
)
_PALETTE = bytes(
    [
        *(level * 17 for level in range(_GREYS) for _ in "rgb"),
        *PAPER,
        *INK,
        *FAINT,
        88,
        102,
        118,
        *TRACK,
        *AMBER,
    ]
)
_PAD, _LINE = 10, 13
_SCORES_TOP, _ROW = 148, 17


def _enlarged(grey: Pixels) -> Image.Image:
    indices = ((grey.astype(np.uint16) + 8) // 17).astype(np.uint8)
    return Image.fromarray(indices.repeat(2, 0).repeat(2, 1))


def _indexed(screen: Pixels) -> tuple[Image.Image, bytes]:
    """The screen, enlarged, and the colours that it adds to the palette."""
    if (screen == screen[..., :1]).all():
        return _enlarged(screen[..., 0]), b""
    first = len(_PALETTE) // 3
    few = Image.fromarray(screen).quantize(256 - first, dither=Image.Dither.NONE)
    indices = np.asarray(few) + np.uint8(first)
    return Image.fromarray(indices.repeat(2, 0).repeat(2, 1)), bytes(few.getpalette() or ())


class Panel:
    """Paints palette images.

    Args:
        zoom: The screen's. Above 2, ``paint`` must leave the screen for a window to draw.
        spare_lines: Room to leave below the scores.

    Attributes:
        screen_box: The screen's left, top, width and height.
        left: Where all that is beside the screen begins.
    """

    def __init__(self, machine: GoalMachine, *, zoom: int = 2, spare_lines: int = 0) -> None:
        self._machine = machine
        self._triggers = sorted(machine.thresholds(), key=lambda trigger: -trigger.cost)
        self._small, self._large = typeface(11), typeface(16)
        self._rows = -(-len(self._triggers) // 2)
        self.screen_box, self.left = (_PAD, _PAD, 160 * zoom, 144 * zoom), 160 * zoom + 2 * _PAD
        lines = self._rows + 1 + spare_lines
        height = max(2 * _PAD + 144 * zoom, _SCORES_TOP + lines * _ROW + _PAD)
        self._caption_top = height - _PAD - _LINE + 2
        self.size = self.left + 338, height
        self._backdrop = Image.new("L", self.size, _PAPER)
        self._write(self._backdrop, self.left, _PAD - 3, "All that the agent sees", _FAINT)

    def _place(self, i: int) -> tuple[int, int]:
        column, row = divmod(i, self._rows)
        return self.left + column * 168, _SCORES_TOP + row * _ROW

    def _write(
        self, image: Image.Image, x: int, y: int, text: str, colour: int, *, large: bool = False
    ) -> None:
        pen = ImageDraw.Draw(image)
        pen.fontmode = "1"  # pixels are palette indices, which must not be blended
        pen.text((x, y), text, fill=colour, font=self._large if large else self._small)

    def paint(
        self,
        screen: Pixels | None,
        stack: Pixels,
        caption: str,
        *,
        score_of: Callable[[Scorer], float | None] | None = None,
    ) -> Image.Image:
        """By default, a trigger has a score only if the goals had need of it."""
        machine, image = self._machine, self._backdrop.copy()
        colours = b""
        if screen is not None:
            picture, colours = _indexed(screen)
            image.paste(picture, (_PAD, _PAD))
        for i, frame in enumerate(stack):
            image.paste(_enlarged(frame), (self.left + 83 * i, _PAD + _LINE))
        self._write(image, self.left, 102, f"Goal: {machine.goal}", _FIRING, large=True)
        if waiting := machine.active[1:]:
            self._write(image, self.left, 125, "over " + ", ".join(waiting), _FAINT)
        pen = ImageDraw.Draw(image)
        for i, trigger in enumerate(self._triggers):
            x, y = self._place(i)
            score = (score_of or machine.last_score)(trigger.recogniser)
            name = getattr(trigger.recogniser, "name", "recogniser")[:14]
            if score is None:
                self._write(image, x, y, name, _SKIPPED)
                continue
            firing = score >= trigger.threshold
            self._write(image, x, y, name, _FIRING if firing else _INK)
            pen.rectangle((x + 92, y + 3, x + 156, y + 10), fill=_TRACK)
            if length := round(64 * score):
                bar = (x + 92, y + 3, x + 92 + length, y + 10)
                pen.rectangle(bar, fill=_FIRING if firing else _FAINT)
        self._write(image, self.left, self._caption_top, caption, _INK)
        image.putpalette(_PALETTE + colours)
        return image
