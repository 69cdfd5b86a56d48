"""The ``gbpixel`` command: it parses flags, calls the API, and prints.

Each command is the function of that name in ``api``, which ``flags`` makes its flags from. Its
module here has ``show``, to print the result, and ``execute`` if it also prints as it works.
"""

from __future__ import annotations

import argparse
import atexit
import contextlib
import errno
import gc
import inspect
import io
import json
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any, NoReturn

from gb_pixel_env import api
from gb_pixel_env.cli import (
    benchmark,
    check,
    collect,
    common,
    compare,
    explore,
    export,
    flags,
    games,
    look,
    montage,
    pack,
    play,
    replay,
    run,
    teach,
    trainscene,
    watch,
)
from gb_pixel_env.common import interrupts
from gb_pixel_env.emulators.watchdog import watchdog
from gb_pixel_env.errors import BadInput, MissingExtra

DONE, BAD_INPUT, REFUSED, INTERRUPTED = 0, 2, 3, interrupts.EXIT_CODE
HUNG = (
    "The cartridge hung the emulator, as a damaged or unsupported ROM can. "
    "Finished episodes are kept. Try --emulator gambatte, or copy the ROM again."
)

_COMMANDS = (
    play, teach, watch, run, pack, replay, compare, look, explore, check, collect, trainscene,
    montage, export, games, benchmark,
)  # fmt: skip


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise BadInput(f"{message}. See: {self.prog} --help")


def make_parser(arguments: Sequence[str] | None = None) -> argparse.ArgumentParser:
    """Given the ``arguments``, it saves time by leaving out other commands' flags."""
    parser = _Parser(prog="gbpixel", description="Game Boy agents that play from pixels alone.")
    parser.add_argument("--version", action="version", version=version("gb-pixel-env"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in _COMMANDS:
        name = command.__name__.rpartition(".")[2]
        function = getattr(api, name)
        summary, about = flags.describe(function)
        child = commands.add_parser(name, help=summary, description=about)
        if arguments is None or name in arguments:
            flags.add_flags(child, function)
        if command in (check, play, watch):
            words = "It has no effect: this command uses one process"
            child.add_argument("--workers", dest="unused", metavar="N", help=words)
        child.add_argument("--json", action="store_true", help="Print one JSON object")
        child.set_defaults(command=command, function=function)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None:  # the program is ours, so spare it a last sweep through torch's objects
        atexit.register(gc.freeze)
    try:
        with interrupts.between_imports():
            return _execute(sys.argv[1:] if arguments is None else arguments)
    except KeyboardInterrupt:
        print(interrupts.MESSAGE, file=sys.stderr)
        return INTERRUPTED


def _execute(arguments: Sequence[str]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a user's names may not fit the locale
        sys.stdout.reconfigure(errors="backslashreplace")
    stdout, options = sys.stdout, argparse.Namespace(command=None)

    def complain(error: object) -> int:
        print(f"gbpixel: {error}", file=sys.stderr, flush=True)
        if "--json" in arguments:
            more = {"ok": False} if options.command is check else {}
            print(json.dumps({"error": str(error), **more}), file=stdout, flush=True)
        return BAD_INPUT

    watchdog.arm(lambda: os._exit(complain(HUNG)))
    try:
        options = make_parser(arguments).parse_args(arguments)
        with contextlib.redirect_stdout(sys.stderr):  # libraries print, and would spoil the JSON
            result = _call(options).to_json()
    except (BadInput, MissingExtra) as error:
        return complain(error)
    except OSError as error:
        return complain(_explained(error))
    if options.json:
        print(json.dumps(result))
    else:
        options.command.show(result)
    return REFUSED if result.get("verdict") == "refuse" or result.get("ok") is False else DONE


def _call(options: argparse.Namespace) -> Any:
    """Call the command's function with the flags that were given."""
    parameters = inspect.signature(options.function).parameters
    given = {name: value for name, value in vars(options).items() if name in parameters}
    if "on_problem" in parameters:
        given["on_problem"] = lambda words: print(f"Warning: {words}", file=sys.stderr, flush=True)
    if hasattr(options.command, "execute"):
        return options.command.execute(**given)
    if "on_progress" not in parameters:
        return options.function(**given)
    with common.progress_bar(counts=options.command is not benchmark) as show_progress:
        return options.function(**given, on_progress=show_progress)


def _explained(error: OSError) -> str:
    if error.errno is None:
        return str(error)
    cause = f"{error.strerror}: {error.filename}." if error.filename else f"{error.strerror}."
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return f"{cause} Finished episodes are kept. Make room, and run the same command again."
    return f"{cause} Check that path and its permissions, or give another."
