"""Making sure that Ctrl-C arrives, and arrives as ``KeyboardInterrupt``.

Raised in the middle of an import, it may be swallowed, turn into an ``ImportError``, or abort a
library that is written in C++. This module imports only the standard library, so that it can act
before numpy and Gymnasium load.
"""

from __future__ import annotations

import contextlib
import os
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from pathlib import PurePath
from types import FrameType
from typing import Any

EXIT_CODE = 130
MESSAGE = "gbpixel: interrupted. Finished work is kept, and the same command resumes."
_RETRY_SECONDS = 0.05


def guard_start_up() -> None:
    """If this process is the ``gbpixel`` command, let Ctrl-C end it quietly while it loads."""
    if _is_the_command() and _handler() is signal.default_int_handler:
        signal.signal(signal.SIGINT, _exit_quietly)


@contextlib.contextmanager
def held() -> Iterator[None]:
    """Keep Ctrl-C waiting until the block ends, and then give it to the program's own handler.

    A second Ctrl-C does not wait, so a block that is stuck can still be left.
    """
    handler = _handler()
    if not callable(handler) or handler is _exit_quietly:
        yield
        return
    heard: list[FrameType | None] = []

    def hear(number: int, frame: FrameType | None) -> None:
        heard.append(frame)
        signal.signal(signal.SIGINT, handler)

    signal.signal(signal.SIGINT, hear)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if heard:
            handler(signal.SIGINT, heard[0])


@contextlib.contextmanager
def between_imports() -> Iterator[None]:
    """In the block, Ctrl-C waits for any import to end, and is never lost.

    A program that has its own handler, or ignores the signal, is left alone.
    """
    before = _handler()
    if before not in (signal.default_int_handler, _exit_quietly):
        yield
        return
    outer_imports, heard = _import_depth(sys._getframe()), False
    retry: threading.Timer | None = None

    def hear(number: int, frame: FrameType | None) -> None:
        nonlocal heard, retry
        heard = True
        if retry:
            retry.cancel()
        if _import_depth(frame) <= outer_imports:
            raise KeyboardInterrupt
        retry = threading.Timer(_RETRY_SECONDS, _interrupt_main)
        retry.start()

    signal.signal(signal.SIGINT, hear)
    try:
        yield
    finally:
        if retry:
            retry.cancel()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if heard:  # whatever a library made of it on the way
            raise KeyboardInterrupt


def _is_the_command() -> bool:
    program = sys.argv[0] if sys.argv else ""
    if program == "-m":  # as it is while Python looks for the module
        return sys.orig_argv[-len(sys.argv)].removeprefix("-m") == "gb_pixel_env.cli"
    return PurePath(program).name in ("gbpixel", "gbpixel.exe")


def _handler() -> Any:
    """None in any other thread than the main one, which alone hears signals."""
    is_main = threading.current_thread() is threading.main_thread()
    return signal.getsignal(signal.SIGINT) if is_main else None


def _exit_quietly(*_: object) -> None:
    print(MESSAGE, file=sys.stderr, flush=True)
    os._exit(EXIT_CODE)


def _import_depth(frame: FrameType | None) -> int:
    """How many of the calls that led to ``frame`` are the import system's."""
    calls = traceback.walk_stack(frame) if frame else ()
    return sum(call.f_code.co_filename.startswith("<frozen importlib") for call, _ in calls)


def _interrupt_main() -> None:
    if hasattr(signal, "pthread_kill"):  # which also ends a wait that it may have begun since
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
    else:
        signal.raise_signal(signal.SIGINT)
