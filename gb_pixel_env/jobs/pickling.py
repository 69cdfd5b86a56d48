"""Pickling the values and errors that pass between processes, with a clear message on failure."""

from __future__ import annotations

import traceback
from typing import Any

import cloudpickle

from gb_pixel_env.errors import BadInput


def dumps(value: Any, what: str) -> bytes:
    """Pickle ``value``. ``what`` names it in the error."""
    try:
        return bytes(cloudpickle.dumps(value))
    except Exception as error:  # pickling can fail in any way
        raise _refusal(what, error) from None


def loads(pickled: bytes, what: str) -> Any:
    try:
        return cloudpickle.loads(pickled)
    except Exception as error:
        raise _refusal(what, error) from None


def _refusal(what: str, error: Exception) -> BadInput:
    return BadInput(
        f"{what} cannot be pickled, so cannot pass between processes ({type(error).__name__}: "
        f"{error}). Use plain data, or keep a vector's environments in one process with workers=1."
    )


def dumps_error(error: Exception) -> bytes:
    """Pickle an error, with its traceback as a note.

    One that does not survive pickling becomes a ``RuntimeError`` with the same message and notes.
    """
    error.add_note("".join(traceback.format_tb(error.__traceback__)))
    try:
        cloudpickle.loads(cloudpickle.dumps(error))
    except Exception:
        stand_in = RuntimeError(f"{type(error).__name__}: {error}")
        stand_in.__notes__ = error.__notes__
        error = stand_in
    return bytes(cloudpickle.dumps(error))
