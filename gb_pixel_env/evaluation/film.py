"""A film of one run: the screen, the observation, the goal and every trigger's score."""

from __future__ import annotations

import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from gb_pixel_env.evaluation.playing import Player
from gb_pixel_env.files import write_whole
from gb_pixel_env.observation import Pixels, luma

FRAME_MILLISECONDS = 80  # five times the console's speed
_GREYS = 16
_PAPER, _INK, _FAINT, _TRACK, _FIRING = range(_GREYS, _GREYS + 5)
_PALETTE = bytes(
    [level * 17 for level in range(_GREYS) for _ in "rgb"]
    + [22, 30, 38, 236, 240, 244, 140, 156, 172, 54, 66, 80, 255, 190, 60]
)
_PAD, _PANEL, _LINE = 10, 340, 13
_SCORES_TOP = 146


def film_run(player: Player, seed: int, buttons: str, path: Path) -> None:
    """Replay a record's seed and buttons into a GIF."""
    frames = film_frames(player, seed, buttons)
    buffer = io.BytesIO()
    next(frames).save(
        buffer, "GIF", save_all=True, append_images=frames, duration=FRAME_MILLISECONDS, loop=0
    )
    write_whole(path, buffer.getvalue())


def film_frames(player: Player, seed: int, buttons: str) -> Iterator[Image.Image]:
    painter = _Painter(player)
    observation, _ = player.env.reset(seed=seed)
    yield painter.paint(observation["pixels"], 0)
    for decision, button in enumerate(buttons, 1):
        observation, *_ = player.env.step(int(button))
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
        height = max(2 * _PAD + 288, _SCORES_TOP + (self._rows + 3) * _LINE + _PAD)
        self._backdrop = Image.new("L", (_PANEL + 338, height), _PAPER)
        self._write(self._backdrop, _PANEL, _PAD - 3, "All that the agent sees", _FAINT)
        for i, trigger in enumerate(self._triggers):
            name = getattr(trigger.recogniser, "name", "recogniser")
            self._write(self._backdrop, *self._place(i), name[:16], _FAINT)

    def _place(self, i: int) -> tuple[int, int]:
        column, row = divmod(i, self._rows)
        return _PANEL + column * 168, _SCORES_TOP + row * (_LINE + 1)

    def _write(
        self, image: Image.Image, x: int, y: int, text: str, colour: int, *, large: bool = False
    ) -> None:
        pen = ImageDraw.Draw(image)
        pen.fontmode = "1"  # pixels are palette indices, which must not be blended
        pen.text((x, y), text, fill=colour, font=self._large if large else self._small)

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
            score = trigger.recogniser(stack)  # all of them, even those that play skipped
            pen.rectangle((x + 92, y + 3, x + 156, y + 10), fill=_TRACK)
            if length := round(64 * score):
                colour = _FIRING if score >= trigger.threshold else _FAINT
                pen.rectangle((x + 92, y + 3, x + 92 + length, y + 10), fill=colour)
        caption = f"Decision {decision:,}"
        if player.grader and (reached := len(player.grader.reached)):
            links = player.grader.links
            caption += f",  link {reached} of {len(links)}: {links[reached - 1].name}"
        self._write(image, _PANEL, image.height - _PAD - _LINE + 2, caption, _INK)
        image.putpalette(_PALETTE)
        return image
