"""What the teacher gathers on foot before any lesson: the atlas and the font."""

from __future__ import annotations

import numpy as np

from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.errors import BadInput
from gb_pixel_env.evaluation import Grader
from gb_pixel_env.observation import SHADES
from gb_pixel_env.recognisers import Font
from gb_pixel_env.teaching.atlas import Atlas
from gb_pixel_env.teaching.teacher import Teacher

_BACKGROUND_PALETTE = 0xFF47


def survey(game: GBPixelEnv, *, seed: int, decisions: int) -> Atlas:
    """Walk the route from an empty atlas, trying every step in reach on the way."""
    teacher, grader = Teacher(game.profile, atlas=Atlas(), curious=True), Grader(game)
    _, info = grader.reset(seed=seed)
    for _ in range(decisions):
        labels = game.read_labels()
        button = teacher.advise(labels)[0]
        if info["is_success"] and teacher.route.free(labels) and not teacher.exploring:
            return teacher.atlas
        teacher.pressed(button)
        *_, info = grader.step(button)
    raise BadInput(
        f"The survey had finished {len(grader.reached)} of {len(grader.links)} links after "
        f"{decisions:,} decisions, and was on the leg {teacher.leg.name!r}. "
        "Check that leg, or allow more decisions."
    )


def read_font(game: GBPixelEnv) -> Font:
    """The glyphs now in video memory. Some games load them only while a text box is open."""
    text = game.profile.text
    if text is None:
        raise BadInput(f"The profile of {game.profile.name} has no [text] table. Add one.")
    palette = game.emulator.read(_BACKGROUND_PALETTE, 1)[0]
    shades = np.array([SHADES[palette >> 2 * colour & 3] for colour in range(4)], np.uint8)
    glyphs = {}
    for character in text.codes:
        tile = np.frombuffer(game.emulator.read(text.glyph_address(character), 16), np.uint8)
        planes = np.unpackbits(tile).reshape(8, 2, 8)
        glyphs[character] = shades[planes[:, 0] + 2 * planes[:, 1]]
    return Font(glyphs, rows=text.rows)
