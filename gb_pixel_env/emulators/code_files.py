"""Files for machine code that is about to be loaded."""

from __future__ import annotations

import contextlib
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def code_file(name: str, code: bytes) -> Iterator[Path]:
    """A path that no other library has had. What is loaded from it outlives the file.

    On Linux the file is in memory, since a temporary folder is often mounted ``noexec``.
    """
    with contextlib.ExitStack() as stack:
        path = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="gbpixel-")), name)
        if sys.platform == "linux":
            descriptor = os.memfd_create(f"{path.parent.name}-{name[:200]}")
            stack.callback(os.close, descriptor)
            # The loader knows a library by its path, and a descriptor's number is soon reused.
            path.symlink_to(f"/proc/self/fd/{descriptor}")
        path.write_bytes(code)
        yield path
