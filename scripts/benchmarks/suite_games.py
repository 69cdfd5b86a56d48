"""Decisions a second on games of the suite, beside bare PyBoy, along their demonstrations."""

from __future__ import annotations

import io
import time
from collections.abc import Sequence

from gb_pixel_env.demos.demo_file import actions_in, read_demo
from gb_pixel_env.emulators.pyboy_emulator import PyBoy  # type: ignore[attr-defined]
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.games import catalogue

GAMES = "carazu", "sange", "skeleton-crew"
DECISIONS, TURN = 3000, 50


def measure(seed: int) -> list[tuple[str, str, str]]:
    return [_race(name, seed) for name in GAMES]


def _race(name: str, seed: int) -> tuple[str, str, str]:
    env = GBPixelEnv(game=name, jitter=False, sticky=0)
    demo = read_demo(catalogue.locate(name, catalogue.DEMO, "demonstration"), env.rom)
    actions, controls = actions_in(demo.presses, env.controls) or [], env.controls
    held = [[it for it in action.split("&") if it != "none"] for action in controls.actions]
    pyboy = PyBoy(
        io.BytesIO(env.rom.data), window="null", sound_emulated=False, log_level="CRITICAL"
    )
    pyboy.set_emulation_speed(0)

    def ours(turn: Sequence[int]) -> None:
        for action in turn:
            env.step(action)

    def bare(turn: Sequence[int]) -> None:
        for action in turn:
            for button in held[action]:
                pyboy.button_press(button)
            pyboy.tick(controls.hold, not controls.release, False)
            for button in held[action]:
                pyboy.button_release(button)
            if controls.release:
                pyboy.tick(controls.release, True, False)

    spent, rounds = {ours: 0.0, bare: 0.0}, -(-DECISIONS // len(actions))
    for _ in range(rounds):
        env.reset(seed=seed)
        pyboy.load_state(io.BytesIO(env.emulator.save()))
        for first in range(0, len(actions), TURN):
            for play in spent:
                began = time.process_time()
                play(actions[first : first + TURN])
                spent[play] += time.process_time() - began
    alike = (pyboy.screen.ndarray[:, :, :3] == env.emulator.rgb()).all(axis=2).mean()
    env.close()
    mine, its = (rounds * len(actions) / it for it in spent.values())
    return (
        f"`env.step` on {name}: {mine:,.0f} decisions a second",
        f"Bare PyBoy, whose last screen is {alike:.0%} the same: {its:,.0f}",
        f"{mine / its:.2f}",
    )
