"""The worker process, on which both jobs and vectors of environments run.

``multiprocessing`` and the pools that are built on it would run the user's script a second time.
Loky does not, but its workers outlive a parent that is killed.
"""

from __future__ import annotations

import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent import futures
from dataclasses import dataclass
from typing import Any

from threadpoolctl import threadpool_limits

from gb_pixel_env.emulators.watchdog import EmulatorHung, watchdog
from gb_pixel_env.jobs.pickling import dumps, dumps_error, loads

ATTEMPTS = 3  # at one item, when its worker dies
HUNG, DIED = "emulator hung", "worker died"
PIPE_ERRORS = OSError, EOFError, pickle.UnpicklingError  # raised once the process has died
_HUNG_EXIT = 70
_ITEM, _RESULT = "A value that was given to a worker", "A worker's result, attribute or info"
# In a group of its own a worker does not hear Ctrl-C. Its parent does, and ends it.
if sys.platform == "win32":
    _OWN_GROUP: dict[str, Any] = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    _OWN_GROUP: dict[str, Any] = {"start_new_session": True}
# Replies get a pipe of their own before any import, because libraries print. PyBoy is kept from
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


def encode_item(item: Any) -> bytes:
    """The request for :meth:`Worker.send`.

    Pipes carry only bytes, so a value that cannot be pickled costs one call and not the worker.
    """
    return dumps(item, _ITEM)


def decode_reply(reply: bytes) -> Any:
    """The result in a reply from :meth:`Worker.receive`. An error in it is raised."""
    result = loads(reply, _RESULT)
    if isinstance(result, Exception):
        raise result
    return result


class Worker:
    """A process that calls a job on each item that it is sent.

    It starts when it is first needed, and again whenever it has died.

    Attributes:
        pickled_job: The job for the next items. It may be changed between them.
    """

    def __init__(self, pickled_job: bytes = b"") -> None:
        self.pickled_job = pickled_job
        self._loaded: bytes | None = None  # the job that the process has
        self._process: subprocess.Popen[bytes] | None = None
        self._killed, self._lock = False, threading.Lock()

    def run(self, item: Any) -> Any:
        """The job's result for ``item``, or ``Lost``."""
        request = encode_item(item)
        for _ in range(ATTEMPTS):
            try:
                self.send(request)
                reply = self.receive()
            except PIPE_ERRORS:
                if self.join() == _HUNG_EXIT:
                    return Lost(HUNG)
            else:
                return decode_reply(reply)
        return Lost(DIED)

    def send(self, request: bytes) -> None:
        with self._lock:
            if self._killed:
                raise futures.CancelledError
            if self._process is None:
                self._process = subprocess.Popen(
                    [sys.executable, "-c", _SERVE, *sys.path],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    **_OWN_GROUP,
                )
                self._loaded = None
            process: Any = self._process
        new_job = None if self._loaded is self.pickled_job else self.pickled_job
        pickle.dump((new_job, request), process.stdin)
        self._loaded = self.pickled_job
        process.stdin.flush()
        self._replies = process.stdout

    def receive(self) -> bytes:
        return bytes(pickle.load(self._replies))

    def kill(self) -> None:
        """End the process for good. Any thread may call this."""
        with self._lock:
            self._killed = True
            if self._process is not None:
                self._process.kill()

    def join(self) -> int | None:
        """Wait for a dead or killed process, and return its exit code."""
        with self._lock:
            process, self._process = self._process, None
        if process is None:
            return None
        with contextlib.suppress(OSError), process:  # which closes its pipes, and waits
            pass
        return process.wait()


def serve(pipe: int) -> None:
    """A worker's main loop. It ends with its pipe, and so with its parent, however that dies."""
    replies = os.fdopen(pipe, "wb")
    messages: queue.SimpleQueue[tuple[bytes | None, bytes]] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                messages.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(1)

    threading.Thread(target=listen, daemon=True).start()
    job, pickled_job = None, b""
    while True:
        new_job, request = messages.get()
        if new_job is not None:
            job, pickled_job = None, new_job
        try:
            job = job or load_job(pickled_job)
            result = job(loads(request, _ITEM))
            reply = dumps_error(result) if isinstance(result, Exception) else dumps(result, _RESULT)
        except Exception as error:
            reply = dumps_error(error)
        with contextlib.suppress(BrokenPipeError):
            pickle.dump(reply, replies)
            replies.flush()


def load_job(pickled_job: bytes) -> Callable[[Any], Any]:
    """Make this process a worker: one thread, and ``Lost`` for an item that hangs the emulator."""
    os.environ["OMP_NUM_THREADS"] = "1"  # for libraries that the job has yet to import
    watchdog.arm(lambda: os._exit(_HUNG_EXIT))
    job = pickle.loads(pickled_job)
    threadpool_limits(1)

    def work(item: Any) -> Any:
        nonlocal job
        try:
            return job(item)
        except EmulatorHung:
            job = pickle.loads(pickled_job)  # the old one was stopped in mid-episode
            return Lost(HUNG)

    return work
