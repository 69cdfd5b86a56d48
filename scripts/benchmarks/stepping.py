"""A decision's cost, beside bare PyBoy and beside the usual way of building the same agent."""

from __future__ import annotations

import io
import sys
import time
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from gymnasium.wrappers import FrameStackObservation, GrayscaleObservation, ResizeObservation
from rows import Row, speed

from gb_pixel_env.controls import NONE
from gb_pixel_env.emulators.pyboy_emulator import PyBoy  # type: ignore[attr-defined]
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.games.profile import load_profile
from gb_pixel_env.network import Crop, Inference
from gb_pixel_env.network.torch_network import TorchNetwork
from gb_pixel_env.observation import BUTTONS, HEIGHT, STACK, WIDTH
from gb_pixel_env.recognisers import Recogniser
from gb_pixel_env.student import Student
from gb_pixel_env.wrappers import GoalMachine, load_goals

GAME = "thicket"
TURN = 100  # decisions that one contender plays before the next has its turn
USUAL_EVERY = 3  # seeds; it is slow, and is compared on those alone
WORK_RAM = slice(0xC100, 0xC150)  # the game's variables, among them its generator


class Bare:
    """PyBoy alone, sound off. It draws a decision's last frame, and sends only changed buttons."""

    def __init__(self, game: str = GAME) -> None:
        with GBPixelEnv(game=game) as env:
            self._controls, rom = env.controls, env.rom
        self._chords = [set(action.split("&")) - {NONE} for action in self._controls.actions]
        self._down = set[str]()
        self.pyboy = PyBoy(io.BytesIO(rom.data), window="null", sound_emulated=False, log_level=5)
        self.pyboy.set_emulation_speed(0)
        if rom.has_clock:
            self.pyboy.rtc_lock_experimental(True)

    def start(self, seed: int, state: bytes) -> None:
        self.pyboy.load_state(io.BytesIO(state))

    def play(self, actions: Sequence[int]) -> None:
        pyboy, hold, release = self.pyboy, self._controls.hold, self._controls.release
        for action in actions:
            chord = self._chords[action]
            if release:
                for button in chord:
                    pyboy.button_press(button)
                pyboy.tick(hold, False, False)
                for button in chord:
                    pyboy.button_release(button)
                pyboy.tick(release, True, False)
            else:
                for button in self._down - chord:
                    pyboy.button_release(button)
                for button in chord - self._down:
                    pyboy.button_press(button)
                self._down = chord
                pyboy.tick(hold, True, False)


class Ours:
    def __init__(self, env_id: str = "GBPixel/Thicket-v0") -> None:
        self.env = gym.make(env_id)
        self.pyboy = self.env.unwrapped.emulator._pyboy  # type: ignore[attr-defined]

    def start(self, seed: int, state: bytes) -> None:
        self.observation, _ = self.env.reset(seed=seed)

    def play(self, buttons: Sequence[int]) -> None:
        for button in buttons:
            self.env.step(button)


class Agent(Ours):
    """The goals and the student. It chooses its own buttons, which are the recorded ones."""

    def __init__(self) -> None:
        super().__init__("GBPixel/ThicketGoals-v0")
        self.student = Student.load(GAME)

    def start(self, seed: int, state: bytes) -> None:
        super().start(seed, state)
        self.student.seed = seed
        self.state: Any = None

    def play(self, buttons: Sequence[int]) -> None:
        for _ in buttons:
            button, self.state = self.student.predict(self.observation, self.state)
            self.observation = self.env.step(button)[0]


class Screens(gym.Env[Any, Any]):
    """PyBoy with its defaults, but for the window and the speed limit."""

    def __init__(self) -> None:
        self.pyboy = PyBoy(rom(), window="null", log_level="CRITICAL")
        self.pyboy.set_emulation_speed(0)
        self.observation_space = gym.spaces.Box(0, 255, (144, 160, 3), np.uint8)
        self.action_space = gym.spaces.Discrete(len(BUTTONS))

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        self.pyboy.load_state(io.BytesIO(options["state"]))
        return self.pyboy.screen.ndarray[:, :, :3], {}

    def step(self, action: int) -> Any:
        self.pyboy.button_press(BUTTONS[action])
        self.pyboy.tick(8)
        self.pyboy.button_release(BUTTONS[action])
        self.pyboy.tick(16)
        return self.pyboy.screen.ndarray[:, :, :3], 0.0, False, False, {}


