"""A film of one run: the screen, the observation, the goal and every trigger's score."""

from __future__ import annotations

import io
from collections.abc import Container, Iterator
from pathlib import Path

from PIL import Image

from gb_pixel_env.evaluation.panel import Panel
from gb_pixel_env.evaluation.playing import Player
from gb_pixel_env.files import write_whole

FRAME_MILLISECONDS = 80  # five times the console's speed
MOST_FRAMES = 1500  # the GIF writer holds them all in memory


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
    panel = Panel(player.goals.machine)
    observation, _ = player.env.reset(seed=seed)
    for decision in range(len(buttons) + 1):
        if decision:
            observation, *_ = player.env.step(int(buttons[decision - 1]))
        if decision in shown:
            caption = f"Decision {decision:,}"
            if player.grader and (reached := len(player.grader.reached)):
                links = player.grader.links
                caption += f", link {reached} of {len(links)}: {links[reached - 1].name}"
            yield panel.paint(player.game.emulator.rgb(), observation["pixels"], caption)
