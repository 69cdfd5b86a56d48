"""A film of one run: the screen, the observation, the goal and every trigger's score."""

from __future__ import annotations

import io
from collections.abc import Container, Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from gb_pixel_env.evaluation.playing import Player
from gb_pixel_env.files import write_whole
from gb_pixel_env.observation import Pixels, luma

FRAME_MILLISECONDS = 80  # five times the console's speed
MOST_FRAMES = 1500  # the GIF writer holds them all in memory
_GREYS = 16
_PAPER, _INK, _FAINT, _SKIPPED, _TRACK, _FIRING = range(_GREYS, _GREYS + 6)
_PALETTE = bytes(
    [level * 17 for level in range(_GREYS) for _ in "rgb"]
    + [22, 30, 38, 236, 240, 244, 140, 156, 172, 88, 102, 118, 54, 66, 80, 255, 190, 60]
)
_PAD, _PANEL, _LINE = 10, 340, 13
_SCORES_TOP, _ROW = 148, 17


def film_run(
    player: Player, seed: int, buttons: str, path: Path, *, shown: Container[int] | None = None
) -> None:
    """Replay a record's seed and buttons into a GIF of the decisions ``shown``.

    By default that is all of them, or for a long run, every second or third.
    """
    if shown is None:
        shown = range(len(buttons), -1, -(1 + len(buttons) // MOST_FRAMES))
    frames = _frames(player, seed, buttons, shown)
    buffer = io.BytesIO()
    next(frames).save(
        buffer, "GIF", save_all=True, append_images=frames, duration=FRAME_MILLISECONDS, loop=0
    )
    write_whole(path, buffer.getvalue())


def _frames(
    player: Player, seed: int, buttons: str, shown: Container[int]
) -> Iterator[Image.Image]:
    painter = _Painter(player)
    observation, _ = player.env.reset(seed=seed)
    for decision in range(len(buttons) + 1):
        if decision:
            observation, *_ = player.env.step(int(buttons[decision - 1]))
        if decision in shown:
            yield painter.paint(observation["pixels"], decision)


def _enlarged(grey: Pixels) -> Image.Image:
    indices = ((grey.astype(np.uint16) + 8) // 17).astype(np.uint8)
    return Image.fromarray(indices.repeat(2, 0).repeat(2, 1))


class _Painter:
    def __init__(self, player: Player) -> None:
        self._player = player
        self._triggers = sorted(player.goals.machine.thresholds(), key=lambda it: -it.cost)
        self._small, self._large = ImageFont.load_default(11), ImageFont.load_default(17)
        self._rows = -(-len(self._triggers) // 2)
        height = max(2 * _PAD + 288, _SCORES_TOP + (self._rows + 1) * _ROW + _PAD)
        self._backdrop = Image.new("L", (_PANEL + 338, height), _PAPER)
        self._write(self._backdrop, _PANEL, _PAD - 3, "All that the agent sees", _FAINT)

    def _place(self, i: int) -> tuple[int, int]:
        column, row = divmod(i, self._rows)
        return _PANEL + column * 168, _SCORES_TOP + row * _ROW

    def _write(
        self, image: Image.Image, x: int, y: int, text: str, colour: int, *, large: bool = False
    ) -> None:
        pen = ImageDraw.Draw(image)
        pen.fontmode = "1"  # pixels are palette indices, which must not be blended
        spaced = text.replace(" ", "  ")  # unblended, the font's own space all but vanishes
        pen.text((x, y), spaced, fill=colour, font=self._large if large else self._small)

    def paint(self, stack: Pixels, decision: int) -> Image.Image:
        player, image = self._player, self._backdrop.copy()
        image.paste(_enlarged(luma(player.game.emulator.rgb())), (_PAD, _PAD))
        for i, frame in enumerate(stack):
            image.paste(_enlarged(frame), (_PANEL + 83 * i, _PAD + _LINE))
        machine = player.goals.machine
        self._write(image, _PANEL, 102, f"Goal: {machine.goal}", _FIRING, large=True)
        if waiting := machine.active[1:]:
            self._write(image, _PANEL, 125, "over " + ", ".join(waiting), _FAINT)
        pen = ImageDraw.Draw(image)
        for i, trigger in enumerate(self._triggers):
            x, y = self._place(i)
            score = machine.last_score(trigger.recogniser)
            name = getattr(trigger.recogniser, "name", "recogniser")[:16]
            if score is None:
                self._write(image, x, y, name, _SKIPPED)
                continue
            firing = score >= trigger.threshold
            self._write(image, x, y, name, _FIRING if firing else _INK)
            pen.rectangle((x + 92, y + 3, x + 156, y + 10), fill=_TRACK)
            if length := round(64 * score):
                bar = (x + 92, y + 3, x + 92 + length, y + 10)
                pen.rectangle(bar, fill=_FIRING if firing else _FAINT)
        caption = f"Decision {decision:,}"
        if player.grader and (reached := len(player.grader.reached)):
            links = player.grader.links
            caption += f", link {reached} of {len(links)}: {links[reached - 1].name}"
        self._write(image, _PANEL, image.height - _PAD - _LINE + 2, caption, _INK)
        image.putpalette(_PALETTE)
        return image
