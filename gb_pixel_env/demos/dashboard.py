"""All that the window of ``play`` and ``watch`` shows around the game's screen."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from PIL import Image, ImageDraw

from gb_pixel_env.observation import CONSOLE_BUTTONS, Pixels
from gb_pixel_env.reports.lettering import typeface
from gb_pixel_env.reports.panel import AMBER, FAINT, INK, PAPER, TRACK, Panel
from gb_pixel_env.wrappers import GoalMachine

RED, GREEN = (235, 70, 60), (90, 200, 120)
_ZOOM, _LINE, _BUTTON = 3, 17, (39, 20)
_LETTERS = dict(zip(("up", "down", "left", "right"), "↑↓←→", strict=True))


class Status(NamedTuple):
    """What the window is doing, in a word or two beside a coloured dot."""

    words: str
    colour: tuple[int, int, int]


class Dashboard:
    """The observation, the goal and the triggers' scores; and the buttons, a status and help."""

    def __init__(self, machine: GoalMachine, help_lines: Sequence[str]) -> None:
        self._panel = Panel(machine, zoom=_ZOOM, spare_lines=4)
        (width, self._foot), self.screen_box = self._panel.size, self._panel.screen_box
        self.size = width, self._foot + _LINE * len(help_lines) + _LINE // 3
        self._base = Image.new("RGB", self.size, PAPER)
        for i, line in enumerate(help_lines):
            place = self.screen_box[0], self._foot + _LINE * i
            ImageDraw.Draw(self._base).text(place, line, FAINT, typeface(12))

    def see(self, stack: Pixels, caption: str) -> None:
        """Take in a new decision. Every trigger is scored, whether or not the goals needed it."""
        painted = self._panel.paint(None, stack, caption, score_of=lambda scorer: scorer(stack))
        self._base.paste(painted.convert("RGB"))

    def paint(self, chord: str | None, status: Status, mark: int) -> Image.Image:
        image, held = self._base.copy(), (chord or "").split("&")
        pen, (width, height) = ImageDraw.Draw(image), _BUTTON
        left, top = self._panel.left, self._foot - 5 * _LINE
        pen.ellipse((left, top + 3, left + 14, top + 17), status.colour)
        pen.text((left + 22, top), status.words, status.colour, typeface(16))
        for i, button in enumerate(CONSOLE_BUTTONS):
            x, y, down = left + i * (width + 2), top + 2 * _LINE - 4, button in held
            pen.rounded_rectangle((x, y, x + width, y + height), 4, INK if down else TRACK)
            centre, letters = (
                (x + width // 2, y + height // 2),
                _LETTERS.get(button, button.upper()),
            )
            size = 9 if len(letters) > 1 else 13
            pen.text(centre, letters, PAPER if down else FAINT, typeface(size), anchor="mm")
        if mark:
            x, y, across, tall = self.screen_box
            pen.rectangle((x - 7, y - 7, x + across + 6, y + tall + 6), outline=AMBER, width=5)
            pen.text((left + 250, top), f"MARK {mark}", AMBER, typeface(16))
        return image
