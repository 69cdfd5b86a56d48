"""Sixteen environments with Thicket's goals and student, beside bare PyBoy in two processes."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from typing import Any

import cloudpickle
import numpy as np
from stepping import GAME, WORK_RAM, Bare

from gb_pixel_env.jobs.worker import Worker
from gb_pixel_env.network.memo import forget_all
from gb_pixel_env.student import Student
from gb_pixel_env.vector import BatchedVectorEnv, make_vec

COUNT, PROCESSES, DECISIONS, TURN = 16, 2, 900, 100


class BareShare:
    """A process's emulators. It plays each one's whole turn at once, which is its fastest."""

    def __init__(self, states: Sequence[bytes]) -> None:
        self._states, self._games = states, list[Bare]()

    def __call__(self, buttons: Sequence[Sequence[int]]) -> list[bytes]:
        for state in self._states[len(self._games) :]:
            self._games.append(Bare())
            self._games[-1].start(0, state)
        for game, its in zip(self._games, buttons, strict=True):
            game.play(its)
        return [bytes(it.pyboy.memory[WORK_RAM]) for it in self._games]


def _each(envs: BatchedVectorEnv, job: Callable[[Any], Any]) -> list[Any]:
    members: Any = envs.envs
    return [it.do(lambda env: job(env.unwrapped.emulator)) for it in members]


def measure(seed: int) -> list[tuple[str, str, str]]:
    forget_all()
    envs = make_vec("GBPixel/ThicketGoals-v0", COUNT, workers=PROCESSES)
    student, state = Student.load(GAME), None
    observations, _ = envs.reset(seed=seed)
    states, share = _each(envs, lambda it: it.save()), COUNT // PROCESSES
    shares = [slice(it, it + share) for it in range(0, COUNT, share)]
    workers = [Worker(cloudpickle.dumps(BareShare(states[it]))) for it in shares]

    def bare(buttons: Any) -> list[bytes]:
        for worker, its in zip(workers, shares, strict=True):
            worker.send(buttons[its].tolist())
        return [it for worker in workers for it in worker.receive()[1]]

    bare(np.zeros((COUNT, 0), int))  # starting up counts on neither side
    ours = theirs = 0.0
    for _ in range(DECISIONS // TURN):
        pressed, began = [], time.perf_counter()
        for _ in range(TURN):
            buttons, state = student.predict(observations, state)
            observations = envs.step(buttons)[0]
            pressed.append(buttons)
        between = time.perf_counter()
        endings = bare(np.array(pressed).T)
        ours, theirs = ours + between - began, theirs + time.perf_counter() - between
    start, size = WORK_RAM.start, WORK_RAM.stop - WORK_RAM.start
    same = sum(map(bytes.__eq__, endings, _each(envs, lambda it: it.read(start, size))))
    envs.close()
    for worker in workers:
        worker.dismiss()
    rates = (f"{COUNT * DECISIONS / it:,.0f} decisions a second" for it in (ours, theirs))
    work = f"{COUNT} environments in batches, with goals and the student: {next(rates)}"
    baseline = f"Bare PyBoy in {PROCESSES} processes, {same} games ending alike: {next(rates)}"
    return [(work, baseline, f"{theirs / ours:.3f}")]
