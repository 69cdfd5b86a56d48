"""A decision's cost, beside bare PyBoy and beside the usual way of building the same agent."""

from __future__ import annotations

import gc
import io
import random
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from gymnasium.wrappers import FrameStackObservation, GrayscaleObservation, ResizeObservation
from rows import Row, speed

from gb_pixel_env.controls import NONE
from gb_pixel_env.emulators.pyboy_emulator import PyBoy  # type: ignore[attr-defined]
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.network import Crop
from gb_pixel_env.network.torch_network import TorchNetwork
from gb_pixel_env.observation import CONSOLE_BUTTONS, HEIGHT, STACK, WIDTH
from gb_pixel_env.recognisers import Recogniser
from gb_pixel_env.recognisers.strips import STRIPS
from gb_pixel_env.student import Student
from gb_pixel_env.wrappers import GoalMachine, load_goals

ANY_GAME = "GBPixel/Cartridge-v0"
TURN = 100  # decisions that one contender plays before the next has its turn
USUAL_EVERY = 3  # seeds; it is slow, and is compared on those alone
WORK_RAM = slice(0xC000, 0xD000)


class Bare:
    """PyBoy alone, sound off. It draws a decision's last frame, and sends only changed buttons.

    Args:
        usual: Whether PyBoy keeps its defaults instead, but for the window and the speed limit.
    """

    def __init__(self, game: str, *, usual: bool = False) -> None:
        with GBPixelEnv(game=game) as env:
            self._controls, rom = env.controls, env.rom
        self.chords = [set(action.split("&")) - {NONE} for action in self._controls.actions]
        self._down, self._usual = set[str](), usual
        self.pyboy = PyBoy(io.BytesIO(rom.data), window="null", sound_emulated=usual, log_level=5)
        self.pyboy.set_emulation_speed(0)
        if rom.has_clock:
            self.pyboy.rtc_lock_experimental(True)

    def start(self, seed: int, state: bytes) -> None:
        self.pyboy.load_state(io.BytesIO(state))
        for button in CONSOLE_BUTTONS if self._down else ():
            self.pyboy.button_release(button)
        self._down = set()

    def play(self, actions: Sequence[int]) -> None:
        pyboy, usual = self.pyboy, self._usual
        hold, release = self._controls.hold, self._controls.release
        for action in actions:
            chord = self.chords[action]
            if release:
                for button in chord:
                    pyboy.button_press(button)
                pyboy.tick(hold, usual, usual)
                for button in chord:
                    pyboy.button_release(button)
                pyboy.tick(release, True, usual)
            else:
                for button in self._down - chord:
                    pyboy.button_release(button)
                for button in chord - self._down:
                    pyboy.button_press(button)
                self._down = chord
                pyboy.tick(hold, True, usual)


class Ours:
    def __init__(self, game: str, **options: Any) -> None:
        self.env = gym.make(ANY_GAME, game=game, **options)
        self.pyboy = self.env.unwrapped.emulator._pyboy  # type: ignore[attr-defined]

    def start(self, seed: int, state: bytes) -> None:
        self.observation, _ = self.env.reset(seed=seed)

    def play(self, buttons: Sequence[int]) -> None:
        for button in buttons:
            self.env.step(button)


class Agent(Ours):
    """The goals and the student. It chooses its own buttons, which are the recorded ones."""

    def __init__(self, game: str) -> None:
        super().__init__(game, goals=game)
        self.student = Student.load(game)

    def start(self, seed: int, state: bytes) -> None:
        super().start(seed, state)
        self.student.seed = seed
        self.state: Any = None

    def play(self, buttons: Sequence[int]) -> None:
        for _ in buttons:
            button, self.state = self.student.predict(self.observation, self.state)
            self.observation = self.env.step(button)[0]


class Screens(gym.Env[Any, Any]):
    """The full screen of PyBoy with its defaults."""

    def __init__(self, game: str) -> None:
        self.console = Bare(game, usual=True)
        self.observation_space = gym.spaces.Box(0, 255, (144, 160, 3), np.uint8)
        self.action_space = gym.spaces.Discrete(len(self.console.chords))

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        self.console.start(0, options["state"])
        return self.console.pyboy.screen.ndarray[:, :, :3], {}

    def step(self, action: int) -> Any:
        self.console.play([action])
        return self.console.pyboy.screen.ndarray[:, :, :3], 0.0, False, False, {}


