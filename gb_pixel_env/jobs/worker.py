"""One worker process, from both sides of its pipe."""

from __future__ import annotations

import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent import futures
from dataclasses import dataclass
from typing import Any

import cloudpickle
from threadpoolctl import threadpool_limits

from gb_pixel_env.emulators.watchdog import EmulatorHung, watchdog
from gb_pixel_env.jobs.parcels import portable

ATTEMPTS = 3  # at one item, when its worker dies
HUNG, DIED = "emulator hung", "worker died"
GONE = OSError, EOFError, pickle.UnpicklingError  # what its pipe raises once it has died
_HUNG_EXIT = 70
# In a group of its own a worker does not hear Ctrl-C. Its parent does, and ends it.
if sys.platform == "win32":
    _OWN_GROUP: dict[str, Any] = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    _OWN_GROUP: dict[str, Any] = {"start_new_session": True}
# Answers get a pipe of their own before any import, because libraries print. PyBoy is kept from
# loading SDL, which is slow and serves only for windows.
_SERVE = (
    "import os, sys; pipe = os.dup(1); os.dup2(2, 1); sys.path[:] = sys.argv[1:]; "
    "sys.modules['sdl2'] = None; from gb_pixel_env.jobs.worker import serve; "
    "del sys.modules['sdl2']; serve(pipe)"
)


@dataclass(frozen=True)
class Lost:
    """Stands for the result of an item that hung the emulator, or kept killing its worker."""

    reason: str


class Worker:
    """A process that starts when it is first needed, and again whenever it has died.

    It is no ``multiprocessing`` child, so it never runs the user's script a second time.
    """

    def __init__(self, packed_job: bytes) -> None:
        self._packed_job = packed_job
        self._process: subprocess.Popen[bytes] | None = None
        self._dismissed, self._lock = False, threading.Lock()

    def do(self, item: Any) -> Any:
        for _ in range(ATTEMPTS):
            try:
                self.send(item)
                failed, answer = self.receive()
            except GONE:
                if self.reap() == _HUNG_EXIT:
                    return Lost(HUNG)
                continue
            if failed:
                raise answer
            return answer
        return Lost(DIED)

    def send(self, item: Any) -> None:
        messages = [item]
        with self._lock:
            if self._dismissed:
                raise futures.CancelledError
            if self._process is None:
                self._process = subprocess.Popen(
                    [sys.executable, "-c", _SERVE, *sys.path],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    **_OWN_GROUP,
                )
                messages.insert(0, self._packed_job)
            process: Any = self._process
        for message in messages:
            cloudpickle.dump(message, process.stdin)
        process.stdin.flush()
        self._answers = process.stdout

    def receive(self) -> tuple[bool, Any]:
        """Whether the item that was sent failed, and its error or its result."""
        return cloudpickle.load(self._answers)  # type: ignore[no-any-return]

    def dismiss(self) -> None:
        with self._lock:
            self._dismissed = True
            if self._process is not None:
                self._process.kill()

    def reap(self) -> int | None:
        """Its exit code."""
        with self._lock:
            process, self._process = self._process, None
        if process is None:
            return None
        with contextlib.suppress(OSError), process:  # which closes its pipes, and waits
            pass
        return process.wait()


def serve(pipe: int) -> None:
    """A worker's life. It ends with its pipe, and so with its parent, however that dies."""
    answers = os.fdopen(pipe, "wb")
    messages: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                messages.put(cloudpickle.load(sys.stdin.buffer))
        finally:
            os._exit(1)

    threading.Thread(target=listen, daemon=True).start()
    job, packed_job = None, messages.get()
    while True:
        item = messages.get()
        try:
            job = job or adopt(packed_job)
            answer = False, job(item)
        except Exception as error:
            error.add_note("".join(traceback.format_tb(error.__traceback__)))
            answer = True, portable(error)
        with contextlib.suppress(BrokenPipeError):
            cloudpickle.dump(answer, answers)
            answers.flush()


def adopt(packed_job: bytes) -> Callable[[Any], Any]:
    """Make this process a worker: one thread, and ``Lost`` for an item that hangs the emulator."""
    os.environ["OMP_NUM_THREADS"] = "1"  # for libraries that the job has yet to import
    watchdog.arm(lambda: os._exit(_HUNG_EXIT))
    job = cloudpickle.loads(packed_job)
    threadpool_limits(1)

    def work(item: Any) -> Any:
        nonlocal job
        try:
            return job(item)
        except EmulatorHung:
            job = cloudpickle.loads(packed_job)  # the old one was stopped in mid-episode
            return Lost(HUNG)

    return work
