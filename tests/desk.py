"""A command's real window under Xvfb, with real key presses from xdotool."""

import json
import os
import subprocess
import time

import numpy as np
from PIL import ImageGrab

from gb_pixel_env.reports.panel import AMBER, PAPER
from helpers import command


class Desk:
    def __init__(self, display, *arguments, **options):
        self.display, self.variables = display, os.environ | {"DISPLAY": display}
        self.variables.pop("SDL_VIDEODRIVER", None)
        self.until(lambda picture: not amber(picture))
        self.process = subprocess.Popen(
            command(*arguments, "--json"), env=self.variables, stdout=subprocess.PIPE, **options
        )
        self.until(amber)

    def do(self, *arguments):
        subprocess.run(["xdotool", *arguments], env=self.variables, check=True, timeout=60)

    def type(self, keys):
        self.do("key", "--delay", "8", *keys)  # any faster, and SDL takes it for auto-repeat

    def until(self, shows):
        for _ in range(600):
            if shows(picture := np.array(ImageGrab.grab(xdisplay=self.display))):
                return picture
            time.sleep(0.05)
        raise AssertionError("the window never showed it")

    def leave(self):
        self.type(["Escape"])
        return json.loads(self.process.communicate(timeout=120)[0])


def amber(picture):
    return (picture == AMBER).all(axis=2).sum()


def screen_in(picture):
    """The game's screen, in a picture of the whole display."""
    top, left = np.argwhere((picture == PAPER).all(axis=2))[0] + 10
    return picture[top : top + 432 : 3, left : left + 480 : 3]