class Usual:
    """Gymnasium's wrappers, and every network in torch. It is spared phrases, strips and rules."""

    def __init__(self, game: str) -> None:
        screens = Screens(game)
        self.pyboy = screens.console.pyboy
        small: Any = ResizeObservation(GrayscaleObservation(screens), (HEIGHT, WIDTH))
        self.env: Any = FrameStackObservation(small, STACK)
        student = Student.load(game)
        actions, adapters = len(student.controls.actions), len(student.goals) - 1
        self.student = TorchNetwork(Crop(), actions, adapters=adapters)
        self.student.load_arrays(student.weights.arrays)
        scorers = (above.recogniser for above in GoalMachine(load_goals(game)).thresholds())
        self.networks = [
            (torch_network_of(scorer), scorer.crop)
            for scorer in scorers
            if isinstance(scorer, Recogniser) and STRIPS not in scorer.weights.arrays
        ]

    def start(self, seed: int, state: bytes) -> None:
        self.env.reset(options={"state": state})

    @torch.inference_mode()
    def play(self, buttons: Sequence[int]) -> None:
        goal = torch.tensor([0])
        for button in buttons:
            stack = self.env.step(button)[0][None]
            for network, crop in self.networks:
                network(torch.from_numpy(crop(stack))).softmax(1)[0, 1].item()
            self.student(torch.from_numpy(stack), goal).argmax().item()


def torch_network_of(recogniser: Recogniser) -> TorchNetwork:
    network = TorchNetwork(recogniser.crop, 2)
    network.load_arrays(recogniser.weights.arrays)
    return network


def scouted(game: str, seeds: Sequence[int]) -> list[tuple[bytes, list[int], bytes]]:
    """Each of the student's runs: its first state, what the console got, and its last memory.

    Its student is gone afterwards, and with it the cache of outputs that the timed one would share.
    """
    runs, student = [], Student.load(game)
    with gym.make(ANY_GAME, game=game, goals=game, graded=True) as scout:
        inner: Any = scout.unwrapped
        for seed in seeds:
            observation, _ = scout.reset(seed=seed)
            start, pressed, state, over = inner.emulator.save(), [], None, False
            student.seed = seed
            while not over:
                button, state = student.predict(observation, state)
                observation, _, terminated, truncated, _ = scout.step(button)
                pressed.append(inner.last_action)
                over = terminated or truncated
            runs.append((start, pressed, bytes(inner.emulator._pyboy.memory[WORK_RAM])))
    return runs


def measure(game: str, seeds: Sequence[int]) -> list[Row]:
    """``game`` is a built-in name or a taught folder, whose student is one network."""
    torch.set_num_threads(1)  # its fastest, for one stack
    runs = scouted(game, seeds)
    gc.collect()
    contenders: dict[str, Bare | Ours | Usual] = {
        "bare": Bare(game),
        "step": Ours(game, sticky=0),
        "agent": Agent(game),
        "usual": Usual(game),
    }
    spent, rng = list[dict[str, float]](), random.Random(0)
    for number, (seed, (start, buttons, ending)) in enumerate(zip(seeds, runs, strict=True)):
        playing = dict(contenders)
        if number % USUAL_EVERY:
            del playing["usual"]
        spent.append(dict.fromkeys(playing, 0.0) | {"decisions": len(buttons)})
        for contender in playing.values():
            contender.start(seed, start)
        for turn in range(0, len(buttons), TURN):
            # In any fixed order, one would always find the processor's caches as another left them.
            for name, contender in rng.sample(list(playing.items()), len(playing)):
                began = time.process_time()
                contender.play(buttons[turn : turn + TURN])
                spent[-1][name] += time.process_time() - began
        # Bare PyBoy now and then loses a frame on loading a state.
        for name, player in playing.items():
            if bytes(player.pyboy.memory[WORK_RAM]) != ending:
                print(f"Seed {seed} is left out for {name}: another game.", file=sys.stderr)
                del spent[-1][name]

    def row(work: str, ours: str, baseline: str, theirs: str) -> Row:
        shared = [run for run in spent if ours in run and theirs in run]
        a, b, n = (sum(run[key] for run in shared) for key in (ours, theirs, "decisions"))
        work = f"{work} on {Path(game).name}: {1e6 * a / n:,.0f} µs"
        return work, f"{baseline}: {1e6 * b / n:,.0f} µs", speed(a, b)

    return [
        row("`env.step`", "step", "Bare PyBoy", "bare"),
        row("All goals and the student", "agent", "Bare PyBoy", "bare"),
        row("All goals and the student", "agent", "The usual stack", "usual"),
    ]
