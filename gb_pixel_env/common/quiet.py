"""Silencing a C library."""

from __future__ import annotations

import contextlib
import ctypes
import os
import threading
from collections.abc import Iterator
from pathlib import Path

STDOUT, STDERR = 1, 2
_SILENCING = threading.Lock()


@contextlib.contextmanager
def silenced(stream: int) -> Iterator[None]:
    """Throw away all that is written to that file descriptor meanwhile."""
    flush = ctypes.CDLL(None if os.name == "posix" else "ucrtbase").fflush
    with _SILENCING, Path(os.devnull).open("wb") as nowhere:
        flush(None)
        kept = os.dup(stream)
        os.dup2(nowhere.fileno(), stream)
        try:
            yield
        finally:
            flush(None)
            os.dup2(kept, stream)
            os.close(kept)
