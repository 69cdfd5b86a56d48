"""From power-on to the first moment at which the directions move a player.

It presses whichever button changes the picture, and after each press tries the directions. A
player glides, and is still there after A and START. A menu's cursor hops, or its screen goes away.
"""

from __future__ import annotations

import itertools
from collections import Counter
from typing import NamedTuple

import numpy as np

from gb_pixel_env.discovery import pictures
from gb_pixel_env.discovery.input_prober import DIRECTIONS, PROBE_FRAMES, InputProber, Response
from gb_pixel_env.emulators import EmulatorHung
from gb_pixel_env.games.script import TAP, Press
from gb_pixel_env.observation import Pixels

NOTHING, CURSOR, PLAYER = "nothing", "cursor", "player"
_BOOT, _STEP, _LONGEST_WAIT, _TO_LEAVE = 150, 72, 300, 150  # frames
_MOST_STEPS, _MOST_WAITS = 220, 30
_PATIENCE = 45  # presses of menus and the like, without a better find
_TO_BE_SURE = 4  # the same, once something glides in one direction, as a menu may
_BUTTONS = ("a", "start", "b", "select")
# The share of the picture that may differ. A text box may cover its bottom or its top.
_STILL_THERE = (np.s_[:], 0.2), (np.s_[:11], 0.04), (np.s_[7:], 0.04)


class StartScript(NamedTuple):
    """The presses that get into a game, and what the directions move after them."""

    presses: tuple[Press, ...]
    found: str


def what_moves(response: Response) -> str:
    return PLAYER if response.gliding else CURSOR if response.reacting else NOTHING


def get_in(prober: InputProber, seed: int) -> StartScript:
    """Search for the presses that begin play. ``prober`` must be at power-on."""
    search = _TitleSearch(prober, np.random.default_rng([seed, 7]))
    try:
        search.run()
    except EmulatorHung:  # some other button crashed it, and what came before still stands
        if search.best.found == NOTHING:
            raise
    return search.best


def stays(prober: InputProber, state: bytes, response: Response) -> bool:
    """Whether what the directions move is still there after START and A, as no menu is."""
    return _TitleSearch(prober, np.random.default_rng(0)).stays(state, response)


class _TitleSearch:
    def __init__(self, prober: InputProber, rng: np.random.Generator) -> None:
        self._prober, self._rng = prober, rng
        self._presses: list[Press] = []
        self._tried: Counter[tuple[object, str]] = Counter()
        self._waits = 0
        self.best, self._rank = StartScript((Press(None, 0, _BOOT),), NOTHING), (0, 0)

    def run(self) -> None:
        self._press(None, _BOOT)
        patience = _PATIENCE
        for _ in range(_MOST_STEPS):
            state, screen = self._prober.emulator.save(), self._prober.frame()
            idle = self._after(state, None)
            response = Response((), {})
            if self._reacts(state, idle):
                response = self._prober.respond(state)
            if response.reacting:
                patience -= 1
                stays = self.stays(state, response)
                # A gliding menu ranks under a board that stays, and over a plain menu.
                ways = min(len(response.gliding), 2)
                rank = 1 + 3 * stays + ways, len(response.reacting) * (stays and not ways)
                if rank > self._rank or (rank == self._rank and not stays and self._new(screen)):
                    patience = _TO_BE_SURE if stays and ways else _PATIENCE
                    self.best = StartScript(tuple(self._presses), what_moves(response))
                    self._rank = rank
                if stays and ways == 2:
                    return
            elif not self._rank[0] and self._new(screen) and self._waits < 2:
                self.best = StartScript(tuple(self._presses), NOTHING)
            if not patience or self._waits > _MOST_WAITS:
                return
            self._go_on(state, screen, idle, response)

    def _new(self, screen: Pixels) -> bool:
        small = pictures.thumbnail(screen)
        return not pictures.is_blank(small) and not self._tried[pictures.coarse(small), ""]

    def _press(self, button: str | None, frames: int) -> None:
        self._presses.append(press := _tap(button, frames))
        self._prober.press(*press)

    def _after(self, state: bytes, button: str | None, frames: int = _STEP) -> list[Pixels]:
        """The screen at each quarter of the time after a tap."""
        self._prober.emulator.load(state)
        return [self._then(None if i else button, frames // 4) for i in range(4)]

    def _then(self, button: str | None, frames: int) -> Pixels:
        self._prober.press(*_tap(button, frames))
        return self._prober.frame()

    def _reacts(self, state: bytes, idle: list[Pixels]) -> bool:
        """A quick look, with all four directions in one go."""
        self._prober.emulator.load(state)
        for direction, still in zip(("right", "down", "left", "up"), idle, strict=True):
            self._prober.press(direction, _STEP // 4 - 2, 2)
            if not np.array_equal(self._prober.frame(), still):
                return True
        return False

    def stays(self, state: bytes, response: Response) -> bool:
        """Whether the screen outlasts START, which may pause it or open a menu, and A.

        A player may be facing something that answers A, so it may also step away first.
        """
        if not self._outlasts(state, "start", "start", "b"):
            return False
        stepped = (self._stepped(state, direction) for direction in list(response.gliding)[:2])
        return any(self._outlasts(moment, "a") for moment in itertools.chain([state], stepped))

    def _stepped(self, state: bytes, direction: str) -> bytes:
        self._prober.emulator.load(state)
        self._prober.press(direction, PROBE_FRAMES, PROBE_FRAMES)
        return self._prober.emulator.save()

    def _outlasts(self, state: bytes, button: str, *ways_back: str) -> bool:
        def is_back(screen: Pixels) -> bool:
            ours, theirs = map(pictures.thumbnail, (screen, idle))
            return any(
                pictures.difference(ours[rows], theirs[rows]) < most
                and not pictures.is_blank(ours[rows])
                for rows, most in _STILL_THERE
            )

        idle = self._after(state, None, _TO_LEAVE)[-1]
        if is_back(self._after(state, button, _TO_LEAVE)[-1]):
            return True
        away = self._prober.emulator.save() if ways_back else b""
        return any(is_back(self._after(away, way_back, _TO_LEAVE)[-1]) for way_back in ways_back)

    def _go_on(self, state: bytes, screen: Pixels, idle: list[Pixels], response: Response) -> None:
        """Press the least tried button that does something. Back at a menu, try another item."""
        seen = pictures.coarse(pictures.thumbnail(screen))
        self._tried[seen, ""] += 1
        chosen = None
        usual = sorted(_BUTTONS[:2], key=lambda name: self._tried[seen, name])
        for button in [*usual, *_BUTTONS[2:]]:
            if not np.array_equal(self._after(state, button), idle):
                chosen = button
                break
        self._prober.emulator.load(state)
        if response.reacting and (self._tried[seen, ""] > 2 or chosen is None):
            for _ in range(self._rng.integers(1, 4)):
                self._press(str(self._rng.choice(DIRECTIONS)), _STEP // 3)
            chosen = chosen or "a"
        if chosen is None:
            self._waits += 1
            self._press(None, min(_STEP // 2 * self._waits, _LONGEST_WAIT))
        else:
            self._waits = 0
            self._tried[seen, chosen] += 1
            self._press(chosen, _STEP)


def _tap(button: str | None, frames: int) -> Press:
    return Press(button, TAP, frames - TAP) if button else Press(None, 0, frames)
