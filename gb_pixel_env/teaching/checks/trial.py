"""A short game, by the teacher if there is one, in which a profile shows what it reads."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from gb_pixel_env.common.selector import Selector
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.games.labels import Labels
from gb_pixel_env.observation import STACK, Pixels
from gb_pixel_env.recognisers import Font
from gb_pixel_env.rollout.drivers import Driver, RandomDriver
from gb_pixel_env.rollout.loop import play
from gb_pixel_env.teaching.checks.fonts import font_on_show, same_glyphs
from gb_pixel_env.teaching.teachers.drivers import TeacherDriver
from gb_pixel_env.teaching.teachers.route import Teacher

START, TEXT = "after the start script", "the font was learnt here"
_FONT_PATIENCE = 6  # times as long, while no font is learnt


@dataclass
class TrialPlay:
    """What a profile read during a short game.

    Attributes:
        screens: The screen and newest frame at the start, when the font was learnt, and when
            each scene showed.
        printed: The tiles of the text rows, on every row.
    """

    labels: list[Labels] = field(default_factory=list)
    stacks: list[Pixels] = field(default_factory=list)
    buttons: list[int] = field(default_factory=list)
    printed: list[list[bytes]] = field(default_factory=list)
    screens: dict[str, tuple[Pixels, Pixels]] = field(default_factory=dict)
    font: Font | None = None


def play_trial(
    game: GBPixelEnv, scenes: Mapping[str, Selector], *, seed: int, decisions: int
) -> TrialPlay:
    """Play for that many decisions, or for longer while the game's font has yet to show."""
    profile, trial = game.profile, TrialPlay()
    driver: Driver = TeacherDriver(Teacher(profile)) if profile.route else RandomDriver()
    font: Font | None = None
    streaks, longest = Counter[str](), Counter[str]()

    def screen(stack: Pixels) -> tuple[Pixels, Pixels]:
        return game.emulator.rgb(), stack[-1]

    for decision, (stack, _, button, _) in enumerate(play(game, driver, seed, endless=True)):
        patience = _FONT_PATIENCE if profile.text and not trial.font else 1
        if button is None or decision >= decisions * patience:
            break
        labels = game.read_labels()
        trial.labels.append(labels)
        trial.stacks.append(stack)
        if decision:  # what the console got on the way here
            trial.buttons.append(game.controls.as_button(game.last_action or 0))
        else:
            trial.screens[START] = screen(stack)
        if profile.text:
            trial.printed.append([game.emulator.read(at, 20) for at in profile.text.row_addresses])
        if profile.text and not trial.font:
            last, font = font, font_on_show(game.emulator, profile.text)
            if last and font and same_glyphs(last, font):  # unlike a font in a fade
                trial.font, trial.screens[TEXT] = font, screen(stack)
        for name, holds in scenes.items():
            streaks[name] = streaks[name] + 1 if holds(labels) and np.ptp(stack[-1]) else 0
            if longest[name] < streaks[name] <= STACK:  # a label can lead its picture
                longest[name], trial.screens[name] = streaks[name], screen(stack)
    return trial
