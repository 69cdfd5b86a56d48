"""Values and errors on their way between processes.

A value is pickled before it enters a pipe, and rebuilt once it has left. So one that cannot make
the journey costs only its own call, and the pipe stays in step.
"""

from __future__ import annotations

from typing import Any

import cloudpickle

from gb_pixel_env.errors import BadInput

SENT = "A value that was given to an environment"
ANSWERED = "An environment's attribute, result or info"


def pack(value: Any, what: str) -> bytes:
    """``what`` names the value in a refusal."""
    try:
        return bytes(cloudpickle.dumps(value))
    except Exception as error:  # pickling can fail in any way
        raise _refusal(what, error) from None


def unpack(parcel: bytes, what: str) -> Any:
    try:
        return cloudpickle.loads(parcel)
    except Exception as error:
        raise _refusal(what, error) from None


def _refusal(what: str, error: Exception) -> BadInput:
    return BadInput(
        f"{what} cannot be pickled, so cannot pass between processes ({type(error).__name__}: "
        f"{error}). Use plain data, or keep the environments in one process with workers=1."
    )


def portable(error: Exception) -> Exception:
    """``error`` if it survives pickling, or else a ``RuntimeError`` with its words and notes."""
    try:
        cloudpickle.loads(cloudpickle.dumps(error))
    except Exception:
        stand_in = RuntimeError(f"{type(error).__name__}: {error}")
        stand_in.__notes__ = list(getattr(error, "__notes__", ()))
        return stand_in
    return error