class Usual:
    """Gymnasium's wrappers, and every network in torch. It is spared the phrases and the rules."""

    def __init__(self) -> None:
        screens = Screens()
        self.pyboy = screens.pyboy
        small: Any = ResizeObservation(GrayscaleObservation(screens), (HEIGHT, WIDTH))
        self.env: Any = FrameStackObservation(small, STACK)
        student = Student.load(GAME)
        self.student = TorchNetwork(Crop(), len(BUTTONS), adapters=len(student.goals) - 1)
        self.student.load_arrays(student.weights.arrays)
        scorers = (above.recogniser for above in GoalMachine(load_goals(GAME)).thresholds())
        self.networks = [
            (torch_network_of(scorer), scorer.crop)
            for scorer in scorers
            if isinstance(scorer, Recogniser)
        ]

    def start(self, seed: int, state: bytes) -> None:
        self.env.reset(options={"state": state})

    @torch.inference_mode()
    def play(self, buttons: Sequence[int]) -> None:
        goal = torch.tensor([1])
        for button in buttons:
            stack = self.env.step(button)[0][None]
            for network, crop in self.networks:
                network(torch.from_numpy(crop(stack))).softmax(1)[0, 1].item()
            self.student(torch.from_numpy(stack), goal).argmax().item()


def rom() -> io.BytesIO:
    return io.BytesIO(load_profile(GAME).rom.read_bytes())  # type: ignore[union-attr]


def torch_network_of(recogniser: Recogniser) -> TorchNetwork:
    network = TorchNetwork(recogniser.crop, 2)
    network.load_arrays(recogniser.weights.arrays)
    return network


def measure(seeds: Sequence[int]) -> list[Row]:
    torch.set_num_threads(1)  # its fastest, for one stack
    scout = gym.make("GBPixel/ThicketGoals-v0", graded=True)
    game: GBPixelEnv = scout.unwrapped  # type: ignore[assignment]
    student = Student.load(GAME)
    forward = Inference(student.weights.arrays, Crop())
    contenders: dict[str, Bare | Ours | Usual]
    contenders = {"bare": Bare(), "step": Ours(), "agent": Agent(), "usual": Usual()}
    spent: list[dict[str, float]] = []
    for number, seed in enumerate(seeds):
        observation, _ = scout.reset(seed=seed)
        start, buttons, stacks, state, over = game.emulator.save(), [], [], None, False
        student.seed = seed
        while not over:
            button, state = student.predict(observation, state)
            observation, _, terminated, truncated, _ = scout.step(button)
            buttons.append(int(button))
            stacks.append(observation["pixels"])
            over = terminated or truncated
        forward(stacks[0])
        playing = dict(contenders)
        if number % USUAL_EVERY:
            del playing["usual"]
        spent.append(dict.fromkeys([*playing, "forward"], 0.0) | {"decisions": len(buttons)})
        for contender in playing.values():
            contender.start(seed, start)
        for turn in range(0, len(buttons), TURN):
            for name, contender in playing.items():
                began = time.process_time()
                contender.play(buttons[turn : turn + TURN])
                spent[-1][name] += time.process_time() - began
            began = time.process_time()
            for stack in stacks[turn : turn + TURN]:
                forward(stack)
            spent[-1]["forward"] += time.process_time() - began
        spent[-1]["added"] = spent[-1]["agent"] - spent[-1]["step"]
        ending = game.emulator.read(WORK_RAM.start, WORK_RAM.stop - WORK_RAM.start)
        # Bare PyBoy now and then loses a frame on loading a state.
        endings = {name: bytes(player.pyboy.memory[WORK_RAM]) for name, player in playing.items()}
        if astray := [name for name in playing if endings[name] != ending]:
            print(f"Seed {seed} is left out: {astray} played another game.", file=sys.stderr)
            spent.pop()

    def row(work: str, ours: str, baseline: str, theirs: str) -> Row:
        shared = [run for run in spent if theirs in run]
        a, b, n = (sum(run[key] for run in shared) for key in (ours, theirs, "decisions"))
        costs = f"{work}: {1e6 * a / n:,.0f} µs", f"{baseline}: {1e6 * b / n:,.0f} µs"
        return *costs, speed(a, b)

    return [
        row("`env.step`", "step", "Bare PyBoy", "bare"),
        row("All goals and the student", "agent", "Bare PyBoy", "bare"),
        row("All goals and the student", "agent", "The usual stack", "usual"),
        row("What the goals and the student add", "added", "One forward pass", "forward"),
    ]
